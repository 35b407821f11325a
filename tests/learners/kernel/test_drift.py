"""Columns that were zero, change unit or grow, within one call or across calls."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lmtl import make_learner
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.task_data import TaskData
from tests.learners.kernel.streams import NAMES, thin_rows

N_FIRST, N_TRAIN = 150, 1200
ROW = np.arange(1600)
IS_LATE, TASKS = ROW >= N_FIRST, ROW % 3
SIGNAL, OTHER, NOISE, SLIP = np.random.default_rng(0).normal(size=(4, len(ROW)))
Y = 2.5 * SIGNAL + 0.7 * OTHER + 0.3 * SLIP > 0
COLUMNS = {
    "noise grows": (SIGNAL, NOISE * np.where(IS_LATE, 1000, 1)),
    "noise was zero": (SIGNAL, (NOISE + 7) * 1000 * IS_LATE),
    "counter": (SIGNAL, ROW),
    "clock": (SIGNAL, 1.7e9 + 86400 * (ROW // 50)),
    "signal was zero": (SIGNAL * IS_LATE / 1000, NOISE),
    "signal shrinks": (SIGNAL * np.where(IS_LATE, 0.001, 1), NOISE),
    "signal in grams": ((SIGNAL + 7) * np.where(IS_LATE, 1000, 1), NOISE),
    "signal in tonnes": ((SIGNAL + 7) * np.where(IS_LATE, 0.001, 1), NOISE),
}


def table(case):
    return np.column_stack([*COLUMNS[case], OTHER])


def learn(model, X, cuts, y=Y):
    for start, stop in pairwise([0, *cuts, N_TRAIN]):
        model.partial_fit(X[start:stop], y[start:stop], TASKS[start:stop], classes=[False, True])
    return model


def accuracy(model, X, rows=slice(N_TRAIN, None), y=Y):
    return np.mean(model.predict(X[rows], TASKS[rows]) == y[rows])


@pytest.mark.parametrize("cuts", [[], [N_FIRST]], ids=["one call", "two calls"])
@pytest.mark.parametrize("name", NAMES)
def test_no_change_of_a_column_costs_much(name, cuts):
    found = {
        case: accuracy(learn(make_learner(name), table(case), cuts), table(case))
        for case in COLUMNS
    }
    assert {case: value for case, value in found.items() if value < 0.85} == {}


@pytest.mark.parametrize("case", COLUMNS)
def test_the_rbf_kernel_follows_too(case):
    model = learn(make_learner("pa", kernel="rbf"), table(case), [N_FIRST])
    assert accuracy(model, table(case)) > 0.9


@pytest.mark.parametrize("case", ["signal shrinks", "signal in grams", "signal in tonnes"])
def test_rows_in_the_earlier_unit_are_still_read_rightly(case):
    model = learn(make_learner("pa"), table(case), [N_FIRST])
    assert accuracy(model, table(case), slice(N_FIRST)) > 0.9


@pytest.mark.parametrize("case", COLUMNS)
def test_neither_storage_nor_the_size_of_later_calls_matters(case):
    X = table(case)
    whole = learn(make_learner("ookla-sum"), X, [N_FIRST])
    pieces = make_learner("ookla-sum")
    for start, stop in pairwise([0, *range(N_FIRST, N_FIRST + 30), 500, N_TRAIN]):
        pieces.partial_fit(sparse.csr_array(X[start:stop]), Y[start:stop], TASKS[start:stop])
        pieces = pickle.loads(pickle.dumps(pieces))
    assert_allclose(pieces.decision_function(X), whole.decision_function(X), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("first", [100, 300, 20_000])
def test_steady_columns_of_any_shape_are_never_converted(first):
    rng, n = np.random.default_rng(0), 20_000
    skewed = rng.lognormal(sigma=2, size=n)
    columns = [skewed, rng.standard_t(2, n), rng.poisson(2, n), rng.random(n) < 0.5]
    if first == n:  # a sorted file, a slow walk, and a value for each site
        columns += [np.sort(skewed), rng.normal(size=n).cumsum(), np.repeat(skewed[:200], 100)]
    X, y = np.column_stack(columns), np.arange(n) % 2
    model = make_learner("pa").fit(X[:first], y[:first]).partial_fit(X[-n // 2 :], y[-n // 2 :])
    assert model.features_.drift.converted(X) is X


def test_a_shift_that_comes_with_one_class_is_a_signal():
    y = IS_LATE & ((ROW < 400) | Y)
    X = np.column_stack([SIGNAL + 10 * y, NOISE])
    assert accuracy(learn(make_learner("pa"), X, [N_FIRST], y), X, y=y) > 0.98


def test_a_column_that_was_zero_among_words():
    words = thin_rows(np.random.default_rng(0), len(ROW), 2000, 5)
    X = sparse.hstack([words, sparse.csr_array(table("noise was zero"))], format="csr")
    assert accuracy(learn(make_learner("pa"), X, [N_FIRST]), X) > 0.88


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_tuning_reads_a_change_as_fit_does(kernel):
    folds = Folds(TaskData(table("signal in grams")[:400], Y[:400], TASKS[:400]), ROW[:400] % 4)
    learner = make_learner("foml", kernel=kernel)
    assert_allclose(
        learner.cross_validate(folds), Learner.cross_validate(learner, folds), atol=1e-9
    )


def test_scoring_learns_nothing():
    X = table("signal in grams")
    model = make_learner("pa").fit(X[:N_FIRST], Y[:N_FIRST])
    before = pickle.dumps(model)
    model.predict(X)
    assert_array_equal(pickle.dumps(model), before)
