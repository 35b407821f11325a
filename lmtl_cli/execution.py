"""Starts the executor for a command, and tells the user how to go on if it is stopped."""

import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import click

from lmtl import InputError
lazy from lmtl.experiments.evaluate.failures import is_debugger_s_quit
lazy from lmtl.experiments.execute.executor import Executor, start_executor
lazy from lmtl_cli.console import reporting


@contextmanager
def resumable_executor(
    n_jobs: int | None, scheduler: str | None, force: bool, debug: bool
) -> Iterator[Executor]:
    # A batch system stops a job with SIGTERM; treat that as Ctrl-C.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with (
            reporting(has_bars=not debug) as reporter,
            start_executor(
                reporter, n_jobs=n_jobs, scheduler=scheduler, force=force, debug=debug
            ) as executor,
        ):
            yield executor
    except KeyboardInterrupt:
        again = "the same command without --force" if force else "the same command again"
        click.echo(f"Interrupted. Finished cells are kept: run {again} to resume.", err=True)
        raise click.Abort from None
    except (Exception, SystemExit) as error:
        if not debug:
            raise
        if is_debugger_s_quit(error):
            raise click.Abort from None
        traceback.print_exception(error)
        if isinstance(error, InputError):
            raise
        raise click.ClickException(
            f"stopped at the first failure, a {type(error).__name__}"
        ) from None
    finally:
        signal.signal(signal.SIGTERM, earlier)
