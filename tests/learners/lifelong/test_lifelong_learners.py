"""Behaviour that the whole family shares."""

from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

from lmtl import InputError, load, make_learner, save
from lmtl.checks import check_learner
from lmtl.learners.lifelong.regions import Region

TREES = ["tree", "lilelopam", "supervised-partition", "kmeans-partition"]
LIFELONG = ["stl", "ella", *TREES]
ALL = [*LIFELONG, "go-mtl"]


def draw(n_tasks=12, n=15, seed=0):
    """Tasks that all have nearly the weights 1, −2, 0.5 and the intercept 3."""
    rng = np.random.default_rng(seed)
    X, tasks = rng.normal(size=(n_tasks * n, 3)), np.repeat(np.arange(n_tasks), n)
    weights = rng.normal([1, -2, 0.5], 0.1, (n_tasks, 3))
    return X, rng.normal((X * weights[tasks]).sum(axis=1) + 3, 0.3), tasks


@pytest.mark.parametrize("name", TREES[1:])
def test_the_thesis_rules_pass_the_common_checks(name):
    check_learner(make_learner(name, rule="thesis"))


@pytest.mark.parametrize("classification", [True, False])
@pytest.mark.parametrize("name", LIFELONG)
def test_one_call_equals_a_call_a_task_with_reads_between(name, classification):
    together, apart = make_learner(name, scale=False), make_learner(name, scale=False)
    for X, y, tasks in (draw(), draw(15, seed=1)):
        y = y > 3 if classification else y
        together.partial_fit(X, y, tasks)
        for task in np.unique(tasks):
            apart.partial_fit(X[tasks == task], y[tasks == task], task).predict(X)
    assert_allclose(together.coef_, apart.coef_, atol=1e-9)


@pytest.mark.parametrize("name", ALL)
def test_units_do_not_matter_and_weights_are_in_the_users(name):
    X, y, tasks = draw()
    awkward = X * [1e-6, 1e6, 1] + [0, 0, 1e8]
    model = make_learner(name).fit(awkward, y * 1e-5, tasks)
    predicted = model.predict(awkward, tasks)
    assert np.std(predicted * 1e5 - y) < np.std(y) / 4
    by_hand = (awkward * model.coef_[tasks]).sum(axis=1) + model.intercept_[tasks]
    assert_allclose(predicted, by_hand, atol=1e-10)


@pytest.mark.parametrize("name", LIFELONG)
def test_a_stream_of_single_rows_reads_the_units_from_its_first_ten(name):
    X, y, tasks = draw()
    order = np.random.default_rng(0).permutation(len(y))
    X, y, tasks = X[order] * 1e-4, y[order], tasks[order]
    model, reused = make_learner(name, problem="regression"), np.empty((1, 3))
    for row in range(len(y)):
        reused[:] = X[row]
        model.partial_fit(reused, y[[row]], tasks[row])
        if row == 9:
            assert_allclose(model.coef_, make_learner(name).fit(X[:10], y[:10], tasks[:10]).coef_)
    assert np.std(model.predict(X, tasks) - y) < np.std(y) / 4


def test_early_calls_may_differ_in_form_be_refused_and_be_saved(tmp_path, leave_memory):
    X, y, _ = draw()
    X, Y = X[:12] * 100, np.column_stack([y[:12], -y[:12]])
    Y[3:5, 0] = np.nan
    model = make_learner("lilelopam").fit(X[:3], Y[:3], ["a", "b"])
    model.partial_fit(sparse.csr_array(X[3:5]), Y[3:5, 1], "b").partial_fit(X[:1], [np.nan], "a")
    leave_memory(10)
    with pytest.raises(InputError, match="of memory"):
        model.partial_fit(X, y[:12], "c")
    leave_memory(1e9)
    save(model, tmp_path / "model")
    model = load(tmp_path / "model").partial_fit(X[5:], Y[5:], ["a", "b"])
    assert_allclose(model.coef_, make_learner("lilelopam").fit(X, Y).coef_)


@pytest.mark.parametrize("name", ALL[1:])
def test_unseen_and_unlabelled_tasks_get_the_shared_model(name):
    X, y, tasks = draw()
    model = make_learner(name).fit(X, np.where(tasks == 4, np.nan, y), tasks)
    assert_allclose(model.predict(X, "new"), model.predict(X, 4))
    assert_allclose(model.coef_[4], [1, -2, 0.5], atol=0.25)
    assert model.intercept_[4] == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("classes", [None, [0, 1]])
def test_tasks_with_one_class_one_row_or_few_rows_stay_sensible(name, classes):
    X, tasks = np.random.default_rng(0).normal(size=(24, 30)), np.repeat(range(4), [8, 1, 3, 12])
    y = np.where(tasks < 2, 1, X[:, 0] > 0)
    problem = "auto" if classes else "regression"
    model = make_learner(name, problem=problem).fit(X, y, tasks, classes=classes)
    assert np.abs(model.coef_).max() < 5
    assert (model.predict(X, tasks)[:9].round() == 1).all()


