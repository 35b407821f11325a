"""The columns that options name, one by one or by a pattern such as 'tox_*'."""

from collections.abc import Collection, Mapping, Sequence

from lmtl.data_loaders.user_files.cells.spelling import is_pattern, matching, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.matrix_files import LABEL, TASK
from lmtl.data_loaders.user_files.layout import Role
from lmtl.errors import InputError

ROLES: dict[str, Role] = {"--text": "text", "--categorical": "category", "--numeric": "number"}
TASKS_TWICE = "several --target columns are each a task, so leave out --task"

_TAKE_PATTERNS = ("--target", "--drop", "--text", "--categorical", "--numeric")


def find_columns(table: CellTable, name: str, taken: Collection[str | None] = ()) -> list[str]:
    """The column of this name, or else those that it matches and that are not `taken`."""
    if table.look_up(name) or not is_pattern(name):
        return [table.find(name)]
    if not (found := matching(name, table.columns)):
        columns = show(table.columns, 12)
        raise InputError(f"{table.source}: no column matches {name!r}; there are {columns}")
    return [column for column in found if column not in taken]


def flags_by_column(table: CellTable, named: dict[str, tuple[str, ...]]) -> dict[str, str]:
    if table.matrix is not None:
        return _matrix_flags(table, named)
    if not named["--target"]:
        found = show(table.columns, 12)
        raise InputError(f"name the column to predict with --target; {table.source} has {found}")
    # A time that is dropped gives no feature, but still orders the rows.
    times = set(map(table.find, named["--time"]))
    dropped = tuple(name for name in named["--drop"] if table.look_up(name) not in times)
    return _matched(table, named | {"--drop": dropped})


def columns_with(given: dict[str, str], flag: str) -> list[str]:
    return [name for name in given if given[name] == flag]


def optional_columns(table: CellTable, given: dict[str, str]) -> list[str]:
    """Those that only some of the files have. One of several targets may be such a column."""
    is_wide = len(columns_with(given, "--target")) > 1
    free = (*ROLES, "--drop", *["--target"] * is_wide)
    table.check_present(name for name, flag in given.items() if flag not in free)
    optional = [name for name in table.absent if given.get(name) != "--drop"]
    if optional:
        table.notes.append(
            f"Only some files have {show(optional)}; the others' rows are blank there."
        )
    return optional


def _matched(table: CellTable, named: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """A name wins over a pattern, a pattern over one that includes it, and then --drop."""
    given: dict[str, str] = {}
    matches: dict[tuple[str, str], set[str]] = {}
    for flag, names in named.items():
        for name in names:
            if flag in _TAKE_PATTERNS and not table.look_up(name):
                matches[flag, name] = set(find_columns(table, name))
            elif given.setdefault(column := table.find(name), flag) != flag:
                raise InputError(f"the column {column!r} is both {given[column]} and {flag}")
    for column in table.columns:
        rivals = {key: found for key, found in matches.items() if column in found}
        flags = {
            flag
            for (flag, _), found in rivals.items()
            if not any(map(found.__gt__, rivals.values()))
        }
        if column not in given and flags:
            if len(flags) > 1 and "--drop" not in flags:
                raise InputError(f"the column {column!r} is both {' and '.join(sorted(flags))}")
            given[column] = "--drop" if "--drop" in flags else flags.pop()
    if "--target" not in given.values():
        targets = show(named["--target"])
        raise InputError(f"{table.source}: other options take every column that {targets} matches")
    return given


def _matrix_flags(table: CellTable, named: dict[str, tuple[str, ...]]) -> dict[str, str]:
    for flag, names in named.items():
        # Naming the task and the label is needless here, but cannot mislead.
        if names and flag not in ("--task", "--target"):
            raise InputError(f"{table.source} has no named columns, so {flag} does not apply")
    if LABEL not in table.columns:
        raise InputError(f"{table.source} has no labels: it needs a cell array Y beside X")
    return {LABEL: "--target"} | ({TASK: "--task"} if TASK in table.columns else {})
