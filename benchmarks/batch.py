"""cCMTL against SciPy's L-BFGS-B on a NumPy objective, with the same tolerance and cap."""

from functools import partial

import numpy as np

from benchmarks.timing import median_seconds, report
from lmtl import make_learner
from lmtl.data_loaders import load
from tests.reference import batch as reference

TRAINING_ROWS = {"mnist": 600, "small-mnist": 1400, "toxcast": 414, "landmine": 8700, "stock": 2500}


def main() -> None:
    learner = make_learner("ccmtl", scale=False)
    penalty = partial(reference.ccmtl_penalty, k=3, rho1=1e-3, rho2=1e-3)
    for name, n_rows in TRAINING_ROWS.items():
        data = load(name)
        train = data.take(np.random.default_rng(0).permutation(data.n_rows)[:n_rows])
        regression = data.problem == "regression"
        samples = learner._begin(train.X, train.y, train.tasks, train.classes)
        tasks = [(X, y) for _, X, y in samples.by_task()]
        seconds = median_seconds(
            {
                "ours": partial(learner.fit, train.X, train.y, train.tasks),
                "peer": partial(
                    reference.solve, tasks, penalty, regression, tol=1e-8, max_iter=300
                ),
            },
            repeats=3,
        )
        report(f"ccmtl on {name}", seconds["ours"], "NumPy and SciPy", seconds["peer"])


if __name__ == "__main__":
    main()
