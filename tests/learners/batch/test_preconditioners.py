"""A wrong preconditioner only slows the solver down, so no test of the optimum would notice."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl.learners.batch.objective import PenalisedLoss
from lmtl.learners.batch.penalties import PenaltyAt
from lmtl.samples import Samples


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    ("shape", "layout", "shared"),
    [
        ((40, 5), np.asarray, False),
        ((40, 70), np.asarray, False),
        ((40, 70), sparse.csr_array, False),
        ((40, 5), np.asarray, True),
        ((40, 200), sparse.csr_array, True),
    ],
)
def test_it_inverts_a_ridge_regression_hessian(shape, layout, shared, fit_intercept):
    rng = np.random.default_rng(0)
    X = layout(rng.normal(1, size=shape))
    rows = np.arange(40).repeat(1 + shared)
    samples = Samples(X, np.zeros(len(rows)), rows, np.arange(len(rows)) % 2, 2, shared)
    loss = PenalisedLoss(samples, regression=True, fit_intercept=fit_intercept)
    loss.penalty = lambda W: PenaltyAt(0.1 * np.vdot(W, W), 0.2 * W, np.full(2, 0.2))
    x = np.append(rng.normal(size=loss.shape), rng.normal(size=2) * fit_intercept)
    gradient = loss.evaluate(x)[1]  # the Hessian times x, since the targets are zero
    loss.refresh(0)
    assert_allclose(loss.precondition(gradient), x, atol=1e-5)
