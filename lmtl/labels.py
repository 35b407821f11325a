"""Users' labels to the numbers that learners work on: −1 and +1, or a real target."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from lmtl.arrays import LARGEST_VALUE, AnyArray, BoolArray, FloatArray, as_array
from lmtl.errors import InputError

type Problem = Literal["classification", "regression"]

_SIGNS = np.array([-1.0, 1.0])


def is_labelled(y: AnyArray) -> BoolArray:
    """False where y holds NaN or None, which mean "no label"."""
    return np.asarray(pd.notna(y) if y.dtype.kind == "O" else y == y)


def find_classes(
    labels: AnyArray, problems: tuple[Problem, ...], classes: Any = None
) -> AnyArray | None:
    """The two classes in sort order, or None for regression. `problems` are those allowed."""
    if "classification" not in problems:
        if classes is not None:
            raise InputError("classes= was given, but the problem is regression")
        return None
    if classes is not None:
        labels = as_array(classes, "classes")
        labels = labels[is_labelled(labels)]
    distinct = _distinct(labels)
    if len(distinct) == 2:
        return distinct
    shown = ", ".join(map(repr, distinct[:4].tolist())) + (", ..." if len(distinct) > 4 else "")
    if classes is not None:
        raise InputError(f"classes= must hold two distinct labels, not [{shown}]")
    if len(distinct) < 2:
        other = ', or set problem="regression"' if "regression" in problems else ""
        raise InputError(f"y shows fewer than two labels ([{shown}]): pass classes={other}")
    if "regression" in problems and not isinstance(distinct[0], str):
        return None
    raise InputError(
        f"y holds {len(distinct)} distinct labels ({shown}), but classification takes two; "
        "make one task for each class, or use a regression learner for numbers"
    )


def encode_labels(labels: AnyArray, classes: AnyArray | None) -> FloatArray:
    """+1 for the greater class and −1 for the other; with no classes, the finite numbers."""
    if classes is None:
        return _as_targets(labels)
    positive = labels == classes[1]
    is_known = positive | (labels == classes[0])
    if not is_known.all():
        stray = labels[~is_known][:1].tolist()[0]
        raise InputError(f"y holds the label {stray!r}, but the classes are {classes.tolist()}")
    signs: FloatArray = _SIGNS.take(positive)
    return signs


def _distinct(labels: AnyArray) -> AnyArray:
    try:
        # Hashing is much quicker than sorting Python objects.
        distinct: AnyArray = np.unique(pd.unique(labels) if labels.dtype.kind == "O" else labels)
    except TypeError:
        raise InputError("y mixes text and numbers: labels must be of one kind") from None
    if distinct.dtype.kind in "fO" and ((distinct == np.inf) | (distinct == -np.inf)).any():
        raise InputError("y holds an infinite value; labels must be finite, or NaN for no label")
    return distinct


def _as_targets(labels: AnyArray) -> FloatArray:
    try:
        targets = labels.astype(
            np.float64, casting="safe" if labels.dtype.kind == "c" else "unsafe"
        )
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"a regression target must hold numbers: {error}") from None
    is_usable = np.abs(targets) <= LARGEST_VALUE
    if not is_usable.all():
        raise InputError(
            f"y holds {targets[~is_usable][0]}; targets must be finite and at most "
            f"{LARGEST_VALUE:g} in size, or NaN for no label"
        )
    return targets
