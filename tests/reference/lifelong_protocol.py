"""Random splits and scores for the lifelong learners' tests, independent of the harness."""

from functools import cache

import numpy as np
from scipy.stats import rankdata

from lmtl.data_loaders import load

#: Training rows a task, or their share.
TRAINING = {
    "small-mnist": 1000,
    "usps": 1000,
    "digits": 900,
    "landmine": 300,
    "school": 0.5,
    "stock": 100,
    "grouped-stream": 12,
}

_load = cache(load)


def split(name, seed, size=None):
    """Training and test data, with the tasks in a random order."""
    data = load(name, seed=seed) if name == "grouped-stream" else _load(name)
    rng, size = np.random.default_rng(seed), size or TRAINING[name]
    if data.tasks is None:
        rows, y = rng.permutation(data.n_rows), data.y[:, rng.permutation(data.n_tasks)]
        return [(data.X[part], y[part], None) for part in (rows[:size], rows[size:])]
    train, test = [], []
    for task in rng.permutation(data.n_tasks):
        rows = rng.permutation(np.flatnonzero(data.task_codes == task))
        count = size if size >= 1 else int(size * len(rows))
        train.append(rows[:count])
        test.append(rows[count:])
    parts = map(np.concatenate, (train, test))
    return [(data.X[part], data.y[part], data.tasks[part]) for part in parts]


def auc(y, scores):
    n_positive = y.sum()
    wins = rankdata(scores)[y == 1].sum() - n_positive * (n_positive + 1) / 2
    return wins / (n_positive * (len(y) - n_positive))


def score(model, X, y, tasks):
    """Pooled RMSE, or the mean AUC of the tasks that show both classes."""
    scores = model.decision_function(X, tasks)
    if model.classes_ is None:
        return np.sqrt(np.mean((scores - y) ** 2))
    if tasks is None:
        pairs = zip(y.T, scores.T, strict=True)
    else:
        pairs = ((y[tasks == task], scores[tasks == task]) for task in np.unique(tasks))
    return np.mean([auc(labels, each) for labels, each in pairs if np.ptp(labels)])
