"""The learners ranked across datasets. docs/comparisons.md gives the rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.stats import rankdata

from lmtl.arrays import FloatArray
from lmtl.data_loaders.catalog import DATASETS
from lmtl.experiments.analysis.contest import Contest
from lmtl.experiments.analysis.friedman import Friedman, friedman
from lmtl.experiments.analysis.look import chosen_columns, chosen_datasets
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.panels import tables_of
from lmtl.experiments.records.run import DatasetInfo
from lmtl.experiments.spec.schema import DatasetSpec, RanksSpec

#: The contests on variants of one dataset. They are not independent, so they count once.
type Variants = list[Contest]

#: Scores that agree to this many digits are tied. It is what a published run keeps.
_DIGITS = 6


class Record(NamedTuple):
    """Counts of datasets, by mean score; and those on which the lead's interval misses zero."""

    wins: int
    ties: int
    losses: int
    clear_wins: int
    clear_losses: int


@dataclass(frozen=True)
class Ranking:
    """Of learners that have all been run on all of its datasets."""

    wanted: RanksSpec
    regime: str
    datasets: list[Variants]
    columns: list[str]
    #: The regime's other learners, which lack some of these datasets.
    absent: list[str]
    #: The number of datasets in the regime.
    n_all: int

    @cached_property
    def ranks(self) -> FloatArray:
        """Datasets by `columns`. A learner that failed comes last."""
        means = [
            np.mean([rankdata([-_merit(each, c) for c in self.columns]) for each in variants], 0)
            for variants in self.datasets
        ]
        return np.asarray(rankdata(means, axis=1))

    @cached_property
    def mean_ranks(self) -> dict[str, float]:
        """The best first."""
        means = zip(self.columns, self.ranks.mean(axis=0).tolist(), strict=True)
        return dict(sorted(means, key=lambda pair: pair[1]))

    @cached_property
    def test(self) -> Friedman:
        return friedman(self.ranks)

    @property
    def first(self) -> str:
        return next(iter(self.mean_ranks))

    @property
    def reference(self) -> str:
        return self.wanted.against if self.wanted.against in self.columns else self.first

    @property
    def has_ratios(self) -> bool:
        """Losses are set against a column that the spec names, and not one that came first."""
        return self.wanted.against in self.columns

    @property
    def contests(self) -> list[Contest]:
        return [contest for variants in self.datasets for contest in variants]

    def tells_apart(self, learner: str, rival: str) -> bool:
        return self.test.tells_apart(self.mean_ranks[learner], self.mean_ranks[rival])

    def cliques(self) -> list[list[str]]:
        """The longest runs of learners, by rank, that the test does not tell apart."""
        order, found = list(self.mean_ranks), list[list[str]]()
        for start, label in enumerate(order):
            clique = [other for other in order[start:] if not self.tells_apart(label, other)]
            if len(clique) > 1 and not (found and clique[-1] == found[-1][-1]):
                found.append(clique)
        return found

    def record(self, learner: str, rival: str) -> Record:
        own, other = (self.ranks[:, self.columns.index(label)] for label in (learner, rival))
        standings = [{_standing(c, learner, rival) for c in variants} for variants in self.datasets]
        wins, ties, losses = (
            int(np.sum(each)) for each in (own < other, own == other, own > other)
        )
        return Record(wins, ties, losses, standings.count({"better"}), standings.count({"worse"}))

    def loss_ratios(self, learner: str) -> FloatArray | None:
        """Its loss over the reference's on each dataset; None if a loss is unknown or zero."""
        pair = learner, self.reference
        if not all(c in each.scores and each.loss(c) for each in self.contests for c in pair):
            return None
        logs = [
            np.mean([np.log(each.loss(learner) / each.loss(self.reference)) for each in variants])
            for variants in self.datasets
        ]
        return np.asarray(np.exp(logs))

    def loss_ratio(self, learner: str) -> float | None:
        """The geometric mean over the datasets."""
        ratios = self.loss_ratios(learner)
        return None if ratios is None else float(np.exp(np.log(ratios).mean()))


def rankings(lookup: Lookup) -> Iterator[Ranking]:
    """What the spec asks for. By default, each dataset goes by the first table that has it."""
    metrics = [metric for table in tables_of(lookup) for metric in table.metrics]
    for wanted in lookup.spec.ranks or [RanksSpec(metrics=metrics)]:
        regimes = defaultdict(list)
        for dataset in chosen_datasets(lookup, wanted.rows):
            regimes[lookup.spec.datasets[dataset.entry].regime].append(dataset)
        for regime, datasets in regimes.items():
            yield from _rankings(lookup, wanted, regime, datasets)


def against_reference(found: Sequence[Ranking]) -> dict[str, dict[str, Ranking]]:
    """By regime, each learner's widest ranking, under the spec's first entry that has ratios."""
    found = [ranking for ranking in found if ranking.has_ratios]
    regimes: dict[str, dict[str, Ranking]] = defaultdict(dict)
    for ranking in found:
        for label in ranking.columns if ranking.wanted is found[0].wanted else ():
            regimes[ranking.regime].setdefault(label, ranking)
    return regimes


def _rankings(
    lookup: Lookup, wanted: RanksSpec, regime: str, datasets: Sequence[DatasetInfo]
) -> Iterator[Ranking]:
    """One for each set of datasets that some learner has, so that none is ranked on gaps."""
    by_origin: dict[str, Variants] = defaultdict(list)
    for dataset in datasets:
        if metric := lookup.metric(dataset, wanted.metrics):
            contest = Contest(lookup, dataset, metric)
            if contest.metric.sign:
                by_origin[_origin(lookup.spec.datasets[dataset.entry])].append(contest)
    reach = {
        label: [name for name, found in by_origin.items() if all(_has_run(c, label) for c in found)]
        for label in chosen_columns(lookup, wanted.columns)
        if any(label in lookup.run.info.columns.get(each.label, ()) for each in datasets)
    }
    for names in sorted(dict.fromkeys(map(tuple, reach.values())), key=len, reverse=True):
        columns = [label for label, own in reach.items() if set(own) >= set(names)]
        if len(names) > 1 and len(columns) > 1:
            absent = [label for label in reach if label not in columns]
            found = [by_origin[name] for name in names]
            yield Ranking(wanted, regime, found, columns, absent, len(by_origin))


def _origin(entry: DatasetSpec) -> str:
    """Options vary a file or a built-in dataset. A user's function may load another by them."""
    is_variant = entry.file or entry.name in DATASETS
    return repr((entry.name, entry.file, {} if is_variant else entry.options))


def _has_run(contest: Contest, label: str) -> bool:
    return label in contest.scores or contest.lookup.failures[contest.dataset.label, label] > 0


def _merit(contest: Contest, label: str) -> float:
    return float(f"{contest.merit(label):.{_DIGITS}g}") if label in contest.scores else -np.inf


def _standing(contest: Contest, learner: str, rival: str) -> str:
    have_scores = {learner, rival} <= contest.scores.keys()
    return contest.lead(learner, rival).standing if have_scores else "inconclusive"
