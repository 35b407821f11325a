"""Whether a task's rows show that it differs from the others, in level or in a column's effect.

One additive model is fitted to the usual tasks. What it leaves in each task is tested against 0,
and against each column's curves. The explained model has no part in that, so the test holds on
the rows that it learned from too.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from lmtl.arrays import BoolArray, FloatArray, IndexArray, as_dense
from lmtl.experiments.explanation.columns import Column
from lmtl.experiments.explanation.subject import Cases, Subject

_MOST_TERMS = 6
#: Without labels, a task is taken to have been learned from this many rows, if that is unknown.
_ASSUMED_SIZE = 50
_TINY = 1e-9


def p_values(
    subject: Subject, columns: list[Column], words: IndexArray, is_usual: BoolArray
) -> FloatArray:
    """Tasks by the level and then the columns; corrected for the number of tests.

    Without labels, the model's own predictions stand in, with the noise that labels would have.
    """
    n_tasks = len(is_usual)
    cases = subject.cases[subject.cases.tasks < n_tasks]
    noise, worth = 0.0, np.ones(n_tasks)
    if not len(cases):
        return np.ones((n_tasks, 1 + len(columns)))
    if np.isnan(cases.y).all():
        y = subject.as_labels(subject.predict_cases(cases))
        noise, worth = _assumed_noise(subject, cases, y, n_tasks)
    else:
        cases = cases[~np.isnan(cases.y)]
        y = subject.labels(cases)
    tasks, is_fitted = cases.tasks, is_usual[cases.tasks]
    is_fitted |= ~is_fitted.any()
    sums = sparse.csr_array((np.ones(len(y)), (tasks, np.arange(len(y)))), (n_tasks, len(y)))
    n = np.bincount(tasks, minlength=n_tasks)[:, None]
    # A task that helped to fit the additive model is nearer to it; any other has its error too.
    worth = worth[:, None] / np.maximum(
        1 + np.where(is_usual[:, None], -n, n) / is_fitted.sum(), 0.5
    )

    def centred(values: FloatArray) -> FloatArray:
        return np.asarray(values - (sums @ values / np.maximum(n, 1))[tasks])

    def left_by(design: FloatArray, y: FloatArray) -> FloatArray:
        return np.asarray(y - design @ np.linalg.lstsq(design[is_fitted], y[is_fitted], _TINY)[0])

    bases = [_basis(subject, column, words)[cases.rows] for column in columns]
    design = np.hstack([np.ones((len(y), 1)), *bases])[:, : 1 + is_fitted.sum() // 4]
    within = left_by(centred(design), centred(y))
    freedom = is_fitted.sum() - len(np.unique(tasks[is_fitted])) - design.shape[1]
    usual = np.sum(within[is_fitted] ** 2, axis=0) / freedom if freedom > 0 else y.var(axis=0)
    usual = np.maximum(usual, noise + _TINY * y.var(axis=0)) + np.finfo(float).tiny
    squares = sums @ within**2

    def tested(explained: FloatArray, rank: FloatArray | int, own: FloatArray) -> FloatArray:
        statistic = explained * worth / np.maximum(usual, own)
        return np.asarray(chdtrc(np.maximum(rank, 1), statistic).min(axis=1))

    levels = sums @ left_by(design, y) / np.maximum(n, 1)
    own = squares / np.maximum(n - 1, 1)
    if subject.scale != "target":  # a few rows of a rare class are less surprising than a bell says
        halfway = np.clip(sums @ y / np.maximum(n, 1) - levels / 2, 0, 1)
        own = np.maximum(own, halfway * (1 - halfway))
    found = [tested(n * levels**2, 1, own)]
    for basis in bases:
        explained, rank = _explained(sums, centred(basis), within)
        found.append(tested(explained, rank, (squares - explained) / np.maximum(n - 1 - rank, 1)))
    n_tests = np.count_nonzero(n) * len(found) * y.shape[1]
    return np.asarray(np.minimum(np.transpose(found) * n_tests, 1))


def _explained(
    sums: sparse.csr_array, basis: FloatArray, y: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Of each task's own regression on the basis: the sum of squares by output, and the rank."""

    def products(other: FloatArray) -> FloatArray:
        return np.stack([sums @ (basis * each[:, None]) for each in other.T], axis=-1)

    sizes, axes = np.linalg.eigh(products(basis))
    is_real = sizes > _TINY
    along = (axes.mT @ products(y)) ** 2 / np.where(is_real, sizes, np.inf)[:, :, None]
    return along.sum(axis=1), is_real.sum(axis=1, keepdims=True).astype(float)


def _basis(subject: Subject, column: Column, words: IndexArray) -> FloatArray:
    """A few curves of unit size that can stand for the column's effect, by row."""
    if column.parts:
        return np.hstack([_basis(subject, part, words) for part in column.parts])
    if column.values is None:
        chosen = np.append(words[np.isin(words, column.features)], column.features[0])
        return np.asarray(as_dense(subject.X[:, chosen[: 2 * _MOST_TERMS]]) != 0, float)
    cells = pd.Series(column.values())
    if column.kind == "category":
        commonest = cells.value_counts().index[:_MOST_TERMS]
        return np.array([cells == each for each in commonest], float).T
    features = as_dense(subject.X[:, column.features])
    bend = np.nan_to_num(cells.rank(pct=True).to_numpy() - 0.5) ** 2
    spread = features.std(axis=0)
    return np.column_stack([(features - features.mean(axis=0)) / np.where(spread, spread, 1), bend])


def _assumed_noise(
    subject: Subject, cases: Cases, predicted: FloatArray, n_tasks: int
) -> tuple[float, FloatArray]:
    """A label's variance; and for each task, how much of a training row each of these rows is."""
    intervals, sizes = subject.learner.intervals_, np.full(n_tasks, _ASSUMED_SIZE)
    noise = float(predicted.var()) if subject.scale == "target" else 0.25
    if intervals is not None:
        sizes[: len(intervals.task_sizes)] = intervals.task_sizes
        own_unit = subject.units.of(cases.tasks)[1] / subject.units.unit
        centres = subject.in_own_unit(predicted[:, 0], cases.tasks)
        widths = np.ptp(intervals.around(centres, cases.tasks, 0.683), axis=1) / own_unit
        noise = float(np.mean((widths / 2) ** 2))
    return noise, np.minimum(sizes / np.bincount(cases.tasks, minlength=n_tasks).clip(min=1), 1)
