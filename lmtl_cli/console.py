"""Results go to stdout; notes and progress bars go to stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from lmtl.experiments.reporter import Reporter
from lmtl.terminal_text import printable

_PIPED_WIDTH = 240
_SECONDS_BETWEEN_LINES = 10


def results_console() -> Console:
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    return Console(width=width, markup=False, emoji=False, highlight=False)


def note(text: str) -> None:
    click.echo(printable(text), err=True)


class _TerminalReporter(Reporter):
    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._shown: dict[str, TaskID] = {}
        self._last_line = time.monotonic()

    def note(self, text: str) -> None:
        self._bars.console.print(printable(text), soft_wrap=True)

    def download(self, file: str, done: int, total: int | None) -> None:
        self._show(file, done, total, f"{done / 1e6:.1f} MB")

    def progress(self, stage: str, done: int, total: int) -> None:
        self._show(stage, done, total, f"{done}/{total}")
        # A log has no bars, so it gets a line now and then.
        if self._bars.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self.note(f"{stage}: {done}/{total}")

    def _show(self, name: str, done: int, total: int | None, amount: str) -> None:
        if name not in self._shown:
            self._shown[name] = self._bars.add_task(name, total=total, completed=done, amount="")
        self._bars.update(self._shown[name], completed=done, total=total, amount=amount)
        if done == total:
            self._bars.remove_task(self._shown.pop(name))


@contextmanager
def reporting(*, has_bars: bool = True) -> Iterator[Reporter]:
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[amount]}"),
        TimeRemainingColumn(),
    )
    is_log = not (console.is_terminal and has_bars)
    with Progress(*columns, console=console, transient=True, disable=is_log) as bars:
        yield _TerminalReporter(bars)
