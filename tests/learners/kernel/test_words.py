"""Numbers are scaled one by one and words together, with no jump between tables and text."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import roc_auc_score

from lmtl import make_learner
from lmtl.data_loaders.tf_idf import LogTfIdf
from lmtl.learners.kernel.words import Words
from tests.learners.kernel.streams import NAMES, PLAIN, related_stream, small, thin_rows


def text(kind, n_rows=300):
    counts = thin_rows(np.random.default_rng(0), n_rows, 5000, 120)
    counts.data = np.ceil(counts.data)
    return counts if kind == "counts" else LogTfIdf().fit(counts).transform(counts)


def beside_flags(n_flags, n_rows=1600):
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, n_rows)
    return np.c_[age, np.eye(n_flags)[rng.integers(n_flags, size=n_rows)]], age > 52


@pytest.mark.parametrize("name", NAMES)
def test_a_number_is_learned_beside_any_count_of_flags(name):
    for n_flags in (10, 38, 41, 48, 52, 200, 990, 1010):
        X, y = beside_flags(n_flags)
        predicted = make_learner(name).fit(X[:1000], y[:1000]).predict(X[1000:])
        assert np.mean(predicted == y[1000:]) > 0.88, n_flags


@pytest.mark.parametrize("n_flags", [40, 60, 300])
def test_flags_alone_get_an_intercept(n_flags):
    X = np.random.default_rng(0).random((8000, n_flags)) < 2 / n_flags
    y = X.sum(axis=1) > 1
    assert np.mean(make_learner("pa").fit(X[:7000], y[:7000]).predict(X[7000:]) == y[7000:]) > 0.85


@pytest.mark.parametrize("to_dense", [False, True])
@pytest.mark.parametrize("kind", ["counts", "tf-idf"])
def test_text_is_left_as_it_is(kind, to_dense):
    X, y = text(kind), np.arange(300) % 2
    X = X.toarray() if to_dense else X
    plain = make_learner("pa", **PLAIN | {"normalize": True}).fit(X, y)
    assert_array_equal(make_learner("pa").fit(X, y).round_scores_, plain.round_scores_)


@pytest.mark.parametrize("kind", ["counts", "tf-idf"])
@pytest.mark.parametrize(("mean", "unit"), [(0, 1e-4), (0, 0.05), (0, 1), (5, 10), (200, 1e4)])
def test_a_number_in_any_unit_is_told_from_text(kind, mean, unit):
    number = np.random.default_rng(0).normal(mean, size=(1000, 1))
    X, y = sparse.hstack([text(kind, 1000), unit * number], format="csr"), number[:, 0] > mean
    assert Words.find(X).numbers.tolist() == [5000]
    scores = make_learner("pa").fit(X[:700], y[:700]).decision_function(X[700:])
    assert roc_auc_score(y[700:], scores) > 0.95


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n_flags", [10, 41, 200, 1500])
def test_dense_and_sparse_forms_agree(n_flags, kernel):
    X, y = beside_flags(n_flags, 300)
    dense, thin = (
        make_learner("pa", kernel=kernel).fit(given, y).decision_function(given)
        for given in (X, sparse.csr_array(X))
    )
    assert_allclose(dense, thin, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("name", NAMES)
def test_added_words_are_as_if_they_had_been_there_and_zero(name, kernel):
    rng = np.random.default_rng(0)
    X = sparse.hstack([thin_rows(rng, 300, 1200, 8), thin_rows(rng, 300, 20, 2)], format="csr")
    _, y, tasks, _ = related_stream(0, 300, n_tasks=70)
    first = X[:200, :1200]
    padded = sparse.hstack([first, sparse.csr_array((200, 20))], format="csr")
    grown, wide = (small(name, kernel=kernel).fit(A, y[:200], tasks[:200]) for A in (first, padded))
    grown.add_features(20)
    for model in (grown, wide):
        model.partial_fit(X[200:], y[200:], tasks[200:])
    assert_allclose(grown.decision_function(X), wide.decision_function(X), atol=1e-9)
