from pathlib import Path

import click

from lmtl_cli import options
lazy from lmtl.experiments.publish.publish import publish_runs
lazy from lmtl_cli.console import reporting


@click.command()
@click.argument("folders", nargs=-1, required=True, type=options.FOLDER)
@options.results
@click.option("--with-data", is_flag=True, help="Include the data files that the runs read.")
def publish(folders: tuple[Path, ...], results: Path, with_data: bool) -> None:
    """Keep finished runs, in compact form, for `lmtl check` to guard.

    Each goes to RESULTS/PROFILE/NAME, with your spec and code, and RESULTS/README.md is
    written again.
    """
    with reporting() as reporter:
        published = publish_runs(folders, results, with_data=with_data, reporter=reporter)
    for folder in published:
        click.echo(f"Published in {folder}.", err=True)
