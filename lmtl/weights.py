"""Users' weights, checked. A weight of 2 counts an example twice, and 0 leaves it out."""

from typing import Any

import numpy as np

from lmtl.arrays import AnyArray, BoolArray, FloatArray, as_array
from lmtl.errors import InputError
from lmtl.labels import is_labelled

#: Beyond this, a weighted sum of squares could overflow.
LARGEST_WEIGHT = 1e15


def counted(labels: AnyArray, sample_weight: Any) -> tuple[BoolArray, FloatArray | None]:
    """Which labels count, and their weights unless all are 1."""
    present = is_labelled(labels)
    if sample_weight is None:
        return present, None
    weights = as_weights(sample_weight, labels.shape)
    present = present & (weights > 0)
    return present, None if (weights[present] == 1).all() else weights[present]


def as_weights(sample_weight: Any, shape: tuple[int, ...]) -> FloatArray:
    """A weight for each entry of a y of this shape, from one a row or one an entry."""
    given = as_array(sample_weight, "sample_weight")
    try:
        weights = given.astype(np.float64, casting="safe" if given.dtype.kind == "c" else "unsafe")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"sample_weight must hold numbers: {error}") from None
    if weights.shape not in (shape, shape[:1], (*shape[:1], 1), ()):
        raise InputError(
            f"y has shape {shape}, but sample_weight has shape {weights.shape}; give one weight "
            "for each row"
        )
    if weights.shape != shape and weights.ndim:
        weights = weights.reshape(-1, *[1] * (len(shape) - 1))
    weights = np.broadcast_to(weights, shape)
    if not (is_usable := (weights >= 0) & (weights <= LARGEST_WEIGHT)).all():
        raise InputError(
            f"sample_weight holds {weights[~is_usable][0]} at row {np.argwhere(~is_usable)[0, 0]} "
            f"(counted from 0); weights must lie between 0 and {LARGEST_WEIGHT:g}"
        )
    return weights
