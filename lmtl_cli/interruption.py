"""Tells the user how to go on after a run is stopped."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def resumable(*, force: bool) -> Iterator[None]:
    # A batch system stops a job with SIGTERM; treat that as Ctrl-C.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        again = "the same command without --force" if force else "the same command again"
        click.echo(f"Interrupted. Finished cells are kept: run {again} to resume.", err=True)
        raise click.Abort from None
    finally:
        signal.signal(signal.SIGTERM, earlier)
