import pickle
import subprocess
import sys
import warnings
from contextlib import suppress
from unittest import SkipTest

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.validation import has_fit_parameter

from lmtl import InputError, MultitaskClassifier, MultitaskRegressor, load, make_learner, save
from lmtl.data_loaders.user_files import read_task_data
from lmtl.experiments.file_model import FileModel

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def clinics(n=240, seed=0, sites=("north", "south", "east")):
    """The dose helps in the north only. There are gaps, a category and text."""
    rng = np.random.default_rng(seed)
    site, dose = rng.choice(sites, n), rng.normal(size=n).round(3)
    kind, mood = rng.choice(["a", "b", None], n), rng.choice(["well", "badly"], n)
    X = pd.DataFrame({"site": site, "dose": dose, "kind": kind})
    X["age"] = np.where(rng.random(n) < 0.1, np.nan, rng.normal(50, 9, n).round(1))
    X["note"] = [" ".join([each, *rng.choice(["at", "in", "the", "bed"], 4)]) for each in mood]
    y = 2 * dose * np.where(site == "north", 1, -1) + (kind == "a") + (mood == "well") - 1
    return X, pd.Series(y + rng.normal(size=n) / 5, name="gain").round(3)


X, GAIN = clinics()
TWO = pd.Series(np.where(GAIN > 0, "yes", "no"), name="better")
THREE = pd.Series(np.select([GAIN < -1, GAIN > 1], ["down", "up"], "flat"), name="trend")


#: These repeat a fit for each way to store X, which no learner sees. `auto` is slow at that.
REPEATS = ("sparse_array", "sparse_matrix", "dtypes", "not_an_array", "_list", "pandas_series")
#: A weight of 2 is not a repeated row: copies fall into different folds of `auto`'s tuning, and
#: count twice in a column's median and unit. The other learners here take no weights.
EXPECTED_FAILURES = [f"check_sample_weight_equivalence_on_{x}_data" for x in ("dense", "sparse")]


@pytest.mark.parametrize(
    "estimator",
    [
        MultitaskClassifier("auto"),
        MultitaskRegressor("auto"),
        MultitaskClassifier("lilelopam"),
        MultitaskRegressor("lilelopam"),
        MultitaskClassifier("ookla-sum"),  # kernel learners only classify
    ],
    ids=repr,
)
def test_scikit_learns_own_checks(estimator):
    for _, check in estimator_checks_generator(estimator):
        name = check.func.__name__
        if estimator.learner == "auto" and (name.endswith(REPEATS) or check.keywords):
            continue
        outcome = pytest.raises(AssertionError) if name in EXPECTED_FAILURES else suppress(SkipTest)
        with outcome, warnings.catch_warnings(action="ignore"):
            check(estimator)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [(MultitaskRegressor, GAIN), (MultitaskClassifier, TWO), (MultitaskClassifier, THREE)],
)
def test_a_frame_is_learned_and_updated_as_its_file_is(workspace, estimator, y):
    X.assign(**{y.name: y})[:150].to_csv("first.csv", index=False)
    later = X[150:].replace({"site": {"east": "west"}, "kind": {"b": "c"}})
    later.assign(**{y.name: y}).to_csv("later.csv", index=False)
    read = read_task_data("first.csv", task="site", targets=[y.name])
    from_file = FileModel.fit(make_learner("stl"), read)
    from_file.update("later.csv")
    expected = from_file.predict("later.csv")
    model = estimator("stl", task="site").fit(X[:150], y[:150]).partial_fit(later, y[150:])
    assert_array_equal(model.predict(later), expected["prediction"])
    assert_array_equal(model.predict(pl.read_csv("later.csv").drop(y.name)), model.predict(later))
    save(model, "m.lmtl")
    pd.testing.assert_frame_equal(FileModel.load("m.lmtl").predict("later.csv"), expected)
    with pytest.raises(InputError, match="partial_fit"), FileModel.updating("m.lmtl"):
        pass
    copies = [load("m.lmtl"), pickle.loads(pickle.dumps(model)), model]
    for answers in [each.partial_fit(X, y).predict(X) for each in copies][:2]:
        assert_array_equal(answers, model.predict(X))


def test_a_search_tunes_a_learner_that_is_given_by_name():
    model = MultitaskRegressor("stl", task="site", intervals=False)
    search = GridSearchCV(model, {"learner__alpha": [1e6, 1.0]}, cv=2).fit(X, GAIN)
    assert search.best_params_ == {"learner__alpha": 1.0}
    assert search.best_score_ > 0.8
    assert model.learner == "stl"
    assert search.best_estimator_.learner_.alpha == 1


def test_scikit_learns_tools():
    model = MultitaskClassifier("stl", task="site")
    assert cross_val_score(model, X, TWO, scoring="roc_auc", cv=2).min() > 0.85
    chances = cross_val_predict(model, X, THREE, method="predict_proba", cv=2)
    assert_allclose(chances.sum(axis=1), 1)
    assert np.mean(np.unique(THREE)[chances.argmax(axis=1)] == THREE) > 0.6
    calibrated = CalibratedClassifierCV(MultitaskClassifier("pa", task="site"), cv=2).fit(X, TWO)
    assert calibrated.score(X, TWO) > 0.8
    found = permutation_importance(model.fit(X, TWO), X, TWO, n_repeats=1, random_state=0)
    assert set(X.columns[np.argsort(found.importances_mean)[-2:]]) == {"site", "dose"}
    scaler = make_column_transformer(
        (StandardScaler(), ["dose"]), remainder="passthrough", verbose_feature_names_out=False
    )
    on_arrays = make_pipeline(scaler, clone(model).set_params(task=1)).fit(X, TWO)
    assert_allclose(on_arrays.predict_proba(X), model.predict_proba(X), atol=1e-3)


