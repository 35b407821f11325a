from pathlib import Path
from typing import Any

import click

from lmtl.errors import InputError
from lmtl_cli import options
lazy from lmtl import make_learner
lazy from lmtl.data_loaders.file_model import FileModel
lazy from lmtl.data_loaders.user_files import read_task_data
lazy from lmtl.experiments.spec import params_file, settings
lazy from lmtl_cli.console import note

DEFAULT_LEARNER = "auto"


@click.command()
@options.data("The rows to learn from")
@options.file_columns
@options.file_format
@options.single(
    "--learner",
    metavar="NAME[:k=v,...]",
    help=f"A name from `lmtl list learners`.  [default: {DEFAULT_LEARNER}]",
)
@options.single(
    "--params",
    "chosen",
    type=options.FILE,
    help="Use the parameters that `lmtl tune` or `lmtl run` chose and wrote to this file.",
)
@click.option("--model", "path", required=True, type=options.FILE, help="The model file.")
@click.option("--update", is_flag=True, help="Go on learning with the model that is in the file.")
@click.option("--force", is_flag=True, help="Replace the file, whatever it holds.")
@click.option(
    "--accept-shift", is_flag=True, help="With --update: go on though a column looks broken."
)
def fit(
    data: tuple[str, ...],
    learner: str | None,
    chosen: Path | None,
    path: Path,
    update: bool,
    force: bool,
    accept_shift: bool,
    **reading: Any,
) -> None:
    """Learn from all rows of a file, and save the model.

    With --update, an online or lifelong model takes more rows, of known or new tasks. It knows
    its columns already, so only --data and --model are needed.
    """
    reading = {name: value for name, value in reading.items() if value not in (None, ())}
    reading["targets"] = reading.pop("target", ())
    name, params = settings.parse(learner) if learner else (None, {})
    if chosen:
        name, params = params_file.read_learner(chosen, learner, data)
    if name and "::" in name:
        raise InputError(f"a model file holds no code, so it cannot hold {name}; use `lmtl run`")
    if update:
        with FileModel.updating(path) as model:
            model.update(data, learner=name, params=params, accept_shift=accept_shift, **reading)
    else:
        unfitted = make_learner(name or DEFAULT_LEARNER, **params)
        FileModel.check_saving(path, force=force)
        read = read_task_data(data, **reading)
        for line in read.describe():
            note(line)
        model = FileModel.fit(unfitted, read)
        model.save(path, force=force)
    for line in model.notes:
        note(line)
    if not model.learner.converged_:
        note("The learner stopped at its iteration cap.")
    note(f"Saved {type(model.learner).__name__}, {len(model.learner.tasks_)} tasks, in {path}.")
