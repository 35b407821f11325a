import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from lmtl import InputError, check_learner, make_learner
from lmtl.checks.case import Case
from lmtl.learners import PerTask


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(gamma=0.1),
        DecisionTreeClassifier(random_state=0),
        GaussianNB(),
        LinearRegression(copy_X=False),
        make_learner("ccmtl"),
    ],
    ids=repr,
)
def test_passes_the_common_checks(estimator):
    check_learner(PerTask(estimator=estimator))


def test_each_task_gets_the_estimator_with_its_nested_parameters():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    learner = PerTask(estimator=pipeline).set_params(estimator__logisticregression__C=0.03)
    case = Case.draw(learner, "classification")
    part = case.take(case.tasks == 2)
    alone = clone(pipeline).fit(part.X, part.y)
    assert alone[-1].C == 0.03
    assert_allclose(case.fit().predict_proba(case.X, 2), alone.predict_proba(case.X))


def test_a_regressor_treats_two_values_as_numbers():
    model = PerTask(estimator=LinearRegression()).fit([[0], [2]], [0, 1])
    assert model.predict([[1]]) == pytest.approx(0.5)


def test_probabilities_are_refused_if_the_estimator_has_none():
    model = PerTask(estimator=RidgeClassifier()).fit([[0], [2]], [0, 1])
    with pytest.raises(InputError, match="RidgeClassifier gives no probabilities"):
        model.predict_proba([[1]])


@pytest.mark.parametrize("estimator", [KMeans(), SVC, "svc"])
def test_other_things_are_refused(estimator):
    with pytest.raises(InputError, match="classifier or regressor"):
        PerTask(estimator=estimator).fit([[0], [2]], [0, 1])


@pytest.mark.parametrize("problem", ["classification", "regression"])
def test_pooling_each_task_alone_is_the_independent_model(problem):
    case = Case.draw(PerTask(estimator=make_learner("pooled", scale=False)), problem)
    expected = make_learner("independent", scale=False).fit(case.X, case.y, case.tasks)
    assert_allclose(case.scores(case.fit()), case.scores(expected), atol=1e-3)


def test_a_regression_task_with_two_values_stays_a_regression():
    learner = PerTask(estimator=make_learner("trivial"))
    model = learner.fit([[0]] * 4, [1, 2, 5, 9], list("aabb"))
    assert model.predict([[0]]).tolist() == [[1.5, 7]]
