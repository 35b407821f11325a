"""Decides each fit's parameters, which may take tuning, and then runs the fits."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lmtl.experiments.evaluate.cells import FitCell
from lmtl.experiments.evaluate.metric_names import METRICS
from lmtl.experiments.evaluate.outcomes import Outcome
from lmtl.experiments.execute.code_digests import short_digest
from lmtl.experiments.execute.executor import Executor
from lmtl.experiments.records.assembly import Place, assemble, failed_candidates
from lmtl.experiments.records.folder import RunFolder
from lmtl.experiments.records.run import DATA, ColumnInfo, Run, RunInfo
from lmtl.experiments.records.unfinished import Unfinished
from lmtl.experiments.spec.schema import Params
from lmtl.experiments.spec.settings import plain
from lmtl.experiments.study.datasets import LoadedDataset
from lmtl.experiments.study.study import Study

#: By dataset and column: parameters for all splits, or for each.
type Choices = Mapping[tuple[str, str], list[Params]]


def run_fits(
    study: Study,
    info: RunInfo,
    executor: Executor,
    given: Choices,
    *,
    export: bool = False,
    folder: RunFolder | None = None,
) -> tuple[Run, dict[Place, Outcome]]:
    """A column with `given` parameters is not tuned. `folder` gets a note of the work to come."""
    planted = {label: each.planted for label, each in study.datasets.items() if each.planted}
    if study.spec.protocol == "sizes":
        sizes = {(label, DATA, 0): _sizes(each) for label, each in study.datasets.items()}
        return assemble(info, sizes, planted), {}
    cells, failed = _fit_cells(study, info, executor, given, export)
    if folder is not None:
        keys = [(*place, cell.key) for place, cell in cells.items()]
        Unfinished(info, str(executor.store.folder), keys, planted).leave_in(folder)
    outcomes = executor.outcomes("Fitting", cells, study.data_by_digest)
    for (dataset, column, split), cell in cells.items():
        if cell.search is not None:
            outcome = outcomes[dataset, column, split]
            chosen = {} if outcome.failure else cell.search.chosen(outcome)
            adopted = study.columns[column].adopted(chosen)
            info.columns[dataset][column].chosen.append(plain(adopted))
    return assemble(info, failed | outcomes, planted), outcomes


def _fit_cells(
    study: Study, info: RunInfo, executor: Executor, given: Choices, export: bool
) -> tuple[dict[Place, FitCell], dict[Place, Outcome]]:
    """The fits to make, and the outcomes of those whose search has failed already."""
    spec, columns = study.spec, study.columns
    tuned = {
        pair: search
        for pair in study.searches
        if spec.tuning.when != "never" and spec.learners[pair[1]].tune and pair not in given
        if (search := study.search(*pair)) is not None
    }
    once = tuned if spec.tuning.when == "once" else {}
    searched = executor.outcomes("Tuning", once, study.data_by_digest)
    choices = {pair: list(map(columns[pair[1]].named, given[pair])) for pair in given}
    for pair, outcome in searched.items():
        info.failures += failed_candidates((*pair, 0), outcome)
        if not outcome.failure:
            choices[pair] = [columns[pair[1]].adopted(once[pair].chosen(outcome))]
    problems = {label: each.data.problem for label, each in study.datasets.items()}
    scorings = {each: study.measuring.for_fits(each, export=export) for each in problems.values()}
    for (dataset, column), first in study.searches.items():
        chosen = plain(choices.get((dataset, column), []))
        info.columns.setdefault(dataset, {})[column] = ColumnInfo(
            params=plain(first.params),
            chosen=chosen,
            shares=columns[column].shares,
            code_digest=short_digest(first.factory.digest),
            is_savable=first.factory.is_registered,
            lacks=study.measuring.beyond(first.factory.build(first.params), problems[dataset]),
        )
    # Times compare only if they were measured side by side, not in different runs.
    metrics = METRICS | info.own_metrics
    is_about_time = any(metrics[table.metrics[0]].kind == "time" for table in spec.tables[:1])
    cells, failed = {}, {}
    for dataset, column, split in study.places():
        pair, first = (dataset, column), study.searches[dataset, column]
        if pair in once and searched[pair].failure:
            failed[dataset, column, split] = searched[pair]
            continue
        per_split = choices.get(pair) or [{}]
        search = study.search(dataset, column, split) if pair in tuned and not once else None
        cells[dataset, column, split] = FitCell(
            replace(first.split, index=split),
            first.factory,
            first.params | per_split[split % len(per_split)],
            spec.protocol,
            scorings[problems[dataset]],
            keeps_predictions=export,
            keeps_influences=study.datasets[dataset].info.is_sample,
            search=search,
            owner=info.name if is_about_time else "",
            adopts=tuple(columns[column].adopted(dict(search.grid))) if search else (),
        )
    return cells, failed


def _sizes(dataset: LoadedDataset) -> Outcome:
    data = dataset.data
    examples = np.count_nonzero(~np.isnan(data.y))
    sizes = {"tasks": data.n_tasks, "features": dataset.n_features, "rows": data.n_rows}
    return Outcome(scores={name: float(n) for name, n in (sizes | {"examples": examples}).items()})
