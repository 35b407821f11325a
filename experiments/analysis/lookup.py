"""Quick access to a run's records by row, learner and metric."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis.verdicts import Summary
from lmtl.experiments.records.run import RowInfo, Run


class Lookup:
    def __init__(self, run: Run) -> None:
        self.run, self.spec, self.rows = run, run.info.spec, run.info.rows
        self.failures = Counter((each.dataset, each.learner) for each in run.info.failures)
        self._values: dict[tuple[str, str, str], FloatArray] = {}
        splits, values = run.scores["split"].to_numpy(), run.scores["value"].to_numpy()
        for key, at in run.scores.groupby(["dataset", "learner", "metric"]).indices.items():
            self._values[key] = np.full(max(self.spec.splits, splits[at].max() + 1), np.nan)
            self._values[key][splits[at]] = values[at]
        self._measured = {(row, metric) for row, _, metric in self._values}

    def metric(self, row: RowInfo, wanted: Sequence[str]) -> str | None:
        """The first of these metrics that the row has."""
        return next((name for name in wanted if (row.label, name) in self._measured), None)

    def values(self, row: RowInfo, learner: str, metric: str) -> FloatArray | None:
        """One for each split, NaN where there is none. The survivors of a failure do not count."""
        if self.failures[row.label, learner]:
            return None
        return self._values.get((row.label, learner, metric))

    def summary(self, row: RowInfo, learner: str, metric: str) -> Summary | None:
        values = self.values(row, learner, metric)
        return None if values is None else summarise(values)

    def auc_coverage(self, row: RowInfo) -> float:
        """The share of the scored pairs of task and split that have an AUC."""
        scores = self.run.task_scores
        counts = scores.loc[scores["dataset"] == row.label, "metric"].value_counts()
        return float(counts.get("auc", 0) / counts.get("error", 1))

    def series(self, dataset: str, learner: str, wanted: Sequence[str]) -> tuple[str, pd.DataFrame]:
        """The first wanted metric that has a curve or a sweep, and its values as splits by x."""
        if not any(
            self.failures[row.label, learner] for row in self.rows if row.dataset == dataset
        ):
            for metric in wanted:
                if (at := self._curves.get((dataset, learner, metric))) is not None:
                    points = self.run.curves.iloc[at]
                    return metric, points.pivot(index="split", columns="x", values="value")
        return "", pd.DataFrame()

    def rows_of_series(self) -> dict[str, RowInfo]:
        """Each name that curves go by, a swept dataset's or a row's, and a row that has it."""
        named = set(self.run.curves["dataset"])
        return {
            name: row for row in self.rows for name in (row.dataset, row.label) if name in named
        }

    def series_title(self, name: str, row: RowInfo) -> str:
        is_whole = name == row.dataset
        return (self.spec.datasets[name].title or name) if is_whole else self.run.row_title(row)

    @cached_property
    def _curves(self) -> dict[tuple[str, str, str], FloatArray]:
        return dict(self.run.curves.groupby(["dataset", "learner", "metric"]).indices)


def summarise(values: FloatArray) -> Summary:
    values = values[~np.isnan(values)]
    std = float(values.std(ddof=1)) if len(values) > 1 else None
    return Summary(float(values.mean()), std, len(values))