def test_arrays_and_sparse_matrices_have_the_task_at_a_place():
    matrix = np.column_stack([X["dose"], X["age"], pd.factorize(X["site"])[0]])
    expected = MultitaskRegressor("stl", task="x2").fit(pd.DataFrame(matrix).add_prefix("x"), GAIN)
    expected = expected.predict(pd.DataFrame(matrix).add_prefix("x"))
    model = MultitaskRegressor("stl", task=-1)
    assert_allclose(model.fit(matrix, GAIN).predict(sparse.coo_array(matrix)), expected)
    assert sorted(model.learner_.tasks_) == [0, 1, 2]
    assert_allclose(model.fit(sparse.csc_matrix(matrix), GAIN).predict(matrix), expected, atol=0.1)


@pytest.mark.parametrize("dtype", ["boolean", "Int64", "int8", "category"])
def test_labels_come_back_in_their_own_type(dtype):
    y = (GAIN > 0).astype(dtype)
    predicted = MultitaskClassifier("pooled", task="site").fit(X, y).predict(X)
    assert type(predicted.tolist()[0]) is type(y.tolist()[0])


def test_the_columns_of_a_wide_y_are_tasks():
    Y = pd.DataFrame({"up": X["dose"], "down": -X["dose"].mask(X.index % 3 == 0)})
    model = MultitaskRegressor("stl").fit(X, Y)
    assert_allclose(model.predict(X), np.outer(X["dose"], [1, -1]), atol=0.15)
    assert model.predict_interval(X).shape == (240, 2, 2)
    with pytest.raises(InputError, match="has the columns"):
        model.partial_fit(X, Y[["down", "up"]])
    chances = MultitaskClassifier("stl").fit(X, Y > 0).predict_proba(X)
    assert np.mean((chances[:, 0] > 0.5) == (X["dose"] > 0)) > 0.9


def test_methods_exist_where_the_learner_has_them():
    batch, kernel = MultitaskClassifier("pooled"), MultitaskClassifier("pa")
    assert hasattr(kernel, "partial_fit") and not hasattr(batch, "partial_fit")
    assert hasattr(batch, "predict_proba") and not hasattr(kernel, "predict_proba")
    assert has_fit_parameter(batch, "sample_weight")
    assert not has_fit_parameter(kernel, "sample_weight")
    assert not hasattr(MultitaskRegressor("stl", intervals=False), "predict_interval")


def test_weights_count_and_rows_of_no_weight_leave_no_trace():
    model = MultitaskRegressor("trivial").fit([[0], [1], [2]], [0, 4, 99], [3, 1, 0])
    assert model.predict([[5]]) == pytest.approx(1)
    weights = np.arange(240) < 100
    model = MultitaskRegressor("pooled", task="site", intervals=False)
    expected = model.fit(X[weights], GAIN[weights]).predict(X)
    assert_array_equal(model.fit(X, GAIN, sample_weight=weights).predict(X), expected)


def test_intervals_cover_new_rows():
    new, gain = clinics(1000, seed=1)
    lower, upper = MultitaskRegressor("stl", task="site").fit(X, GAIN).predict_interval(new, 0.8).T
    assert np.mean((lower <= gain) & (gain <= upper)) == pytest.approx(0.8, abs=0.1)


def test_a_stream_may_start_with_one_class():
    model, first = MultitaskClassifier("stl", task="site"), THREE == "up"
    model.partial_fit(X[first], THREE[first], classes=["up", "flat", "down"])
    assert model.partial_fit(X, THREE).classes_.tolist() == ["down", "flat", "up"]
    assert model.score(X, THREE) > 0.6


def test_a_skipped_column_and_a_changed_unit_are_told():
    model = MultitaskRegressor("stl", task="site", intervals=False)
    with pytest.warns(UserWarning, match="Skipped the column 'n'.*numeric="):
        model.fit(X.assign(n=X.index), GAIN)
    model.fit(X, GAIN).predict(X.assign(dose=0.001))  # as partial dependence does
    in_months = X.assign(age=120 * X["age"])
    with pytest.warns(UserWarning, match="'age'"):
        model.predict(in_months)
    with pytest.raises(InputError, match="accept_shift"):
        model.partial_fit(in_months, GAIN)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda m: m.set_params(task="stie").fit(X, TWO), "did you mean 'site'"),
        (lambda m: m.fit(np.ones((240, 3)), TWO), "no column 'site'"),
        (lambda m: m.set_params(learner="lasso").fit(X, TWO), "does not learn classification"),
        (lambda m: m.fit(X, TWO.mask(X.index == 7)), "NaN, at row 7"),
        (lambda m: m.fit(X, GAIN), "continuous"),
        (lambda m: m.fit(X, TWO[1:]), "inconsistent numbers"),
        (lambda m: m.partial_fit(X, THREE), "began with"),
        (lambda m: m.set_params(learner__alpha=7).partial_fit(X, TWO), "set that back"),
        (lambda m: m.predict(X.drop(columns="site")), "missing:\n- site"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(attempt, message):
    model = MultitaskClassifier("stl", task="site").fit(X[:60], TWO[:60])
    before = model.predict_proba(X)
    with pytest.raises(InputError, match=message):
        attempt(model)
    assert_array_equal(model.predict_proba(X), before)


def test_importing_lmtl_loads_no_estimator():
    code = "import sys, lmtl; print('MultitaskRegressor' in dir(lmtl), 'sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"
