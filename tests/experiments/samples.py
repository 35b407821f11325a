"""Small data, specs and learners for the harness' tests."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

from lmtl.task_data import TaskData

TIMES = ["seconds", "fit_seconds"]


def task_data(n_tasks=4, n_each=30, *, problem="classification", spread=0.1, seed=0, **more):
    """Tasks whose weights are `spread` away from common ones."""
    rng = np.random.default_rng(seed)
    tasks = np.repeat(np.arange(n_tasks), n_each)
    X = rng.normal(size=(len(tasks), 5))
    weights = 1 + spread * rng.normal(size=(n_tasks, 5))
    y = np.sum(X * weights[tasks], axis=1) + rng.normal(size=len(tasks))
    y = (y > 0).astype(float) if problem == "classification" else y
    return TaskData(X, y, np.array([f"t{task}" for task in tasks]), problem=problem, **more)


def frame_of(data):
    frame = pd.DataFrame(data.X.round(4), columns=list("abcde"))
    y = np.where(data.y > 0, "yes", "no") if data.problem == "classification" else data.y.round(4)
    return frame.assign(site=data.tasks, outcome=y)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def untimed(scores):
    return scores[~scores["metric"].isin(TIMES)].reset_index(drop=True)


def learner_file(name="mine.py", *, head="", fit="pass", score="X.sum(axis=1)"):
    """A learner that scores by a formula, with a line of the test's choice in its `_fit`."""
    return write(
        name,
        f"""
        import os, time
        import numpy as np
        from lmtl.learners.base import Learner
        from lmtl.parameters import Seed, parameters
        {head}

        @parameters
        class Mine(Learner):
            random_state: Seed = 0

            def _fit(self, samples):
                {fit}

            def _scores(self, X, tasks):
                return {score}
        """,
    )
