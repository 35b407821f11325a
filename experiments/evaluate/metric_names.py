"""What each metric is called, what it is computed from, and which way is better."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from lmtl.labels import PLAIN_PROBLEM

#: Predictions are class labels, or a regression's numbers.
type Needs = Literal["predictions", "scores", "probabilities"]


class Metric(Struct, frozen=True):
    title: str
    #: +1 if more is better, −1 if less is, 0 if neither.
    sign: int
    kind: Literal["score", "count", "time"] = "score"
    #: The score of a learner with no loss.
    perfect: float = 0.0
    #: None unless it compares a model's outputs with the targets.
    needs: Needs | None = None
    problem: Literal["classification", "regression", "any"] = "any"
    #: Over all tasks' rows together, and not a mean over tasks.
    is_pooled: bool = False

    def suits(self, problem: str) -> bool:
        """Whether it can score a model's outputs for this problem."""
        return self.needs is not None and self.problem in (PLAIN_PROBLEM[problem], "any")


def _of_classes(title: str, sign: int, needs: Needs = "predictions") -> Metric:
    return Metric(title, sign, "score", max(sign, 0), needs, "classification")


def _of_numbers(title: str, sign: int, *, is_pooled: bool = False) -> Metric:
    return Metric(title, sign, "score", max(sign, 0), "predictions", "regression", is_pooled)


METRICS = {
    "accuracy": _of_classes("Accuracy", +1),
    "error": _of_classes("Error", -1),
    "balanced_accuracy": _of_classes("Balanced accuracy", +1),
    "f1": _of_classes("F1", +1),
    "auc": _of_classes("AUC", +1, "scores"),
    "average_precision": _of_classes("Average precision", +1, "scores"),
    "log_loss": _of_classes("Log-loss", -1, "probabilities"),
    "rmse": _of_numbers("RMSE", -1, is_pooled=True),
    "mae": _of_numbers("MAE", -1, is_pooled=True),
    "1-nrmse": _of_numbers("1 − NRMSE", +1, is_pooled=True),
    "relative_rmse": _of_numbers("RMSE / std", -1),
    "scaled_rmse": _of_numbers("Scaled RMSE", -1),
    "nmse": _of_numbers("nMSE", -1),
    "explained_variance": _of_numbers("Explained variance", +1),
    "mistake_rate": Metric("Mistake rate", -1),
    "forward_transfer": Metric("Forward transfer", +1),
    "backward_transfer": Metric("Backward transfer", +1),
    "forgetting": Metric("Forgetting", -1),
    "support_vectors": Metric("Support vectors", -1, "count"),
    "seconds": Metric("Seconds", -1, "time"),
    "fit_seconds": Metric("Seconds to fit", -1, "time"),
    "tasks": Metric("Tasks", 0, "count"),
    "features": Metric("Features", 0, "count"),
    "rows": Metric("Samples", 0, "count"),
    "examples": Metric("Samples over all tasks", 0, "count"),
}
#: For tasks too small to score one by one: the name over all rows, and that of the mean over tasks.
POOLED: Mapping[str, str] = {
    "pooled_auc": "auc",
    "pooled_average_precision": "average_precision",
    "pooled_balanced_accuracy": "balanced_accuracy",
    "pooled_log_loss": "log_loss",
    "pooled_nmse": "nmse",
    "pooled_explained_variance": "explained_variance",
}
TRANSFERS = ("forward_transfer", "backward_transfer", "forgetting")
#: Those that a run records unasked, where they apply. The others take time, and must be named.
USUAL = {
    *("accuracy", "error", "f1", "auc", "pooled_auc"),
    *("rmse", "1-nrmse", "relative_rmse", "scaled_rmse"),
}


def _pooled(metric: Metric) -> Metric:
    title = metric.title.lower() if metric.title == metric.title.capitalize() else metric.title
    return replace(metric, title=f"Pooled {title}", is_pooled=True)


METRICS |= {name: _pooled(METRICS[by_task]) for name, by_task in POOLED.items()}
