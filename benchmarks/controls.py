"""The CPU seconds that each control takes to fit many small tasks, and a few large ones."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from lmtl import make_learner

NAMES = ("lasso", "boosted", "boosted-alone", "auto-alone")


def seconds(name: str, n_tasks: int, n_rows: int) -> float:
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(n_tasks * n_rows, 10)), np.arange(n_tasks * n_rows) % n_tasks
    y = X[:, 0] + X[:, 1] * X[:, 2] + X[:, 3] * (tasks % 3 - 1) + rng.normal(size=len(X))
    make_learner(name).fit(X[:50], y[:50])  # imports
    with threadpool_limits(1):
        start = time.process_time()
        make_learner(name).fit(X, y, tasks)
        return time.process_time() - start


if __name__ == "__main__":
    for n_tasks, n_rows in [(1000, 15), (10, 10_000)]:
        cells = [f"{seconds(name, n_tasks, n_rows):.1f}" for name in NAMES]
        print(f"| {n_tasks:,} tasks of {n_rows:,} rows | {' | '.join(cells)} |", flush=True)
