"""Predictions as a frame, beside what says which row each is for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from lmtl.data_loaders.user_files import FileRows, Source
from lmtl.data_loaders.user_files.cells.spelling import as_names
from lmtl.data_loaders.user_files.flags import find_columns
from lmtl.data_loaders.user_files.formats.frames import as_pandas, is_frame, named_columns


def output_frame(
    source: Source, read: FileRows, keep: Sequence[str], answers: Mapping[str, Any]
) -> pd.DataFrame:
    """Kept cells are as the file or the frame has them. A frame's index is kept too."""
    table, lags, rows = read.table, read.layout.lags, list(read.row_numbers)
    kept = read.kept_series
    table = replace(table, columns={**table.columns, **kept}, derived=table.derived - kept.keys())
    names = [*as_names(lags.time if lags else None), *as_names(keep)]
    own, index = {}, None
    if is_frame(source):
        frame = as_pandas(source)
        own, index = named_columns(frame, names), frame.index[rows]
    columns: dict[str, Any] = {"row": rows} | ({} if table.files is None else {"file": table.files})
    found = (each for name in names for each in find_columns(table, name, table.derived))
    for name in dict.fromkeys(found):
        label = f"{name} (kept)" if name in columns or name in answers else name
        columns[label] = own[name].array[rows] if name in own else [*map(str, table.columns[name])]
    return pd.DataFrame({**columns, **answers}, index=index)
