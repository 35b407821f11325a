"""A dataset with a fixed split, and a metric. The data is made up: which machines are faulty?"""

import numpy as np

from lmtl.arrays import AnyArray, FloatArray
from lmtl.experiments import metric

type Part = tuple[FloatArray, AnyArray, AnyArray]


def load(wear: float = 0.3, n_machines: int = 8, seed: int = 0) -> tuple[Part, Part]:
    """Training and test parts, each (X, y, tasks). Machines differ more with more `wear`."""
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=12) + wear * rng.normal(size=(n_machines, 12))

    def readings(n_each: int) -> Part:
        machine = np.repeat(np.arange(n_machines), n_each)
        X = rng.normal(size=(len(machine), 12))
        is_faulty = np.sum(X * weights[machine], axis=1) > rng.logistic(size=len(machine))
        return X, is_faulty, np.char.add("machine ", (machine + 1).astype(str))

    return readings(60), readings(100)


@metric(better="lower", needs="predictions", title="Cost")
def cost(y: FloatArray, predicted: FloatArray) -> float:
    """For one task: a missed fault costs three times as much as a false alarm."""
    return float(np.mean(3 * (predicted < y) + (predicted > y)))
