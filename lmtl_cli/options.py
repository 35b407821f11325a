"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lmtl.experiments.spec.files import DEFAULT_PROFILE, experiment_names

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def single(*names: str, **settings: Any) -> Decorator:
    """An option that looks as if it could be repeated. click would keep just the last value."""

    def only(ctx: click.Context, param: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(values) > 1 and not ctx.resilient_parsing:
            raise click.UsageError(f"{names[0]} takes one value, but was given {len(values)} times")
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=only, **settings)


def data(what: str, *, required: bool = True) -> Decorator:
    return click.option(
        "--data",
        multiple=True,
        required=required,
        type=click.Path(readable=False),
        help=f"{what}: a file, a folder or a quoted glob. Repeat it for more.",
    )


def complete_experiment(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [name for name in experiment_names() if name.startswith(start)]


def _sizes(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[int | float]:
    text = ",".join(texts)
    try:
        return (
            [float(part) if "." in part else int(part) for part in text.split(",")] if text else []
        )
    except ValueError:
        raise click.BadParameter(f"{text!r} is not like 20, 0.7 or 5,10,20") from None


file_columns = _together(
    single("--task", metavar="COL", help="The column that names each row's task."),
    click.option(
        "--target",
        multiple=True,
        metavar="COL",
        help="The column to predict. Repeat it or give a pattern such as 'tox_*', with no --task, "
        "for one task a column.",
    ),
    click.option("--text", multiple=True, metavar="COL", help="A column of free text."),
    click.option(
        "--drop", multiple=True, metavar="COL", help="A column, or a pattern, to leave out."
    ),
    single("--time", metavar="COL", help="A column of times: train on earlier rows."),
    click.option("--trend", is_flag=True, default=None, help="Learn a trend from --time too."),
    click.option(
        "--lags",
        type=click.IntRange(1),
        metavar="N",
        help="Forecast each --target, a time series, from its last N values.",
    ),
    click.option(
        "--horizon",
        type=click.IntRange(1),
        metavar="N",
        help="With --lags: how many rows ahead to forecast.  [default: 1]",
    ),
    single(
        "--group", metavar="COL", help="A column of subjects, whose rows are held out together."
    ),
    single("--weight", metavar="COL", help="A column of how many times each row counts."),
    click.option("--categorical", multiple=True, metavar="COL", help="A column of categories."),
    click.option("--numeric", multiple=True, metavar="COL", help="A column of numbers."),
    click.option(
        "--keep-case", multiple=True, metavar="COL", help="A column in which letter case matters."
    ),
    click.option("--missing", multiple=True, metavar="WORD", help="A word that marks a gap."),
    single("--positive", metavar="LABEL", help="The positive class."),
    click.option(
        "--problem",
        type=click.Choice(["classification", "multiclass", "regression", "count"]),
        help="What the target is, where its values leave that open.",
    ),
)

file_format = _together(
    click.option("--decimal", type=click.Choice([".", ","]), help="The file's decimal mark."),
    click.option(
        "--date-order",
        type=click.Choice(["day-first", "month-first"]),
        help="How the file writes dates such as 01/02/2024.",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether a row names the columns. Without one, they are 1, 2, 3, ...",
    ),
    single("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="The file's text encoding."),
)

inputs = _together(
    click.argument("experiment", required=False, shell_complete=complete_experiment),
    click.option(
        "--dataset",
        multiple=True,
        metavar="NAME[:k=v,...]",
        help="A built-in dataset or your file.py::function, alone or in place of the experiment's.",
    ),
    data("Your own data", required=False),
    file_columns,
    file_format,
    click.option("--no-group", is_flag=True, help="Let splits part copies, and rows of one id."),
    click.option(
        "--test",
        multiple=True,
        metavar="PATH",
        help="Test on these files, and train on all of --data.",
    ),
    single("--split-column", metavar="COL", help="A column that marks rows as train or test."),
    click.option("--new-tasks", is_flag=True, help="Hold out whole tasks."),
    click.option(
        "--learner",
        "learners",
        multiple=True,
        metavar="NAME[:k=v,...]",
        help="A learner to run in place of the usual ones; repeat it for more. NAME may be "
        "file.py::Class, and k=[a,b] gives a grid.",
    ),
    click.option(
        "--add-learner",
        "add_learners",
        multiple=True,
        metavar="NAME[:k=v,...]",
        help="A learner to run beside the usual ones, named as for --learner.",
    ),
    click.option(
        "--metric",
        multiple=True,
        metavar="NAME",
        help="A metric, or your file.py::function; repeat it for more. Tuning, curves, transfer "
        "and the verdict go by the first that suits the data.",
    ),
    click.option(
        "--profile",
        metavar="NAME",
        default=DEFAULT_PROFILE,
        show_default=True,
        help="The spec's variant to run.",
    ),
    click.option("--splits", type=click.IntRange(1), help="The number of random splits."),
    click.option("--seed", type=click.IntRange(0), help="Seeds the splits and the learners."),
    click.option(
        "--train-size",
        multiple=True,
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
    click.option(
        "--debug",
        is_flag=True,
        help="Run in one process, where breakpoint() works, and stop at the first failure with "
        "its traceback.",
    ),
    click.option("--out", type=FOLDER, help="The folder to write to.  [default: runs/NAME]"),
)
