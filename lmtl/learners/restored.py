"""What `_check_state` asks of a loaded model's arrays, since compiled code trusts them."""

from typing import Any

import numpy as np

from lmtl.arrays import AnyArray


class OwnsArrays:
    """State that compiled code writes to. joblib hands large arrays to its workers read-only."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            is_borrowed = isinstance(value, np.ndarray) and not value.flags.writeable
            vars(self)[name] = np.array(value) if is_borrowed else value


def require(holds: Any, what: str) -> None:
    if not np.all(holds):
        raise ValueError(f"its {what} do not fit the rest")


def require_arrays(holder: Any, dtype: type = np.float64, **shapes: tuple[int, ...]) -> None:
    """These attributes must be finite arrays of this type and those shapes."""
    for name, shape in shapes.items():
        array = getattr(holder, name)
        is_right = isinstance(array, np.ndarray) and (array.shape, array.dtype) == (shape, dtype)
        require(is_right and np.isfinite(array), f"values of {name.strip('_')}")


def require_within(values: AnyArray, low: float, end: float, what: str) -> None:
    require((values >= low) & (values < end), what)
