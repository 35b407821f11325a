"""Whether sharing between tasks helps on a dataset, and which tasks gain, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.significance import signs
from lmtl.experiments.evaluate.metric_names import METRICS
from lmtl.experiments.records.run import DatasetInfo

_MOST_NAMED = 5
_FEWEST_SPLITS = 3


@dataclass(frozen=True)
class Advice:
    dataset: str
    headline: str
    details: list[str]
    #: Columns: task, learner, metric, gain, clear. Sorted, the largest gain first.
    task_gains: pd.DataFrame | None = None


def advice(lookup: Lookup) -> Iterator[Advice]:
    sharing = lookup.spec.sharing
    for dataset in lookup.datasets if sharing else ():
        assert sharing is not None
        # A mean over tasks must not rest on the few that have both classes to test on.
        aucs = (
            ["auc", "pooled_auc"] if lookup.auc_coverage(dataset) >= 0.5 else ["pooled_auc", "auc"]
        )
        metric = lookup.metric(dataset, [*aucs, "rmse", "accuracy"])
        merits = {
            label: METRICS[metric].sign * values
            for label in lookup.spec.columns
            if metric and (values := lookup.values(dataset, label, metric)) is not None
        }
        if metric and {sharing.floor, sharing.baseline} < merits.keys():
            yield _Comparison(
                lookup, dataset, metric, merits, sharing.floor, sharing.baseline
            ).advice()


@dataclass(frozen=True)
class _Comparison:
    lookup: Lookup
    dataset: DatasetInfo
    metric: str
    #: Each learner's score on each split, signed so that more is better.
    merits: dict[str, FloatArray]
    floor: str
    baseline: str

    def advice(self) -> Advice:
        title = self.lookup.run.dataset_title(self.dataset)
        if np.sum(~np.isnan(self.merits[self.floor])) < _FEWEST_SPLITS:
            return Advice(title, f"No verdict: it takes at least {_FEWEST_SPLITS} splits.", [])
        learners = [label for label in self.merits if label != self.floor]
        if 1 not in self._signs([(label, self.floor) for label in learners]).values():
            best = self._best(learners)
            detail = f"No learner clearly beats {self.floor}, which ignores the features"
            details = [f"{detail}: {self._versus(best, self.floor)}."]
            if not np.any(self.merits[best] <= self.merits[self.floor]):
                headline = "Nothing was learned, as far as these splits can show."
                return Advice(title, headline, [*details, "More splits or rows may show more."])
            return Advice(title, "Nothing was learned.", details)
        controls = self._controls()
        sharers = [label for label in learners if label not in (self.baseline, *controls.values())]
        sharers = [
            label
            for label in sharers
            if self.lookup.run.info.columns[self.dataset.label][label].shares
        ]
        if not sharers or self.dataset.n_tasks < 2:
            return Advice(title, "No verdict: it takes two tasks, and a learner that shares.", [])
        clear = self._signs([(label, self.baseline) for label in sharers] + list(controls.items()))
        winners = [label for label in sharers if clear[label, self.baseline] > 0]
        helped = [w for w in winners if w not in controls or clear[w, controls[w]] > 0]
        best = self._best(helped or sharers)
        details = [f"{self._versus(best, self.baseline)}."]
        if best in controls:
            details.append(
                f"Against itself on each task alone, {self._versus(best, controls[best])}."
            )
        if helped:
            headline = "Sharing between tasks helps."
        elif all(clear[label, self.baseline] < 0 for label in sharers):
            headline = "Sharing between tasks hurts."
        else:
            headline = "No clear gain from sharing between tasks."
            if winners:
                details.append(
                    f"So {best}'s lead may come from its kind of model, not from sharing."
                )
        if not winners and not np.any(self.merits[best] <= self.merits[self.baseline]):
            headline = "No clear gain from sharing between tasks, as far as these splits can show."
            details.append(f"{best} leads on every split, so more splits or rows may show one.")
        gains = self._task_gains(best)
        return Advice(title, headline, details + self._about_tasks(best, gains), gains)

    def _controls(self) -> dict[str, str]:
        """Each learner that also ran on each task alone, and the column where it did."""
        columns = {label: self.lookup.spec.learners[label] for label in self.merits}
        alone = {column.name: label for label, column in columns.items() if column.alone}
        return {k: alone[c.name] for k, c in columns.items() if c.name in alone and not c.alone}

    def _signs(self, pairs: list[tuple[str, str]]) -> dict[tuple[str, str], int]:
        leads = [self.merits[a] - self.merits[b] for a, b in pairs]
        return dict(zip(pairs, signs(leads, self.dataset.overlap), strict=True))

    def _best(self, labels: list[str]) -> str:
        return max(labels, key=lambda label: float(np.nanmean(self.merits[label])))

    def _versus(self, first: str, second: str) -> str:
        metric, lead = METRICS[self.metric], self.merits[first] - self.merits[second]
        own, other = (abs(np.nanmean(self.merits[label])) for label in (first, second))
        return (
            f"{first} has {metric.title} {own:.4g} against {other:.4g} for {second}, "
            f"and wins {np.sum(lead > 0)} of {np.sum(~np.isnan(lead))} splits"
        )

    def _task_gains(self, learner: str) -> pd.DataFrame | None:
        scores = self.lookup.run.task_scores
        metric = "accuracy" if self.metric == "pooled_auc" else self.metric
        scores = scores[(scores["dataset"] == self.dataset.label) & (scores["metric"] == metric)]
        own, other = (
            scores[scores["learner"] == label].pivot(index="task", columns="split", values="value")
            for label in (learner, self.baseline)
        )
        gains = (METRICS[self.metric].sign * (own - other)).dropna(how="all")
        if gains.empty:
            return None
        frame = pd.DataFrame(
            {
                "task": gains.index,
                "learner": learner,
                "metric": metric,
                "gain": gains.mean(axis=1).to_numpy(),
                "clear": np.array(signs(list(gains.to_numpy()), self.dataset.overlap)) != 0,
            }
        )
        return frame.sort_values("gain", ascending=False, kind="stable", ignore_index=True)

    def _about_tasks(self, learner: str, gains: pd.DataFrame | None) -> list[str]:
        if gains is None:
            return []
        sides = {"gain": gains[gains["gain"] > 0], "lose": gains[gains["gain"] < 0][::-1]}
        lines, measure = [], f"on {METRICS[gains['metric'][0]].title}"
        for verb, tasks in sides.items():
            named = tasks[:_MOST_NAMED].itertuples()
            listed = ", ".join(f"{task.task} ({task.gain:+.2g})" for task in named)
            counted = f"Tasks that {verb} {measure} with {learner}: {len(tasks)} of {len(gains)}"
            most = f", {tasks['clear'].sum()} of them clearly. Most: {listed}" if listed else ""
            lines.append(f"{counted}{most}.")
        return lines
