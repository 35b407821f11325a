"""Arrays with a row for each task or region, when their number is not known in advance."""

from typing import Any

import numpy as np


def make_room(holder: Any, n_rows: int, blank: float, *names: str) -> None:
    """Lengthen these attributes to at least `n_rows`, with room to spare once they grow."""
    for name in names:
        old = getattr(holder, name)
        if len(old) < n_rows:
            new = np.zeros((max(n_rows, len(old) * 3 // 2), *old.shape[1:]), old.dtype)
            new[: len(old)] = old
            if blank:
                new[len(old) :] = blank
            setattr(holder, name, new)
