"""Solves for the few features that matter, and checks the rest, where a penalty selects them."""

import math
from dataclasses import dataclass

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.batch.proximal._solver import pull
from lmtl.learners.batch.proximal.penalty import FeatureNorm, Penalty
from lmtl.learners.batch.proximal.task_losses import TaskLosses

_FEWEST_ADDED = 40
_LARGEST_SHARE = 0.7  # of the features; a larger set saves less than it costs to copy
_ROUGH_TOL = 0.1  # for a set that is known to be too small
_LEAST_TOL = 1e-14  # rounding hides a smaller gap


@dataclass(frozen=True)
class Solution:
    x: FloatArray
    loss: float = math.nan
    n_iter: int = 0
    converged: bool = True
    #: The features' dual norms at x, if they were needed.
    pulls: FloatArray | None = None


def solve(
    losses: TaskLosses, penalty: Penalty, start: Solution, max_iter: int, tol: float
) -> Solution:
    """The optimum, from a start whose penalty differed in no more than strength."""
    x, pulls, n_iter, tol = start.x.copy(), start.pulls, 0, max(tol, _LEAST_TOL)
    W, mean_scores = losses.split(x)
    most = _LARGEST_SHARE * W.shape[1]
    while isinstance(penalty, FeatureNorm) and most > _FEWEST_ADDED:
        is_in = W.any(axis=0)
        if (n_in := int(np.count_nonzero(is_in))) > most:
            break
        if pulls is None:
            pulls = penalty.dual_norms(pull(losses.whole, x))
        waiting = np.where(is_in, 0, pulls)
        n_wanted = int(np.count_nonzero(waiting > penalty.strength))
        n_added = min(max(n_wanted, 1), max(n_in // 3, _FEWEST_ADDED))
        if n_in + n_added > most:
            break
        is_in[np.argpartition(-waiting, n_added)[:n_added]] = True
        is_rough = n_wanted > n_added and tol < _ROUGH_TOL
        columns = np.flatnonzero(is_in)
        part = np.append(W[:, columns], mean_scores)
        steps, converged, loss = penalty.descend(
            losses, columns, part, max_iter - n_iter, _ROUGH_TOL if is_rough else tol
        )
        n_iter += steps
        W[:, columns], mean_scores[:] = losses.split(part)
        pulls = penalty.dual_norms(pull(losses.whole, x))
        # If no other feature pulls harder, the gap within the set is the gap of the whole.
        is_done = not is_rough and pulls.max() <= max(pulls[columns].max(), penalty.strength)
        if is_done or n_iter == max_iter:
            return Solution(x, loss, n_iter, converged and bool(is_done), pulls)
    steps, converged, loss = penalty.descend(losses, None, x, max_iter - n_iter, tol)
    return Solution(x, loss, n_iter + steps, converged)
