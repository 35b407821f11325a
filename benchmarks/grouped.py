"""`auto` against CatBoost, a tuned LightGBM and GPBoost on the grouped regression and binary sets.

Prints each one's loss over that of the best peer, and `auto`'s CPU time, intervals and updates.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss, mean_squared_error
from threadpoolctl import threadpool_limits

from lmtl import TaskData, make_learner
from lmtl.arrays import FloatArray, IndexArray
from lmtl.data_loaders import load
from lmtl.data_loaders.grouped_files import GROUPED_FILES
from lmtl.learners.base import Learner

PEERS = ["CatBoost", "LightGBM", "GPBoost"]
PEER_PYTHON = Path(sys.prefix) / "boosters/bin/python"
NAMES = [name for name, each in GROUPED_FILES.items() if each.problem != "multiclass"]
#: These were not used in development.
FIRST_SEED = 100
MOST_TEST_ROWS = 10_000

type Split = tuple[IndexArray, IndexArray]


def split(data: TaskData, seed: int, rows_a_task: int | None, most_rows: int) -> Split:
    """70% of the rows at random, or the first few that each task has among them."""
    order = np.random.default_rng(seed).permutation(data.n_rows)
    is_train = np.arange(data.n_rows) < 0.7 * data.n_rows
    if rows_a_task:
        is_train &= pd.Series(order).groupby(data.task_codes[order]).cumcount() < rows_a_task
    return order[is_train][:most_rows], order[~is_train][:MOST_TEST_ROWS]


def loss(data: TaskData, rows: IndexArray, predicted: FloatArray) -> float:
    return float((log_loss if data.classes else mean_squared_error)(data.y[rows], predicted))


def try_peers(data: TaskData, rows: Split) -> dict[str, float]:
    """They get the numbers with their gaps, and each category and the task as a category."""
    frame = pd.DataFrame(data.inputs.numbers).add_prefix("number")
    for place, cells in enumerate(data.inputs.categories):
        frame[f"category{place}"] = pd.Categorical(pd.factorize(cells, sort=True)[0])
    frame["task"], (train, test) = pd.Categorical(data.task_codes), rows
    frame.columns = frame.columns.astype(object)
    with TemporaryDirectory() as folder:
        job = frame.iloc[train], data.y[train], frame.iloc[test], bool(data.classes)
        pd.to_pickle(job, path := Path(folder) / "split")
        command = [PEER_PYTHON, "-P", "-W", "ignore", Path(__file__).with_name("grouped_peers.py")]
        answers = json.loads(subprocess.check_output([*command, path]).splitlines()[-1])
    losses = {name: loss(data, test, answers[name][0]) for name in PEERS}
    return losses | {"CatBoost's seconds": answers["CatBoost"][1]}


def try_auto(data: TaskData, rows: Split, *, with_updates: bool) -> dict[str, float]:
    (train, test), found = data.split(*rows), {}

    def learn(model: Learner, part: slice) -> float:
        start = time.process_time()
        model.partial_fit(train.X[part], train.y[part], train.tasks[part])
        return time.process_time() - start

    def test_loss(model: Learner) -> float:
        if data.classes:
            return loss(data, rows[1], model.predict_proba(test.X, test.tasks)[:, 1])
        return loss(data, rows[1], model.predict(test.X, test.tasks))

    found["seconds"] = learn(model := make_learner("auto", problem=data.problem), slice(None))
    found["auto"] = test_loss(model)
    if not data.classes:
        low, high = model.predict_interval(test.X, test.tasks, 0.9).T
        found["covered"] = np.mean((low <= test.y) & (test.y <= high))
    if with_updates:
        # Ten updates, each with 5% more rows.
        ends = np.round(train.n_rows / 1.05 ** np.arange(10, -1, -1)).astype(int)
        model, parts = (
            make_learner("auto", problem=data.problem),
            map(slice, [0, *ends[:-1]], ends, strict=True),
        )
        _, *seconds = (learn(model, part) for part in parts)
        found["update's time"] = np.median(seconds) / found["seconds"]
        found["updated loss"] = test_loss(model) / found["auto"]
    return found


def summarise(trials: pd.DataFrame) -> pd.DataFrame:
    table = trials.groupby("dataset", sort=False).mean()
    best = table[PEERS].min(axis=1)
    table[[*PEERS, "auto"]] = table[[*PEERS, "auto"]].div(best, axis=0)
    table["time over CatBoost's"] = table["seconds"] / table["CatBoost's seconds"]
    overall = {
        "geometric mean": table.apply(lambda each: gmean(each.dropna())),
        "worst": table.max(),
    }
    return pd.concat([table, pd.DataFrame(overall).T])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=NAMES)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--most-rows", type=int, default=8000, help="to train on")
    options = parser.parse_args()
    make_learner("auto").fit(
        np.eye(200, 2).cumsum(axis=0) + np.arange(200)[:, None], np.arange(200)
    )
    for title, rows_a_task in (("70% of the rows", None), ("10 rows a task", 10)):
        trials = []
        for name in options.datasets:
            data = load(name)
            for seed in range(FIRST_SEED, FIRST_SEED + options.splits):
                rows = split(data, seed, rows_a_task, options.most_rows)
                with threadpool_limits(1):
                    ours = try_auto(data, rows, with_updates=not rows_a_task)
                trials.append({"dataset": name, **try_peers(data, rows), **ours})
        print(f"\n{title}\n{summarise(pd.DataFrame(trials)).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
