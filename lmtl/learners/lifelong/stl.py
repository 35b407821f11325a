"""Single-task learning: the baseline that shares nothing."""

import numpy as np

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.lifelong.lifelong_learner import LifelongLearner, SharingEngine


class _NoSharing:
    converged = True

    def admit(self, tasks: IndexArray) -> None:
        pass

    def withdraw(self, task: int) -> None:
        pass


class STL(LifelongLearner):
    """Online Bayesian linear or logistic regression, one model a task.

    Each task's weights are its posterior mode: exact for regression, and by the Laplace
    approximation for classification once the task outgrows its buffer.

    Parameters
    ----------
    alpha : float
        The ridge on each task's slopes, against its summed loss.
    fit_intercept : bool
        Whether each task has an intercept of its own.
    scale : "auto" or False
        Whether to bring features and a target in awkward units near unit scale.
    problem : "auto", "classification" or "regression"
    loss : "logistic" or "squared"
        What a classifier minimises. The squared loss regresses on the labels.
    negative_target : float
        The negative class's label under the squared loss. The positive one's is 1 and scores
        are cut at 0, so a value above −1 favours the positive class.
    buffer_size : int
        The most rows of each class that a classification task keeps, so that the order of its
        chunks does little harm. With 0 it keeps none, and chunks must be shuffled.
    random_state : int or None
        Seeds the choice of those rows.

    Examples
    --------
    >>> model = STL(alpha=2.0, scale=False).fit([[0], [1], [2]], [1, 3, 5], "a")
    >>> model.coef_, model.intercept_
    (array([[1.]]), array([2.]))
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = STL().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6626

    References
    ----------
    Mishra (2015), PhD thesis, University of Kansas, chapters 6 and 7.
    """

    shares_between_tasks = False
    scores_unseen_tasks = False

    def _start_sharing(self) -> None:
        pass

    def _engine(self) -> SharingEngine:
        return _NoSharing()

    def _slopes(self, tasks: IndexArray) -> FloatArray:
        return self.summaries_.slopes[tasks]

    def _shared_slopes(self) -> FloatArray:
        return np.zeros(self.n_features_in_)
