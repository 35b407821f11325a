"""`lmtl compare`: how later runs differ from a first, in scores and in what led to them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

import numpy as np
import pandas as pd

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.analysis.changes import Change, changes
from lmtl.experiments.analysis.counterparts import Counterparts, joint_label
from lmtl.experiments.analysis.differences import (
    MARGIN,
    Difference,
    Standing,
    corrected,
    difference,
    unpaired_difference,
)
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.panels import tables_of
from lmtl.experiments.evaluate.metric_names import Metric
from lmtl.experiments.records.folder import read_run
from lmtl.experiments.records.run import DatasetInfo, Run

#: A published run keeps six digits, so scores that agree this well are the same.
_ROUNDING = 1e-5
_SCORE_COLUMNS = "run,dataset,learner,metric,before,after,difference,low,high,paired,standing"


@dataclass(frozen=True)
class Movement:
    """Of one learner's score on one dataset. A lead above zero is for the later run."""

    dataset: str
    learner: str
    name: str
    metric: Metric
    before: float
    after: float
    lead: Difference
    is_paired: bool
    standing: Standing | Literal["same"]


@dataclass(frozen=True)
class Contrast:
    """One later run beside the first."""

    first: str
    later: str
    changes: list[Change]
    movements: list[Movement]
    #: Which datasets are not paired, and which scores could not be compared.
    notes: list[str]


@dataclass(frozen=True, repr=False)
class Comparison:
    contrasts: list[Contrast]

    def __repr__(self) -> str:
        return f"<Comparison: {len(self.scores)} scores, {len(self.changes)} other changes>"

    @property
    def scores(self) -> pd.DataFrame:
        """A line for each later run, dataset, learner and metric."""
        lines = [
            (
                contrast.later,
                m.dataset,
                m.learner,
                m.name,
                m.before,
                m.after,
                m.lead.mean,
                m.lead.low,
                m.lead.high,
                m.is_paired,
                m.standing,
            )
            for contrast in self.contrasts
            for m in contrast.movements
        ]
        return pd.DataFrame(lines, columns=_SCORE_COLUMNS.split(","))

    @property
    def changes(self) -> pd.DataFrame:
        """A line for each later run and difference in settings, code or data."""
        lines = [(each.later, *change) for each in self.contrasts for change in each.changes]
        return pd.DataFrame(lines, columns=["run", *Change._fields])


def compare(*runs: Run | str | os.PathLike[str], metrics: str | Sequence[str] = ()) -> Comparison:
    """Each later run, or run's folder, against the first; by the metrics of their tables."""
    if len(runs) < 2:
        raise InputError("compare needs two runs or more: the first, and those to set beside it")
    names = [f"run {n}" if isinstance(r, Run) else os.fspath(r) for n, r in enumerate(runs, 1)]
    old, *later = lookups = [Lookup(r if isinstance(r, Run) else read_run(r)) for r in runs]
    metrics = [metrics] if isinstance(metrics, str) else list(metrics)
    known = dict.fromkeys(name for each in lookups for name in each.run.scores["metric"].unique())
    for name in metrics:
        if name not in known:
            raise unknown_name("metric of these runs:", name, known)
    return Comparison(
        [
            _contrast(Counterparts(old, new), names[0], name, metrics)
            for new, name in zip(later, names[1:], strict=True)
        ]
    )


def _contrast(pair: Counterparts, first: str, later: str, metrics: Sequence[str]) -> Contrast:
    sides = (first, pair.old), (later, pair.new)
    notes = [f"{name} is partial." for name, side in sides if not side.run.info.is_complete]
    notes += [
        f"{name} holds no digest of its learners' code, so an edit to that would not be listed."
        for name, side in sides
        if any(not c.code_digest for own in side.run.info.columns.values() for c in own.values())
    ]
    found = []
    for before, after in pair.datasets:
        label, reason = joint_label(before.label, after.label), pair.why_unpaired(before, after)
        own = [
            movement
            for name in metrics or _shown_metrics(pair, before, after)
            for movement in _movements(pair, before, after, name, is_paired=not reason)
        ]
        found += own
        if not own:
            notes.append(f"{label}: the runs have no learner and metric in common there.")
        elif reason:
            notes.append(f"{label}: unpaired, since {reason}.")
    for name, side in sides:
        notes += [
            f"{learner} failed {count} of {side.spec.splits} times on {dataset} in {name}, so it "
            "is not compared there."
            for (dataset, learner), count in side.failures.items()
        ]
    old, new = (side.run.info.metric_digests for _, side in sides)
    notes += [
        f"The code or settings of the metric {name} changed, which alone can move its scores."
        for name in dict.fromkeys(each.name for each in found if each.standing != "same")
        if old.get(name) != new.get(name)
    ]
    if not pair.datasets:
        notes.append("The runs have no dataset in common, so no score is compared.")
    return Contrast(first, later, changes(pair), list(_taken_together(found)), notes)


def _shown_metrics(pair: Counterparts, before: DatasetInfo, after: DatasetInfo) -> list[str]:
    """For each table of either run, the first of its metrics that both have."""
    shown = (
        next(
            (
                m
                for m in table.metrics
                if pair.old.metric(before, [m]) and pair.new.metric(after, [m])
            ),
            None,
        )
        for table in tables_of(pair.old) + tables_of(pair.new)
    )
    return list(dict.fromkeys(filter(None, shown)))


def _movements(
    pair: Counterparts, before: DatasetInfo, after: DatasetInfo, name: str, *, is_paired: bool
) -> Iterator[Movement]:
    for label, other in pair.columns:
        old, new = pair.old.values(before, label, name), pair.new.values(after, other, name)
        if old is None or new is None:
            continue
        metric = pair.old.run.metrics[name]
        sign, n = metric.sign or 1, min(len(old), len(new))
        leads = sign * (new[:n] - old[:n])
        leads[np.isclose(new[:n], old[:n], rtol=_ROUNDING, atol=0)] = 0
        if has_pairs := is_paired and not np.isnan(leads).all():
            old, new = (each[:n][~np.isnan(leads)] for each in (old, new))
        means = float(np.nanmean(old)), float(np.nanmean(new))
        margin = MARGIN * abs(metric.perfect - max(means, key=lambda mean: sign * mean))
        if has_pairs:
            lead = difference(leads, margin)
        else:
            lead = unpaired_difference(sign * new, sign * old, margin)
            lead = replace(lead, mean=0.0) if np.isclose(*means, rtol=_ROUNDING, atol=0) else lead
        standing = "same" if has_pairs and lead.ties == lead.n_splits else lead.standing
        labels = joint_label(before.label, after.label), joint_label(label, other)
        yield Movement(*labels, name, metric, *means, lead, has_pairs, standing)


def _taken_together(found: Sequence[Movement]) -> Iterator[Movement]:
    """By metric, with Holm's correction among the scores of each that are not the same."""
    order = list(dict.fromkeys(each.name for each in found))
    by_metric = sorted(found, key=lambda each: order.index(each.name))
    for _, group in groupby(by_metric, lambda each: each.name):
        own = list(group)
        standings = iter(corrected([each.lead for each in own if each.standing != "same"]))
        for each in own:
            yield each if each.standing == "same" else replace(each, standing=next(standings))
