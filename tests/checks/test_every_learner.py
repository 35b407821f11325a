"""Every registered learner, crossed with every common check."""

import pytest

from lmtl import make_learner
from lmtl.checks.case import Case
from lmtl.checks.common import CHECKS
from lmtl.registry import LEARNERS


def cases():
    for name, entry in LEARNERS.items():
        for problem in entry.problems:
            case = Case.draw(make_learner(name), problem)
            for check, applies in CHECKS.items():
                if applies(case):
                    yield pytest.param(check, case, id=f"{name}-{problem}-{check.__name__}")


@pytest.mark.parametrize(("check", "case"), list(cases()))
def test_common_check(check, case):
    check(case)


@pytest.mark.parametrize("name", LEARNERS)
def test_registry_lists_the_problems_of_the_class(name):
    assert LEARNERS[name].problems == LEARNERS[name].load().problems
