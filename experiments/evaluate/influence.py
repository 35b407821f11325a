"""Each metric as a weighted mean of one value for each test example, to first order.

An error rate is such a mean as it stands. AUC is one of placements (the share of the other class
that an example is ranked rightly against), once for each class. The other usual metrics
are linearised. Any further one is jackknifed, which asks nothing of it but its values.

A row's weight stretches its distance from the mean, so a row of weight 10 is still one row's
evidence.
"""

from collections.abc import Iterable

import numpy as np

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray
from lmtl.experiments.evaluate.class_answers import ClassAnswers
from lmtl.experiments.evaluate.measures import Formula, Measure
from lmtl.experiments.evaluate.metric_names import POOLED, USUAL
from lmtl.experiments.evaluate.metrics import Answers, Ranked, ratio
from lmtl.experiments.evaluate.outcomes import Influence, Tested
from lmtl.experiments.evaluate.splits import Split

#: A jackknife leaves out this many blocks of units in turn, and so scores a fit as many times.
N_BLOCKS = 20
#: Metrics that are means of a loss as they stand.
_LOSSES: dict[str, Formula] = {
    "log_loss": lambda answers, probabilities: answers.log_losses(probabilities),
    "mae": Answers.absolute_errors,
}


def tested(
    split: Split,
    picked: FloatArray,
    labels: AnyArray,
    further: Iterable[tuple[Measure, FloatArray]] = (),
) -> Tested:
    answers = split.answers
    units = split.test_units[np.unravel_index(answers.positions, answers.shape)[0]]
    if isinstance(answers, ClassAnswers):
        influences = of_many_classes(answers, picked, labels, units)
    elif answers.is_regression:
        influences = of_numbers(answers, picked, answers.spreads())
    else:
        influences = of_classes(answers, picked, labels)
    for measure, values in further:
        if measure.name not in USUAL:
            influences[measure.name] = of_any(measure, answers, values, units)
    return Tested(
        list(map(str, split.task_names)),
        np.diff(answers.bounds).tolist(),
        units.astype(np.int32).tobytes(),
        influences,
    )


def blocks(units: IndexArray) -> IndexArray:
    """The same in every split. The golden ratio spreads any regular pattern of units evenly."""
    return np.asarray(units * (5**0.5 - 1) / 2 % 1 * N_BLOCKS, np.int32)


def of_any(measure: Measure, answers: Answers, values: FloatArray, units: IndexArray) -> Influence:
    loss = _LOSSES.get(POOLED.get(measure.name, measure.name))
    counted: BoolArray | bool = True
    if loss is not None:
        each = (_weighed if measure.metric.is_pooled else _weighed_by_task)(
            answers, loss(answers, values)
        )
    elif measure.metric.is_pooled:
        order, each = answers.together.positions, np.empty(len(values))
        each[order] = _jackknifed(measure, answers.together, values[order], units[order])
    else:
        each = _jackknifed(measure, answers, values, units)
        counted = ~np.isnan(answers.means(each))
    if measure.metric.is_pooled:
        found = _stored(np.nan_to_num(each), np.full((len(answers.sizes), 2), 1 / len(each)))
    else:
        found = _over_tasks(answers, np.nan_to_num(each), counted)
    found.is_by_block = loss is None
    return found


def _jackknifed(
    measure: Measure, answers: Answers, values: FloatArray, units: IndexArray
) -> FloatArray:
    """The pseudo-value of each example's block in its group. For a mean, it is the block's mean."""
    sizes, block_of = answers.sizes, blocks(units)
    groups, whole = np.repeat(np.arange(len(sizes)), sizes), measure.by_group(answers, values)
    pseudo = whole[groups]
    for block in np.unique(block_of):
        is_out = block_of == block
        n_out = np.bincount(groups[is_out], minlength=len(sizes))
        is_kept = ~is_out & (n_out > 0)[groups]
        drop = whole - measure.by_group(answers.only(is_kept), values[is_kept])
        pseudo[is_out] += np.nan_to_num(ratio((sizes - n_out) * drop, n_out))[groups[is_out]]
    return np.asarray(pseudo)


