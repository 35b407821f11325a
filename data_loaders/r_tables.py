"""The data frames and time series in one of R's .rda and .rds files."""

import warnings
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
lazy import rdata

#: How an unpacked file starts.
RDA, RDS = (b"RDX2\nX\n", b"RDX3\nX\n"), b"X\n\0\0\0"


def r_tables(content: bytes) -> dict[str, pd.DataFrame]:
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "xts": _series,
        "Date": lambda days, _: _times(days, "D"),
        "POSIXct": lambda seconds, _: _times(seconds, "s"),
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="rdata")  # about attributes that we skip
        parsed = rdata.parser.parse_file(BytesIO(content), extension=None)
        found = rdata.conversion.convert(parsed, constructor_dict=constructors)
    objects = found if isinstance(found, dict) else {"": found}
    return {str(name): each for name, each in objects.items() if isinstance(each, pd.DataFrame)}


def _series(values: Any, attributes: Any) -> pd.DataFrame:
    times = _times(attributes["index"], "s").rename("date")
    return pd.DataFrame(np.asarray(values), times, attributes["dimnames"][1])


def _times(numbers: Any, unit: str) -> pd.DatetimeIndex:
    return pd.to_datetime(np.ma.filled(np.ma.asarray(numbers, float), np.nan), unit=unit)
