"""A helper module. It is published with the learner that imports it."""

import numpy as np

from lmtl.arrays import FloatArray


def with_ones(X: FloatArray) -> FloatArray:
    return np.column_stack([X, np.ones(len(X))])


def ridge(X: FloatArray, y: FloatArray, penalty: float) -> FloatArray:
    return np.linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T @ y)
