"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from lmtl.experiments.spec_files import DEFAULT_PROFILE, experiment_names

Command = TypeVar("Command", bound=Callable[..., Any])

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def complete_experiment(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [name for name in experiment_names() if name.startswith(start)]


def _sizes(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int | float]:
    try:
        return (
            [float(part) if "." in part else int(part) for part in text.split(",")] if text else []
        )
    except ValueError:
        raise click.BadParameter(f"{text!r} is not numbers with commas between") from None


file_columns = _together(
    click.option("--task", metavar="COL", help="The column that names each row's task."),
    click.option(
        "--target",
        multiple=True,
        metavar="COL",
        help="The column to predict. Repeat it, with no --task, for one task a column.",
    ),
    click.option("--text", multiple=True, metavar="COL", help="A column of free text."),
    click.option("--drop", multiple=True, metavar="COL", help="A column to leave out."),
    click.option("--time", metavar="COL", help="A column of times: train on earlier rows."),
    click.option("--categorical", multiple=True, metavar="COL", help="A column of categories."),
    click.option("--numeric", multiple=True, metavar="COL", help="A column of numbers."),
    click.option(
        "--keep-case", multiple=True, metavar="COL", help="A column in which letter case matters."
    ),
    click.option("--missing", multiple=True, metavar="WORD", help="A word that marks a gap."),
    click.option(
        "--date-order",
        type=click.Choice(["day-first", "month-first"]),
        help="How --time writes its dates.",
    ),
    click.option("--positive", metavar="LABEL", help="The positive class."),
    click.option(
        "--problem",
        type=click.Choice(["classification", "regression"]),
        help="What the target is, where its values leave that open.",
    ),
)

file_format = _together(
    click.option("--decimal", type=click.Choice([".", ","]), help="The file's decimal mark."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="The file's text encoding."),
)

inputs = _together(
    click.argument("experiment", required=False, shell_complete=complete_experiment),
    click.option(
        "--dataset",
        multiple=True,
        metavar="NAME[:k=v,...]",
        help="A built-in dataset, alone or in place of the experiment's.",
    ),
    click.option("--data", metavar="FILE", help="Your own data file."),
    file_columns,
    file_format,
    click.option(
        "--learner",
        "learners",
        multiple=True,
        metavar="NAME[:k=v,...]",
        help="Replace the columns. NAME may be file.py::Class, and k=[a,b] gives a grid.",
    ),
    click.option(
        "--add-learner",
        "add_learners",
        multiple=True,
        metavar="NAME[:k=v,...]",
        help="Add a column, named as for --learner.",
    ),
    click.option(
        "--profile", default=DEFAULT_PROFILE, show_default=True, help="The spec's variant to run."
    ),
    click.option("--splits", type=click.IntRange(1), help="The number of random splits."),
    click.option("--seed", type=click.IntRange(0), help="Seeds the splits and the learners."),
    click.option(
        "--train-size",
        callback=_sizes,
        metavar="N[,N...]",
        help="Training rows a task, or a share. Several give a learning curve.",
    ),
    click.option("--search", type=click.Choice(["grid", "greedy"]), help="How tuning searches."),
    click.option("--folds", type=click.IntRange(2), help="The number of tuning folds."),
)

results = click.option(
    "--results",
    type=FOLDER,
    default="results",
    show_default=True,
    help="The folder of published results.",
)

jobs = click.option(
    "-j",
    "--jobs",
    "n_jobs",
    type=click.IntRange(1),
    help="Worker processes.  [default: all cores, if memory allows]",
)

execution = _together(
    jobs,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("--force", is_flag=True, help="Compute everything again, reusing nothing."),
    click.option("--out", type=FOLDER, help="The folder to write to.  [default: runs/NAME]"),
)