def of_classes(answers: Answers, picked: FloatArray, positive: BoolArray) -> dict[str, Influence]:
    counts = np.diff(answers.bounds).reshape(-1, 2)
    is_positive = answers.y > 0
    hits, claims = 2.0 * (positive & is_positive), 1.0 * positive + is_positive
    f1 = _quotient(hits, claims, _task_means(answers, hits), _task_means(answers, claims))
    tasks = answers.groups
    has_both = counts.all(axis=1, keepdims=True)
    together = np.broadcast_to(counts.sum(axis=0), counts.shape)
    return {
        "accuracy": _over_tasks(answers, _weighed_by_task(answers, answers.is_right(positive))),
        "f1": _over_tasks(answers, _weighed_by_task(answers, f1)),
        "auc": _auc(answers, picked, tasks, counts, has_both / max(int(has_both.sum()), 1)),
        "pooled_auc": _auc(answers, picked, 0 * tasks, together, float(together.all())),
    }


def of_many_classes(
    answers: ClassAnswers, picked: FloatArray, labels: AnyArray, units: IndexArray
) -> dict[str, Influence]:
    areas, together = _mean_auc(answers, picked), answers.together
    assert isinstance(together, ClassAnswers)
    evenly = np.full((len(answers.sizes), 2), 1 / len(picked))
    return {
        "accuracy": _over_tasks(answers, _weighed_by_task(answers, answers.is_right(labels))),
        "f1": of_any(Measure.built_in("f1"), answers, labels, units),
        "auc": _over_tasks(answers, np.nan_to_num(areas), ~np.isnan(answers.means(areas))),
        "pooled_auc": _stored(np.nan_to_num(_mean_auc(together, picked)), evenly),
    }


def _mean_auc(answers: ClassAnswers, picked: FloatArray) -> FloatArray:
    """The tangent of each group's mean AUC over its classes. NaN in a group of one class."""
    totals, n_classes = np.zeros(len(picked)), np.zeros(len(picked))
    for two, scores in answers.against_the_rest(picked):
        areas, side_sizes = two.auc(scores)[two.groups], np.diff(two.bounds)
        shares = two.weights_or_ones / np.repeat(two.masses, side_sizes)
        distances = _placements(two, scores, two.groups) - areas
        totals[two.positions] += np.nan_to_num(areas + two.sizes[two.groups] * shares * distances)
        n_classes[two.positions] += ~np.isnan(areas)
    return ratio(totals, n_classes)


def of_numbers(answers: Answers, picked: FloatArray, spreads: FloatArray) -> dict[str, Influence]:
    y, squares = answers.y, (picked - answers.y) ** 2
    rmse, pooled = _root(squares, np.full(len(y), answers.mean(squares)))
    scatter = (y - answers.mean(y)) ** 2
    std, pooled_std = _root(scatter, np.full(len(y), answers.mean(scatter)))
    task_rmse, own = _root(squares, _task_means(answers, squares))
    deviations = (y - _task_means(answers, y)) ** 2
    task_std, own_std = _root(deviations, _task_means(answers, deviations))
    evenly = np.full((len(spreads), 2), 1 / len(y))
    varies = ~np.isnan(answers.regression(picked)["relative_rmse"])
    scaled = _weighed_by_task(answers, own / np.repeat(spreads, answers.sizes))
    relative = _weighed_by_task(answers, _quotient(own, own_std, task_rmse, task_std))
    return {
        "rmse": _stored(_weighed(answers, pooled), evenly),
        "1-nrmse": _stored(_weighed(answers, 1 - _quotient(pooled, pooled_std, rmse, std)), evenly),
        "scaled_rmse": _over_tasks(answers, scaled),
        "relative_rmse": _over_tasks(answers, relative, varies),
    }


