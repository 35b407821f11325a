"""Arrays with a row for each task or region and a column for each feature, as those arrive."""

from typing import Any

import numpy as np


def make_room(holder: Any, n_rows: int, blank: float, *names: str) -> None:
    """Lengthen attributes of equal length to `n_rows` or more, with room to spare later on."""
    length = len(getattr(holder, names[0]))
    if n_rows <= length:
        return
    for name in names:
        old = getattr(holder, name)
        new = np.zeros((max(n_rows, (length + 1) * 3 // 2), *old.shape[1:]), old.dtype)
        new[:length] = old
        if blank:
            new[length:] = blank
        setattr(holder, name, new)


def widen(holder: Any, n_features: int, *names: str) -> None:
    """Append zeros along every axis of these attributes but the first."""
    for name in names:
        old = getattr(holder, name)
        setattr(holder, name, np.pad(old, [(0, 0), *[(0, n_features)] * (old.ndim - 1)]))
