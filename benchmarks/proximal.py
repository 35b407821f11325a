"""The convex baselines' tuning paths against their fastest peers, to the same objective.

Both sides split the rows, solve the same penalties on each fold, and score the held-out rows.
"""

import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.proximal_cases import N_TURNS, Array, Fold, loosest_tol, scores, training_rows
from benchmarks.timing import median_seconds, report
from lmtl import make_learner
from lmtl.folds import Folds
from lmtl.learners.batch.proximal import path
from lmtl.task_data import TaskData

PEERS_PYTHON = Path(sys.prefix, "proximal/bin/python")
NAMES = ("l21", "trace-norm", "mean-regularised", "dirty")
N_FOLDS = 3
#: Rows a task, features, tasks, and whether they share their rows.
SHAPES = [(105, 36, 4, True), (5100, 240, 16, True), (210, 1400, 10, True), (105, 20, 50, False)]


def draw(n_rows: int, n_features: int, n_tasks: int, is_wide: bool) -> tuple[Array, Array]:
    """Neighbouring features correlate at 0.6, 15 matter, and a fifth of the variance is noise."""
    rng = np.random.default_rng(1)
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
    fold = Fold(*training_rows(X, Y, is_held))
    data = as_data(fold.X, fold.Y)
    with mock.patch.object(path, "solve", wraps=path.solve) as solve:
        model = make_learner(name, scale=False, penalty=1.0).fit(data.X, data.y, data.tasks)
    fold.strengths = [model.strength_ * value for value in model.grid["penalty"]]
    solved = (call.args[1].strength for call in solve.call_args_list)
    fold.trials = [strength for strength in solved if strength not in fold.strengths]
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
                repeats = 1 if X.size > 20_000 else 7
                pickle.dump((name, X, Y, fold_of_row, folds, repeats), peers.stdin)
                peers.stdin.flush()
                fastest = pickle.load(peers.stdout)
                tol = loosest_tol(name, folds[0], partial(own_path, name))
                of_rows = np.tile(fold_of_row, 1 if is_wide else n_tasks)
                work = {"ours": partial(tune, name, as_data(X, Y), of_rows, tol)}
                turns = []
                for _ in range(N_TURNS):
                    pickle.dump("your turn", peers.stdin)
                    peers.stdin.flush()
                    theirs = pickle.load(peers.stdout)
                    turns.append((median_seconds(work, repeats)["ours"], theirs))
                ours, theirs = np.median(turns, axis=0)
                rows = f"{n_rows:,} {'shared' if is_wide else 'own'} rows"
                job = f"`{name}`, {n_tasks} tasks, {rows}, {n_features:,} features"
                report(job, ours, fastest, theirs)


if __name__ == "__main__":
    main()
