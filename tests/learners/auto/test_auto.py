import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.svm import SVC

from benchmarks.auto_accuracy import calibration_error, loss
from benchmarks.auto_peers import long_form
from benchmarks.auto_splits import SPLITS
from lmtl import InputError
from lmtl.data_loaders import load
from lmtl.learners.auto.auto import Auto
from lmtl.learners.auto.process import conjugate_gradients


def linear_tasks(coef, n_rows, seed=0):
    """Rows, noiseless scores and tasks."""
    X = np.random.default_rng(seed).normal(size=(n_rows, coef.shape[1]))
    tasks = np.arange(n_rows) % len(coef)
    return X, np.einsum("ij,ij->i", X, coef[tasks]), tasks


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


@pytest.mark.parametrize("component", ["own", "shared", "labels"])
def test_the_planted_kind_of_sharing_gets_the_weight(component):
    rng = np.random.default_rng(0)
    signs = np.repeat([1, -1], 5) if component == "labels" else np.ones(10)
    coef = rng.normal(size=(10, 30)) if component == "own" else np.outer(signs, rng.normal(size=30))
    X, y, tasks = linear_tasks(coef, 600)
    model = Auto().fit(X, y + rng.normal(size=600), tasks)
    weights = model.component_weights_
    assert weights[component] > 0.6 * sum(weights.values())
    expected = np.eye(10) if component == "own" else np.outer(signs, signs)
    assert np.abs(model.task_relations_ - expected).mean() < 0.1
    assert model.task_covariance_.diagonal().mean() == pytest.approx(sum(weights.values()))
    # Half of an unrelated task has as many rows as columns, which leaves none to show the noise.
    if component != "own":
        assert model.noise_variance_ == pytest.approx(1, rel=0.35)


def test_noise_labels_give_the_base_rate():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 20)), rng.random(1200) < 0.3
    model = Auto().fit(X[:600], y[:600], np.arange(600) % 6)
    assert np.abs(model.predict_proba(X[600:]) - 0.3).mean() < 0.04


@pytest.mark.parametrize("problem", ["classification", "regression"])
def test_many_rows_and_many_tasks(problem):
    rng = np.random.default_rng(0)
    coef = rng.normal(size=(2, 5))[np.arange(250) % 2]
    X, y, tasks = linear_tasks(coef, 5000)
    y = y + 0.3 * rng.normal(size=5000)
    model = Auto().fit(X, y > 0 if problem == "classification" else y, tasks)
    X, y, tasks = linear_tasks(coef, 2000, seed=1)
    assert model.converged_
    assert np.mean((model.decision_function(X, tasks) > 0) == (y > 0)) > 0.9


def test_a_linear_law_is_followed_beyond_the_training_range():
    coef = np.array([[1.0, -2, 0.5], [1.5, -2, 0]])
    X, y, tasks = linear_tasks(coef, 200)
    assert rmse(Auto().fit(X, y, tasks).predict(4 * X, tasks), 4 * y) < 0.01 * np.std(4 * y)


def test_the_rbf_width_follows_the_target():
    rng = np.random.default_rng(0)
    X, gammas = rng.uniform(-1, 1, (300, 1)), []
    for frequency in (2, 12):
        y = np.sin(frequency * X[:, 0])
        model = Auto().fit(X, y + 0.1 * rng.normal(size=300))
        assert rmse(model.predict(X), y) < 0.05
        gammas.append(max(model.view_gammas_.values()))
    assert gammas[1] > 5 * gammas[0]


def test_digits_are_ranked_as_well_as_by_an_rbf_svm():
    data = load("digits")
    rows = np.random.default_rng(0).permutation(data.n_rows)
    train, test = data.split(rows[:300], rows[300:])
    ours = Auto().fit(train.X, train.y).decision_function(test.X)
    svm = np.column_stack([SVC(C=10).fit(train.X, y).decision_function(test.X) for y in train.y.T])
    assert 1 - roc_auc_score(test.y, ours) < 1.25 * (1 - roc_auc_score(test.y, svm))


