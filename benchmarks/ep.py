"""The EP learners against liblinear's logistic regression, one model a task, at their defaults."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.timing import median_seconds, report
from lmtl import make_learner
from lmtl.data_loaders import load
from lmtl.task_data import TaskData

LEARNERS: dict[str, tuple[str, dict[str, Any]]] = {
    "mtlf": ("mtlf", {}),
    "mtlc0": ("mtlc0", {}),
    "mtlf, float32": ("mtlf", {"dtype": "float32"}),
    "mtlc0, float32": ("mtlc0", {"dtype": "float32"}),
    "mtlc0, hard": ("mtlc0", {"assignment": "hard"}),
    "mtlc": ("mtlc", {}),
    "ep-stlf": ("ep-stlf", {}),
    "ep-stl": ("ep-stl", {}),
}


def random_rows(data: TaskData, n_rows: int) -> TaskData:
    return data.take(np.random.default_rng(0).permutation(data.n_rows)[:n_rows])


def liblinear(data: TaskData) -> None:
    for code, task in enumerate(data.task_names):
        y = data.y[:, code] if data.tasks is None else data.y
        rows = ~np.isnan(y) if data.tasks is None else data.tasks == task
        X = data.X if rows.all() else data.X[rows]
        LogisticRegression(solver="liblinear").fit(X, y[rows])


def compare(job: str, data: TaskData) -> None:
    work = {
        label: partial(make_learner(name, **params).fit, data.X, data.y, data.tasks)
        for label, (name, params) in LEARNERS.items()
    }
    seconds = median_seconds({**work, "peer": partial(liblinear, data)})
    for label in LEARNERS:
        report(f"{label}: {job}", seconds[label], "liblinear", seconds["peer"])


def main() -> None:
    compare("MNIST, 600 images, 10 tasks", random_rows(load("mnist"), 600))
    toxcast = load("toxcast")
    compare("ToxCast, 80% of the rows", random_rows(toxcast, toxcast.n_rows * 4 // 5))
    compare("16 tasks of 18 rows and 8 features", load("synthetic-groups", n_samples=18))


if __name__ == "__main__":
    main()
