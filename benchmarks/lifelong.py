"""The lifelong learners against scikit-learn, against refitting, and as tasks accumulate."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from itertools import count

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from benchmarks.timing import median_seconds, report
from lmtl import make_learner
from lmtl.arrays import FloatArray
from lmtl.data_loaders import load
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.learners.online import OnlineLearner
from lmtl.samples import group_by
from lmtl.task_data import TaskData

LEARNERS = ("lilelopam", "supervised-partition", "ella")
SOLVERS = ("liblinear", "lbfgs", "newton-cg", "newton-cholesky")
TRAINING_ROWS = {"landmine": 300, "small-mnist": 1000}
ARRIVALS = 100


def training_part(name: str) -> TaskData:
    data, rng = load(name), np.random.default_rng(0)
    groups = [np.arange(data.n_rows)] if data.task_codes is None else group_by(data.task_codes)
    return data.take(np.concatenate([rng.permutation(g)[: TRAINING_ROWS[name]] for g in groups]))


def fit_separately(solver: str, tasks: list[tuple[FloatArray, FloatArray]]) -> None:
    for X, y in tasks:
        LogisticRegression(C=0.5, solver=solver).fit(X, y)  # the same ridge as alpha=1


def fit_task_by_task(learner: OnlineLearner, tasks: list[tuple[FloatArray, FloatArray]]) -> None:
    model = clone(learner)
    for task, (X, y) in enumerate(tasks):
        model.partial_fit(X, y, task)


def against_scikit_learn(name: str, data: TaskData) -> None:
    if data.task_codes is None:
        tasks = [(data.X, y) for y in data.y.T]
    else:
        tasks = [(data.X[rows], data.y[rows]) for rows in group_by(data.task_codes)]
    ours: dict[str, Callable[[], object]] = {}
    for each in LEARNERS:
        ours[f"{each}, {name}"] = partial(make_learner(each).fit, data.X, data.y, data.tasks)
    ours[f"lilelopam, {name}, a call a task"] = partial(
        fit_task_by_task, make_learner("lilelopam"), tasks
    )
    times = median_seconds({**{s: partial(fit_separately, s, tasks) for s in SOLVERS}, **ours})
    fastest = min(SOLVERS, key=times.__getitem__)
    for job in ours:
        report(job, times[job], f"scikit-learn ({fastest}), one a task", times[fastest])


def tune(learner: Learner, data: TaskData, *, refit: bool) -> None:
    """One greedy pass over the grid, about the defaults, on five new folds."""
    folds = Folds(data, np.arange(data.n_rows) % 5)
    for parameter, values in learner.tuning_grid(data.n_tasks).items():
        for value in values:
            candidate = clone(learner).set_params(**{parameter: value})
            validate = Learner.cross_validate if refit else type(candidate).cross_validate
            validate(candidate, folds, probabilities=True)


def against_refitting(name: str, data: TaskData) -> None:
    work = partial(tune, make_learner("lilelopam"), data)
    times = median_seconds(
        {"ours": partial(work, refit=False), "peer": partial(work, refit=True)}, 3
    )
    report(f"tuning lilelopam, {name}", times["ours"], "refitting", times["peer"])


def one_more_task(name: str) -> None:
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((3, 10))

    def draw(n_tasks: int) -> tuple[FloatArray, FloatArray]:
        X = rng.standard_normal((n_tasks, 30, 10))
        weights = rng.normal(centres[rng.integers(3, size=n_tasks)], 0.05)
        return X, rng.normal(np.einsum("tnd,td->tn", X, weights))

    arrivals, ids = list(zip(*draw(ARRIVALS), strict=True)), count(10**6)

    def add_tasks(models: list[OnlineLearner]) -> None:
        model = models.pop()
        for X, y in arrivals:
            model.partial_fit(X, y, next(ids))

    work = {}
    for n_tasks in (100, 10_000):
        X, y = draw(n_tasks)
        model = make_learner(name).fit(X.reshape(-1, 10), y.ravel(), np.arange(n_tasks).repeat(30))
        # The first arrival makes room for half as many tasks again, so it is not a typical one.
        model.partial_fit(*arrivals[0], next(ids))
        work[str(n_tasks)] = partial(add_tasks, [deepcopy(model) for _ in range(6)])
    few, many = (each / ARRIVALS for each in median_seconds(work, 5).values())
    report(f"{name}, one more task after 10,000", many, "the same after 100", few)


def main() -> None:
    for name in TRAINING_ROWS:
        data = training_part(name)
        against_scikit_learn(name, data)
        against_refitting(name, data)
    for name in LEARNERS:
        one_more_task(name)


if __name__ == "__main__":
    main()
