"""Time series as rows to learn from."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lmtl.arrays import FloatArray


def lag_windows(values: FloatArray, n_lags: int, horizon: int = 1) -> tuple[FloatArray, FloatArray]:
    """Each run of `n_lags` values along the last axis, oldest first, and the value `horizon` steps
    after the run's end. That is NaN beyond the end of the series.

    >>> lag_windows(np.array([1.0, 2.0, 4.0]), 2)
    (array([[1., 2.],
           [2., 4.]]), array([ 4., nan]))
    """
    windows = sliding_window_view(values, n_lags, axis=-1)
    padded = np.concatenate([values, np.full((*values.shape[:-1], horizon), np.nan)], axis=-1)
    return windows, padded[..., n_lags - 1 + horizon :]
