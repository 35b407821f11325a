import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.special import log_ndtr

from lmtl import make_learner
from lmtl.learners.ep._sweep import probit_slopes
from tests.reference import ep

PLAIN = {"fit_intercept": False, "scale": False}


def test_one_sample():
    model = make_learner("ep-stl", **PLAIN).fit([[1, 2]], [1], classes=[0, 1])
    assert_allclose(model.coef_, [[0.3257350, 0.6514700]], atol=1e-6)
    assert_allclose(model.scaled_coef_variance_, [[0.8938967, 0.5755868]], atol=1e-6)


def test_one_site_of_the_soft_rule():
    """This anchors the reference, which the compiled rule must then equal."""
    evidence = ep.log_bayes_factor(2, 3, 1)
    p, messages = ep.soft_site(np.exp(evidence), *np.array([[0.2, 0.5, 0.9], [0.5, 0.3, 0.2]]))
    assert_allclose([evidence, p], [0.9506939, 0.6612440], atol=1e-6)
    assert_allclose(messages, [0.4192871, 0.2849530, 0.2048114], atol=1e-6)
    assert_allclose(ep.prior_site(p, 2, 3, 1), [0.2501489, -1.5121026], atol=1e-6)


def test_two_tasks_with_a_missing_label():
    X = [[1, 0, 2], [0, 1, -1], [-1, 1, 0], [2, -1, 1]]
    Y = [[1, 1], [-1, 1], [-1, -1], [1, np.nan]]
    model = make_learner("mtlf", tol=1e-12, max_sweeps=500, **PLAIN).fit(X, Y)
    assert model.converged_
    inclusion = [0.7091623, 0.4909007, 0.4500917]
    assert_allclose(model.inclusion_probabilities_, [inclusion, inclusion], atol=1e-6)
    means = [[0.6334683, -0.3837978, 0.3516839], [0.6373824, 0.0830060, 0.0483330]]
    assert_allclose(model.coef_, means, atol=1e-6)


def test_one_weight_has_the_exact_posterior_moments():
    def moment(order):
        return integrate.quad(
            lambda w: w**order * stats.norm.pdf(w, 0, 2) * stats.norm.cdf(-1.5 * w / 0.5), -20, 20
        )[0]

    mean = moment(1) / moment(0)
    model = make_learner("ep-stl", slab_variance=4, noise_variance=0.25, **PLAIN)
    model.fit([[1.5]], [0], classes=[0, 1])
    assert_allclose(model.coef_, mean)
    assert_allclose(model.scaled_coef_variance_, moment(2) / moment(0) - mean**2)


@pytest.mark.parametrize("z", [-40, -10.001, -9.999, -3, 0, 2, 7.9])
def test_probit_slopes(z):
    ratio = np.exp(stats.norm.logpdf(z) - log_ndtr(z))
    assert_allclose(probit_slopes(-1, -2 * z, 4), [-ratio / 2, ratio * (ratio + z) / 4], rtol=1e-9)


def test_probit_slopes_in_the_far_tails():
    assert probit_slopes(1, -40, 1)[0] == pytest.approx(40.0249688472, abs=1e-9)
    assert_allclose(probit_slopes(1, -1e9, 1), [1e9, 1])
    assert probit_slopes(1, 9, 1) == probit_slopes(0, 1, 1) == (0, 0)
