from pathlib import Path

import click

from lmtl_cli import options
lazy from lmtl.experiments.publish.check import check_results
lazy from lmtl.terminal_text import printable
lazy from lmtl_cli.console import reporting


@click.command()
@click.argument("experiments", nargs=-1, shell_complete=options.complete_experiment)
@click.option("--profile", help="Check this profile alone.  [default: each that has results]")
@options.results
@click.option(
    "--splits", type=click.IntRange(1), default=5, show_default=True, help="Splits to run again."
)
@options.jobs
def check(
    experiments: tuple[str, ...],
    profile: str | None,
    results: Path,
    splits: int,
    n_jobs: int | None,
) -> None:
    """Run part of each table again, and fail if a result has moved.

    It uses the recorded parameters and no stored cell. Without EXPERIMENTS, it checks them all.
    Each is a name, or the folder of a published run. The author's code in it is run.
    """
    n_problems = 0
    with reporting() as reporter:
        for checked in check_results(results, experiments, profile, splits, n_jobs, reporter):
            state = "FAILED" if checked.problems else "ok"
            click.echo(f"{checked.name}: {state}, {checked.n_compared} cells compared")
            for line in checked.notes + checked.problems:
                click.echo(f"  {printable(line)}")
            n_problems += len(checked.problems)
    if n_problems:
        raise click.ClickException(f"{n_problems} differences from what was published")
