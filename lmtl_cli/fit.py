import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lmtl.errors import InputError
from lmtl_cli import options

if TYPE_CHECKING:
    from lmtl.experiments.file_model import FileModel

DEFAULT_LEARNER = "auto"


@click.command()
@options.single("--data", required=True, type=options.FILE, help="The file to learn from.")
@options.file_columns
@options.file_format
@options.single(
    "--learner",
    metavar="NAME[:k=v,...]",
    help=f"A name from `lmtl list learners`.  [default: {DEFAULT_LEARNER}]",
)
@click.option("--model", "path", required=True, type=options.FILE, help="The model file.")
@click.option("--update", is_flag=True, help="Go on learning with the model that is in the file.")
@click.option("--force", is_flag=True, help="Replace the file, whatever it holds.")
def fit(
    data: Path, learner: str | None, path: Path, update: bool, force: bool, **reading: Any
) -> None:
    """Learn from all rows of a file, and save the model.

    With --update, an online or lifelong model takes more rows, of known or new tasks. It knows
    its columns already, so only --data and --model are needed.
    """
    from filelock import FileLock

    from lmtl.data_loaders.folders import cache_folder
    from lmtl_cli.console import note

    reading = {name: value for name, value in reading.items() if value not in (None, ())}
    reading["targets"] = reading.pop("target", ())
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    # Two updates at once would each start from the old model, and one would be lost.
    lock = cache_folder() / "locks" / hashlib.sha256(bytes(path.resolve())).hexdigest()
    with FileLock(lock):
        if update:
            model = _updated(path, data, learner, reading)
        else:
            if path.exists() and not force:
                _check_replaceable(path)
            model = _fitted(data, learner or DEFAULT_LEARNER, reading)
        for line in model.notes:
            note(line)
        model.save(path)
    if not model.learner.converged_:
        note("The learner stopped at its iteration cap.")
    note(f"Saved {type(model.learner).__name__}, {len(model.learner.tasks_)} tasks, in {path}.")


def _fitted(data: Path, learner: str, reading: dict[str, Any]) -> "FileModel":
    from lmtl import make_learner
    from lmtl.data_loaders.user_files import read_task_data
    from lmtl.experiments.file_model import FileModel
    from lmtl.experiments.spec import settings as named_settings
    from lmtl_cli.console import note

    name, params = named_settings.parse(learner)
    if "::" in name:
        raise InputError(f"a model file holds no code, so it cannot hold {name}; use `lmtl run`")
    unfitted = make_learner(name, **params)
    read = read_task_data(data, **reading)
    for line in read.describe():
        note(line)
    return FileModel.fit(unfitted, read)


def _updated(path: Path, data: Path, learner: str | None, reading: dict[str, Any]) -> "FileModel":
    from lmtl.experiments.file_model import FileModel
    from lmtl_cli.repeated_options import check_same_columns, check_same_learner

    model = FileModel.load(path)
    if learner is not None:
        check_same_learner(model.learner, learner)
    check_same_columns(model.layout, reading)
    passed = ("targets", "decimal", "date_order", "sheet", "encoding")
    model.update(data, **{name: reading[name] for name in passed if name in reading})
    return model


def _check_replaceable(path: Path) -> None:
    """One command can make a fitted model again, but not what its updates taught it."""
    from lmtl.experiments.file_model import FileModel

    try:
        n_updates = FileModel.load(path).n_updates
    except InputError as error:
        if path.stat().st_size:
            raise InputError(f"{error}; pass --force to replace it") from None
    else:
        if n_updates:
            raise InputError(
                f"{path} has learned from later files too; pass --update to go on, or --force to "
                "replace it"
            )
