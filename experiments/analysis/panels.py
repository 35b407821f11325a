"""A spec's tables, filled in: ours beside the published, with verdicts and marks."""

from dataclasses import dataclass, replace
from functools import partial

from lmtl.experiments.analysis.contest import Contest
from lmtl.experiments.analysis.lookup import Lookup, summarise
from lmtl.experiments.analysis.marks import Marks
from lmtl.experiments.analysis.sharing import verdict_metric
from lmtl.experiments.analysis.task_gains import task_metric
from lmtl.experiments.analysis.verdicts import Summary, Verdict, verdict
from lmtl.experiments.evaluate.metric_names import Metric
from lmtl.experiments.records.run import DATA, DatasetInfo
from lmtl.experiments.spec.schema import TableSpec

SPEED_UP = Metric("Speed-up", +1, "time")

_DEFAULT_TABLES = {
    "classification": [["auc"], ["accuracy"], ["f1"]],
    "regression": [["rmse"], ["1-nrmse"]],
    "task-sequence": [["forward_transfer"], ["backward_transfer"], ["forgetting"]],
    "sample-stream": [["mistake_rate"]],
}


@dataclass(frozen=True)
class PanelEntry:
    metric: Metric
    ours: Summary | None = None
    #: Why there is no figure of ours.
    absence: str = ""
    published: Summary | None = None
    verdict: Verdict = ""
    is_among_best: bool = False
    #: The labels of the dataset and the column, and the metric's name.
    key: tuple[str, str, str] = ("", "", "")

    @property
    def direction(self) -> str:
        """Which way ours lies from a published figure that it does not match."""
        if not (self.ours and self.published and self.verdict in ("close", "differs")):
            return ""
        return "higher" if self.ours.mean > self.published.mean else "lower"


@dataclass(frozen=True)
class Panel:
    title: str
    corner: str
    row_titles: list[str]
    column_titles: list[str]
    entries: list[list[PanelEntry]]

    def transposed(self) -> Panel:
        flipped = [list(column) for column in zip(*self.entries, strict=True)]
        return Panel(self.title, "Learner", self.column_titles, self.row_titles, flipped)


def tables_of(lookup: Lookup) -> list[TableSpec]:
    """The spec's tables, and one for each metric that a verdict quotes and they do not show."""
    tables = _asked_for(lookup)
    first: dict[str, None] = {}
    last: dict[str, None] = {}
    for dataset in lookup.datasets if lookup.spec.sharing else ():
        if metric := verdict_metric(lookup, dataset):
            shown = {lookup.metric(dataset, table.metrics) for table in tables}
            first |= dict.fromkeys({metric} - shown)
            last |= dict.fromkeys({task_metric(lookup, dataset, metric)} - shown - {metric})
            # Fits measure it unasked where there are many classes.
            last |= dict.fromkeys(
                {lookup.metric(dataset, ["log_loss"]) or metric} - shown - {metric}
            )
    added = {name: TableSpec(metrics=[name], transpose=True) for name in first | last}
    return [*map(added.pop, first), *tables, *added.values()]


def _asked_for(lookup: Lookup) -> list[TableSpec]:
    if lookup.spec.tables:
        return lookup.spec.tables
    if lookup.spec.protocol == "sizes":
        return [TableSpec(metrics=["tasks", "features", "rows", "examples"])]
    named = [[name] for name in lookup.spec.metrics]
    kinds = [*(() if named else ("classification", "regression")), lookup.spec.protocol]
    usual = [metrics for kind in kinds for metrics in _DEFAULT_TABLES.get(kind, [])]
    return [TableSpec(metrics=metrics) for metrics in named + [m for m in usual if m not in named]]


def panels(lookup: Lookup, marks: Marks) -> list[Panel]:
    make = _sizes if lookup.spec.protocol == "sizes" else partial(_scores, marks=marks)
    return [panel for table in tables_of(lookup) if (panel := make(lookup, table)).entries]


def _sizes(lookup: Lookup, table: TableSpec) -> Panel:
    entries = [
        [_entry(lookup, table, dataset, DATA, m, m) for m in table.metrics]
        for dataset in lookup.datasets
    ]
    rows = [lookup.run.dataset_title(dataset) for dataset in lookup.datasets]
    columns = [lookup.run.metrics[metric].title for metric in table.metrics]
    return Panel(table.title or "Sizes", "Dataset", rows, columns, entries)


def _scores(lookup: Lookup, table: TableSpec, marks: Marks) -> Panel:
    run, columns = lookup.run, lookup.spec.columns
    titles, entries, metrics = [], [], []
    for dataset in lookup.datasets:
        metric = lookup.metric(dataset, table.metrics)
        if metric is None:
            # A dataset with no result at all still shows why, in the tables that would hold it.
            is_empty = lookup.metric(dataset, list(lookup.run.metrics)) is None
            if not (
                is_empty and (dataset.label in table.published or table == tables_of(lookup)[0])
            ):
                continue
            metric = table.metrics[0]
        row_entries = {
            label: _entry(lookup, table, dataset, label, metric, column.published_as or label)
            for label, column in lookup.spec.learners.items()
        }
        best = marks.of(Contest(lookup, dataset, metric))
        entries.append([replace(row_entries[c], is_among_best=c in best) for c in columns])
        titles.append(run.dataset_title(dataset))
        metrics.append(lookup.run.metrics[metric].title)
    if len(set(metrics)) > 1:
        titles = [
            t if m == metrics[0] else f"{t} ({m})" for t, m in zip(titles, metrics, strict=True)
        ]
    used = [i for i in range(len(columns)) if any(line[i].absence != "n/a" for line in entries)]
    panel = Panel(
        table.title or "".join(metrics[:1]),
        "Dataset",
        titles,
        [run.column_title(columns[i]) for i in used],
        [[line[i] for i in used] for line in entries if used],
    )
    return panel.transposed() if table.transpose and panel.entries else panel


def _entry(
    lookup: Lookup,
    table: TableSpec,
    dataset: DatasetInfo,
    learner: str,
    name: str,
    published_as: str,
) -> PanelEntry:
    metric, values = lookup.run.metrics[name], lookup.values(dataset, learner, name)
    if table.speed_up_over not in ("", learner):
        metric, slowest = SPEED_UP, lookup.values(dataset, table.speed_up_over, name)
        values = None if values is None or slowest is None else slowest / values
    published = None
    if (figure := table.published.get(dataset.label, {}).get(published_as)) is not None:
        mean, std = figure if isinstance(figure, tuple) else (figure, None)
        published = Summary(mean, std, lookup.spec.published_splits)
    if values is None or not (values == values).any():
        return PanelEntry(
            metric, absence=_absence(lookup, dataset, learner, name), published=published
        )
    ours = summarise(values)
    if published is None:
        return PanelEntry(metric, ours)
    key = dataset.label, learner, name
    judged = verdict(ours, published, metric, is_substitute=bool(dataset.substitute))
    return PanelEntry(metric, ours, published=published, verdict=judged, key=key)


def _absence(lookup: Lookup, dataset: DatasetInfo, learner: str, name: str) -> str:
    if dataset.unavailable:
        return "data not available"
    if failures := lookup.failures[dataset.label, learner]:
        return f"failed {failures} of {lookup.spec.splits}"
    if lookup.lacks(dataset, learner, name):
        return "no probabilities"
    is_planned = learner in lookup.run.info.columns.get(dataset.label, {})
    has_scores = any(
        lookup.values(dataset, learner, metric) is not None for metric in lookup.run.metrics
    )
    return "not run yet" if is_planned and not has_scores else "n/a"
