"""How much the difference between two learners owes to which rows happen to be in the data.

For each unit (a row, a group, a task or a period), add up over all splits how far its examples
pull the difference from its mean. The variance is the sum of the squares of those pulls.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from lmtl.arrays import FloatArray, IndexArray
from lmtl.experiments.evaluate.influence import blocks
from lmtl.experiments.evaluate.outcomes import Tested

#: The metrics that a task's gain from sharing is given in, unless the spec names one.
TASK_METRICS = ("auc", "accuracy", "log_loss", "scaled_rmse")


def row_variances(
    tested: Mapping[str, Sequence[Tested]], *, task_metrics: Collection[str] = ()
) -> Iterator[tuple[object, ...]]:
    """From each learner's splits: learner, rival, metric, variance, df and perhaps task.

    With `task_metrics`, those alone, for each task.
    """
    is_by_block = {
        metric: influence.is_by_block
        for found in tested.values()
        for metric, influence in found[0].influences.items()
        if metric in task_metrics or not task_metrics
    }
    for kind in sorted(set(is_by_block.values())):
        of_kind = {
            name: list(map(_in_blocks, each)) if kind else each for name, each in tested.items()
        }
        metrics = [metric for metric in is_by_block if is_by_block[metric] == kind]
        yield from _variances(of_kind, metrics, by_task=bool(task_metrics))


def _in_blocks(split: Tested) -> Tested:
    return replace(split, units=blocks(_units(split)).tobytes())


def _variances(
    tested: Mapping[str, Sequence[Tested]], metrics: list[str], *, by_task: bool
) -> Iterator[tuple[object, ...]]:
    splits = [each for found in tested.values() for each in found]
    scored = {
        name
        for each in splits
        for name, size in zip(each.tasks, np.reshape(each.counts, (-1, 2)).sum(axis=1), strict=True)
        if size
    }
    names = sorted(scored) if by_task else [""]
    stride = 1 + max(int(_units(each).max()) for each in splits)
    codes = {name: code for code, name in enumerate(names)}

    def keys_of(split: Tested) -> IndexArray:
        tasks = [codes.get(name, 0) if by_task else 0 for name in split.tasks]
        return np.asarray(np.repeat(np.repeat(tasks, 2), split.counts) * stride + _units(split))

    # Learners share their splits, so each distinct list of examples is looked up once.
    distinct = {_identity(found): found for found in tested.values()}
    keys = {at: np.concatenate(list(map(keys_of, found))) for at, found in distinct.items()}
    known = np.unique(np.concatenate(list(keys.values())))
    places = {at: known.searchsorted(each) for at, each in keys.items()}
    tasks = known // stride
    for metric in metrics:
        pulls = {
            learner: _pulls(found, metric, places[_identity(found)], tasks)
            for learner, found in tested.items()
            if all(metric in each.influences for each in found)
        }
        for learner, rival in combinations(pulls, 2):
            (own, is_scored), (other, _) = pulls[learner], pulls[rival]
            variance, df = _variance(own - other, is_scored, tasks)
            for name, *found in zip(names, variance.tolist(), df.tolist(), strict=True):
                if found[1] > 0 or not by_task:
                    yield (learner, rival, metric, *found, *[name][:by_task])


def _units(split: Tested) -> IndexArray:
    return np.frombuffer(split.units, np.int32)


def _identity(splits: Sequence[Tested]) -> tuple[bytes, ...]:
    return tuple(each.units for each in splits)


def _pulls(
    splits: Sequence[Tested], metric: str, places: IndexArray, tasks: IndexArray
) -> tuple[FloatArray, FloatArray]:
    """Each unit's pull on its task's mean score, and whether it counts towards that score."""
    influences = [each.influences[metric] for each in splits]
    values = np.concatenate([np.frombuffer(each.values, np.float32) for each in influences])
    counts = np.concatenate([each.counts for each in splits])
    weights = np.concatenate([each.weights for each in influences])
    emphasis = np.concatenate([each.emphasis or [1] * len(each.weights) for each in influences])
    share = np.bincount(places, np.repeat(weights, counts), len(tasks))
    stressed = np.repeat(weights * emphasis, counts)
    weight, total = (
        np.bincount(places, each, len(tasks)) for each in (stressed, stressed * values)
    )

    def whole(parts: FloatArray) -> FloatArray:
        return np.maximum(np.bincount(tasks, parts), np.finfo(float).tiny)[tasks]

    pulls = (total - weight * (np.bincount(tasks, total)[tasks] / whole(weight))) / whole(share)
    # A unit draws the mean towards itself, which hides that share of its variance.
    return pulls / np.sqrt(np.maximum(1 - share / whole(share), 1e-12)), (share > 0).astype(float)


def _variance(
    pulls: FloatArray, is_scored: FloatArray, tasks: IndexArray
) -> tuple[FloatArray, FloatArray]:
    """Each task's variance, and its degrees of freedom: fewer if a few units hold most of it."""
    variance = np.bincount(tasks, pulls**2)
    shares = pulls**2 / np.where(variance > 0, variance, 1)[tasks]
    concentration = np.maximum(np.bincount(tasks, shares**2), 1e-300)
    return variance, np.clip(np.bincount(tasks, is_scored) - 1, 0, 3 / concentration)
