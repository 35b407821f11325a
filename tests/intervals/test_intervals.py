"""Errors are drawn from known laws, so no learner is needed."""

import numpy as np
import pytest

from lmtl import InputError
from lmtl.intervals import HeldOut, Intervals
from lmtl.targets.units import TargetUnits
from lmtl.task_ids import UNSEEN

SIZES = np.repeat([2, 10, 200], 20)
LAWS = {
    "normal": lambda rng, mean, tasks: mean + rng.normal(size=len(mean)),
    "heavy": lambda rng, mean, tasks: mean + rng.standard_t(1.5, len(mean)),
    "skewed": lambda rng, mean, tasks: mean * rng.lognormal(-0.5, 1, len(mean)),
    "ratings": lambda rng, mean, tasks: rng.normal(mean, 1.3).round().clip(1, 5),
    "by task": lambda rng, mean, tasks: rng.normal(mean, np.where(tasks % 4, 0.5, 3)),
}


def draw(law, seed, n=3000):
    rng = np.random.default_rng(seed)
    tasks, mean = rng.integers(len(SIZES), size=n), rng.lognormal(1, 0.5, n)
    y = LAWS[law](rng, mean, tasks)
    return HeldOut(y, mean, tasks, SIZES[tasks], mean + 2 * rng.normal(size=len(SIZES))[tasks])


def calibrated(held, units=None, **options):
    return Intervals.calibrate(held, SIZES, units or TargetUnits(), **options)


def is_covered(intervals, new, coverage=0.9):
    lower, upper = intervals.around(new.predicted, new.tasks, coverage).T
    assert (lower <= new.predicted).all() and (new.predicted <= upper).all()
    return (lower <= new.y) & (new.y <= upper)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("coverage", [0.1, 0.5, 0.9, 0.99])
def test_new_labels_are_covered_as_often_as_asked(law, coverage):
    share = is_covered(calibrated(draw(law, 0)), draw(law, 1, 20_000), coverage).mean()
    assert share == pytest.approx(coverage, abs=3.5 * np.sqrt(coverage * (1 - coverage) / 2600))


def test_normal_errors_give_the_normal_quantile():
    bounds = calibrated(draw("normal", 0)).around(np.array([5.0]), np.array([59]), 0.9)
    assert bounds[0] == pytest.approx([5 - 1.645, 5 + 1.645], abs=0.15)


def test_twenty_errors_are_enough_on_average():
    new = draw("normal", 1000)
    shares = [is_covered(calibrated(draw("normal", s, 20)), new).mean() for s in range(60)]
    assert np.mean(shares) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("coverage", [0.05, 0.9, 0.999999])
def test_smaller_and_unseen_tasks_are_strictly_wider_even_if_all_are_alike(seed, coverage):
    held = draw("normal", seed)
    alike = HeldOut(held.y, held.predicted, held.tasks, held.task_sizes, held.predicted)
    bounds = calibrated(alike).around(np.full(4, 3.0), np.array([UNSEEN, 0, 20, 40]), coverage)
    assert (np.diff(np.ptp(bounds, axis=1)) < 0).all()


def test_unseen_tasks_are_covered():
    intervals, new = calibrated(draw("normal", 0)), draw("normal", 0)
    unseen = HeldOut(new.y, new.as_unseen, np.full(len(new), UNSEEN), 0 * new.tasks)
    assert is_covered(intervals, unseen).mean() == pytest.approx(0.905, abs=0.015)


def test_the_spread_follows_the_prediction_and_stays_above_zero():
    intervals, new = calibrated(draw("skewed", 0)), draw("skewed", 1, 20_000)
    covered = is_covered(intervals, new)
    assert covered[new.predicted < 1.5].mean() == pytest.approx(0.9, abs=0.05)
    assert covered[new.predicted > 5].mean() == pytest.approx(0.9, abs=0.05)
    assert intervals.around(new.predicted, new.tasks, 0.9999).min() == 0


def test_the_spread_follows_the_task():
    new = draw("by task", 1, 20_000)
    covered = is_covered(calibrated(draw("by task", 0)), new)
    assert covered[new.tasks % 4 == 0].mean() == pytest.approx(0.9, abs=0.03)
    assert covered[new.tasks % 4 > 0].mean() == pytest.approx(0.9, abs=0.03)


def test_a_task_in_grams_has_an_interval_in_grams():
    held = draw("normal", 0)
    unit = np.where(held.tasks == 40, 1000.0, 1)
    grams = HeldOut(held.y * unit, held.predicted * unit, held.tasks, held.task_sizes)
    intervals = calibrated(grams, TargetUnits(own={40: (0.0, 1000.0)}))
    bounds = intervals.around(np.array([3000.0, 3.0]), np.array([40, 41]), 0.9)
    assert bounds[0] == pytest.approx(1000 * bounds[1])


def test_a_rare_count_always_takes_in_zero():
    rng = np.random.default_rng(0)
    mean, tasks = rng.uniform(0.05, 0.5, 2000), np.zeros(2000, np.intp)
    intervals = calibrated(HeldOut(rng.poisson(mean) * 1.0, mean, tasks, SIZES[tasks]), counts=True)
    assert (intervals.around(mean, tasks, 0.9)[:, 0] == 0).all()


def test_weights_say_whose_errors_count():
    calm, wild = draw("normal", 0), draw("heavy", 1)
    both = HeldOut.joined([calm, wild])
    weighted = HeldOut(*[*vars(both).values()][:5], np.repeat([1.0, 1e-4], 3000))
    assert is_covered(calibrated(weighted), draw("normal", 2)).mean() == pytest.approx(
        0.9, abs=0.02
    )


@pytest.mark.parametrize(("size", "n_updates"), [(5, 200), (1500, 1)])
def test_updates_mend_a_poor_first_calibration(size, n_updates):
    first = draw("normal", 0, 30)
    intervals = calibrated(HeldOut((first.y + first.predicted) / 2, *[*vars(first).values()][1:]))
    for seed in range(n_updates):
        intervals = intervals.updated(draw("normal", seed + 1, size), SIZES, TargetUnits())
    assert is_covered(intervals, draw("normal", 1000)).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("n", [1, 2, 50])
def test_exact_predictions_give_a_point(n):
    tasks = np.zeros(n, np.intp)
    intervals = calibrated(HeldOut(np.ones(n), np.ones(n), tasks, SIZES[tasks], np.ones(n)))
    assert intervals.around(np.ones(2), np.array([0, UNSEEN]), 0.9).tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("coverage", [0, 1, 90, -0.5, np.nan, "0.9", None])
def test_a_coverage_outside_the_range_is_refused(coverage):
    with pytest.raises(InputError, match="above 0 and below 1"):
        calibrated(draw("normal", 0, 20)).around(np.ones(1), np.zeros(1, np.intp), coverage)
