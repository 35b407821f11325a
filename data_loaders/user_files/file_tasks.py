"""Each file's name as the task of its rows, where the files have no column for that."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from lmtl.data_loaders.user_files.cells.spelling import clean
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.finding import PathPart, naming_part, task_names
from lmtl.data_loaders.user_files.formats.matrix_files import TASK


def find_file_tasks(table: CellTable) -> tuple[str, PathPart] | None:
    """A name for the column of tasks, and where they come from. None if no path names one."""
    if table.files is None or table.column_files:
        return None
    if not (part := naming_part(list(map(Path, set(table.files))))):
        return None
    name = part if table.matrix is None else TASK
    while table.look_up(name):
        name += " name"
    return name, part


def with_file_tasks(
    table: CellTable, name: str, part: PathPart, known: Collection[str] = ()
) -> CellTable:
    files = table.row_files
    distinct = list(dict.fromkeys(files))
    names = map(clean, task_names(list(map(Path, distinct)), part, known))
    tasks = dict(zip(distinct, names, strict=True))
    return replace(table, columns={**table.columns, name: [tasks[file] for file in files]})
