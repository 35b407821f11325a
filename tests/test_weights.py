import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from lmtl import InputError, make_learner
from lmtl.learners import PerTask

RNG = np.random.default_rng(0)
X, TASKS, COUNTS = RNG.normal(size=(90, 4)), np.arange(90) % 3, RNG.integers(0, 4, 90)
X[:, 1], X[:, 2], X[:, 3] = X[:, 1] > 0.5, 1000 + 50 * X[:, 2], np.maximum(X[:, 3], 0)
SIGNAL = X[:, 0] + X[:, 1] + RNG.normal(size=90)
LABELS = {
    "regression": SIGNAL,
    "count": np.floor(np.exp(SIGNAL / 2)),
    "classification": 1.0 * (SIGNAL > 0),
    "multiclass": 1.0 * np.digitize(SIGNAL, [-0.5, 1]),
}


@pytest.mark.parametrize("form", ["long", "sparse", "wide"])
@pytest.mark.parametrize("problem", LABELS)
@pytest.mark.parametrize("name", ["trivial", "independent", "pooled"])
def test_a_weight_is_a_number_of_copies(name, problem, form):
    inputs, y = sparse.csr_array(X) if form == "sparse" else X, LABELS[problem]
    copies, tasks = np.repeat(np.arange(90), COUNTS), TASKS
    if form == "wide":
        y, tasks = np.column_stack([y, np.where(TASKS, y[::-1], np.nan)]), None
    weighted = make_learner(name, problem=problem).fit(inputs, y, tasks, sample_weight=COUNTS)
    repeated = make_learner(name, problem=problem)
    repeated.fit(inputs[copies], y[copies], None if tasks is None else tasks[copies])
    assert weighted.decision_function(X) == pytest.approx(repeated.decision_function(X), abs=1e-4)


@pytest.mark.parametrize(
    ("problem", "reference"),
    [("regression", Ridge()), ("classification", LogisticRegression(tol=1e-10))],
)
def test_weights_mean_what_they_do_in_scikit_learn(problem, reference):
    inputs, y, weights = X[:, :2], LABELS[problem], COUNTS / 2.5
    reference.fit(inputs, y, sample_weight=weights)
    expected = getattr(reference, "decision_function", reference.predict)(inputs)
    for model in (make_learner("independent", scale=False), PerTask(estimator=reference)):
        model.fit(inputs, y, sample_weight=weights)
        assert model.decision_function(inputs) == pytest.approx(expected, abs=1e-4)


def test_any_learner_leaves_out_rows_of_weight_zero():
    y, is_kept = np.where(COUNTS > 0, LABELS["classification"], 7), COUNTS > 0
    model = make_learner("ep-stl").fit(X, y, TASKS, sample_weight=is_kept)
    expected = make_learner("ep-stl").fit(X[is_kept], y[is_kept], TASKS[is_kept])
    assert (model.decision_function(X) == expected.decision_function(X)).all()


@pytest.mark.parametrize(
    ("name", "weights", "message"),
    [
        ("pooled", [1, -1, 1], "-1.0 at row 1"),
        ("pooled", [1, 1, np.nan], "nan at row 2"),
        ("pooled", [1, 1], "one weight for each row"),
        ("pooled", ["a", "b", "c"], "must hold numbers"),
        ("pooled", [0, 0, 0], "no label of weight above 0"),
        ("ella", [1, 2, 1], "ELLA cannot weigh rows"),
    ],
)
def test_bad_weights_are_refused(name, weights, message):
    with pytest.raises(InputError, match=message):
        make_learner(name).fit(X[:3], SIGNAL[:3], sample_weight=weights)
