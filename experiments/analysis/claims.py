"""Decides each claim of a spec, dataset by dataset, from the records."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.significance import signs
from lmtl.experiments.evaluate.metric_names import METRICS
from lmtl.experiments.records.run import DatasetInfo
from lmtl.experiments.spec.schema import Claim

Decision = Literal["holds", "reversed", "no clear difference", "measured", "not tested"]

_DECISIONS: dict[int, Decision] = {1: "holds", -1: "reversed", 0: "no clear difference"}


@dataclass(frozen=True)
class Finding:
    claim: str
    dataset: str
    decision: Decision
    evidence: str
    is_substitute: bool


def findings(lookup: Lookup) -> Iterator[Finding]:
    """A claim about a learner that the run lacks is left out."""
    for claim in lookup.spec.claims:
        if not {claim.learner, *claim.rivals} <= set(lookup.spec.columns):
            continue
        if claim.kind == "beats":
            for dataset in lookup.datasets:
                if dataset.unavailable or lookup.metric(dataset, claim.metrics):
                    yield Finding(
                        claim.text,
                        lookup.run.dataset_title(dataset),
                        *_beats(lookup, claim, dataset),
                        bool(dataset.substitute),
                    )
        else:
            for name, dataset in lookup.datasets_of_series().items():
                title = lookup.series_title(name, dataset)
                yield Finding(
                    claim.text,
                    title,
                    *_trend(lookup, claim, name, dataset),
                    bool(dataset.substitute),
                )


def _beats(lookup: Lookup, claim: Claim, dataset: DatasetInfo) -> tuple[Decision, str]:
    """It holds if the learner clearly beats every rival; reversed if any clearly beats it."""
    if dataset.unavailable:
        return "not tested", "data not available"
    name = str(lookup.metric(dataset, claim.metrics))
    found = {label: lookup.values(dataset, label, name) for label in [claim.learner, *claim.rivals]}
    values = {label: each for label, each in found.items() if each is not None}
    if len(values) < len(found) or np.isnan(sum(values.values())).all():
        return "not tested", "fits failed or are missing"
    own, title = values[claim.learner], lookup.run.column_title
    if METRICS[name].kind == "time":
        ratios = {r: np.nanmean(values[r]) / np.nanmean(own) for r in claim.rivals}
        speeds = [f"{ratio:.3g}× as fast as {title(rival)}" for rival, ratio in ratios.items()]
        return "measured", ", ".join(speeds)
    leads = np.array([METRICS[name].sign * (own - values[rival]) for rival in claim.rivals])
    clear = signs(list(leads + claim.margin), dataset.overlap)
    worst = (leads + claim.margin).min(axis=0)
    hardest = int(np.nanmean(leads, axis=1).argmin())
    lead = float(np.nanmean(leads[hardest]))
    won = "within the margin in" if claim.margin else "won"
    evidence = (
        f"{won} {np.sum(worst > 0)} of {np.sum(~np.isnan(worst))} splits; {abs(lead):.2g} "
        f"{'ahead of' if lead >= 0 else 'behind'} {title(claim.rivals[hardest])}"
    )
    if METRICS[name].kind == "count":
        evidence = evidence.replace(f"{abs(lead):.2g} ", f"{abs(lead):,.0f} ")
    return _DECISIONS[min(clear)], evidence


def _trend(lookup: Lookup, claim: Claim, curve: str, dataset: DatasetInfo) -> tuple[Decision, str]:
    """Whether the score, or the lead over the first rival, gets better as x grows."""
    name, series = lookup.series(curve, claim.learner, claim.metrics)
    if claim.rivals and name:
        series = series - lookup.series(curve, claim.rivals[0], [name])[1]
    series = series.dropna(axis="columns", how="all").dropna()
    if series.shape[0] < 1 or series.shape[1] < 2:
        return "not tested", "fits failed or are missing"
    x, y = series.columns.to_numpy(float), series.to_numpy()
    if METRICS[name].kind == "time":
        power = _slopes(np.log(x), np.log(y.mean(axis=0, keepdims=True)))[0]
        return (
            "measured",
            f"time grows as size to the power {power:.2f}, from {x[0]:g} to {x[-1]:g}",
        )
    gains = METRICS[name].sign * _slopes(x, y) * (x[-1] - x[0])
    evidence = (
        f"improved in {np.sum(gains > 0)} of {len(gains)} splits; "
        f"{gains.mean():+.2g} from {x[0]:g} to {x[-1]:g} on a fitted line"
    )
    return _DECISIONS[signs([gains], dataset.overlap)[0]], evidence


def _slopes(x: FloatArray, y: FloatArray) -> FloatArray:
    """The least-squares slope of each row of y."""
    centred = x - x.mean()
    return np.asarray((y - y[:, :1]) @ centred / (centred @ centred))
