"""What each metric is called, and which way is better."""

from typing import Literal, NamedTuple


class Metric(NamedTuple):
    title: str
    #: +1 if more is better, −1 if less is, 0 if neither.
    sign: int
    kind: Literal["score", "count", "time"] = "score"
    #: The score of a learner with no loss.
    perfect: float = 0.0


METRICS = {
    "accuracy": Metric("Accuracy", +1, perfect=1),
    "error": Metric("Error", -1),
    "f1": Metric("F1", +1, perfect=1),
    "auc": Metric("AUC", +1, perfect=1),
    "pooled_auc": Metric("Pooled AUC", +1, perfect=1),
    "log_loss": Metric("Log-loss", -1),
    "rmse": Metric("RMSE", -1),
    "1-nrmse": Metric("1 − NRMSE", +1, perfect=1),
    "relative_rmse": Metric("RMSE / std", -1),
    "scaled_rmse": Metric("Scaled RMSE", -1),
    "mistake_rate": Metric("Mistake rate", -1),
    "forward_transfer": Metric("Forward transfer", +1),
    "backward_transfer": Metric("Backward transfer", +1),
    "support_vectors": Metric("Support vectors", -1, "count"),
    "seconds": Metric("Seconds", -1, "time"),
    "fit_seconds": Metric("Seconds to fit", -1, "time"),
    "tasks": Metric("Tasks", 0, "count"),
    "features": Metric("Features", 0, "count"),
    "rows": Metric("Samples", 0, "count"),
    "examples": Metric("Samples over all tasks", 0, "count"),
}
