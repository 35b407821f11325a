"""What each task gains from the best learner that shares, against the best that does not."""

import pandas as pd

from lmtl.experiments.analysis.contest import Contest
from lmtl.experiments.analysis.differences import MARGIN, RowTerm, corrected, difference
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.evaluate.metric_names import POOLED
from lmtl.experiments.records.run import DatasetInfo

_NEED_BOTH_CLASSES = ("auc", "average_precision", "balanced_accuracy")


def task_metric(lookup: Lookup, dataset: DatasetInfo, metric: str) -> str:
    """The counterpart, for one task, of a verdict's metric."""
    about = lookup.run.metrics[metric]
    by_task = POOLED.get(metric, {"error": "accuracy"}.get(metric, metric))
    if metric in POOLED and by_task in _NEED_BOTH_CLASSES and lookup.auc_coverage(dataset) < 0.5:
        return "accuracy"
    # These have no variances for one task.
    if metric in lookup.spec.metrics and about.is_pooled and metric not in (*POOLED, "mae"):
        return lookup.metric(dataset, ["scaled_rmse", "accuracy"]) or metric
    return by_task


def task_gains(contest: Contest, learner: str, control: str) -> pd.DataFrame | None:
    """A line for each task, the largest gain first. docs/results-format.md has the columns."""
    run, dataset = contest.lookup.run, contest.dataset
    name = task_metric(contest.lookup, dataset, contest.name)
    metric, pair = run.metrics[name], [learner, control]
    scores, variances = (
        frame[
            (frame["dataset"] == dataset.label)
            & (frame["metric"] == name)
            & frame["learner"].isin(pair)
        ]
        for frame in (run.task_scores, run.task_row_variances)
    )
    if scores.empty:
        return None
    own, other = (
        scores[scores["learner"] == label].pivot(index="task", columns="split", values="value")
        for label in pair
    )
    terms = {
        each.task: RowTerm(each.variance, each.df, dataset.test_share)
        for each in variances[variances["rival"].isin(pair)].itertuples()
    }
    unknown = RowTerm(0, 0, dataset.test_share) if dataset.is_sample else None
    means = pd.DataFrame({"score": own.mean(axis=1), "control_score": other.mean(axis=1)})
    margins = MARGIN * (metric.perfect - means).abs().min(axis=1)
    gains = [
        difference(leads, margin, terms.get(task, unknown))
        for (task, margin), leads in zip(
            margins.items(), metric.sign * (own - other).to_numpy(), strict=True
        )
    ]
    frame = pd.DataFrame(
        {
            "task": means.index,
            "rows": pd.array([dataset.task_sizes.get(task) for task in means.index], "Int64"),
            "metric": name,
            "learner": learner,
            "control": control,
            **{column: values.to_numpy() for column, values in means.items()},
            "gain": [each.mean for each in gains],
            "low": [each.low for each in gains],
            "high": [each.high for each in gains],
            "standing": corrected(gains),
        }
    )
    frame["clear"] = frame["standing"].isin(["better", "worse"])
    return frame.sort_values("gain", ascending=False, kind="stable", ignore_index=True)
