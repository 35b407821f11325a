"""Any learner as a scikit-learn regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from lmtl.arrays import AnyArray, FloatArray
from lmtl.data_loaders.estimators.base import Column, Columns, MultitaskEstimator, is_online
from lmtl.data_loaders.estimators.conventions import only_if
from lmtl.data_loaders.user_files import Target
from lmtl.labels import Problem, encode_labels, is_labelled
from lmtl.learners.base import Learner


def _gives_intervals(estimator: Any) -> bool:
    if estimator.intervals or estimator._named_learner().calibrates_intervals:
        return True
    raise AttributeError("this learner has intervals only with intervals=True")


class MultitaskRegressor(RegressorMixin, MultitaskEstimator):
    """A regressor whose task is a column of X. A learner with `problem="count"` learns counts.

    The other parameters and the attributes are those of `MultitaskEstimator`.

    Parameters
    ----------
    intervals : bool
        Whether to make ready for `predict_interval`. With a learner other than `auto`, that takes
        up to five more fits, which a search can do without.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"site": ["a", "b"] * 20, "dose": np.linspace(-1, 1, 40)})
    >>> y = frame["dose"] * np.where(frame["site"] == "a", 4, -2)
    >>> model = MultitaskRegressor("independent", task="site").fit(frame, y)
    >>> model.predict(pd.DataFrame({"site": ["a", "b"], "dose": 0.5})).round().tolist()
    [2.0, -1.0]
    """

    _plain_problem = "regression"

    def __init__(
        self,
        learner: str | Learner = "auto",
        *,
        task: Column | None = None,
        text: Columns = None,
        categorical: Columns = None,
        numeric: Columns = None,
        drop: Columns = None,
        group: Column | None = None,
        time: Column | None = None,
        intervals: bool = True,
    ) -> None:
        roles = {"text": text, "categorical": categorical, "numeric": numeric, "drop": drop}
        super().__init__(learner, task=task, group=group, time=time, **roles)
        self.intervals = intervals

    @only_if(is_online)
    def partial_fit(
        self, X: Any, y: Any, sample_weight: Any = None, accept_shift: bool = False
    ) -> Self:
        """Learn from more rows, of known or new tasks."""
        if not self.__sklearn_is_fitted__():
            return self._start(X, y, sample_weight, None)
        return self._go_on(X, y, sample_weight, accept_shift)

    def predict(self, X: Any) -> FloatArray:
        features = self._features(X)
        return self.learner_.predict(*features)

    @only_if(_gives_intervals)
    def predict_interval(self, X: Any, coverage: float = 0.9) -> FloatArray:
        """Shaped as `predict`, with the lower and the upper end on a further, last axis."""
        features = self._features(X)
        return self.learner_.predict_interval(*features, coverage)

    def _begin(self, y: AnyArray, names: list[str], classes: Any) -> tuple[Problem, list[Target]]:
        is_count = self._named_learner().get_params().get("problem") == "count"
        return "count" if is_count else "regression", [Target(name) for name in names]

    def _coded(self, y: AnyArray) -> FloatArray:
        coded, is_known = np.full(y.shape, np.nan), is_labelled(y)
        coded[is_known] = encode_labels(y[is_known], "regression", None)
        return coded
