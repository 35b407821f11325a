import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lmtl import InputError, load, make_learner, save

RNG = np.random.default_rng(0)
X, TASKS = RNG.normal(size=(90, 2)), np.resize(["a", "b", "c"], 90)
Y = X[:, 0] * np.where(TASKS == "a", 2, -2) + RNG.normal(size=90) / 10


def test_the_score_is_accuracy_or_r2_over_the_labels_that_there_are():
    model = make_learner("trivial").fit(X[:4], ["no", "no", "yes", "yes"], [0, 0, 1, 1])
    assert model.score(X[:4], ["no", "yes", None, "yes"], [0, 0, 1, 1]) == pytest.approx(2 / 3)
    assert model.score(X[:2], ["no", "yes"], 0, sample_weight=[3, 1]) == 0.75
    wide = pd.DataFrame({"p": Y, "q": 100 * X[:, 1]})
    model = make_learner("stl").fit(X, wide)
    assert model.score(X, wide[["q", "p"]]) == pytest.approx(r2_score(wide, model.predict(X)))


def test_with_routing_a_search_passes_the_tasks_to_the_default_scorer(tmp_path):
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(make_learner("stl"), {"alpha": [1e6, 1.0]}).fit(X, Y, tasks=TASKS)
        piped = make_pipeline(StandardScaler(), make_learner("stl"))
        assert cross_val_score(piped, X, Y, params={"tasks": TASKS}).min() > 0.9
        best = search.best_estimator_.set_score_request(sample_weight=True)
    assert (search.best_params_, search.best_score_ > 0.9) == ({"alpha": 1.0}, True)
    save(best, tmp_path / "best.lmtl")
    assert load(tmp_path / "best.lmtl").score(X, Y, TASKS) == best.score(X, Y, TASKS)


@pytest.mark.parametrize(("routing", "scoring"), [(False, None), (False, "r2"), (True, "r2")])
def test_where_the_tasks_cannot_be_passed_the_error_names_the_estimators(routing, scoring):
    learner = make_learner("stl")
    with config_context(enable_metadata_routing=routing):
        for attempt in [
            lambda: GridSearchCV(learner, {"alpha": [1]}, scoring=scoring).fit(X, Y, tasks=TASKS),
            lambda: cross_val_score(learner, X, Y, scoring=scoring, params={"tasks": TASKS}),
            lambda: cross_val_predict(learner, X, Y, params={"tasks": TASKS}),
        ]:
            with pytest.raises(ValueError, match="MultitaskRegressor"):
                attempt()
    with pytest.raises(InputError, match="MultitaskRegressor"):
        learner.fit(X, Y, TASKS).score(X, Y)


def test_a_scorer_of_ones_own_and_a_wide_y_need_no_routing():
    def scorer(model, X, y):
        return model.score(X, y, TASKS[X.index])

    learner, options = make_learner("stl"), {"scoring": scorer, "params": {"tasks": TASKS}}
    assert cross_val_score(learner, pd.DataFrame(X), Y, **options).min() > 0.9
    assert cross_val_score(learner, X, X[:, ::-1], cv=KFold(3)).min() > 0.9


def test_tags_and_feature_names():
    either = make_learner("stl")
    assert is_classifier(make_learner("pa")) and is_regressor(make_learner("lasso"))
    assert is_regressor(make_learner("stl", problem="count"))
    assert not is_classifier(either) and not is_regressor(either)
    assert is_classifier(either.fit(pd.DataFrame(X, columns=["p", "q"]), Y > 0))
    assert either.feature_names_in_.tolist() == ["p", "q"]
    for unnamed in (X, pd.DataFrame(X)):
        assert not hasattr(either.fit(unnamed, Y), "feature_names_in_")
