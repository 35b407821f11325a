"""The kernel learners against Vowpal Wabbit, river and scikit-learn, on newsgroup streams.

Needs what `make bench` installs. Run as `python -m benchmarks.kernel`.
"""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from river import linear_model
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import normalize

from benchmarks.timing import median_seconds, report
from lmtl import make_learner
from lmtl.data_loaders import load
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.task_data import TaskData

ONE_PASS: dict[str, Any] = {"max_iter": 1, "tol": None, "shuffle": False, "fit_intercept": False}
SKLEARN = {
    "perceptron": partial(Perceptron, **ONE_PASS),
    "pa": partial(SGDClassifier, learning_rate="pa1", eta0=1.0, penalty=None, **ONE_PASS),
}
VOWPAL_PYTHON = Path(sys.prefix, "vowpal/bin/python")


def newsgroup_stream(n_posts: int) -> TaskData:
    """Unit-length rows, so that no peer pays for normalising. Long streams repeat posts."""
    data, rng = load("newsgroups"), np.random.default_rng(0)
    assert data.held_out is not None
    training = np.flatnonzero(~data.held_out)
    is_short = n_posts <= len(training)
    posts = data.take(rng.choice(training if is_short else data.n_rows, n_posts, not is_short))
    return TaskData(normalize(posts.X), posts.y, posts.task_codes)


def as_dictionaries(data: TaskData) -> list[tuple[dict[int, float], bool, int]]:
    X, tasks = data.X, np.asarray(data.tasks).tolist()
    parts = (np.split(part, X.indptr[1:-1]) for part in (X.indices, X.data))
    rows = (dict(zip(i.tolist(), v.tolist(), strict=True)) for i, v in zip(*parts, strict=True))
    return list(zip(rows, (data.y > 0).tolist(), tasks, strict=True))


def fit(data: TaskData, name: str, **params: Any) -> Callable[[], object]:
    return lambda: make_learner(name, **params).fit(data.X, data.y, data.tasks)


def compare(
    job: str, ours: Callable[[], object], peer_name: str, peer: Callable[[], object], repeats: int
) -> None:
    seconds = median_seconds({"ours": ours, "peer": peer}, repeats)
    report(job, seconds["ours"], peer_name, seconds["peer"])


def against_vowpal_wabbit(data: TaskData) -> None:
    with TemporaryDirectory() as folder:
        text = Path(folder) / "posts.txt"
        with text.open("w") as file:
            for row, is_positive, task in as_dictionaries(data):
                words = " ".join(f"{word}:{value:.6g}" for word, value in row.items())
                print(f"{1 if is_positive else -1} |t {task} |f {words}", file=file)

        command = [VOWPAL_PYTHON, Path(__file__).with_name("vowpal.py"), text, str(data.n_rows)]
        peer = float(subprocess.check_output(command))
    ours = median_seconds({"ours": fit(data, "ookla-sum")})["ours"]
    report(f"ookla-sum, {data.n_rows:,} posts", ours, "Vowpal Wabbit from its cache", peer)


def against_river(data: TaskData) -> None:
    examples = as_dictionaries(data)

    def run() -> None:
        models: dict[int, Any] = defaultdict(linear_model.Perceptron)
        for row, label, task in examples:
            models[task].learn_one(row, label)

    work = {
        "ookla-sum": fit(data, "ookla-sum"),
        "budget-ookla, RBF": fit(data, "budget-ookla", kernel="rbf"),
    }
    seconds = median_seconds({**work, "peer": run}, 3)
    for name in work:
        job = f"{name}, {data.n_rows:,} posts"
        report(job, seconds[name], "river's Perceptron, one a task", seconds["peer"])


def against_scikit_learn(data: TaskData, name: str) -> None:
    parts = [(data.X[data.tasks == task], data.y[data.tasks == task]) for task in data.task_names]

    def run() -> None:
        for X, y in parts:
            SKLEARN[name]().fit(X, y)

    compare(f"{name}, {data.n_rows:,} posts", fit(data, name), "scikit-learn, one a task", run, 7)


def one_row_at_a_time(data: TaskData, n_rounds: int = 300) -> None:
    """The models have met every task before the clock starts."""
    tasks = np.asarray(data.tasks).tolist()
    rounds = [(data.X[[row]], data.y[[row]], tasks[row]) for row in range(n_rounds)]
    model = make_learner("ookla-sum").fit(data.X, data.y, data.tasks)
    peers = {
        task: SKLEARN["perceptron"]().fit(data.X[data.tasks == task], data.y[data.tasks == task])
        for task in data.task_names
    }

    def ours() -> None:
        for x, y, task in rounds:
            model.predict(x, task)
            model.partial_fit(x, y, task)

    def peer() -> None:
        for x, y, task in rounds:
            peers[task].predict(x)
            peers[task].partial_fit(x, y)

    job = f"ookla-sum, predict then partial_fit, {n_rounds} rows singly"
    compare(job, ours, "scikit-learn's Perceptron", peer, 5)


def tuning(data: TaskData, name: str, kernel: str) -> None:
    settings: dict[str, Any] = {"kernel": kernel, "gamma": 1.0}
    candidates = [
        make_learner(name, **settings, **params)
        for params in ParameterGrid(dict(make_learner(name).grid))
    ]

    def search(*, refit: bool) -> None:
        folds = Folds(data, np.arange(data.n_rows) % 5)
        for learner in candidates:
            (Learner if refit else type(learner)).cross_validate(learner, folds)

    job = f"tuning {name}, {kernel}, {len(candidates)} candidates by 5 folds"
    compare(job, partial(search, refit=False), "refitting", partial(search, refit=True), 3)


def main() -> None:
    short, long = newsgroup_stream(2_000), newsgroup_stream(50_000)
    for data in (short, long):
        against_vowpal_wabbit(data)
        against_river(data)
        for name in SKLEARN:
            against_scikit_learn(data, name)
    one_row_at_a_time(short)
    for kernel in ("linear", "rbf"):
        tuning(short, "ookla-sum", kernel)
    tuning(short, "budget-ookla", "linear")


if __name__ == "__main__":
    main()
