"""The convex baselines' tuning paths against their fastest peers, to the same objective.

Both sides solve each value of lmtl's grid on each fold, and score the held-out rows. lmtl also
checks its input, splits it and finds the penalty's unit; the peers are handed all that.
"""

import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.proximal_cases import Array, Fold, loosest_tol, scores
from benchmarks.timing import median_seconds, report
from lmtl import make_learner
from lmtl.folds import Folds
from lmtl.task_data import TaskData

PEERS_PYTHON = Path(sys.prefix, "proximal/bin/python")
NAMES = ("l21", "trace-norm", "mean-regularised", "dirty")
N_FOLDS = 3
#: Rows a task, features, tasks, and whether they share their rows.
SHAPES = [(120, 30, 5, True), (6000, 200, 20, True), (240, 1500, 8, True), (90, 25, 60, False)]


def draw(n_rows: int, n_features: int, n_tasks: int, is_wide: bool) -> tuple[Array, Array]:
    """Neighbouring features correlate at 0.6, 15 matter, and a fifth of the variance is noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features) if is_wide else (n_tasks, n_rows, n_features))
    for j in range(1, n_features):
        X[..., j] = 0.6 * X[..., j - 1] + 0.8 * X[..., j]
    W = np.zeros((n_tasks, n_features))
    mixed = rng.normal(1, 1, (n_tasks, 3)) @ rng.normal(size=(3, 15))
    W[:, rng.choice(n_features, 15, replace=False)] = mixed
    signal = scores(X, W)
    return X, rng.normal(signal, signal.std() / 2)


def as_data(X: Array, Y: Array) -> TaskData:
    if X.ndim == 2:
        return TaskData(X, np.ascontiguousarray(Y.T), problem="regression")
    return TaskData(
        np.vstack(X), Y.ravel(), np.arange(len(Y)).repeat(Y.shape[1]), problem="regression"
    )


def own_path(name: str, fold: Fold, tol: float) -> list[Array]:
    data, learner = as_data(fold.X, fold.Y), make_learner(name, scale=False, tol=tol)
    return [
        learner.set_params(penalty=value).fit(data.X, data.y, data.tasks).coef_
        for value in learner.grid["penalty"]
    ]


def fold_of(name: str, X: Array, Y: Array, is_held: Array) -> Fold:
    fold = Fold(X[..., ~is_held, :].copy(), Y[:, ~is_held].copy(), X[..., is_held, :].copy())
    data = as_data(fold.X, fold.Y)
    model = make_learner(name, scale=False, penalty=1.0).fit(data.X, data.y, data.tasks)
    fold.strengths = [model.strength_ * value for value in model.grid["penalty"]]
    fold.second = len(Y) ** 0.5 if name == "dirty" else model.strength_
    return fold


def tune(name: str, data: TaskData, fold_of_row: Array, tol: float) -> None:
    folds, learner = Folds(data, fold_of_row), make_learner(name, scale=False, tol=tol)
    for value in learner.grid["penalty"]:
        learner.set_params(penalty=value).cross_validate(folds)


def main() -> None:
    command = [PEERS_PYTHON, "-W", "ignore", "-m", "benchmarks.proximal_peers"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peers:
        assert peers.stdin and peers.stdout
        for name in sys.argv[1:] or NAMES:
            for n_rows, n_features, n_tasks, is_wide in SHAPES:
                if name == "l21" and not is_wide:
                    continue  # its peers need shared rows
                if name in ("trace-norm", "dirty") and n_features > n_rows:
                    continue  # to keep the search for copt's tolerance short
                X, Y = draw(n_rows, n_features, n_tasks, is_wide)
                fold_of_row = np.arange(n_rows) % N_FOLDS
                folds = [fold_of(name, X, Y, fold_of_row == each) for each in range(N_FOLDS)]
                folds[0].least = folds[0].objectives(name, own_path(name, folds[0], 1e-9))
                repeats = 1 if X.size > 100_000 else 5
                pickle.dump((name, folds, repeats), peers.stdin)
                peers.stdin.flush()
                seconds = pickle.load(peers.stdout)
                fastest = min(seconds, key=seconds.get)
                tol = loosest_tol(name, folds[0], partial(own_path, name))
                of_rows = np.tile(fold_of_row, 1 if is_wide else n_tasks)
                work = {"ours": partial(tune, name, as_data(X, Y), of_rows, tol)}
                rows = f"{n_rows:,} {'shared' if is_wide else 'own'} rows"
                job = f"`{name}`, {n_tasks} tasks, {rows}, {n_features:,} features"
                report(job, median_seconds(work, repeats)["ours"], fastest, seconds[fastest])


if __name__ == "__main__":
    main()
