import numpy as np
import pytest
from scipy.stats import norm

from lmtl.learners.auto.calibration import calibrate
from lmtl.learners.likelihoods import Probit


def test_the_true_line_is_recovered():
    rng = np.random.default_rng(0)
    latent = rng.normal(size=20_000) / 2
    y = np.where(rng.random(20_000) < norm.cdf(3 * latent - 0.7), 1.0, -1.0)
    found = calibrate(latent, y, np.ones(len(y)), 0.0, Probit())
    assert (found.slope, found.shift) == pytest.approx((3, -0.7), abs=0.08)


def test_the_ranking_is_never_reversed():
    latent = np.linspace(-1, 1, 200)
    assert calibrate(latent, -np.sign(latent), np.ones(200), 0.0, Probit()).slope > 0