@pytest.mark.parametrize("name", ["lilelopam", "supervised-partition", "ella"])
def test_revisiting_a_task_in_vast_units_leaves_no_rounding_error_behind(name):
    X, y, tasks = draw()
    model = make_learner(name, scale=False).fit(X, y, tasks)
    model.partial_fit(X[:15] * 1e9, y[:15] * 1e9, "vast")
    model._engine().withdraw(12)
    if name == "ella":
        found, codes = model._basis_.quadratic[:3, :3], model._basis_.codes[:12, 0]
        each = model.summaries_.quadratic[:12] + np.eye(3) / 15
        assert_allclose(found, np.einsum("t,tij->ij", codes**2, each))
    else:
        root = np.argmax(model._tree_.n_tasks)
        assert_allclose(model._tree_.quadratic[root], model.summaries_.quadratic[:12].sum(axis=0))


def test_ella_replaces_a_basis_vector_that_starts_at_zero():
    X, y, tasks = draw()
    y[tasks == 0] = 1
    model = make_learner("ella", n_basis=1, task_penalty=np.inf, scale=False)
    assert_allclose(model.fit(X, y, tasks).coef_[-1], [1, -2, 0.5], atol=0.4)


@pytest.mark.parametrize("name", TREES)
def test_the_tree_lists_each_task_once_in_its_region(name):
    X, y, tasks = draw(30)
    names = np.array([f"task {task}" for task in tasks])
    model = make_learner(name).fit(X, np.where(tasks == 4, np.nan, y), names).consolidate()
    root, *others = tree = model.tree_
    ids = [region.id for region in tree]
    assert root == Region(1, None, ["task 4"])
    assert len(others) > 2
    assert all(region.parent in ids[:at] for at, region in enumerate(others, 1))
    placed = sorted((task, region.id) for region in tree for task in region.tasks)
    assert placed == sorted(zip(model.tasks_, model.task_regions_, strict=True))


@pytest.mark.parametrize("name", ALL)
def test_a_job_too_wide_is_refused_with_its_need_and_another_learner(name):
    X = sparse.eye_array(20, 100_000, format="csr")
    with pytest.raises(InputError, match=r"need about [\d,.]+ GB.*100,000 × 100,000.*ookla-sum"):
        make_learner(name).fit(X, np.arange(20) % 2)


@pytest.mark.parametrize("name", ["stl", "ella", "go-mtl"])
def test_a_job_that_fits_in_memory_but_would_take_hours_is_refused(name, leave_memory):
    leave_memory(1e12)
    X = sparse.eye_array(1_000_000, 4000, format="csr")
    with pytest.raises(InputError, match=r"1.6e\+13 products.*1,000,000 examples.*ookla-sum"):
        make_learner(name).fit(X, np.arange(1_000_000) % 2)


def test_growing_past_the_limit_is_refused_and_changes_nothing(leave_memory):
    X, y, tasks = draw()
    model = make_learner("lilelopam").fit(X, y, tasks)
    before = model.coef_
    leave_memory(10_000)
    with pytest.raises(InputError, match="180 tasks"):
        model.partial_fit(X, y, np.arange(180))
    assert (model.coef_ == before).all()


@pytest.mark.parametrize("classification", [True, False])
@pytest.mark.parametrize("first_task", [1, 100])
def test_overflow_is_refused_and_changes_nothing(first_task, classification):
    X, y, tasks = draw()
    y = y > 3 if classification else y
    model, spared = (make_learner("lilelopam").fit(X * 1e-100, y, tasks) for _ in range(2))
    model._ranges_ = spared._ranges_ = None  # as in format 1, whose units are fixed
    units = np.where(tasks == 5, 1e100, 1e-100)[:, None]
    with pytest.raises(InputError, match="overflow"):
        model.partial_fit(X * units, y, tasks + first_task)
    for each in (model, spared):
        each.partial_fit(X * 1e-100, y, tasks + first_task)
    assert (model.coef_ == spared.coef_).all()


@pytest.mark.parametrize("first_task", [6, 12])
@pytest.mark.parametrize("name", LIFELONG[1:])
def test_an_interrupted_call_leaves_no_half_changed_model(monkeypatch, name, first_task):
    (X, y, tasks), (X2, y2, tasks2) = draw(), draw(seed=1)
    tasks2 = tasks2 + first_task
    model = make_learner(name, scale=False).fit(X, y, tasks)

    def admit(tasks):
        raise KeyboardInterrupt

    make = type(model)._engine

    def interrupted(self):
        return SimpleNamespace(withdraw=make(self).withdraw, admit=admit)

    monkeypatch.setattr(type(model), "_engine", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit(X2, y2, tasks2)
    monkeypatch.undo()
    whole = clone(model).fit(np.vstack([X, X2]), np.append(y, y2), np.append(tasks, tasks2))
    resumed = deepcopy(model).partial_fit(X[:15], y[:15], 99)
    assert_allclose(model.coef_, whole.coef_, atol=1e-6)
    assert_allclose(resumed.coef_, whole.partial_fit(X[:15], y[:15], 99).coef_, atol=1e-6)


def test_grids_follow_the_rule():
    def grid(name, rule):
        return make_learner(name, rule=rule).tuning_grid(10)

    for name, extra in [("lilelopam", "learning_rate"), ("supervised-partition", "leaf_damping")]:
        assert extra in grid(name, "thesis").keys() - grid(name, "exact").keys()
        assert "auto" in set(grid(name, "exact")["task_penalty"])
        assert "auto" not in set(grid(name, "thesis")["task_penalty"])
