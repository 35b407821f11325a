from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from lmtl import InputError, make_learner
from lmtl.data_loaders import load
from lmtl.learners.ep.grouping import cluster
from tests.reference import ep


def on_planted_groups(name, **params):
    """The mean error over five seeds, and the mean Rand index if the learner finds groups."""
    errors, indices = [], []
    for seed in range(5):
        data = load("planted-groups", seed=seed)
        train, test = data.split(np.flatnonzero(~data.held_out), np.flatnonzero(data.held_out))
        model = make_learner(name, fit_intercept=False, scale=False, **params)
        model.fit(train.X, train.y, train.tasks)
        errors.append(np.mean(model.predict(test.X, test.tasks) != test.y))
        if "n_groups" in params:
            indices.append(adjusted_rand_score(data.truth["groups"], model.task_groups_))
    return np.mean(errors), sum(indices) / 5


@pytest.mark.parametrize("assignment", ["soft", "hard"])
def test_mtlc0_finds_planted_groups(assignment):
    error, index = on_planted_groups(
        "mtlc0", n_groups=4, inclusion_prior=0.1, assignment=assignment
    )
    assert error < 0.10
    assert index > 0.9


def test_one_set_of_features_for_all_groups_does_worse():
    assert on_planted_groups("mtlf", inclusion_prior=0.2)[0] > 0.18


@pytest.mark.parametrize("assignment", ["soft", "hard"])
def test_one_group_is_mtlf(assignment):
    data = load("synthetic-groups")
    params = {"tol": 1e-10, "max_sweeps": 500}
    grouped = make_learner("mtlc0", n_groups=1, assignment=assignment, **params)
    expected = make_learner("mtlf", **params).fit(data.X, data.y, data.tasks)
    assert_allclose(grouped.fit(data.X, data.y, data.tasks).coef_, expected.coef_, atol=1e-7)


@pytest.mark.parametrize(
    ("assignment", "rule"), [("soft", ep.soft_groups), ("hard", ep.hard_groups)]
)
def test_evidence_whose_odds_would_overflow(assignment, rule):
    """A group's log-odds pass ±709 and come back, over enough features to overflow a product."""
    rng = np.random.default_rng(0)
    n_tasks, n_features = 80, 1200
    signs = rng.choice([-1, 1], (2, n_features))[np.arange(n_tasks) % 2]
    prior = make_learner("mtlc0", n_groups=2, assignment=assignment)._prior(n_tasks, rng)
    prior.memberships = prior.one_hot(np.where(np.arange(n_tasks) < 3, 1, np.arange(n_tasks) % 2))
    state = SimpleNamespace(rate=0.5, K=2, memberships=prior.memberships.copy())
    for sweep, size in enumerate([40, 40, *[0.05] * 8]):
        evidence = size * signs + rng.normal(0, 0.1, signs.shape)
        state.is_first = sweep == 0
        if state.is_first:
            prior.start(evidence)
        assert_allclose(prior.regroup(evidence), rule(state, evidence), atol=1e-6)
    assert_allclose(prior.group_inclusion(), state.group_inclusion, atol=1e-6)
    assert_allclose(prior.memberships, state.memberships, atol=1e-6)


@pytest.mark.parametrize("n_features", [3, 200])
def test_k_means_agrees_with_scikit_learn(n_features):
    rng = np.random.default_rng(1)
    centres = 2 * rng.normal(size=(4, n_features))
    points = expit(centres[rng.integers(4, size=40)] + 0.5 * rng.normal(size=(40, n_features)))
    labels = cluster(points, 4, rng)
    assert (
        adjusted_rand_score(KMeans(4, n_init=10, random_state=0).fit_predict(points), labels) == 1
    )
    assert list(dict.fromkeys(labels)) == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["mtlc", "mtlc0"])
class TestNumberOfGroups:
    X = np.random.default_rng(0).normal(size=(20, 5))

    @pytest.mark.parametrize(("n_tasks", "n_groups"), [(1, 1), (2, 2), (5, 3)])
    def test_default(self, name, n_tasks, n_groups):
        model = make_learner(name).fit(self.X, self.X[:, :n_tasks] > 0)
        assert model.group_memberships_.shape == (n_tasks, n_groups)
        assert_allclose(model.group_memberships_.sum(axis=1), 1)

    def test_more_groups_than_tasks_are_refused(self, name):
        with pytest.raises(InputError, match="at most the number of tasks, 5, not 6"):
            make_learner(name, n_groups=6).fit(self.X, self.X > 0)

    def test_the_grid_stops_at_the_number_of_tasks(self, name):
        grids = [make_learner(name).tuning_grid(n)["n_groups"] for n in (1, 3, 50)]
        assert grids == [(1,), (2, 3), (2, 3, 4, 5, 6, 7, 8)]

    def test_identical_tasks_leave_groups_empty(self, name):
        model = make_learner(name).fit(self.X, self.X[:, [0] * 4] > 0)
        assert model.task_groups_.tolist() == [0] * 4
        assert np.isfinite(model.group_inclusion_probabilities_).all()

    def test_a_fit_shorter_than_the_warm_up_still_has_groups(self, name):
        model = make_learner(name, max_sweeps=2, n_groups=2).fit(self.X, self.X[:, [0, 1, 0]] > 0)
        assert (model.n_sweeps_, model.converged_) == (2, False)
        assert model.group_memberships_.shape == (3, 2)
