"""Labels such as −9999, which stand for no measurement and would outweigh all the real ones.

A label is wild if a wide gap parts it from the rest of its task, few other values lie out there
with it, and no feature accounts for it. A long tail has no gap, and rare large outcomes differ
from one another or go with a feature, so both stay as they are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.samples import Samples, group_by

#: A label starts to fade this many times as far from the median as the next one in.
GAP = 5.0
#: Among few labels, chance leaves wider gaps. It may pass for wild in one task of this many.
_RARITY = 1e4
FEWEST_LABELS = 4
#: This many different values near one another are outcomes, not codes for a missing one.
_MANY_VALUES = 4
#: In standard errors.
_TELLING_FEATURE = 4.0


def fading(excess: FloatArray | float) -> FloatArray:
    """1 up to an excess of 1, and then down to 0 at 2, so that no limit is a cliff."""
    return np.asarray(np.clip(2 - excess, 0, 1))


def without_wild_labels(
    samples: Samples,
    pasts: dict[int, FloatArray] | None = None,
    strays: list[float] | None = None,
) -> Samples:
    """The samples less their wild labels. Nearly wild ones are drawn towards the task's median.

    A stream gives labels that stand for the `pasts` of tasks, and its own list of the `strays`
    so far, to which this adds.
    """
    found = list(_beyond_gaps(samples, pasts or {}))
    if not found:
        return samples
    examples, medians, shares = map(np.concatenate, zip(*found, strict=True))
    y, values = samples.y.copy(), samples.y[examples]
    earlier: Sequence[float] = strays or ()
    known = np.unique(np.append(values, earlier))
    if strays is not None:
        strays[:] = list(dict.fromkeys([*values.tolist(), *strays]))[: 8 * _MANY_VALUES]
    reach = np.abs(values - medians) / 2
    n_near = known.searchsorted(values + reach, "right") - known.searchsorted(values - reach)
    is_wild = n_near < _MANY_VALUES
    for value, at in zip(*np.unique(values, return_index=True), strict=True):
        near = examples[np.abs(values - value) <= reach[at]] if is_wild[at] else examples[:0]
        if len(near) > 1 and _is_explained(samples.X, np.unique(samples.rows[near]), value):
            is_wild[values == value] = False
    y[examples[is_wild]] = (medians + shares * (values - medians))[is_wild]
    is_kept = np.ones(len(y), bool)
    is_kept[examples[is_wild & (shares == 0)]] = False
    return replace(samples, y=y).take(is_kept)


def _beyond_gaps(
    samples: Samples, pasts: dict[int, FloatArray]
) -> Iterator[tuple[IndexArray, FloatArray, FloatArray]]:
    """For each task with a gap: the examples beyond it, the median, and the share that is left."""
    for examples in _suspects(samples, list(pasts)):
        labels = np.append(samples.y[examples], pasts.get(int(samples.tasks[examples[0]]), ()))
        median = np.sort(labels)[len(labels) // 2]
        distances = np.abs(labels - median)
        ordered = np.sort(distances[distances > 1e-12 * abs(median)])
        if len(ordered) < FEWEST_LABELS or ordered[-1] <= GAP * ordered[FEWEST_LABELS - 2]:
            continue
        # Half the labels that differ from the median, and three at least, lie within the gap.
        inside = np.arange(max(FEWEST_LABELS - 1, -(-len(ordered) // 2)), len(ordered))
        fences = ordered[inside - 1] * np.maximum(GAP, _RARITY ** (1 / (inside - 1)))
        fences = fences[ordered[inside] > fences]
        if len(fences):
            # A zero is an outcome, such as no sales, however far it lies from the others.
            beyond = np.flatnonzero((distances > fences[0]) & (labels != 0))
            beyond = beyond[beyond < len(examples)]
            shares = fading(distances[beyond] / fences[0])
            yield examples[beyond], np.full(len(beyond), median), shares


def _suspects(samples: Samples, with_pasts: list[int]) -> list[IndexArray]:
    """The examples of each task that is worth a look."""
    if samples.only_task is not None:
        return [np.arange(len(samples.y))]
    is_suspect = _may_have_gap(samples)
    is_suspect[with_pasts] = True
    examples = np.flatnonzero(is_suspect[samples.tasks])
    return [examples[group] for group in group_by(samples.tasks[examples])]


def _may_have_gap(samples: Samples) -> BoolArray:
    """Spares most tasks a sort: a gap leaves few labels halfway out, or most of them near."""
    tasks, n_tasks = samples.tasks, samples.n_tasks
    count = np.bincount(tasks, minlength=n_tasks)
    mean = np.bincount(tasks, samples.y, n_tasks) / np.maximum(count, 1)
    distances, farthest = np.abs(samples.y - mean[tasks]), np.zeros(n_tasks)
    np.maximum.at(farthest, tasks, distances)
    distances /= np.where(farthest > 0, farthest, 1)[tasks]
    is_empty = np.bincount(tasks, np.abs(distances - 0.7) < 0.15, n_tasks) == 0
    total, squares = (np.bincount(tasks, each, n_tasks) for each in (distances, distances**2))
    return np.asarray((count >= FEWEST_LABELS) & (is_empty | (2 * total**2 < count * squares)))


def _is_explained(X: Matrix, rows: IndexArray, label: float) -> bool:
    """Whether some feature sets these rows apart, other than by holding the same code."""
    if not 1 < len(rows) < X.shape[0]:
        return False
    mean, variance = _mean_and_variance(X[rows])
    usual, usual_variance = _mean_and_variance(X[np.setdiff1d(np.arange(X.shape[0]), rows)])
    error = np.sqrt((variance + usual_variance) / len(rows)) + 1e-7 * np.abs(usual)
    return bool(np.any((np.abs(mean - usual) > _TELLING_FEATURE * error) & (mean != label)))


def _mean_and_variance(X: Matrix) -> tuple[FloatArray, FloatArray]:
    mean = X.sum(axis=0) / X.shape[0]
    if not sparse.issparse(X):
        return mean, X.var(axis=0)
    return mean, np.maximum(X.power(2).mean(axis=0) - mean**2, 0)
