"""What every use of LightGBM shares."""

from functools import lru_cache
from typing import Any

import numpy as np
lazy import lightgbm

from lmtl.arrays import FloatArray, Matrix
from lmtl.learners.likelihoods import Likelihood, Poisson, Probit

OBJECTIVES = {Likelihood: "l2", Probit: "binary", Poisson: "poisson"}
#: The same trees from the same rows, in silence.
REPEATABLE: dict[str, Any] = {
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "verbosity": -1,
}


def sums_of_trees(text: str, X: Matrix) -> FloatArray:
    """Each row's raw score under the model that LightGBM wrote as `text`."""
    return np.asarray(_booster(text).predict(X, raw_score=True, num_threads=1))


@lru_cache(maxsize=64)
def _booster(text: str) -> lightgbm.Booster:
    """Reading the text takes far longer than scoring a few rows."""
    return lightgbm.Booster(model_str=text)