def _auc(
    answers: Answers,
    picked: FloatArray,
    groups: IndexArray,
    counts: IndexArray,
    shares: FloatArray | float,
) -> Influence:
    """`counts` holds each task's, or all tasks', two classes, and `shares` its part in the mean.

    Each class has half the weight and moves the whole AUC, so a placement's distance from its
    group's AUC counts twice. That distance hides the part of an example that the AUC has taken up,
    which for a class of one is all of it: the emphasis gives that part back.
    """
    counts = np.maximum(counts, 1)
    placements, emphasis = _placements(answers, picked, groups), 1 + 1 / counts
    weights, sides = answers.weights_or_ones, 2 * groups + (answers.y > 0)
    areas = ratio(np.bincount(groups, weights * placements), np.bincount(groups, weights))[groups]
    stretch = np.repeat(2 / emphasis.ravel(), np.diff(answers.bounds))
    stretch *= weights / ratio(np.bincount(sides, weights), np.bincount(sides))[sides]
    return _stored(areas + stretch * (placements - areas), shares / (2 * counts), emphasis)


def _placements(answers: Answers, scores: FloatArray, groups: IndexArray) -> FloatArray:
    """A tie counts half. Zero in a group of one class."""
    is_positive = answers.y > 0
    levels = np.unique(scores, return_inverse=True)[1]
    starts = groups * len(scores)
    keys, placements = starts + levels, np.zeros(len(scores))
    for side in (is_positive, ~is_positive):
        others = Ranked(keys, answers.weights, ~side)
        first, stop = (others.below(starts[side] + end) for end in (0, len(scores)))
        below = (others.below(keys[side]) + others.below(keys[side], "right")) / 2
        rightly = below - first if side is is_positive else stop - below
        placements[side] = rightly / np.where(stop > first, stop - first, 1)
    return placements


def _root(squares: FloatArray, mean: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The root of a mean of squares, and its tangent at each square."""
    root = np.sqrt(mean)
    return root, np.nan_to_num(ratio(squares + mean, 2 * root))


def _quotient(
    top: FloatArray, bottom: FloatArray, top_mean: FloatArray, bottom_mean: FloatArray
) -> FloatArray:
    """The tangent of one mean over another, at each example. Zero where that is undefined."""
    quotient = ratio(top_mean, bottom_mean)
    return np.nan_to_num(quotient + ratio(top - quotient * bottom, bottom_mean))


def _task_means(answers: Answers, values: FloatArray) -> FloatArray:
    return np.repeat(answers.means(values), answers.sizes)


def _weighed(answers: Answers, values: AnyArray) -> AnyArray:
    """Values whose plain mean moves as the weighted mean of these does."""
    if answers.weights is None:
        return values
    mean = answers.mean(values)
    return np.asarray(mean + answers.weights / answers.weights.mean() * (values - mean))


def _weighed_by_task(answers: Answers, values: AnyArray) -> AnyArray:
    if answers.weights is None:
        return values
    mean, groups = _task_means(answers, values), answers.groups
    usual = ratio(np.bincount(groups, answers.weights), np.bincount(groups))[groups]
    return np.asarray(mean + answers.weights / usual * (values - mean))


def _over_tasks(answers: Answers, values: AnyArray, counted: BoolArray | bool = True) -> Influence:
    counted = (answers.sizes > 0) & counted
    weights = counted / np.maximum(answers.sizes * np.sum(counted), 1)
    return _stored(values, np.column_stack([weights, weights]))


def _stored(values: AnyArray, weights: FloatArray, emphasis: FloatArray | None = None) -> Influence:
    return Influence(
        values.astype(np.float32).tobytes(),
        weights.ravel().tolist(),
        None if emphasis is None else emphasis.ravel().tolist(),
    )
