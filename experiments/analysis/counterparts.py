"""Which datasets and columns of two runs stand for each other, and which met the same splits."""

from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.records.run import ColumnInfo, DatasetInfo


@dataclass(frozen=True)
class Counterparts:
    old: Lookup
    new: Lookup

    @cached_property
    def datasets(self) -> list[tuple[DatasetInfo, DatasetInfo]]:
        """By label. Then by their rows, or for being each run's one file, as after a renaming."""
        old, new = ({d.label: d for d in side.datasets} for side in (self.old, self.new))
        pairs = [(old.pop(label), new.pop(label)) for label in list(old) if label in new]
        are_lone_files = all(
            len(side.datasets) == 1 and side.spec.datasets[side.datasets[0].entry].file
            for side in (self.old, self.new)
        )
        for before in old.values():
            for after in new.values():
                if are_lone_files or before.split_digest == after.split_digest != "":
                    pairs.append((before, new.pop(after.label)))
                    break
        return pairs

    @cached_property
    def columns(self) -> list[tuple[str, str]]:
        """By label. Where just one has gone and one has come, the one replaces the other."""
        old, new = self.old.spec.columns, self.new.spec.columns
        gone, added = _others(old, new), _others(new, old)
        replaced = [(gone[0], added[0])] if len(gone) == len(added) == 1 else []
        return [(label, label) for label in old if label in new] + replaced

    def column_infos(self) -> Iterator[tuple[str, str, ColumnInfo, ColumnInfo]]:
        """Each dataset and learner that both runs have, with their records of it."""
        for before, after in self.datasets:
            old = self.old.run.info.columns.get(before.label, {})
            new = self.new.run.info.columns.get(after.label, {})
            for label, other in self.columns:
                if label in old and other in new:
                    yield after.label, joint_label(label, other), old[label], new[other]

    @property
    def unmatched(self) -> dict[str, list[list[str]]]:
        """The labels of each run that have no counterpart in the other."""
        sides = list(enumerate((self.old, self.new)))
        return {
            "dataset": [
                _others([d.label for d in side.datasets], [p[i].label for p in self.datasets])
                for i, side in sides
            ],
            "learner": [
                _others(side.spec.columns, [pair[i] for pair in self.columns]) for i, side in sides
            ],
        }

    def why_unpaired(self, before: DatasetInfo, after: DatasetInfo) -> str:
        """Nothing, if split for split the two runs trained and tested on the same rows."""
        old, new = self.old.spec, self.new.spec
        if before.split_digest and after.split_digest:
            if before.split_digest == after.split_digest:
                return ""
            return (
                "the seeds differ" if old.seed != new.seed else "the splits' rows or targets differ"
            )
        # An older run has no digest, so all that its splits depend on must be the same.
        if old.seed != new.seed:
            return "the seeds differ"
        is_alike = _split_inputs(self.old, before) == _split_inputs(self.new, after)
        is_same_code = self.old.run.info.first_format == self.new.run.info.first_format
        is_identified = before.sources or not before.is_sample
        if (is_alike and is_same_code and is_identified) or self._share_scores(before, after):
            return ""
        cause = "" if is_alike else "the data or its settings differ, and "
        return f"{cause}the records are too old to show that the splits are the same"

    def _share_scores(self, before: DatasetInfo, after: DatasetInfo) -> bool:
        """Scores that vary over the splits and still agree on each come from the same splits."""
        for label, other in self.columns:
            metric = self.old.metric(before, ["auc", "pooled_auc", "rmse"]) or ""
            old, new = self.old.values(before, label, metric), self.new.values(after, other, metric)
            if old is not None and new is not None:
                old, new = old[: len(new)], new[: len(old)]
                if np.ptp(old) > 0 and np.allclose(old, new, rtol=1e-5, atol=0):
                    return True
        return False


def joint_label(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"


def _others(labels: Sequence[str], taken: Sequence[str]) -> list[str]:
    return [label for label in labels if label not in taken]


def _split_inputs(lookup: Lookup, dataset: DatasetInfo) -> object:
    entry = lookup.spec.datasets[dataset.entry]
    rule = replace(entry, title="", file="", regime="", checked=True, grouped=None)
    n_periods = lookup.spec.splits * entry.chronological
    sizes = dataset.n_tasks, dataset.unit, round(dataset.test_share, 9)
    return rule, n_periods, sizes, sorted(dataset.sources.values())
