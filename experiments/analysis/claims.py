"""Decides each claim of a spec, dataset by dataset, from the records."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis import wording
from lmtl.experiments.analysis.contest import Contest
from lmtl.experiments.analysis.differences import (
    MARGIN,
    Difference,
    Standing,
    corrected,
    difference,
)
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.marks import Statement
from lmtl.experiments.spec.schema import Claim

type Decision = Literal["holds", "reversed", "tied", "inconclusive", "measured", "not tested"]

_DECISIONS: dict[Standing, Decision] = {
    "better": "holds",
    "worse": "reversed",
    "tied": "tied",
    "inconclusive": "inconclusive",
}
_MISSING = "fits failed or are missing"


@dataclass(frozen=True)
class Finding:
    made: Claim
    #: The dataset's label in the records, and its title.
    label: str
    dataset: str
    is_substitute: bool
    decision: Decision = "not tested"
    evidence: str = _MISSING
    #: The lead that decided it.
    lead: Difference | None = None
    statement: Statement | None = None

    @property
    def claim(self) -> str:
        section = f", section {self.made.section}" if self.made.section else ""
        return self.made.title + section


def findings(lookup: Lookup) -> Iterator[Finding]:
    """A claim about a learner that the run lacks is left out."""
    for claim in lookup.spec.claims:
        if not {claim.learner, claim.to, *claim.rivals} <= {"", *lookup.spec.columns}:
            continue
        is_trend = claim.kind == "trend"
        named = lookup.datasets_of_series() if is_trend else {d.label: d for d in lookup.datasets}
        for name, dataset in named.items():
            if claim.datasets and dataset.entry not in claim.datasets:
                continue
            title = lookup.series_title(name, dataset)
            untested = Finding(claim, name, title, bool(dataset.substitute))
            if is_trend:
                yield _trend(untested, lookup)
            elif dataset.unavailable:
                yield replace(untested, evidence="data not available")
            elif metric := lookup.metric(dataset, claim.metrics):
                yield _beats(untested, Contest(lookup, dataset, metric))


def _beats(untested: Finding, contest: Contest) -> Finding:
    """To hold, it must beat every rival, which needs no correction; any one can reverse it."""
    claim, title = untested.made, contest.lookup.run.column_title
    learner = claim.learner
    if not {learner, claim.to or learner, *claim.rivals} <= contest.scores.keys():
        return untested
    if claim.kind == "closest":
        contest = contest.of_nearness_to(claim.to)
    if contest.metric.kind == "time":
        ratios = {rival: contest.scores[rival] / contest.scores[learner] for rival in claim.rivals}
        speeds = [f"{ratio:.3g}× as fast as {title(rival)}" for rival, ratio in ratios.items()]
        return replace(untested, decision="measured", evidence=", ".join(speeds))
    leads = {rival: contest.lead(learner, rival, claim.margin) for rival in claim.rivals}
    standings = {
        rival: "better" if lead.standing == "better" else together
        for (rival, lead), together in zip(
            leads.items(), corrected(list(leads.values())), strict=True
        )
    }
    order: list[Standing] = ["worse", "inconclusive", "tied", "better"]
    standing = min(standings.values(), key=order.index)
    rival = contest.best(label for label in leads if standings[label] == standing)
    shown = contest.lead(learner, rival)
    evidence = f"{wording.with_interval(shown)} against {title(rival)}; {wording.record(shown)}"
    if standing == "inconclusive":
        n_tests = len(leads) if leads[rival].mean < 0 else 1
        if leads[rival].standing == "worse":
            evidence += f"; not clear among {n_tests} rivals"
        evidence += f"; {wording.to_settle(leads[rival], n_tests)}"
    beaten, spared = [], []
    if standing == "worse":
        beaten = [learner]
    elif standing == "better" and not claim.margin:
        beaten = claim.rivals
    elif standing != "better" and {learner, rival} & set(contest.contenders[:1]):
        spared = [label for label in (learner, rival) if label in contest.contenders]
    statement = Statement(contest, beaten, spared) if claim.kind == "beats" else None
    decision = _DECISIONS[standing]
    return replace(untested, decision=decision, evidence=evidence, lead=shown, statement=statement)


def _trend(untested: Finding, lookup: Lookup) -> Finding:
    """Whether the score, or the lead over the first rival, gets better as x grows."""
    claim, name = untested.made, untested.label
    measured, own = lookup.series(name, claim.learner, claim.metrics)
    series = own
    if claim.rivals and measured:
        series = own - lookup.series(name, claim.rivals[0], [measured])[1]
    series = series.dropna(axis="columns", how="all").dropna()
    if series.shape[0] < 1 or series.shape[1] < 2:
        return untested
    metric, x, y = lookup.run.metrics[measured], series.columns.to_numpy(float), series.to_numpy()
    span = f"from {x[0]:g} to {x[-1]:g}"
    if metric.kind == "time":
        power = _slopes(np.log(x), np.log(y.mean(axis=0, keepdims=True)))[0]
        evidence = f"time grows as size to the power {power:.2f}, {span}"
        return replace(untested, decision="measured", evidence=evidence)
    gain = difference(
        metric.sign * _slopes(x, y) * (x[-1] - x[0]),
        MARGIN * abs(metric.perfect - float(own.mean().mean())),
    )
    evidence = f"{wording.with_interval(gain)} {span} on a fitted line; {wording.record(gain)}"
    if gain.standing == "inconclusive":
        evidence += f"; {wording.to_settle(gain)}"
    return replace(untested, decision=_DECISIONS[gain.standing], evidence=evidence, lead=gain)


def _slopes(x: FloatArray, y: FloatArray) -> FloatArray:
    """The least-squares slope of each row of y."""
    centred = x - x.mean()
    return np.asarray((y - y[:, :1]) @ centred / (centred @ centred))
