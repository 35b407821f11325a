"""What `_check_state` asks of a loaded model's arrays, since compiled code trusts them."""

from typing import Any

import numpy as np

from lmtl.arrays import AnyArray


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
