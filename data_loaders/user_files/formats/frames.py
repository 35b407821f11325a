"""pandas and Polars frames, as the table that a file with the same data would give."""

import hashlib
import sys
from collections.abc import Sequence
from typing import Any, Protocol, TypeGuard

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from lmtl.arrays import AnyArray, FloatArray
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn, cells_of
from lmtl.data_loaders.user_files.cells.spelling import as_name, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.grid import UNNAMED
from lmtl.errors import InputError

FRAME = "the frame"
#: The name by which an option can ask for an index that has none.
INDEX = "index"

_NUMBERS = ("floating", "integer", "mixed-integer-float")


class Frame(Protocol):
    """A pandas DataFrame, or a Polars DataFrame or LazyFrame."""

    @property
    def columns(self) -> Any: ...


def is_frame(value: object) -> TypeGuard[Frame]:
    polars = sys.modules.get("polars")  # whoever has a Polars frame has imported it
    kinds = (polars.DataFrame, polars.LazyFrame) if polars else ()
    return isinstance(value, (pd.DataFrame, *kinds))


def as_pandas(frame: Any) -> pd.DataFrame:
    """Polars' own `to_pandas` needs pyarrow, and rounds long ids that have a gap among them."""
    if isinstance(frame, pd.DataFrame):
        return frame
    columns = {}
    for column in frame.lazy().collect():
        is_plain = column.dtype.is_float() or (column.dtype.is_integer() and not column.has_nulls())
        kind = "category" if column.dtype.base_type().__name__ in ("Categorical", "Enum") else "O"
        columns[column.name] = (
            column.to_numpy() if is_plain else pd.Series(column.to_list(), dtype=kind)
        )
    return pd.DataFrame(columns, copy=False)


def named_columns(frame: pd.DataFrame, wanted: Sequence[str] = ()) -> dict[str, pd.Series]:
    """The named levels of the index, and then the columns."""
    columns: dict[str, pd.Series] = {}
    for place, (label, column) in enumerate(frame.items(), 1):
        name = as_name(label) or f"{UNNAMED} {place}"
        if name in columns:
            raise InputError(f"{FRAME} has two columns named {name!r}; rename or drop one")
        columns[name] = column
    levels = {}
    for level, label in enumerate(frame.index.names):
        name = as_name(label) or (INDEX if INDEX in wanted else "")
        if name and name not in columns:
            levels[name] = frame.index.get_level_values(level).to_series()
    return levels | columns


def read_frame(given: Frame, wanted: Sequence[str]) -> tuple[CellTable, str]:
    """The table, and a SHA-256 of its content. Rows are counted from 0, as `iloc` does."""
    frame = as_pandas(given)
    if not len(frame):
        raise InputError(f"{FRAME} has no rows")
    columns, nested, categorical = {}, [], []
    for name, column in named_columns(frame, wanted).items():
        try:
            columns[name] = _cells(column)
        except TypeError:  # which is how pandas says that a value cannot be hashed
            nested.append(name)
        if isinstance(column.dtype, pd.CategoricalDtype) and not column.dtype.ordered:
            categorical.append(name)
    notes = [f"Skipped the columns of lists or records: {show(nested)}."] if nested else []
    digest = hashlib.sha256(repr((list(columns), categorical)).encode())
    for cells in columns.values():
        digest.update(
            cells.numbers.tobytes() if isinstance(cells, NumberColumn) else repr(cells).encode()
        )
    rows = list(range(len(frame)))
    table = CellTable(FRAME, columns, rows, notes, categorical=tuple(categorical))
    return table, digest.hexdigest()


def _cells(column: pd.Series) -> Sequence[str]:
    if column.dtype == object:
        is_numbers = infer_dtype(column) in _NUMBERS
        column = pd.Series(pd.array(column.to_numpy())) if is_numbers else column.infer_objects()
    kind = column.dtype.kind
    if kind == "m":
        return NumberColumn((column / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan))
    if kind in "iu" and not column.hasnans:
        return NumberColumn(column.to_numpy())
    # With a gap, integers become floats, in which long ids would lose their last digits.
    if kind == "f" or (kind in "iu" and not (column.dropna().abs() > 2**53).any()):
        is_single = kind == "f" and getattr(column.dtype, "itemsize", 8) == 4
        numbers = column.to_numpy(float, na_value=np.nan)
        return NumberColumn(_as_printed(numbers) if is_single else numbers)
    return column.astype("str").fillna("").tolist() if kind == "M" else cells_of(column)


def _as_printed(singles: FloatArray) -> FloatArray:
    """The shortest decimals that give these 32-bit numbers: 0.1, and not 0.10000000149."""
    printed: AnyArray = singles
    with np.errstate(all="ignore"):
        first_digit = np.floor(np.log10(np.abs(singles)))
        for n_digits in (9, 8, 7, 6):
            places = n_digits - 1 - first_digit
            up, down = 10 ** places.clip(min=0), 10 ** (-places).clip(min=0)
            rounded = np.rint(singles * up / down) * down / up
            printed = np.where(rounded.astype(np.float32) == singles, rounded, printed)
    return printed
