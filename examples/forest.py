"""Any scikit-learn estimator: lmtl run table-4.1 --add-learner examples/forest.py::Forest"""

from sklearn.ensemble import ExtraTreesClassifier


class Forest(ExtraTreesClassifier):
    """Fitted to each task alone, and tuned over this grid."""

    grid = {"min_samples_leaf": (1, 3)}  # noqa: RUF012

    def __init__(self, min_samples_leaf: int = 1, random_state: int | None = None) -> None:
        super().__init__(10, min_samples_leaf=min_samples_leaf, random_state=random_state)
