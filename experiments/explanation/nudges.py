"""What one feature does to the rows that have it, for thousands of features at once."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, as_dense
from lmtl.experiments.explanation.subject import Subject

_CASES_SEARCHED, _CASES_A_FEATURE = 5000, 10


@dataclass(frozen=True)
class Nudges:
    features: IndexArray
    #: The share of the rows in which each is not 0.
    share: FloatArray
    #: Over those rows: the mean of the prediction less the nudged one, by output; and its square.
    mean: FloatArray
    square: FloatArray


def nudge(subject: Subject, features: IndexArray, most: int, *, to_zero: bool) -> Nudges:
    """Set each of the `most` commonest features to 0, or else to its value in another row."""
    cases = subject.cases[:_CASES_SEARCHED]
    holders = sparse.csc_array(subject.X[cases.rows][:, features] != 0)
    counts = np.diff(holders.indptr)
    kept = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    tried = np.minimum(counts[kept], _CASES_A_FEATURE)
    place = np.repeat(np.arange(len(kept)), tried)
    turn = np.arange(len(place)) - np.repeat(tried.cumsum() - tried, tried)
    at = holders.indices[holders.indptr[kept][place] + turn * counts[kept][place] // tried[place]]
    changes = -subject.predict_cases(cases)[at]
    donors = np.random.default_rng(0).choice(cases.rows, len(at))
    for part in subject.batches(len(at)):
        rows, where = cases.rows[at[part]], features[kept][place[part]]
        step = (0 if to_zero else as_dense(subject.X[donors[part], where])) - as_dense(
            subject.X[rows, where]
        )
        X = subject.X[rows]
        X = X + sparse.csr_array((step, (np.arange(len(rows)), where)), X.shape)
        changes[part] += subject.predict(X, cases.tasks[at[part]])
    means = sparse.csr_array((1 / tried[place], (place, np.arange(len(at)))), (len(kept), len(at)))
    share = counts[kept] / len(cases)
    return Nudges(features[kept], share, -(means @ changes), means @ np.mean(changes**2, axis=1))
