"""Feeds each task's samples to the compiled code that summarises them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lmtl.arrays import FloatArray, Matrix
from lmtl.learners.lifelong._logistic import LogisticAbsorber
from lmtl.learners.lifelong._squared import SquaredAbsorber
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.memory import check_memory
from lmtl.samples import Samples

#: Sparse rows are made dense this many entries at a time.
_MOST_ENTRIES = 2**24


def absorber_for(summaries: Summaries) -> LogisticAbsorber | SquaredAbsorber:
    return (LogisticAbsorber if summaries.is_classification else SquaredAbsorber)(summaries)


def summarise(samples: Samples, summaries: Summaries) -> bool:
    """Add the samples to the summaries. False if a solver did not converge."""
    absorber = absorber_for(summaries)
    for batch in batches(samples, summaries):
        absorber.add(*batch)
    return absorber.converged


def with_alpha(start: Summaries, samples: Samples, alpha: float) -> Summaries:
    """New summaries of the samples that gave `start`, found from there in fewer steps."""
    summaries = start.take(np.arange(samples.n_tasks))
    summaries.alpha = float(alpha)
    absorber = absorber_for(summaries)
    if isinstance(absorber, SquaredAbsorber):
        for task in summaries.learned().tolist():
            absorber.find_slopes(task)
    else:
        for batch in batches(samples, summaries):
            absorber.redo(*batch)
    return summaries


def with_features_times(start: Summaries, factor: FloatArray) -> Summaries:
    """New summaries of the same samples, with each feature in another unit."""
    summaries = start.take(np.arange(len(start.n_samples)))
    summaries.convert_features(factor)
    solver = SquaredAbsorber(summaries)  # a classifier's summary is a quadratic too
    for task in summaries.learned().tolist():
        solver.find_slopes(task)
    return summaries


def transposed(X: Matrix) -> FloatArray:
    """Dense features by rows, as the compiled code takes them."""
    if isinstance(X, np.ndarray):
        return np.ascontiguousarray(X.T)
    purpose = f"a dense copy of one task's {X.shape[0]:,} rows"
    advice = "give them to partial_fit in parts, or use the learner independent"
    check_memory(8 * X.shape[0] * X.shape[1], "the learner", purpose, advice)
    return np.asarray(X.T.toarray("C"))


def batches(samples: Samples, summaries: Summaries) -> Iterator[tuple[int, FloatArray, FloatArray]]:
    """Each task's transposed rows and labels.

    A very large sparse task comes in parts if its loss is squared, where that changes nothing.
    """
    if not isinstance(samples.X, np.ndarray) and _n_parts(samples.X) == 1:
        samples = replace(samples, X=samples.X.toarray())  # dense rows are quicker to pick
    whole = None
    for task, X, y in samples.by_task():
        if (n_parts := _n_parts(X)) > 1 and not summaries.is_classification:
            for rows in np.array_split(np.arange(len(y)), n_parts):
                yield task, transposed(X[rows]), y[rows]
        elif X is samples.X:
            whole = transposed(X) if whole is None else whole
            yield task, whole, y
        else:
            yield task, transposed(X), y


def _n_parts(X: Matrix) -> int:
    if isinstance(X, np.ndarray):
        return 1
    n_rows, n_features = X.shape
    return int(min(n_rows, -(-n_rows * n_features // _MOST_ENTRIES)))
