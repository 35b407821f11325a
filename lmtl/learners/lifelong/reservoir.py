"""A fixed-size sample of a classification task's rows, which undoes a badly ordered stream.

A summary expands each batch's log-loss at the model of its time. That is accurate while the model
stays near, but rows met during a run of one label were expanded far from where it ends up.
"""

import math
from typing import NamedTuple

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.lifelong._logistic import LogisticAbsorber
from lmtl.learners.lifelong._reservoir import resample
from lmtl.learners.restored import require, require_arrays

#: How far the labels' log-odds may move from where the past was expanded.
_MOST_DRIFT = 1.0


class Reservoir(NamedTuple):
    #: Features by rows, the negative rows first.
    kept: FloatArray
    n_negative: int = 0
    n_positive: int = 0
    #: The log-odds of the labels when a row was expanded, averaged over the rows.
    anchor: float = 0.0

    def absorb(
        self,
        absorber: LogisticAbsorber,
        task: int,
        Xt: FloatArray,
        y: FloatArray,
        cap: int,
        seed: int,
    ) -> Reservoir:
        """Update the task's summary with a batch, and return the reservoir that follows it.

        The kept rows replace the summary when they are the whole past, which is exact, or when
        the labels have drifted, in which case each is weighted by the rows that it stands for.
        """
        kept, n_negative, n_positive = resample(
            self.kept, self.n_negative, self.n_positive, Xt, y, cap, seed
        )
        n_past = self.n_negative + self.n_positive
        log_odds = anchor = math.log((n_positive + 0.5) / (n_negative + 0.5))
        if not n_past:
            absorber.add(task, Xt, y)
        elif n_past == self.kept.shape[1] or abs(log_odds - self.anchor) > _MOST_DRIFT:
            seen = np.array([self.n_negative, self.n_positive])
            held = np.minimum(seen, cap)
            absorber.replace(
                task,
                np.hstack([self.kept, Xt]),
                np.concatenate([np.repeat([-1.0, 1.0], held), y]),
                np.concatenate([np.repeat(seen / np.maximum(held, 1), held), np.ones(len(y))]),
            )
        else:
            absorber.add(task, Xt, y)
            anchor += (self.anchor - log_odds) * n_past / (n_past + len(y))
        return Reservoir(kept, n_negative, n_positive, anchor)

    def check(self, n_features: int, cap: int) -> None:
        """Refuse a loaded reservoir whose rows and counts disagree."""
        counts = self.n_negative, self.n_positive
        require([type(count) is int and 0 <= count < 2**53 for count in counts], "kept rows")
        require_arrays(self, kept=(n_features, sum(min(count, cap) for count in counts)))
