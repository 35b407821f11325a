"""Every registered learner, crossed with every common check."""

import doctest

import pytest

from lmtl import make_learner
from lmtl.checks.case import Case
from lmtl.checks.common import CHECKS, check_input_forms_agree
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


@pytest.mark.parametrize("name", LEARNERS)
def test_the_two_forms_differ_by_rounding_or_by_where_a_solver_stops(name):
    stops_short = {"mtlc0": 1e-3, "kang": 1e-3, "ccmtl": 1e-6, "caso": 1e-6, "pooled": 1e-7}
    stops_short |= dict.fromkeys(["l21", "trace-norm", "mean-regularised", "dirty", "mixed"], 1e-6)
    for problem in LEARNERS[name].problems:
        case = Case.draw(make_learner(name), problem)
        check_input_forms_agree(case, stops_short.get(name, 1e-11))


def test_each_learners_example_ends_in_a_result_of_its_own():
    parse = doctest.DocTestParser().get_examples
    results = [parse(entry.load().__doc__)[-1].want for entry in LEARNERS.values()]
    assert all(results)
    assert sorted(results) == sorted(set(results))
