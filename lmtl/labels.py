"""Users' labels to the numbers that learners work on: −1 and +1, class codes, or a real target."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from lmtl.arrays import LARGEST_VALUE, AnyArray, BoolArray, FloatArray, as_array
from lmtl.errors import InputError

type Problem = Literal["classification", "multiclass", "regression", "count"]

#: The plain problem that each is a kind of. A learner declares those, and takes their kinds too.
PLAIN_PROBLEM: frozendict[str, Problem] = frozendict(
    classification="classification",
    multiclass="classification",
    regression="regression",
    count="regression",
)
#: More labels than this are ids or measurements, and a model for each would never finish.
MOST_CLASSES = 1000

_SIGNS = np.array([-1.0, 1.0])


def is_labelled(y: AnyArray) -> BoolArray:
    """False where y holds NaN or None, which mean "no label"."""
    return np.asarray(pd.notna(y) if y.dtype.kind == "O" else y == y)


def find_problem(
    labels: AnyArray, problems: tuple[Problem, ...], choice: str = "auto", classes: Any = None
) -> tuple[Problem, AnyArray | None]:
    """The problem, and its classes in sort order. `problems` are the learner's plain ones."""
    if choice != "auto":
        problems = (PLAIN_PROBLEM[choice],)
    if "classification" not in problems:
        if classes is not None:
            raise InputError("classes= was given, but the problem is regression")
        return "count" if choice == "count" else "regression", None
    distinct = _distinct(labels) if classes is None else given_classes(classes)
    if len(distinct) < 2:
        if classes is not None:
            raise InputError(f"classes= must hold two or more labels, not [{_shown(distinct)}]")
        other = ', or set problem="regression"' if "regression" in problems else ""
        raise InputError(
            f"y shows fewer than two labels ([{_shown(distinct)}]): pass classes={other}"
        )
    if len(distinct) == 2 and choice != "multiclass":
        return "classification", distinct
    if classes is None:
        if "regression" in problems and not isinstance(distinct[0], str):
            return "regression", None
        _refuse_measurements(distinct)
    return "multiclass", distinct


def problem_options(problem: Problem, classes: Sequence[int] | None) -> dict[str, Any]:
    """The keywords of `fit` that say what y is. The problem is named if the classes hide it."""
    is_hidden = problem == "count" or (problem == "multiclass" and len(classes or ()) == 2)
    return {"classes": classes} | ({"problem": problem} if is_hidden else {})


def given_classes(classes: Any) -> AnyArray:
    labels = as_array(classes, "classes")
    return _distinct(labels[is_labelled(labels)])


def with_new_classes(classes: AnyArray, labels: AnyArray) -> AnyArray:
    """The classes, and those of the labels that are not among them, in sort order."""
    known = set(classes.tolist())
    new = [label for label in pd.unique(labels).tolist() if label not in known]
    if not new:
        return classes
    _refuse_measurements(_distinct(as_array(new, "y")))
    return _distinct(as_array([*classes.tolist(), *new], "y"))


def encode_labels(labels: AnyArray, problem: Problem, classes: AnyArray | None) -> FloatArray:
    """Of two classes, +1 for the greater and −1 for the other; of many, codes; else numbers."""
    if classes is None:
        targets = _as_targets(labels)
        if problem == "count" and (targets < 0).any():
            raise InputError(
                f"y holds {targets.min():g}, but a count cannot be negative; correct it, or set "
                'problem="regression"'
            )
        return targets
    if problem == "multiclass":
        places = {label: float(code) for code, label in enumerate(classes.tolist())}
        encoded = np.array([places.get(label, -1.0) for label in labels.tolist()])
        is_known = encoded >= 0
    else:
        positive = labels == classes[1]
        encoded, is_known = _SIGNS.take(positive), positive | (labels == classes[0])
    if not is_known.all():
        stray = labels[~is_known][:1].tolist()[0]
        raise InputError(f"y holds the label {stray!r}, but the classes are {classes.tolist()}")
    return encoded


def _refuse_measurements(distinct: AnyArray) -> None:
    has_fractions = any(isinstance(each, float) and each % 1 for each in distinct.tolist())
    if has_fractions or len(distinct) > MOST_CLASSES:
        raise InputError(
            f"y holds {len(distinct)} distinct labels ({_shown(distinct)}), which do not look "
            "like classes; use a regression learner for numbers, or list them in classes="
        )


def _shown(distinct: AnyArray) -> str:
    return ", ".join(map(repr, distinct[:4].tolist())) + (", ..." if len(distinct) > 4 else "")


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
