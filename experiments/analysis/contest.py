"""The learners on one dataset by one metric: their ranking, and the lead of any over any other."""

from collections.abc import Iterable
from copy import copy
from typing import Self

import numpy as np

from lmtl.experiments.analysis.differences import MARGIN, Difference, difference
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.records.run import DatasetInfo

#: Metrics that say the same as another, and so share its tests.
_SAME_AS = {"error": "accuracy"}


class Contest:
    def __init__(self, lookup: Lookup, dataset: DatasetInfo, metric: str) -> None:
        self.lookup, self.dataset, self.name, self.metric = (
            lookup,
            dataset,
            metric,
            lookup.run.metrics[metric],
        )
        self.key = dataset.label, _SAME_AS.get(metric, metric)
        self._values = {
            label: values
            for label in lookup.spec.columns
            if (values := lookup.values(dataset, label, metric)) is not None
        }
        self._rank()

    def _rank(self) -> None:
        spec = self.lookup.spec
        self.scores = {label: float(np.nanmean(each)) for label, each in self._values.items()}
        #: The best first.
        self.ranking = sorted(self.scores, key=self.merit, reverse=True)
        #: Those that compete for a mark.
        self.contenders = [
            label for label in self.ranking if spec.sharing or not spec.learners[label].reference
        ]

    def of_nearness_to(self, target: str) -> Self:
        """The contest in which a learner loses whatever it differs from `target` by, either way."""
        near, aim = copy(self), self._values[target]
        near._values = {
            label: aim - self.metric.sign * np.abs(values - aim)
            for label, values in self._values.items()
        }
        near._rank()
        return near

    def merit(self, label: str) -> float:
        return self.metric.sign * self.scores[label]

    def loss(self, label: str) -> float:
        return abs(self.metric.perfect - self.scores[label])

    def best(self, labels: Iterable[str]) -> str:
        return min(labels, key=self.ranking.index)

    def lead(self, learner: str, rival: str, allowance: float = 0.0) -> Difference:
        """An allowance is a head start for the learner, and takes the place of a tie's margin."""
        leads = self.metric.sign * (self._values[learner] - self._values[rival])
        margin = 0.0 if allowance else MARGIN * self.loss(self.best([learner, rival]))
        rows = self.lookup.row_term(self.dataset, self.key[1], learner, rival)
        return difference(leads + allowance, margin, rows)
