from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from lmtl import InputError, make_learner
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.learners.lifelong import summarising, tuning
from lmtl.registry import LEARNERS
from lmtl.task_data import TaskData

NAMES = [name for name, entry in LEARNERS.items() if entry.family == "lifelong"]
VARIANTS = [{}, {"alpha": 100.0}, {"alpha": 0.03}, {"scale": False}, {"fit_intercept": False}]


def make_folds(problem, wide=False, lone_task=False, preprocessor=None):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 4))
    Y = rng.logistic(X @ rng.normal(size=(4, 5)))
    Y = (Y > 0).astype(float) if problem == "classification" else Y * 40
    codes = rng.integers(4, size=150)
    codes[7] = 4 if lone_task else 0
    if wide:
        y, tasks = np.where(rng.random(Y.shape) < 0.2, np.nan, Y), None
    else:
        y, tasks = Y[np.arange(150), codes], np.array(list("dbaec"))[codes]
    data = TaskData(X * [1, 9, 1, 1], y, tasks, problem=problem, preprocessor=preprocessor)
    return Folds(data, np.arange(150) % 3)


def assert_equals_refitting(learner, folds):
    options = {"probabilities": folds.data.problem == "classification"}
    expected = Learner.cross_validate(learner, folds, **options)
    # From a warm start, Newton's method stops at another point within its tolerance.
    atol = 5e-4 if options["probabilities"] and learner.alpha != 1 else 1e-12
    assert_allclose(learner.cross_validate(folds, **options), expected, rtol=1e-10, atol=atol)


@pytest.mark.parametrize("wide", [True, False])
@pytest.mark.parametrize("problem", ["classification", "regression"])
def test_every_candidate_on_the_same_folds_equals_refitting(problem, wide):
    folds = make_folds(problem, wide)
    for name in NAMES:
        for parameters in VARIANTS:
            assert_equals_refitting(make_learner(name, **parameters), folds)


def test_preprocessing_a_fitted_learner_and_a_task_that_is_only_held_out():
    folds = make_folds("regression", lone_task=True, preprocessor=StandardScaler())
    learner = make_learner("lilelopam").fit(np.eye(10), np.arange(10.0))
    before = learner.coef_
    assert_equals_refitting(learner, folds)
    assert (learner.coef_ == before).all()
    with pytest.raises(InputError, match="unknown task 'c'"):
        make_learner("stl").cross_validate(folds)


def test_each_fold_is_summarised_once_for_all_candidates_and_learners(monkeypatch):
    calls, summarise = [], tuning.summarise
    monkeypatch.setattr(tuning, "summarise", lambda *given: calls.append(1) or summarise(*given))
    folds = make_folds("classification")
    for learner in (make_learner("stl"), *(make_learner("ella", n_basis=k) for k in (1, 2))):
        learner.cross_validate(folds)
    make_learner("stl", alpha=100.0).cross_validate(folds)  # a warm start
    assert len(calls) == len(folds)


def test_scores_do_not_depend_on_the_order_of_the_candidates():
    def scores(alphas):
        folds = make_folds("classification")
        return {a: make_learner("lilelopam", alpha=a).cross_validate(folds) for a in alphas}

    alphas = [1e-5, 0.01, 0.1, 1.0, 3.0, 10.0, 100.0]
    rising, falling = scores(alphas), scores(alphas[::-1])
    for alpha in alphas:
        assert (rising[alpha] == falling[alpha]).all()
        assert (rising[alpha] == scores([alpha])[alpha]).all()


def test_a_warm_start_on_a_large_sparse_task(monkeypatch):
    monkeypatch.setattr(summarising, "_MOST_ENTRIES", 40)
    folds = make_folds("classification")
    data = replace(folds.data, inputs=sparse.csr_array(folds.data.X))
    learner = make_learner("stl", alpha=10.0, buffer_size=0)
    assert_equals_refitting(learner, Folds(data, folds.fold_of_row))


@pytest.mark.parametrize("most", [10, 30_000])
def test_the_cache_is_bounded(monkeypatch, most):
    monkeypatch.setattr(tuning, "MOST_BYTES", most)
    folds = make_folds("regression")
    for alpha in range(1, 12):
        assert_equals_refitting(make_learner("tree", alpha=alpha), folds)
    (cache,) = folds._shared.values()
    assert sum(entry.n_bytes for entry in cache._entries.values()) == cache.n_bytes <= most
