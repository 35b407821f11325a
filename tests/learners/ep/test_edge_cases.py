import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lmtl import InputError, make_learner
from lmtl.data_loaders import load

NAMES = ["ep-stl", "ep-stlf", "mtlf", "mtlc", "mtlc0"]
every_learner = pytest.mark.parametrize("name", NAMES)


def draw(n_rows, seed=0):
    """Four tasks that use the first three of ten features."""
    weights = np.random.default_rng(0).normal(size=(3, 4))
    X = np.random.default_rng(seed).normal(size=(n_rows, 10))
    return X, (X[:, :3] @ weights > 0).astype(float)


def error(model, X, Y):
    return np.mean(model.predict(X) != Y)


@every_learner
def test_one_class_task_predicts_its_class(name):
    X, Y = draw(60)
    Y[:, 0], Y[:, 1] = 1, 0
    predicted = make_learner(name).fit(X, Y).predict(draw(200, seed=1)[0])
    assert predicted[:, 0].mean() > 0.98
    assert predicted[:, 1].mean() < 0.02


@every_learner
def test_no_labels_or_no_values_give_zero_weights(name):
    X, Y = draw(60)
    X[:, 4], Y[:, 2] = 0, np.nan
    model = make_learner(name).fit(X, Y)
    assert not model.coef_[2].any()
    assert not model.coef_[:, 4].any()
    assert_array_equal(model.predict_proba(X)[:, 2], 0.5)


@every_learner
@pytest.mark.parametrize("tasks", [None, np.arange(12) % 3])
def test_nothing_but_zeros(name, tasks):
    y = np.arange(12) % 2 if tasks is not None else np.eye(12, 3)
    model = make_learner(name, fit_intercept=False).fit(sparse.csr_array((12, 5)), y, tasks)
    assert model.converged_
    assert not model.coef_.any()


@every_learner
def test_constant_and_duplicated_features(name):
    def widen(X):
        return np.column_stack([np.repeat(X, 5, axis=1), np.full(len(X), 7.0)])

    (X, Y), (X_test, Y_test) = draw(80), draw(1000, seed=1)
    assert error(make_learner(name).fit(widen(X), Y), widen(X_test), Y_test) < 0.1


@every_learner
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_step_likelihood_with_contradictory_rows(name, dtype):
    X, Y = draw(40)
    X[:10], X[11], Y[11] = 0, X[10], 1 - Y[10]
    model = make_learner(name, noise_variance=0, dtype=dtype).fit(X, Y)
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize(
    ("factor", "offset"), [(1e-6, 0), (1e6, 0), (np.logspace(-6, 6, 10), 0), (1, 100)]
)
def test_units_do_not_matter(factor, offset):
    (X, Y), (X_test, Y_test) = draw(80), draw(1000, seed=1)
    plain, model = make_learner("mtlf").fit(X, Y), make_learner("mtlf").fit(X * factor + offset, Y)
    X_moved = X_test * factor + offset
    assert error(model, X_moved, Y_test) == pytest.approx(error(plain, X_test, Y_test), abs=0.01)
    assert np.abs(model.predict_proba(X_moved) - plain.predict_proba(X_test)).mean() < 0.04
    assert_allclose(model.decision_function(X_moved), X_moved @ model.coef_.T + model.intercept_)


@every_learner
def test_overflow_is_refused_and_keeps_the_earlier_fit(name):
    X, Y = draw(40)
    model = make_learner(name, scale=False, dtype="float32").fit(X, Y)
    earlier = model.coef_.copy()
    with pytest.raises(InputError, match="overflowed float32"):
        model.fit(X * 1e60, Y)
    assert_array_equal(model.coef_, earlier)


@pytest.mark.parametrize("name", NAMES[1:])
@pytest.mark.parametrize("inclusion_prior", [1e-300, 1 - 1e-16])
def test_extreme_inclusion_prior(name, inclusion_prior):
    X, Y = draw(40)
    model = make_learner(name, inclusion_prior=inclusion_prior).fit(X, Y)
    assert_allclose(model.inclusion_probabilities_, round(inclusion_prior), atol=1e-6)


def test_a_fit_beyond_the_memory_limit_is_refused(leave_memory):
    leave_memory(16e9)
    X = sparse.eye_array(2000, 1_000_000, format="csr")
    with pytest.raises(InputError, match=r"GB of memory for 1,000 tasks.*'pooled'"):
        make_learner("mtlf", scale=False).fit(X, np.arange(2000) % 2, np.arange(2000) // 2)


@pytest.mark.parametrize(
    "params",
    [
        {"slab_variance": 0},
        {"inclusion_prior": 0},
        {"inclusion_prior": 1},
        {"noise_variance": -1},
        {"n_groups": 0},
        {"assignment": "firm"},
        {"prior_step": 0},
        {"likelihood_step": 1.5},
        {"dtype": "float16"},
    ],
)
def test_parameters_out_of_range(params):
    with pytest.raises(InputError, match=next(iter(params))):
        make_learner("mtlc0", **params)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "options", "n_train", "published"),
    [
        ("small-mnist", {}, 1400, 0.0356),
        ("usps", {}, 1400, 0.0289),
        ("mnist", {"pixels": "raw"}, 600, 0.0410),
    ],
)
def test_mtlc0_reproduces_table_4_3(name, options, n_train, published):
    data, errors = load(name, **options), []
    for seed in range(5):
        rows = np.random.default_rng(seed).permutation(data.n_rows)
        train, test = data.split(rows[:n_train], rows[n_train:][:10_000])
        model = make_learner("mtlc0", n_groups=3, fit_intercept=False, scale=False)
        errors.append(error(model.fit(train.X, train.y), test.X, test.y))
    assert np.mean(errors) == pytest.approx(published, abs=0.003)
