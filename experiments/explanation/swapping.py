"""A model as scikit-learn's inspection tools need it."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from lmtl.arrays import FloatArray
from lmtl.experiments.explanation.columns import Column
from lmtl.experiments.explanation.subject import Cases, Subject


class Swapping(RegressorMixin, BaseEstimator):
    """Its X says, for each case and each of the user's columns, which row gives the value.

    So shuffling or setting one column of X moves all of a category's or a text's features as one,
    and only ever to a value that occurs. The tools change one column at a time.
    """

    def __init__(self, subject: Subject, cases: Cases, columns: list[Column]) -> None:
        self.subject, self.cases, self.columns = subject, cases, columns

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: FloatArray, y: FloatArray) -> None:
        raise TypeError("the model is fitted already")

    @property
    def own_rows(self) -> FloatArray:
        return np.repeat(1.0 * self.cases.rows[:, None], len(self.columns), axis=1)

    def predict(self, X: FloatArray) -> FloatArray:
        changed = int(np.argmax((self.cases.rows[:, None] != X).any(axis=0)))
        donors = X[:, changed].astype(np.intp)
        return self.subject.predict_cases(self.cases, self.columns[changed], donors)
