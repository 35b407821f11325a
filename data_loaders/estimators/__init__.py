"""scikit-learn estimators around any learner, with the task as a column of X."""

from lmtl.data_loaders.estimators.classifier import MultitaskClassifier
from lmtl.data_loaders.estimators.regressor import MultitaskRegressor

__all__ = ["MultitaskClassifier", "MultitaskRegressor"]
