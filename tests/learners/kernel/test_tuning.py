"""Shared cross-validation gives what refitting gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lmtl import InputError, make_learner
from lmtl.data_loaders.tf_idf import LogTfIdf
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.learners.kernel import tuning
from lmtl.learners.kernel.features import FeatureMap, FeatureSettings
from lmtl.task_data import TaskData
from tests.learners.kernel.streams import NAMES, related_stream, small, thin_rows
from tests.reference.kernel import gram_matrix


def make_folds(kind):
    rng = np.random.default_rng(0)
    X, y, tasks, _ = related_stream(0, 120, n_tasks=4, wrong=0.1)
    text, names = thin_rows(rng, 120, 1500, 50), np.array(list("dcbae"), dtype=object)
    tasks[50] = 4  # a task that one fold never learns
    gaps = np.where(rng.random(120) < 0.1, np.nan, y)
    wide = np.where(rng.random((120, 3)) < 0.5, np.nan, rng.integers(2, size=(120, 3)))
    data = {
        "text": TaskData(text, gaps, names[tasks]),
        "tf-idf": TaskData(5 * text, y, tasks, preprocessor=LogTfIdf()),
        "dense": TaskData(X, y, tasks),
        "raw units": TaskData(100 * X + 1000, y, tasks),
        "wide": TaskData(text, wide),
    }[kind]
    return Folds(data, rng.permutation(120) % 3)


def assert_equals_refitting(learner, folds):
    expected = Learner.cross_validate(learner, folds)
    assert_allclose(learner.cross_validate(folds), expected, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("kind", ["text", "tf-idf", "dense", "raw units", "wide"])
@pytest.mark.parametrize(
    "params", [{}, {"kernel": "rbf"}, {"kernel": "rbf", "gamma": 0.1, "margin": 0.7}], ids=str
)
def test_all_learners_on_the_same_folds(kind, params):
    folds = make_folds(kind)
    for name in NAMES:
        assert_equals_refitting(small(name, **params), folds)


def test_changing_the_feature_settings_does_not_reuse_a_stale_matrix():
    folds = make_folds("text")
    for params in ({}, {"normalize": False}, {"kernel": "rbf", "gamma": 1}, {"kernel": "rbf"}, {}):
        assert_equals_refitting(make_learner("ookla-sum", **params), folds)


@pytest.mark.parametrize(("most_bytes", "n_grams"), [(2**29, 1), (100_000, 0), (0, 0)])
def test_one_gram_matrix_serves_all_folds_and_candidates_if_it_fits(
    monkeypatch, most_bytes, n_grams
):
    built, build = [], tuning.GramSpace.of
    monkeypatch.setattr(tuning.GramSpace, "of", lambda *given: built.append(1) or build(*given))
    monkeypatch.setattr(tuning, "MOST_SHARED_BYTES", most_bytes)
    folds = make_folds("text")
    for name in ("ookla-sum", "pa"):
        assert_equals_refitting(make_learner(name, kernel="rbf", gamma=0.5), folds)
    assert len(built) == n_grams


@pytest.mark.parametrize(("name", "n_grams"), [("ookla-sum", 1), ("pa", 0), ("osmtl", 0)])
def test_a_linear_learner_that_reads_many_tasks_gets_a_gram_matrix(name, n_grams):
    rng = np.random.default_rng(0)
    data = TaskData(thin_rows(rng, 120, 3000, 60), rng.integers(2, size=120), np.arange(120) % 20)
    folds = Folds(data, rng.permutation(120) % 3)
    assert_equals_refitting(make_learner(name), folds)
    assert len(folds.shared(tuning.SharedFolds, tuning.SharedFolds).grams) == n_grams


@pytest.mark.parametrize("n_rows", [1, 32, 75])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("switch", [False, True])
def test_the_gram_matrix_equals_the_reference(n_rows, kernel, switch):
    X = thin_rows(np.random.default_rng(0), n_rows, 300, 8)
    features = FeatureMap.learn(X, FeatureSettings(kernel, 0.4, switch, switch, False, False))
    expected = gram_matrix(X.toarray(), kernel, 0.4, switch, switch)
    assert_allclose(tuning.GramSpace.of(X, features).gram, expected, rtol=1e-12)


def test_probabilities_are_refused():
    with pytest.raises(InputError, match="no probabilities"):
        make_learner("pa").cross_validate(make_folds("dense"), probabilities=True)
