"""How often 90% intervals cover the test rows of each grouped regression set, over three splits."""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

import lmtl
from lmtl.arrays import BoolArray, IndexArray
from lmtl.data_loaders import load
from lmtl.data_loaders.grouped_files import GROUPED_FILES
from lmtl.task_data import TaskData


def training_rows(tasks: IndexArray, seed: int) -> list[BoolArray]:
    """70% of each task; at most 10 rows of each; and 70% of the tasks."""
    rng, sizes = np.random.default_rng(seed), np.bincount(tasks)
    place = (
        np.argsort(np.lexsort([rng.random(len(tasks)), tasks])) - (sizes.cumsum() - sizes)[tasks]
    )
    is_early = place < np.round(0.7 * sizes[tasks])
    return [is_early, is_early & (place < 10), (rng.random(len(sizes)) < 0.7)[tasks]]


def coverage(learner: str, data: TaskData, is_training: BoolArray) -> float:
    train, test = data.split(np.flatnonzero(is_training), np.flatnonzero(~is_training))
    model = lmtl.make_learner(learner).fit(train.X, train.y, train.tasks)
    if not model.calibrates_intervals:
        lmtl.calibrate_intervals(model, train.X, train.y, train.tasks)
    lower, upper = model.predict_interval(test.X, test.tasks, 0.9).T
    return float(np.mean((lower <= test.y) & (test.y <= upper)))


if __name__ == "__main__":
    learner, *names = sys.argv[1:]
    with threadpool_limits(1):
        for name in names or [
            n for n, file in GROUPED_FILES.items() if file.problem == "regression"
        ]:
            data = load(name)
            assert data.task_codes is not None
            splits = [training_rows(data.task_codes, seed) for seed in range(3)]
            shares = np.mean(
                [[coverage(learner, data, rows) for rows in s] for s in splits], axis=0
            )
            print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
