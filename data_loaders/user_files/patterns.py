"""The columns that options name, one by one or by a pattern such as 'tox_*'."""

from collections.abc import Collection, Mapping, Sequence

from lmtl.data_loaders.user_files.cells.spelling import is_pattern, matching, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.errors import InputError

_TAKE_PATTERNS = ("--target", "--drop", "--text", "--categorical", "--numeric")


def find_columns(table: CellTable, name: str, taken: Collection[str | None] = ()) -> list[str]:
    """The column of this name, or else those that it matches and that are not `taken`."""
    if table.look_up(name) or not is_pattern(name):
        return [table.find(name)]
    if not (found := matching(name, table.columns)):
        columns = show(table.columns, 12)
        raise InputError(f"{table.source}: no column matches {name!r}; there are {columns}")
    return [column for column in found if column not in taken]


def flags_by_column(table: CellTable, named: Mapping[str, Sequence[str]]) -> dict[str, str]:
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
