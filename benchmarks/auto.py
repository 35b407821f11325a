"""One fit of `auto` against searching three logistic designs with scikit-learn's GridSearchCV."""

import warnings
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler

from benchmarks.auto_peers import (
    LINEAR_C,
    Long,
    long_form,
    pooled,
    rows_by_task,
    shared_plus_own,
    used_columns,
)
from benchmarks.auto_splits import SPLITS
from benchmarks.timing import median_seconds, report
from lmtl import make_learner


def grid_search(examples: Long, n_tasks: int) -> None:
    """With liblinear and no empty columns, which is the quickest way to run it."""
    X, y, tasks = examples
    if not sparse.issparse(X):
        X = StandardScaler().fit_transform(X)
    problems = [(X[rows], y[rows]) for rows in rows_by_task(tasks, n_tasks)]
    problems += [(pooled(X, tasks, n_tasks), y), (shared_plus_own(X, tasks, n_tasks, 1), y)]
    folds = KFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(LogisticRegression(solver="liblinear"), {"C": LINEAR_C}, cv=folds)
    with warnings.catch_warnings(action="ignore"):  # a fold of a small task may lack a class
        for inputs, labels in problems:
            if np.bincount(labels.astype(int), minlength=2).min() >= 2:
                search.fit(inputs[:, used_columns(inputs)], labels)


def main() -> None:
    for name in ("newsgroups", "landmine-40", "landmine-300"):
        train, _ = SPLITS[name](0)
        work = {
            "ours": partial(make_learner("auto").fit, train.X, train.y, train.tasks),
            "peer": partial(grid_search, long_form(train), train.n_tasks),
        }
        seconds = median_seconds(work, repeats=3)
        job = f"auto, {name}, {train.n_rows:,} rows"
        report(job, seconds["ours"], "scikit-learn's GridSearchCV", seconds["peer"])


if __name__ == "__main__":
    main()
