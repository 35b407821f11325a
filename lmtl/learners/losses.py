"""The losses that a linear classifier may fit. Regression always fits the squared one."""

from typing import Literal

import numpy as np
from scipy.special import expit

from lmtl.arrays import FloatArray

type Loss = Literal["logistic", "squared"]


def positive_probabilities(scores: FloatArray, loss: Loss) -> FloatArray:
    """A score estimates the log-odds, or under the squared loss, the mean of labels ±1."""
    return np.asarray(expit(scores) if loss == "logistic" else np.clip((1 + scores) / 2, 0, 1))
