"""Tables for a terminal. All text goes in as `Text`, which rich never reads as markup."""

from collections.abc import Iterator, Sequence

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lmtl.experiments.analysis.look import Look
from lmtl.experiments.analysis.panels import Panel, PanelEntry
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.evaluate.metric_names import METRICS
from lmtl.experiments.render import entry_text, lead_table
from lmtl.terminal_text import printable

_COLOURS = {"holds": "green", "reversed": "red"}
_GAP = 3


def text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


def new_table(header: Sequence[str], *, numbers: bool = False) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, title in enumerate(header):
        table.add_column(
            text(title), justify="right" if numbers and position else "left", overflow="fold"
        )
    return table


def show(report: Report, console: Console) -> None:
    console.print(text(report.title, "bold underline"), end="\n\n")
    for panel in report.panels:
        _show_panel(panel, console)
    for panel in report.rank_panels_in_turn:
        _show_panel(panel, console)
        _show_notes(panel.notes, console)
        console.print()
    for leads in report.stated_leads:
        table = new_table(lead_table.HEADER, numbers=True)
        for cells in lead_table.lines(leads):
            table.add_row(*map(text, cells))
        console.print(text(leads.title, "bold"), table, "")
    if report.findings:
        table = new_table(["Claim", "Dataset", "Decision", "Evidence"])
        previous = ""
        for each in report.findings:
            claim, previous = ("" if each.claim == previous else each.claim), each.claim
            decision = text(each.decision, _COLOURS.get(each.decision, ""))
            table.add_row(text(claim), text(each.dataset), decision, text(each.evidence))
        console.print(table, "")
    _show_notes(report.notes, console)
    for advice in report.advice:
        console.print(
            Text("\n") + text(f"{advice.dataset}: {advice.headline}", "bold"), soft_wrap=True
        )
        for line in advice.details:
            console.print(text(f"  {line}"), soft_wrap=True)
        if advice.command:
            console.print(text(f"  {advice.recommendation}"), soft_wrap=True)
            console.print(text(f"    {advice.command}", "bold"), soft_wrap=True)


def _show_panel(panel: Panel, console: Console) -> None:
    console.print(text(panel.title, "bold"))
    for table in _tables(panel, console.width):
        console.print(table)
        console.print()


def _show_notes(notes: Sequence[str], console: Console) -> None:
    for note in notes:
        console.print(text(f"- {note.replace('Bold marks', '* marks')}", "dim"), soft_wrap=True)


def _tables(panel: Panel, width: int) -> Iterator[Table]:
    """As many columns at a time as fit, so that no figure is ever cut or folded."""
    cells = [[_cell(entry, panel.look) for entry in row] for row in panel.entries]
    room = width - max(map(cell_len, [panel.corner, *panel.row_titles]))
    groups: list[list[int]] = []
    left = 0
    for column, title in enumerate(panel.column_titles):
        lines = [title, *(line for row in cells for line in row[column].plain.splitlines())]
        needed = max(map(cell_len, lines)) + _GAP
        if needed > left:
            groups.append([])
            left = room
        groups[-1].append(column)
        left -= needed
    for group in groups:
        table = new_table([panel.corner, *(panel.column_titles[c] for c in group)], numbers=True)
        for title, row in zip(panel.row_titles, cells, strict=True):
            table.add_row(text(title), *(row[column] for column in group))
        yield table


def _cell(entry: PanelEntry, look: Look) -> Text:
    ours, published = entry_text.ours(entry, look), entry_text.published(entry, look)
    cell = text(f"* {ours}", "bold") if entry.is_among_best else text(ours)
    return Text.assemble(cell, "\n", text(published, "dim")) if published else cell


def show_candidates(candidates: pd.DataFrame, console: Console) -> None:
    """One table for each search of `lmtl tune`."""
    for (dataset, learner), tried in candidates.groupby(["dataset", "learner"], sort=False):
        names = list(dict.fromkeys(name for params in tried["params"] for name in params))
        metric = tried["metric"].iloc[0]
        table = new_table(
            ["", *names, METRICS[metric].title if metric in METRICS else metric], numbers=True
        )
        for each in tried.itertuples():
            values = [each.params.get(name, "default") for name in names]
            cells = [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
            score = f"failed: {each.failure}" if each.failure else f"{each.value:.5g}"
            style = "bold" if each.chosen else ""
            table.add_row(*(text(cell, style) for cell in ["*" * each.chosen, *cells, score]))
        console.print(text(f"{learner} on {dataset}", "bold"), table, "")
