from pathlib import Path

import click

from lmtl_cli import options
lazy from lmtl.experiments.publish.publish import publish_runs


@click.command()
@click.argument("folders", nargs=-1, required=True, type=options.FOLDER)
@options.results
def publish(folders: tuple[Path, ...], results: Path) -> None:
    """Keep finished runs, in compact form, for `lmtl check` to guard.

    Each goes to RESULTS/PROFILE/NAME, and RESULTS/README.md is written again.
    """
    for folder in publish_runs(folders, results):
        click.echo(f"Published in {folder}.", err=True)
