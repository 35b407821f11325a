"""How often `explain` calls a task different, on made-up tasks of which none or one is."""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

import lmtl
from lmtl.experiments import explain

N_TASKS, N_ROWS = 12, 60
LEARNERS = [("independent", False), ("ella", False), ("independent", True), ("pa", True)]


def named(learner: str, has_classes: bool, has_labels: bool, is_odd: bool, seed: int) -> set[int]:
    """The tasks have columns with means of their own. An odd task 0 has one slope reversed."""
    rng, tasks = np.random.default_rng(seed), np.arange(N_TASKS * N_ROWS) % N_TASKS
    X = rng.normal(size=(len(tasks), 5)) + 0.3 * rng.normal(size=(N_TASKS, 5))[tasks]
    y = 1.5 * X[:, 0] * np.where(is_odd & (tasks == 0), -1, 1) + X[:, 1] + rng.normal(size=len(X))
    y = y > 0 if has_classes else y
    model = lmtl.make_learner(learner).fit(X, y, tasks)
    if not has_classes and not has_labels:
        lmtl.calibrate_intervals(model, X, y, tasks)  # as `lmtl fit` does
    found = explain(model, X, y if has_labels else None, tasks).tasks
    return set(found.task[found.differs])


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 20)
    with threadpool_limits(1):
        for learner, has_classes in LEARNERS:
            cells = []
            for has_labels in (True, False):
                case = learner, has_classes, has_labels
                cells.append(sum(bool(named(*case, False, seed)) for seed in seeds))
                cells.append(sum(named(*case, True, seed) == {0} for seed in seeds))
            problem = "two classes" if has_classes else "regression"
            print(f"| `{learner}`, {problem} | {' | '.join(map(str, cells))} |", flush=True)
