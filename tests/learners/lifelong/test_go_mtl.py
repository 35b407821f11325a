import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from lmtl import InputError
from lmtl.learners import GOMTL, STL
from lmtl.learners.lifelong import go_mtl
from lmtl.learners.lifelong._basis import Basis

PLAIN = {"code_penalty": 0.02, "basis_penalty": 0.01, "task_penalty": np.inf, "scale": False}


def draw(classification):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 6))
    Y = rng.logistic(X @ rng.normal(size=(6, 2)) @ rng.normal(size=(2, 5)) + 1)
    return X, (Y > 0).astype(float) if classification else Y


@pytest.mark.parametrize("classification", [True, False])
def test_the_search_ends_at_a_stationary_point_of_the_objective(monkeypatch, classification):
    monkeypatch.setattr(go_mtl, "_TOLERANCE", 1e-12)
    X, Y = draw(classification)
    model = GOMTL(max_iter=3000, **PLAIN).fit(X, Y)
    L, S, b, scores = model.basis_, model.codes_, model.intercept_, model.decision_function(X)
    if classification:
        loss = np.logaddexp(0, (1 - 2 * Y) * scores).sum() + 0.01 * b @ b
        slope = expit(scores) - Y
    else:
        loss, slope = np.sum((scores - Y) ** 2), 2 * (scores - Y)
    objective = loss / len(X) + 0.02 * np.abs(S).sum() + 0.01 * np.sum(L**2)
    gradient = slope.T @ X / len(X)
    assert model.objective_ == pytest.approx(objective)
    assert_allclose(model.coef_, S @ L)
    assert_allclose(S.T @ gradient + 0.02 * L, 0, atol=1e-4)
    assert_allclose((gradient @ L.T)[S != 0], -0.02 * np.sign(S[S != 0]), atol=1e-4)
    assert (np.abs(gradient @ L.T) < 0.0201).all()
    assert_allclose(slope.sum(axis=0) + 0.02 * b * classification, 0, atol=1e-3)


@pytest.mark.parametrize("classification", [True, False])
def test_the_objective_falls_and_the_cap_is_reported(monkeypatch, classification):
    monkeypatch.setattr(go_mtl, "_TOLERANCE", 1e-7)
    models = [GOMTL(max_iter=cap, **PLAIN).fit(*draw(classification)) for cap in (1, 2, 200)]
    assert (np.diff([model.objective_ for model in models]) < 0).all()
    assert [models[0].converged_, models[-1].converged_] == [False, True]


def test_the_basis_has_no_more_vectors_than_tasks():
    assert GOMTL(n_basis=10**6).fit(*draw(False)).basis_.shape == (5, 6)


def test_sparse_rows_too_many_to_make_dense_are_refused(leave_memory):
    leave_memory(50_000)
    X, Y = (np.tile(each, (100, 1)) for each in draw(True))
    with pytest.raises(InputError, match="use ella"):
        GOMTL().fit(sparse.csr_array(X), Y)


@pytest.mark.parametrize("n_tasks", [10, 12])
def test_conjugate_gradients_solve_for_the_basis_without_forming_the_system(n_tasks):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 40))
    Y = np.where(rng.random((200, n_tasks)) < 0.5, X @ rng.normal(size=(40, n_tasks)), np.nan)
    summaries = STL(scale=False).fit(X, Y).summaries_
    state = go_mtl._leading_basis(summaries, 10)
    Basis(summaries, state).fit_vectors(0.01)
    slopes = state.codes @ state.vectors
    pull = summaries.linear - np.einsum("tij,tj->ti", summaries.quadratic, slopes)
    pull -= slopes / summaries.n_samples[:, None]
    assert not state.quadratic.size
    assert_allclose(state.codes.T @ pull, 0.01 * state.vectors, atol=1e-6)
