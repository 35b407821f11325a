import numpy as np
import pytest
from scipy import stats

from lmtl.experiments.analysis.friedman import friedman


def test_a_worked_example():
    # Rank sums 5, 8 and 11: 12 / (4 · 3 · 4) · (25 + 64 + 121) − 3 · 4 · 4 = 4.5.
    test = friedman(np.array([[1, 2, 3], [1, 2, 3], [2, 1, 3], [1, 3, 2]]))
    assert (test.statistic, test.df) == (pytest.approx(4.5), 2)
    assert test.p_value == pytest.approx(np.exp(-4.5 / 2))
    assert test.critical_difference == pytest.approx(2.343 * np.sqrt(3 * 4 / (6 * 4)), abs=1e-3)
    assert not test.tells_apart(1, 3)


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_scipy_where_there_are_ties(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(4, size=(rng.integers(3, 20), rng.integers(3, 8)))
    test, expected = friedman(stats.rankdata(scores, axis=1)), stats.friedmanchisquare(*scores.T)
    assert (test.statistic, test.p_value) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("wins", "ties", "losses"), [(4, 0, 0), (6, 1, 0), (3, 2, 3), (2, 0, 9)])
def test_two_learners_take_the_exact_sign_test(wins, ties, losses):
    ranks = np.array([[1, 2]] * wins + [[1.5, 1.5]] * ties + [[2, 1]] * losses)
    assert friedman(ranks).p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


@pytest.mark.parametrize("k", [2, 3])
def test_nothing_but_ties_is_no_difference(k):
    test = friedman(np.full((5, k), (k + 1) / 2))
    assert (test.statistic, test.p_value) == (0, 1)
