from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from lmtl import InputError, make_learner
from lmtl.experiments import read_run, run, tune
from lmtl.experiments.evaluate.tuning import check_size, params_of, search
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.parameters import parameters
from lmtl.task_data import TaskData
from tests.experiments.samples import task_data, write

#: From (0, 0), changing one parameter at a time ends at (1, 0) and misses (2, 2).
ERRORS = np.array([[5, 6, 7], [3, 4, 8], [9, 9, 1.0]])
GRID = {"a": [0, 1, 2], "b": [0, 1, 2]}


@parameters
class Tabled(Learner):
    problems = ("regression",)
    a: int = 0
    b: int = 0

    def _fit(self, samples):
        self.error_ = ERRORS[self.a, self.b]

    def _scores(self, X, tasks):
        return np.full(len(X), self.error_)


def searched(grid, how):
    data = TaskData(np.ones((6, 1)), np.zeros(6), np.zeros(6, int), problem="regression")
    return search(Tabled(), grid, Folds(data, np.arange(6) % 2), how)


@pytest.mark.parametrize(("how", "best", "count"), [("grid", (2, 2), 9), ("greedy", (1, 0), 5)])
def test_searches_try_each_candidate_once(how, best, count):
    outcome = searched(GRID, how)
    assert len(outcome.candidates) == count
    assert params_of(outcome.candidates[outcome.best].choice, GRID) == dict(
        zip("ab", best, strict=True)
    )
    assert all(
        each.score == ERRORS[each.choice["a"], each.choice["b"]] for each in outcome.candidates
    )


def test_a_failing_candidate_is_shown_and_never_chosen():
    outcome = searched({"a": [0, 7]}, "grid")
    assert [each.score for each in outcome.candidates] == [5, None]
    assert "IndexError" in outcome.candidates[1].failure
    assert outcome.best == 0


def test_scores_equal_a_plain_cross_validation():
    data = task_data(n_tasks=1, problem="regression")
    fold = np.arange(30) % 3
    outcome = search(
        make_learner("independent", scale=False),
        {"alpha": [1, 30]},
        Folds(data, fold),
        "grid",
    )
    for alpha, candidate in zip([1, 30], outcome.candidates, strict=True):
        errors = [
            Ridge(alpha).fit(data.X[fold != k], data.y[fold != k]).predict(data.X[fold == k])
            - data.y[fold == k]
            for k in range(3)
        ]
        assert candidate.score == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_test_rows_cannot_change_what_tuning_sees(workspace):
    held_out = np.arange(120) % 3 == 0
    data = task_data(held_out=held_out)
    spoiled = TaskData(
        data.X * np.where(held_out, 9, 1)[:, None],
        abs(data.y - held_out),
        data.tasks,
        held_out=held_out,
    )
    first, second = (tune(data=each, learners=["pooled"], n_jobs=1) for each in (data, spoiled))
    assert len(first.candidates) > 3
    assert first.candidates.equals(second.candidates)


def test_given_values_are_kept_and_a_given_grid_is_searched(workspace):
    learners = ["independent:alpha=7", "pooled:alpha=[3,5]", make_learner("stl", alpha=2.0)]
    pairs = run(
        data=task_data(), learners=learners, no_verdict=True, splits=2, n_jobs=1
    ).info.columns["data"]
    assert (pairs["independent"].params["alpha"], pairs["independent"].chosen) == (7, [])
    assert [each["alpha"] in (3, 5) for each in pairs["pooled"].chosen] == [True, True]
    assert pairs["STL"].chosen == []


def test_a_task_with_one_training_row_does_not_stop_tuning(workspace):
    data = task_data().take(np.r_[0:92])
    assert not run(
        data=data, learners=["ep-stl"], no_verdict=True, splits=1, n_jobs=1
    ).info.failures


def test_an_endless_grid_is_refused():
    grid = {name: range(10) for name in "abcdef"}
    check_size(grid, "greedy")
    with pytest.raises(InputError, match="1,000,000 candidates"):
        check_size(grid, "grid")


@pytest.mark.parametrize("when", ["once", "each-split"])
def test_a_run_reports_a_failing_candidate_and_keeps_the_others_scores(lmtl, when):
    spec = f"""
        rows = ["synthetic-groups"]
        splits = 2
        tuning.when = "{when}"
        learners.near.name = "sklearn.neighbors::KNeighborsClassifier"
        learners.near.grid.n_neighbors = [1, 5000]
    """
    write("mine.toml", spec)
    for _ in range(2):  # a stored cell must not hide it
        done = lmtl("run mine.toml -j 1 --out out")
        assert done.code == 1
        assert "tuning with n_neighbors=5000: ValueError" in done.err
        assert "tuning candidate n_neighbors=5000 failed" in done.out
    assert "failed" not in Path("out/table.csv").read_text()
    assert len(read_run("out").scores.query("metric == 'auc'")) == 2
    assert lmtl("tune mine.toml -j 1").code == 1
