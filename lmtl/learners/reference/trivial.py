"""The score to beat: what the labels say without the features."""

import numpy as np
from scipy.special import expit

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.base import Learner
from lmtl.learners.linear_model import constant_scores
from lmtl.parameters import ProblemChoice, parameters
from lmtl.samples import Samples


@parameters
class Trivial(Learner):
    """Each task's majority class or mean. Empty and unseen tasks get that of all examples.

    Parameters
    ----------
    problem : "auto", "classification", "multiclass", "regression" or "count"

    Examples
    --------
    >>> model = Trivial().fit([[0], [0], [0]], [1.0, 2.0, 6.0], ["a", "a", "b"])
    >>> model.predict([[5], [5], [5]], ["a", "b", "new"])
    array([1.5, 6. , 3. ])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Trivial().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.5022
    """

    shares_between_tasks = False
    problems = ("classification", "regression")
    takes_weights = True
    scores_unseen_tasks = True
    learns_from_features = False

    problem: ProblemChoice = "auto"

    def _fit(self, samples: Samples) -> None:
        scores = constant_scores(samples, regression=self.classes_ is None)
        self.intercept_ = scores[:-1]
        self.shared_intercept_ = float(scores[-1])

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        if tasks is None:
            return np.tile(self.intercept_, (X.shape[0], 1))
        return np.asarray(np.append(self.intercept_, self.shared_intercept_)[tasks])

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return np.asarray(expit(self._scores(X, tasks)))
