"""What `auto` holds out to calibrate itself must be new to it."""

import numpy as np
import pytest

from lmtl import make_learner


@pytest.mark.parametrize("repeats", ["copies", "visits"])
def test_repeated_coin_flips_do_not_make_auto_confident(repeats):
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(100), 5)
    X, y = rng.normal(size=(100, 4))[subjects], rng.integers(2, size=100)[subjects]
    groups = None
    if repeats == "visits":
        X, groups = X + 0.01 * rng.normal(size=X.shape), subjects
    model = make_learner("auto").fit(X, y, subjects % 2, groups=groups)
    chances = model.predict_proba(rng.normal(size=(200, 4)), np.arange(200) % 2)[:, 1]
    # The log loss on new coin flips; chance has 0.69, and folds that part the repeats over 2.
    assert -np.mean(np.log(chances * (1 - chances))) / 2 < 0.8
