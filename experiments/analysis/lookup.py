"""Quick access to a run's records by dataset, learner and metric."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis.differences import RowTerm
from lmtl.experiments.analysis.verdicts import Summary
from lmtl.experiments.records.run import DatasetInfo, Run
from lmtl.experiments.spec.titles import Title


class Lookup:
    def __init__(self, run: Run) -> None:
        self.run, self.spec, self.datasets = run, run.info.spec, run.info.datasets
        self.failures = Counter(
            (each.dataset, each.learner) for each in run.info.failures if not each.candidate
        )
        self._values: dict[tuple[str, str, str], FloatArray] = {}
        splits, values = run.scores["split"].to_numpy(), run.scores["value"].to_numpy()
        for key, at in run.scores.groupby(["dataset", "learner", "metric"]).indices.items():
            self._values[key] = np.full(max(self.spec.splits, splits[at].max() + 1), np.nan)
            self._values[key][splits[at]] = values[at]
        self._measured = {(dataset, metric) for dataset, _, metric in self._values}

    def metric(self, dataset: DatasetInfo, wanted: Sequence[str]) -> str | None:
        """The first of these metrics that the dataset has."""
        return next((name for name in wanted if (dataset.label, name) in self._measured), None)

    def values(self, dataset: DatasetInfo, learner: str, metric: str) -> FloatArray | None:
        """One for each split, NaN where there is none. The survivors of a failure do not count."""
        if self.failures[dataset.label, learner]:
            return None
        return self._values.get((dataset.label, learner, metric))

    def lacks(self, dataset: DatasetInfo, learner: str, metric: str) -> bool:
        """Whether the metric takes probabilities that the learner does not give."""
        column = self.run.info.columns.get(dataset.label, {}).get(learner)
        return column is not None and metric in column.lacks

    def summary(self, dataset: DatasetInfo, learner: str, metric: str) -> Summary | None:
        values = self.values(dataset, learner, metric)
        return None if values is None else summarise(values)

    def row_term(self, dataset: DatasetInfo, metric: str, *pair: str) -> RowTerm | None:
        found = self._row_variances.get((dataset.label, metric, frozenset(pair)))
        return None if found is None else RowTerm(*found, dataset.test_share)

    def auc_coverage(self, dataset: DatasetInfo) -> float:
        """The share of the scored pairs of task and split that have an AUC."""
        counts = self._task_score_counts
        return counts.get((dataset.label, "auc"), 0) / counts.get((dataset.label, "error"), 1)

    def series(self, name: str, learner: str, wanted: Sequence[str]) -> tuple[str, pd.DataFrame]:
        """The first wanted metric that any learner has a series of, and this one's, splits by x."""
        if not any(
            self.failures[dataset.label, learner]
            for dataset in self.datasets
            if dataset.entry == name
        ):
            drawn = {metric for of, _, metric in self._curves if of == name}
            for metric in [metric for metric in wanted if metric in drawn][:1]:
                if (at := self._curves.get((name, learner, metric))) is not None:
                    points = self.run.curves.iloc[at]
                    return metric, points.pivot(index="split", columns="x", values="value")
        return "", pd.DataFrame()

    def datasets_of_series(self) -> dict[str, DatasetInfo]:
        """Each name that curves go by, a whole sweep's or a dataset's, and a dataset of it."""
        named = set(self.run.curves["dataset"])
        return {
            name: dataset
            for dataset in self.datasets
            for name in (dataset.entry, dataset.label)
            if name in named
        }

    def series_title(self, name: str, dataset: DatasetInfo) -> str:
        if name != dataset.entry:
            return self.run.dataset_title(dataset)
        return Title.of(self.spec.datasets[name].title, self.spec.datasets[name].latex, name)

    @cached_property
    def _row_variances(self) -> dict[tuple[str, str, frozenset[str]], tuple[float, float]]:
        return {
            (each.dataset, each.metric, frozenset([each.learner, each.rival])): (
                each.variance,
                each.df,
            )
            for each in self.run.row_variances.itertuples()
        }

    @cached_property
    def _task_score_counts(self) -> dict[tuple[str, str], int]:
        return dict(self.run.task_scores.value_counts(["dataset", "metric"]))

    @cached_property
    def _curves(self) -> dict[tuple[str, str, str], FloatArray]:
        return dict(self.run.curves.groupby(["dataset", "learner", "metric"]).indices)


def summarise(values: FloatArray) -> Summary:
    values = values[~np.isnan(values)]
    std = float(values.std(ddof=1)) if len(values) > 1 else None
    return Summary(float(values.mean()), std, len(values))
