"""Every registered learner, crossed with every common check."""

import pytest

from lmtl import make_learner
from lmtl.check_data import Case
from lmtl.checks import CHECKS
from lmtl.registry import LEARNERS


def cases():
    for name, entry in LEARNERS.items():
        for problem in entry.problems:
            try:
                case = Case.draw(make_learner(name), problem)
                checks = [check for check, applies in CHECKS.items() if applies(case)]
            except Exception:  # one broken family must fail its own cases, not the collection
                checks = list(CHECKS)[:1]
            for check in checks:
                yield pytest.param(name, problem, check, id=f"{name}-{problem}-{check.__name__}")


@pytest.mark.parametrize(("name", "problem", "check"), list(cases()))
def test_common_check(name, problem, check):
    check(Case.draw(make_learner(name), problem))


@pytest.mark.parametrize("name", LEARNERS)
def test_registry_lists_the_problems_of_the_class(name):
    assert LEARNERS[name].problems == LEARNERS[name].load().problems
