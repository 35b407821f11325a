"""The forecaster's baseline: tomorrow is like today."""

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.parameters import parameters
from lmtl.samples import Samples


@parameters
class LastValue(Learner):
    """Predicts one feature unchanged, which must be in the target's units.

    Parameters
    ----------
    feature : int
        The column to repeat, counted from 0, or from the end if negative.

    Examples
    --------
    >>> LastValue().fit([[10, 11], [11, 13]], [13, 12]).predict([[13, 12]])
    array([12.])
    """

    shares_between_tasks = False
    problems = ("regression",)
    takes_weights = True
    scores_unseen_tasks = True
    learns_from_features = False
    repeats_feature = True

    feature: int = -1

    def _fit(self, samples: Samples) -> None:
        n_features = self.n_features_in_
        if not -n_features <= self.feature < n_features:
            raise InputError(f"feature is {self.feature}, but X has only {n_features} features")
        self.feature_ = self.feature % n_features

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        values: FloatArray = X @ np.eye(1, self.n_features_in_, self.feature_)[0]
        return np.tile(values[:, None], len(self.task_index_)) if tasks is None else values
