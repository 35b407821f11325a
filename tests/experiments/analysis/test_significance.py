import numpy as np
import pytest
from scipy import stats

from lmtl.experiments.analysis.significance import LEVEL, among_the_best, holm, p_value


def test_independent_splits_get_the_plain_paired_test():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    assert p_value(a - b, 0) == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_overlap_widens_the_variance():
    # Mean 2 and variance 1, so t = 2 / sqrt(1/3 + 2/3).
    assert p_value(np.array([1, 2, np.nan, 3.0]), 2 / 3) == pytest.approx(2 * stats.t.sf(2, 2))


def test_differences_with_no_spread_are_counted_by_sign():
    assert [p_value(np.full(n, value), 1) for n, value in [(10, 0.0), (2, 0.5), (10, 0.5)]] == [
        1,
        0.5,
        2**-9,
    ]


def test_holm_steps_down_and_stops():
    assert holm([0.04, 0.01, 0.016, 0.03]) == [False, True, True, False]


def accuracies(rng, strengths, n_rows=200, n_splits=30, train_share=0.7):
    """One dataset, split again and again. Each learner thresholds a feature of its own."""
    y = rng.choice([-1, 1], n_rows)
    X = y[:, None] * np.array(strengths) + rng.normal(size=(n_rows, len(strengths)))
    is_train = rng.permuted(
        np.tile(np.arange(n_rows) < train_share * n_rows, (n_splits, 1)), axis=1
    )
    sides = [is_train & (y == label) for label in (-1, 1)]
    thresholds = sum(side @ X / side.sum(axis=1, keepdims=True) for side in sides) / 2
    is_right = np.sign(X - thresholds[:, None]) == y[:, None]
    scores = (is_right & ~is_train[:, :, None]).sum(axis=1) / (~is_train).sum(axis=1, keepdims=True)
    return {str(learner): values for learner, values in enumerate(scores.T)}


def share_marked_apart(strengths, overlap, **options):
    rng = np.random.default_rng(0)
    marked = [among_the_best(accuracies(rng, strengths, **options), overlap) for _ in range(400)]
    return np.mean([len(best) < len(strengths) for best in marked])


@pytest.mark.parametrize("train_share", [0.5, 0.7, 0.8])
def test_equal_learners_on_overlapping_splits_are_seldom_told_apart(train_share):
    overlap = (1 - train_share) / train_share
    assert share_marked_apart([0.7, 0.7], overlap, train_share=train_share) <= 1.5 * LEVEL


def test_one_of_many_equal_learners_seldom_loses_its_mark():
    rng = np.random.default_rng(0)
    marked = [among_the_best(accuracies(rng, [0.7] * 7), 3 / 7) for _ in range(200)]
    assert 1 - np.mean([len(best) for best in marked]) / 7 <= LEVEL


def test_without_the_correction_they_often_would_be():
    assert share_marked_apart([0.7, 0.7], 0) > 0.4


def test_a_real_difference_is_marked():
    assert share_marked_apart([0.5, 1.2], 3 / 7) > 0.9
