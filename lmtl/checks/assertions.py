"""How the common checks compare models, and what they say when one fails."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lmtl.checks.case import Case
from lmtl.errors import InputError
from lmtl.learners.online import OnlineLearner


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def require_same(actual: Any, expected: Any, what: str, tolerance: float = 0.0) -> None:
    require(actual.shape == expected.shape, f"{what}: shapes {actual.shape}, {expected.shape}")
    gap, size = np.abs(actual - expected).max(), np.abs(expected).max()
    require(gap <= tolerance * size, f"{what}: scores of size {size:.3g} differ by {gap:.3g}")


def require_same_future(case: Case, first: Any, second: Any, what: str) -> None:
    """The two score alike now and, if they keep learning, after more rows and a new task."""
    require_same(first.decision_function(case.X), second.decision_function(case.X), what)
    if isinstance(first, OnlineLearner):
        more = Case.draw(case.learner, case.problem, seed=2, n_rows=80)
        later = [
            model.partial_fit(more.X, more.y, more.tasks + 1).decision_function(case.X)
            for model in (first, second)
        ]
        require_same(later[0], later[1], f"{what}, after partial_fit")


def require_refusal(call: Callable[[], object], what: str) -> None:
    try:
        call()
    except InputError:
        return
    raise AssertionError(f"{what} was not refused with an InputError")
