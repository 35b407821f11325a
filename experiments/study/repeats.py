"""Finds rows that a file holds more than once: a copy in training gives a test row away."""

import numpy as np
import pandas as pd
from scipy import sparse

from lmtl.arrays import BoolArray
from lmtl.task_data import TaskData

#: With few possible inputs, separate cases coincide by chance, and their labels often differ.
_FEWEST_DISTINCT = 0.2
_LEAST_AGREEMENT = 0.9


def find_copies(data: TaskData) -> BoolArray:
    """Rows equal to an earlier one in task, features and labels; none if repeats look natural."""
    X = data.X
    weights = np.random.default_rng(0).normal(size=X.shape[1])
    # Unlike BLAS, these products round equal rows alike wherever they sit.
    features = X @ weights if sparse.issparse(X) else (X * weights).sum(axis=1)
    labels = pd.util.hash_pandas_object(pd.DataFrame(data.y), index=False)
    rows = pd.DataFrame({"task": data.task_codes, "features": features, "labels": labels})
    cases = rows.groupby(["task", "features"], dropna=False)["labels"].agg(["size", "nunique"])
    repeated = cases[cases["size"] > 1]
    are_copies = len(cases) >= _FEWEST_DISTINCT * len(rows) and (
        repeated["nunique"] == 1
    ).sum() >= _LEAST_AGREEMENT * len(repeated)
    return np.asarray(rows.duplicated().to_numpy() & are_copies)
