"""Runs the common checks that suit what a learner declares."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sklearn.base import clone

from lmtl.checks.case import Case
from lmtl.checks.common import CHECKS
from lmtl.errors import InputError
from lmtl.labels import PLAIN_PROBLEM
from lmtl.learners.base import Learner


def check_learner(learner: Learner | type[Learner]) -> None:
    """Run every check that applies, and raise one AssertionError that lists those that failed."""
    instance: Any = learner() if isinstance(learner, type) else learner
    if not isinstance(instance, Learner):
        raise InputError(
            f"{type(instance).__name__} is not a subclass of lmtl.learners.base.Learner; "
            "wrap a scikit-learn estimator in lmtl.learners.PerTask"
        )
    failures: dict[str, Exception] = {}
    for name, run in checks_for(instance):
        try:
            run()
        except Exception as error:
            failures[name] = error
    if failures:
        lines = [f"  {name}: {type(error).__name__}: {error}" for name, error in failures.items()]
        message = "\n".join([f"{type(instance).__name__} failed these checks:", *lines])
        raise AssertionError(message) from next(iter(failures.values()))


def checks_for(learner: Learner) -> Iterator[tuple[str, Callable[[], None]]]:
    """The name and the call of each check that applies, for each problem of the learner."""
    choice = getattr(learner, "problem", "auto")
    if choice in ("multiclass", "count"):  # each has a check of its own among its plain problem's
        learner = clone(learner).set_params(problem=PLAIN_PROBLEM[choice])
    for problem in learner.problems:
        if PLAIN_PROBLEM.get(choice, problem) == problem:
            for check, applies in CHECKS.items():
                case = Case.draw(learner, problem)
                if applies(case):
                    yield f"{check.__name__}[{problem}]", partial(check, case)
