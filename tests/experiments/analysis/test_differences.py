import math

import numpy as np
import pytest
from scipy import stats

from lmtl.experiments.analysis.differences import RowTerm, corrected, difference


def test_over_splits_it_is_the_paired_t_interval():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    found, reference = difference(np.r_[a - b, np.nan], 0), stats.ttest_rel(a, b)
    assert (found.low, found.high) == pytest.approx(tuple(reference.confidence_interval()))
    assert found.p_value == pytest.approx(reference.pvalue)
    assert (found.wins, found.ties, found.losses) == (np.sum(a > b), 0, np.sum(a < b))


@pytest.mark.parametrize(
    ("mean", "margin", "standing"),
    [
        (0.5, 0.1, "better"),
        (-0.5, 0.1, "worse"),
        (0.05, 0.1, "tied"),  # clearly above zero, but too small to matter
        (0.09, 0.1, "better"),
        (0.01, 0.02, "inconclusive"),
    ],
)
def test_standings(mean, margin, standing):
    assert difference(mean + np.tile([-0.1, 0.1], 50), margin).standing == standing


def test_a_worked_example_with_rows():
    # Splits: 1/3 − 0.2·(0.5/2) + 0.25·0.5 = 0.40833. Rows: 1.25·0.2 = 0.25.
    found = difference(np.array([1.0, 2, 3]), 0, RowTerm(0.2, 50, 0.5))
    assert found.standard_error**2 == pytest.approx(0.65833, abs=1e-5)
    assert found.df == pytest.approx(0.65833**2 / (0.40833**2 / 2 + 0.25**2 / 50), abs=1e-3)


def test_one_split_has_the_row_term_alone():
    found = difference(np.array([1.0]), 0, RowTerm(0.04, 99, 0.3))
    assert found.reach == pytest.approx(0.2 * stats.t.ppf(0.975, 99))
    assert difference(np.array([1.0]), 0).reach == math.inf


def test_leads_with_no_spread_are_counted_by_sign():
    found = [difference(np.full(n, lead), 0).standing for n, lead in [(3, 0.0), (3, 0.1), (6, 0.1)]]
    assert found == ["tied", "inconclusive", "better"]


def test_holm_steps_down_and_stops():
    def with_p(p):
        return difference(stats.t.isf(p / 2, 1) + np.array([-1.0, 1]), 0)

    standings = corrected([with_p(p) for p in (0.04, 0.01, 0.016, 0.03)])
    assert standings == ["inconclusive", "better", "better", "inconclusive"]


def test_the_splits_that_would_settle_it_do():
    leads = 0.1 + np.tile([-1.0, 1], 10)
    growth = difference(leads, 0).growth_to_settle()
    assert difference(np.tile(leads, math.ceil(growth)), 0).standing == "better"
    assert difference(np.tile(leads, int(0.7 * growth)), 0).standing == "inconclusive"