class TestSparse:
    @staticmethod
    def words(rng, n_rows):
        """Rows of 20 words in 2,000, and a score that 400 of the words add to."""
        X = sparse.random_array((n_rows, 2000), density=0.01, rng=rng, format="csr")
        X.data = 0.1 + 0.2 * X.data
        return X, X @ np.repeat([5.0, -5, 0], [200, 200, 1600])

    def test_units_of_sparse_columns_do_not_matter(self):
        rng = np.random.default_rng(0)
        X, score = self.words(rng, 2000)
        units = sparse.diags_array(10 ** rng.uniform(-6, 6, 2000))
        same, mixed = (
            roc_auc_score(
                score[1000:] > 0, Auto().fit(M[:1000], score[:1000] > 0).decision_function(M[1000:])
            )
            for M in (X, X @ units)
        )
        assert mixed > same - 0.01 > 0.65

    def test_text_numbers_and_categories_all_count(self):
        rng = np.random.default_rng(0)
        text, by_text = self.words(rng, 3000)
        number, category = rng.normal(size=3000), rng.integers(30, size=3000)
        X = sparse.hstack([text, 1e5 * number[:, None], np.eye(30)[category]], format="csr")
        parts = np.column_stack([by_text, number**2, category % 2 * 2])
        model = Auto().fit(X[:2000], parts[:2000].sum(axis=1), np.arange(2000) % 3)
        predicted = model.predict(X[2000:], 0)
        shares = np.linalg.lstsq(np.column_stack([parts[2000:], np.ones(1000)]), predicted)[0]
        assert (shares[:3] > [0.5, 0.85, 0.85]).all()

    def test_probabilities_are_calibrated(self):
        # With far more columns than rows, Φ of the posterior's mode is much too unsure.
        rng = np.random.default_rng(0)
        y = rng.random(3000) < 0.3
        leanings = np.where(y, 1, -1)[:, None] * np.repeat([0.003, -0.003], 1500)
        X = sparse.csr_array(rng.random((3000, 3000)) < 0.01 + leanings)
        probability = Auto().fit(X[:600], y[:600]).predict_proba(X[600:])[:, 1]
        assert calibration_error(probability, y[600:]) < 0.03

    def test_rows_with_no_known_column_get_the_intercept(self):
        X, score = self.words(np.random.default_rng(0), 100)
        model = Auto().fit(X, score + 50)
        assert_allclose(model.predict(sparse.csr_array((2, 2000))), 50, atol=1)


class TestEdges:
    X, y, tasks = linear_tasks(np.array([[1.0, 2], [2, 1], [1, 1]]), 60)

    def test_wide_and_long_forms_give_one_model(self):
        Y = np.column_stack([self.y, -self.y, self.X[:, 0]]) > 0
        long = Auto().fit(np.tile(self.X, (3, 1)), Y.T.ravel(), np.arange(3).repeat(60))
        assert_array_equal(long.predict_proba(self.X), Auto().fit(self.X, Y).predict_proba(self.X))

    def test_an_unseen_task_gets_about_the_mean_score(self):
        model = Auto().fit(self.X, self.y > 0, self.tasks)
        expected = model.decision_function(self.X).mean(axis=1)
        assert rmse(model.decision_function(self.X, "new"), expected) < 0.1 * expected.std()

    @pytest.mark.parametrize("n_rows", [1, 2, 60])
    def test_a_constant_target_is_predicted(self, n_rows):
        model = Auto(problem="regression").fit(self.X[:n_rows], np.full(n_rows, 0.1))
        assert_array_equal(model.predict(self.X), 0.1)

    @pytest.mark.parametrize("n_rows", [1, 2, 60])
    def test_a_single_class_is_predicted(self, n_rows):
        model = Auto().fit(self.X[:n_rows], ["no"] * n_rows, classes=["no", "yes"])
        assert set(model.predict(self.X)) == {"no"}

    @pytest.mark.parametrize("value", [0.0, 3.0])
    @pytest.mark.parametrize("n_rows", [300, 3300])
    def test_constant_columns_leave_each_task_its_rate_or_mean(self, value, n_rows):
        X, tasks = np.full((n_rows, 2), value), np.arange(n_rows) % 2
        y = (np.arange(n_rows) % 10 < 2) ^ tasks
        assert_allclose(Auto().fit(X, y, tasks).predict_proba(X[:1]), [[0.2, 0.8]], atol=0.04)
        model = Auto(problem="regression").fit(X, y, tasks)
        assert_allclose(model.predict(X[:1]), [[0.2, 0.8]], atol=0.02)

    @pytest.mark.parametrize("unit", [1e-200, 1e140])
    def test_extreme_units(self, unit):
        expected = Auto().fit(self.X, self.y, self.tasks).predict(self.X)
        model = Auto().fit(unit * self.X, unit * self.y, self.tasks)
        assert_allclose(model.predict(unit * self.X) / unit, expected, atol=1e-3)

    def test_a_task_for_every_row(self):
        model = Auto().fit(self.X, self.X[:, 0], np.arange(60))
        assert rmse(model.predict(self.X, "new"), self.X[:, 0]) < 0.05

    def test_a_solver_that_stops_early_says_so(self, monkeypatch):
        monkeypatch.setattr(conjugate_gradients, "_MOST_ITERATIONS", 1)
        assert not Auto().fit(self.X, self.y > 0, self.tasks).converged_

    def test_data_too_large_is_refused(self, leave_memory):
        leave_memory(32e9)
        X, Y = np.eye(2, 50_000) + 1, np.eye(2, 5000)
        with pytest.raises(InputError, match=r"about 40\.\d GB.*'pooled'"):
            Auto().fit(X, Y)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "most_loss", "most_log_loss"),
    [("newsgroups", 0.003, 0.07), ("landmine-40", 0.27, 0.23), ("school", 10.25, None)],
)
def test_real_data(name, most_loss, most_log_loss):
    train, test = SPLITS[name](100)
    model = Auto().fit(train.X, train.y, train.tasks)
    assert loss(model.decision_function(test.X, test.tasks), long_form(test), train) < most_loss
    if most_log_loss:
        assert log_loss(test.y, model.predict_proba(test.X, test.tasks)) < most_log_loss
