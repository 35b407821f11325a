"""How the time and memory of one `auto` fit grow with the rows, at 100 rows a task."""

import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

from lmtl import make_learner

ROWS = 12_500, 50_000, 200_000
COLUMNS = 20


def draw(n_rows: int, n_tasks: int, problem: str):
    """Three groups of linear tasks, a curve that all share, and noise."""
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(n_rows, COLUMNS)), np.arange(n_rows) % n_tasks
    coef = rng.normal(size=(3, COLUMNS)) / np.sqrt(COLUMNS)
    y = np.einsum("ij,ij->i", X, coef[tasks % 3]) + X[:, 0] * X[:, 1] / 2
    y += rng.normal(size=n_rows) / 2
    return X, y > 0 if problem == "classification" else y, tasks


def main() -> None:
    for problem in ("classification", "regression"):
        for n_rows in ROWS:
            data, model = draw(n_rows, n_rows // 100, problem), make_learner("auto")
            tracemalloc.start()
            with threadpool_limits(1):
                start = time.process_time()
                model.fit(*data)
                seconds = time.process_time() - start
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"| auto, {problem} | {n_rows:,} rows | {seconds:.1f} s | {peak / 1e6:.0f} MB |")


if __name__ == "__main__":
    main()
