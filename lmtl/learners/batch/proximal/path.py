"""Solutions on one training set, from strong penalties down to weak ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lmtl.learners.batch.proximal.penalty import Penalty
from lmtl.learners.batch.proximal.task_losses import TaskLosses
from lmtl.learners.batch.proximal.working_sets import Solution, solve

_NOISE_ROUNDS = 3
# The secant is trusted only so far, and rounding hides a smaller share of the variance.
_STEEPEST, _FASTEST_FALL, _LEAST_NOISE = 0.8, 1e-3, 1e-8


@dataclass
class Path:
    """A solve starts from the next rung up, so no result depends on what was asked before it."""

    losses: TaskLosses
    penalty_of: Callable[[float], Penalty]
    #: The strength that a relative penalty of 1 stands for, if the labels were all noise.
    first_unit: float
    #: The first rungs, in units. Further ones fall as the last two do.
    grid: Sequence[float]
    #: Whether the unit follows the noise that a fit leaves, not all of the labels' spread.
    learns_noise: bool
    max_iter: int
    tol: float
    n_iter: int = 0
    _rungs: dict[float, Solution] = field(default_factory=dict)

    @property
    def unit(self) -> float:
        return self._start[0]

    def at(self, strength: float) -> Solution:
        unit, solution = self._start
        for rung in self._rung_strengths(unit):
            if rung < strength:
                break
            if rung not in self._rungs:
                self._rungs[rung] = self._solve(rung, solution)
            solution = self._rungs[rung]
            if rung == strength:
                return solution
        return self._solve(strength, solution)

    @cached_property
    def _start(self) -> tuple[float, Solution]:
        """The unit, and the last fit that was made to find it.

        As in the scaled lasso (Sun and Zhang, 2012), the noise is the share of the labels'
        variance that a fit at that noise's own strength leaves. What it leaves is piecewise
        linear in what it assumes, so a few secant steps come close.
        """
        losses, solution = self.losses, Solution(self.losses.origin)
        assumed, slope, last = 1.0, 0.0, None
        for _ in range(_NOISE_ROUNDS if self.learns_noise and losses.constant else 0):
            solution = self._solve(self.first_unit * assumed**0.5, solution)
            left = solution.loss / losses.constant
            if last and assumed != last[0]:
                slope = min(max((left - last[1]) / (assumed - last[0]), 0), _STEEPEST)
            last = assumed, left
            assumed = max(
                (left - slope * assumed) / (1 - slope), _FASTEST_FALL * left, _LEAST_NOISE
            )
        return self.first_unit * assumed**0.5, solution

    def _rung_strengths(self, unit: float) -> Iterator[float]:
        yield from (each * unit for each in self.grid)
        ratio = self.grid[-1] / self.grid[-2]
        yield from (self.grid[-1] * unit * ratio**n for n in range(1, 6))

    def _solve(self, strength: float, start: Solution) -> Solution:
        solution = solve(self.losses, self.penalty_of(strength), start, self.max_iter, self.tol)
        self.n_iter += solution.n_iter
        return solution
