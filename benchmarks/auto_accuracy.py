"""Accuracy and calibration of `auto` beside scikit-learn designs that are tuned on the test rows.

python -m benchmarks.auto_accuracy [DATASET...] [--first-seed 100] [--splits 5]
"""

from collections.abc import Callable, Iterator
from functools import partial

import click
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks import auto_peers
from benchmarks.auto_peers import LINEAR_C, Long, long_form, rows_by_task
from benchmarks.auto_splits import SPLITS
from lmtl import make_learner
from lmtl.arrays import FloatArray
from lmtl.task_data import TaskData

SVM_C = (0.1, 1, 10)
#: Their columns differ in unit, so the peers get them standardised.
STANDARDISED = ("landmine-40", "landmine-300", "school")
CALIBRATION_BINS = 10


def peer_scores(train: Long, test: Long, data: TaskData) -> Iterator[tuple[str, FloatArray]]:
    """Each design's test scores, once for each of its settings."""

    def linear(C: float):
        if data.problem == "regression":
            return Ridge(alpha=1 / C)
        return LogisticRegression(C=C, solver="newton-cg")

    for C in LINEAR_C:
        yield "independent", _per_task(partial(linear, C), train, test, data.n_tasks)
    designs = [("pooled", auto_peers.pooled)]
    designs += [("shared+own", partial(auto_peers.shared_plus_own, own_scale=s)) for s in (1, 0.3)]
    # One-against-rest tasks share nothing that these designs could use.
    for name, design in designs if data.tasks is not None or np.isnan(data.y).any() else ():
        X, X_test = (design(part[0], part[2], data.n_tasks) for part in (train, test))
        columns = auto_peers.used_columns(X)
        for C in LINEAR_C:
            yield name, _scores(linear(C).fit(X[:, columns], train[1]), X_test[:, columns])
    if data.problem == "classification" and not sparse.issparse(train[0]):
        for C in SVM_C:
            yield "RBF SVM", _per_task(partial(SVC, C=C), train, test, data.n_tasks)


def _per_task(make: Callable, train: Long, test: Long, n_tasks: int) -> FloatArray:
    scores = np.zeros(len(test[1]))
    pairs = zip(rows_by_task(train[2], n_tasks), rows_by_task(test[2], n_tasks), strict=True)
    for seen, asked in pairs:
        X, y = train[0][seen], train[1][seen]
        if np.ptp(y) and len(asked):
            columns = auto_peers.used_columns(X)
            scores[asked] = _scores(make().fit(X[:, columns], y), test[0][asked][:, columns])
    return scores


def _scores(model, X) -> FloatArray:
    return getattr(model, "decision_function", model.predict)(X)


def loss(scores: FloatArray, test: Long, data: TaskData) -> float:
    """1 − the mean of the tasks' AUCs, or for regression, the RMSE."""
    _, y, tasks = test
    if data.problem == "regression":
        return root_mean_squared_error(y, scores)
    mixed = [rows for rows in rows_by_task(tasks, data.n_tasks) if len(set(y[rows])) == 2]
    return 1 - np.mean([roc_auc_score(y[rows], scores[rows]) for rows in mixed])


def calibration_error(probability: FloatArray, y: FloatArray) -> float:
    """The mean gap between predicted and observed rates, over equal-width bins."""
    bins = np.minimum(probability * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return np.abs(np.bincount(bins, probability - y)).sum() / len(y)


def compare(name: str, seed: int) -> dict[str, float]:
    data, held_out = SPLITS[name](seed)
    train, test = long_form(data), long_form(held_out)
    model = make_learner("auto", random_state=seed)
    model.fit(train[0], train[1], train[2], classes=data.classes)
    row = {"auto": loss(model.decision_function(test[0], test[2]), test, data)}
    probabilities = {"auto": [model.predict_proba(test[0], test[2])[:, 1]]} if data.classes else {}
    if name in STANDARDISED:
        scaler = StandardScaler().fit(train[0])
        train, test = ((scaler.transform(X), y, tasks) for X, y, tasks in (train, test))
    for design, scores in peer_scores(train, test, data):
        row[design] = min(row.get(design, np.inf), loss(scores, test, data))
        if data.classes and design != "RBF SVM":
            probabilities.setdefault("logistic", []).append(expit(scores))
    for who, candidates in probabilities.items():
        best = min(candidates, key=partial(log_loss, test[1]))
        row[f"log loss, {who}"] = log_loss(test[1], best)
        row[f"calibration error, {who}"] = calibration_error(best, test[1])
    return row


@click.command(help=__doc__)
@click.argument("datasets", nargs=-1, type=click.Choice(list(SPLITS)))
@click.option("--first-seed", default=100, show_default=True)
@click.option("--splits", default=5, show_default=True)
def main(datasets: tuple[str, ...], first_seed: int, splits: int) -> None:
    columns = ["auto", "independent", "pooled", "shared+own", "RBF SVM"]
    columns += [
        f"{m}, {who}" for m in ("log loss", "calibration error") for who in ("auto", "logistic")
    ]
    print("| Data | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    with threadpool_limits(1):
        for name in datasets or SPLITS:
            rows = [compare(name, seed) for seed in range(first_seed, first_seed + splits)]
            means = pd.DataFrame(rows, columns=columns).mean()
            cells = ["" if np.isnan(mean) else f"{mean:.4f}" for mean in means]
            print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
