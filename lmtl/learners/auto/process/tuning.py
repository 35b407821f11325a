"""Finds the hyperparameters by damped Newton steps on the blocks' summed evidence."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import exprel

from lmtl.arrays import BoolArray, FloatArray
from lmtl.learners.auto.process.evidence import (
    FIRST_VIEW,
    INTERCEPT,
    NOISE,
    TASK_WEIGHTS,
    Block,
    Slopes,
)
from lmtl.learners.auto.process.kernel import FIRST_GAMMA, View
from lmtl.targets.wild import fading

_MOST_STEPS = 12
#: Up to this many examples, steps are cheap and twice as many are allowed.
_SMALL_SAMPLE = 1200
#: A step that promises less log evidence than this for each example ends the search.
_SMALLEST_GAIN = 2e-5
_LONGEST_STEP = 2.0
_DAMPING = 1.0
_FIRST_PACE, _FASTEST_PACE = 0.4, 4.0
#: Prior precisions that hold the logs of the views' weights and gammas near where they start.
_VIEW_PRECISION, _GAMMA_PRECISION = 0.2, 2.0
#: A term with under this share of both the variance and the degrees of freedom is dropped.
_SMALLEST_SHARE = 0.01
_WEIGHT_RANGE = 1e-9, 1e4
_GAMMA_RANGE = FIRST_GAMMA / 8, FIRST_GAMMA * 256
_LEAST_NOISE = 1e-6
_LEAST_PROBIT_INTERCEPT = 0.1
#: The second starts that are probed, and the log evidence that one must win by.
_NARROW_GAMMAS, _NARROW_NOISES, _CLEAR_GAIN = (2.0, 8.0, 32.0), np.array([0.01, 0.2]), 3.0
_MINOR_WEIGHT, _RESTART_NOISE = 0.01, 0.05
_STRETCHES, _STRETCHED_SHARE = 6, 0.1
#: In degrees of freedom: a column that uses fewer is hardly stretched.
_STRETCH_PRIOR = 1.5
#: Beyond this many columns, one matters little, and stretching fades out.
_FEW_COLUMNS = 32


@dataclass(frozen=True)
class Hyperparameters:
    #: Of I, 11ᵀ, S and R.
    task_weights: FloatArray
    intercept_variance: float
    #: None for classification.
    noise_variance: float | None
    views: list[View]
    is_view_used: list[bool]

    @property
    def used_views(self) -> list[View]:
        return list(compress(self.views, self.is_view_used))


def maximise_evidence(
    blocks: list[Block],
    finer: list[Block],
    views: list[View],
    spreads: dict[int, FloatArray],
    *,
    is_regression: bool,
) -> Hyperparameters:
    """A second search, from a narrow kernel, runs on the blocks `finer` if they show a need.

    `spreads` holds the encoded columns' for the place of each RBF view.
    """
    scratch = np.zeros(max(block.scratch_size for block in blocks + finer))
    search = _Search(views, is_regression)
    slopes = search.climb(blocks, scratch)
    # Read as numbers, classes are steps, which a narrow kernel without noise would fit too well.
    noises = _NARROW_NOISES if is_regression else 2 * _NARROW_NOISES[1:]
    if narrow := _narrow_start(search, finer[:2], views, noises, scratch):
        search, blocks = _Search(narrow, is_regression, noise=_RESTART_NOISE), finer
        slopes = search.climb(blocks, scratch)
    if spreads := _stretchable(views, spreads, slopes):
        views, slopes = _stretch(search, blocks, views, spreads, scratch)
    theta = search.theta
    is_used = slopes.cost > _SMALLEST_SHARE * slopes.cost[TASK_WEIGHTS].sum()
    for group in (TASK_WEIGHTS, search.weights):
        is_used[group] |= theta[group] > _SMALLEST_SHARE * theta[group].sum()
    is_used &= slopes.cost > 0  # S or R may be empty, which leaves its weight where it began
    # EP tuned the prior for the posterior's mean. The fit finds its mode, which the same prior
    # shrinks further, the more so the less certain the scores are.
    widening = 1 + np.mean([block.cavity_variance for block in blocks]) ** 2
    tuned = zip(views, theta[search.weights].tolist(), theta[search.gammas].tolist(), strict=True)
    return Hyperparameters(
        theta[TASK_WEIGHTS] * [True, True, *is_used[2:4]] * min(widening, 10),
        float(theta[INTERCEPT]),
        float(theta[NOISE]) if is_regression else None,
        [replace(view, weight=weight, gamma=view.gamma and gamma) for view, weight, gamma in tuned],
        is_used[search.weights].tolist(),
    )


def _stretchable(
    views: list[View], spreads: dict[int, FloatArray], slopes: Slopes
) -> dict[int, FloatArray]:
    """The RBF views that fit enough, with few enough columns, for each column to count."""
    least = _STRETCHED_SHARE * slopes.cost[FIRST_VIEW : FIRST_VIEW + len(views)].sum()
    return {
        place: each
        for place, each in spreads.items()
        if slopes.cost[FIRST_VIEW + place] > least and 1 < len(each) < 2 * _FEW_COLUMNS
    }


def _stretch(
    search: _Search,
    blocks: list[Block],
    views: list[View],
    spreads: dict[int, FloatArray],
    scratch: FloatArray,
) -> tuple[list[View], Slopes]:
    """Weigh each column of these views by its relevance, so that an idle one does not blur them."""
    views = list(views)
    for _ in range(_STRETCHES):
        each, sums = [], {place: np.zeros((2, len(row))) for place, row in spreads.items()}
        for block in blocks:
            each.append(block.step(search.theta, scratch))
            for place, total in sums.items():
                gamma = search.theta[search.gammas][place]
                total += block.column_slopes(place, views[place], gamma, scratch)
        search.move(slopes := sum(each[1:], each[0]))
        for place, total in sums.items():
            fit, cost = np.maximum(total, 0) + _STRETCH_PRIOR
            pace = fading(len(fit) / _FEW_COLUMNS) / 2
            stretch = views[place].stretched(np.clip(fit / cost, 0.2, 3) ** pace)  # MacKay's update
            stretch /= np.linalg.norm(stretch * spreads[place])
            views[place] = replace(views[place], stretch=stretch)
            for block in blocks:
                block.set_view(place, views[place])
    return views, slopes


def _narrow_start(
    ended: _Search, blocks: list[Block], views: list[View], noises: FloatArray, scratch: FloatArray
) -> list[View] | None:
    """Views led by a narrow RBF, if untuned they explain the labels better than the search did.

    The search starts smooth, and from there a curve of several waves looks like pure noise.
    """

    def evidence(theta: FloatArray, noises: FloatArray) -> float:
        return sum(block.rough_evidence(theta, noises, scratch) for block in blocks)

    if not (rbf := [place for place, view in enumerate(views) if view.gamma]):
        return None
    signal = ended.theta[TASK_WEIGHTS].sum()
    most = evidence(ended.theta, ended.theta[NOISE] + signal * np.array([0, 0.2, 2])) + _CLEAR_GAIN
    best = None
    for gamma in _NARROW_GAMMAS:
        start = [replace(view, weight=_MINOR_WEIGHT) for view in views]
        start[rbf[-1]] = replace(views[rbf[-1]], weight=1.0, gamma=gamma)
        if (found := evidence(_Search(start, True).theta, noises)) > most:
            most, best = found, start
    return best


class _Search:
    """`theta` is laid out as `Block.step` takes it. Steps are taken in its logarithm."""

    def __init__(self, views: list[View], is_regression: bool, noise: float = 0.5) -> None:
        self.weights = slice(FIRST_VIEW, FIRST_VIEW + len(views))
        self.gammas = slice(self.weights.stop, None)
        first = [1 / 8] * 4 + [0.1, noise] if is_regression else [1.0] * 4 + [0.1, 1.0]
        first += [view.weight for view in views] + [view.gamma or FIRST_GAMMA for view in views]
        self.theta, self._start = np.array(first), np.array(first)
        self._low, self._high = (np.full(len(first), bound) for bound in _WEIGHT_RANGE)
        self._low[self.gammas], self._high[self.gammas] = _GAMMA_RANGE
        if is_regression:
            self._low[NOISE] = _LEAST_NOISE
        else:
            self._low[NOISE] = self._high[NOISE] = 1
            self._low[INTERCEPT] = _LEAST_PROBIT_INTERCEPT
        self._precision = np.zeros(len(first))
        self._precision[self.weights] = _VIEW_PRECISION
        self._precision[self.gammas] = _GAMMA_PRECISION
        self._step, self._pace = np.zeros(len(first)), np.full(len(first), _FIRST_PACE)

    def climb(self, blocks: list[Block], scratch: FloatArray) -> Slopes:
        """Step until little is gained, and return the last slopes."""
        size = sum(map(len, blocks))
        for _ in range(_MOST_STEPS if size > _SMALL_SAMPLE else 2 * _MOST_STEPS):
            each = [block.step(self.theta, scratch) for block in blocks]
            slopes = sum(each[1:], each[0])
            if self.move(slopes) < _SMALLEST_GAIN * size:
                break
        return slopes

    def move(self, slopes: Slopes) -> float:
        """Take a step, and return the gain in log evidence that it promised."""
        theta = self.theta
        rise = slopes.fit - slopes.cost - 2 * self._precision * np.log(theta / self._start)
        is_free = np.where(rise > 0, theta < self._high, theta > self._low)
        if len(theta) > FIRST_VIEW:  # scaling all views is the same as scaling all task weights
            is_free[FIRST_VIEW + np.argmax(theta[self.weights])] = False
        proposal = self._newton_step(slopes, rise, is_free)
        # EP's sites lag a step behind: a weight may swing, or crawl. Adapt each one's pace.
        faster = np.minimum(1.5 * self._pace, _FASTEST_PACE)
        self._pace = np.where(proposal * self._step < 0, self._pace / 2, faster)
        self._step = np.clip(self._pace * proposal, -_LONGEST_STEP, _LONGEST_STEP)
        theta *= np.exp(self._step)
        total = theta[self.weights].sum() or 1
        theta[self.weights] /= total
        theta[TASK_WEIGHTS] *= total
        self.theta = np.clip(theta, self._low, self._high)
        return float(rise @ proposal / 4)

    def _newton_step(self, slopes: Slopes, rise: FloatArray, is_free: BoolArray) -> FloatArray:
        # Far from the optimum the curvature is off by about fit/cost. This correction makes the
        # step of a lone, well-determined variance log(fit/cost), which is MacKay's update.
        ratio = np.clip(slopes.cost / np.maximum(slopes.fit, 1e-30), 0.01, 100)
        ratio[self.gammas] = 1
        correction = np.sqrt(exprel(np.log(ratio)))
        curvature = slopes.curvature * np.outer(correction, correction)
        curvature += np.diag(2 * self._precision + _DAMPING + np.abs(rise) / (2 * _LONGEST_STEP))
        step = np.zeros(len(rise))
        step[is_free] = np.linalg.solve(curvature[np.ix_(is_free, is_free)], rise[is_free])
        return step
