"""Gathers cells' outcomes into a run's records."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from lmtl.experiments.evaluate.metric_names import POOLED
from lmtl.experiments.evaluate.outcomes import Outcome, Structure, Tested
from lmtl.experiments.records.row_variances import TASK_METRICS, row_variances
from lmtl.experiments.records.run import DATA, FRAME_COLUMNS, Failure, Run, RunInfo

#: Dataset, column and split.
type Place = tuple[str, str, int]
type _Group = tuple[tuple[Any, ...], tuple[list[Any], ...]]


def assemble(
    info: RunInfo, outcomes: Mapping[Place, Outcome], planted: Mapping[str, Structure]
) -> Run:
    """The records come in the table's order, whatever order the cells finished in."""
    info = deepcopy(info)
    datasets = {dataset.label: dataset for dataset in info.datasets}
    order = (
        {label: i for i, label in enumerate(datasets)},
        {c: i for i, c in enumerate([*info.spec.columns, DATA])},
    )
    structures = {dataset: {DATA: structure} for dataset, structure in planted.items()}
    scores: list[tuple[Any, ...]] = []
    by_task: list[_Group] = []
    curves: list[_Group] = []
    tested: dict[str, dict[str, list[Tested]]] = {}
    for place in sorted(outcomes, key=lambda p: (order[0][p[0]], order[1][p[1]], p[2])):
        (dataset, column, split), outcome = place, outcomes[place]
        info.failures += failed_candidates(place, outcome)
        if outcome.failure:
            info.failures.append(Failure(dataset, column, split, outcome.failure))
            continue
        scores += [(*place, metric, value) for metric, value in outcome.scores.items()]
        for metric, values in outcome.task_scores.items():
            by_task.append(((*place, metric), (values, outcome.tasks)))
        for curve in outcome.curves:
            names = [curve.x_name] * len(curve.x)
            curves.append(((*place, curve.metric), (curve.values, names, curve.x)))
        if (sweep := info.spec.datasets[datasets[dataset].entry].sweep) is not None:
            for metric, value in outcome.scores.items():
                point = ([value], [sweep.name], [datasets[dataset].x])
                curves.append(((datasets[dataset].entry, column, split, metric), point))
        if outcome.tested is not None:
            tested.setdefault(dataset, {}).setdefault(column, []).append(outcome.tested)
        if outcome.structure is not None:
            structures.setdefault(dataset, {})[column] = outcome.structure
        if column != DATA:
            pair = info.columns[dataset][column]
            pair.capped += not outcome.converged
            pair.warnings = list(dict.fromkeys(pair.warnings + outcome.warnings))[:3]
    task_metrics = [*TASK_METRICS, *(POOLED.get(name, name) for name in info.spec.metrics)]
    return Run(
        info,
        pd.DataFrame(scores, columns=FRAME_COLUMNS["scores"]),
        _spread(by_task, FRAME_COLUMNS["task_scores"]),
        _spread(curves, FRAME_COLUMNS["curves"]),
        _pairs(tested, "row_variances"),
        _pairs(tested if info.spec.sharing else {}, "task_row_variances", task_metrics),
        structures,
    )


def failed_candidates(place: Place, outcome: Outcome) -> list[Failure]:
    return [Failure(*place, why, params) for params, why in outcome.failed_candidates.items()]


def _pairs(
    tested: Mapping[str, Mapping[str, list[Tested]]], name: str, task_metrics: Collection[str] = ()
) -> pd.DataFrame:
    columns = FRAME_COLUMNS[name]
    lines = [
        (dataset, *line)
        for dataset, found in tested.items()
        for line in row_variances(found, task_metrics=task_metrics)
    ]
    return pd.DataFrame(lines, columns=columns)


def _spread(groups: list[_Group], names: list[str]) -> Any:
    """A frame from groups of (fixed values, lists that vary), less the undefined values."""
    if not groups:
        return pd.DataFrame(columns=names)
    fixed, varying = zip(*groups, strict=True)
    n_fixed = len(fixed[0])
    repeats = np.repeat(np.arange(len(fixed)), [len(lists[0]) for lists in varying])
    frame = pd.DataFrame(list(fixed), columns=names[:n_fixed]).take(repeats)
    for name, lists in zip(names[n_fixed:], zip(*varying, strict=True), strict=True):
        frame[name] = [item for each in lists for item in each]
    return frame.dropna(subset="value").reset_index(drop=True)
