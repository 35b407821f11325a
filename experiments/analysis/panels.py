"""A spec's tables, filled in: ours beside the published, with verdicts and marks."""

from dataclasses import dataclass, field, replace
from functools import partial

from lmtl.experiments.analysis.contest import Contest
from lmtl.experiments.analysis.look import Look, chosen_columns, chosen_datasets, look_of
from lmtl.experiments.analysis.lookup import Lookup, summarise
from lmtl.experiments.analysis.marks import Marks
from lmtl.experiments.analysis.sharing import verdict_metric
from lmtl.experiments.analysis.task_gains import task_metric
from lmtl.experiments.analysis.verdicts import Summary, Verdict, verdict
from lmtl.experiments.evaluate.metric_names import Metric
from lmtl.experiments.records.run import DATA, DatasetInfo
from lmtl.experiments.spec.metrics import wanted_metrics
from lmtl.experiments.spec.schema import TableSpec
from lmtl.experiments.spec.titles import GroupedTitle, Title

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
    #: Shown in place of a figure, as for wins, ties and losses.
    text: str = ""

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
    look: Look = field(default_factory=Look)
    #: What is said of this table alone.
    notes: list[str] = field(default_factory=list)

    def transposed(self) -> Panel:
        flipped = [list(column) for column in zip(*self.entries, strict=True)]
        return replace(
            self,
            corner="Learner",
            row_titles=self.column_titles,
            column_titles=self.row_titles,
            entries=flipped,
        )


def tables_of(lookup: Lookup) -> list[TableSpec]:
    """The spec's tables, and one for each metric that a verdict quotes and they do not show."""
    tables = _asked_for(lookup)
    first: dict[str, None] = {}
    last: dict[str, None] = {}
    for dataset in lookup.datasets if lookup.spec.sharing else ():
        if metric := verdict_metric(lookup, dataset):
            shown = {name for table in tables for name in _metrics_shown(lookup, table, dataset)}
            first |= dict.fromkeys({metric} - shown)
            last |= dict.fromkeys({task_metric(lookup, dataset, metric)} - shown - {metric})
    for dataset in lookup.datasets:  # fits measure it unasked where there are many classes
        if lookup.metric(dataset, ["log_loss"]) and "log_loss" not in wanted_metrics(lookup.spec):
            last["log_loss"] = None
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
    datasets = chosen_datasets(lookup, table.rows)
    entries = [
        [_entry(lookup, table, dataset, DATA, m, m) for m in table.metrics] for dataset in datasets
    ]
    rows = [lookup.run.dataset_title(dataset) for dataset in datasets]
    columns = [lookup.run.metrics[metric].title for metric in table.metrics]
    look = look_of(lookup.spec, table)
    return Panel(table.title or "Sizes", "Dataset", rows, columns, entries, look)


def _scores(lookup: Lookup, table: TableSpec, marks: Marks) -> Panel:
    run, look = lookup.run, look_of(lookup.spec, table)
    columns = chosen_columns(lookup, table.columns)
    titles, entries, headings = [], [], []
    for dataset in chosen_datasets(lookup, table.rows):
        shown = _metrics_shown(lookup, table, dataset)
        # A dataset with no result at all still shows why, in the tables that would hold it.
        is_published = look.show_published and dataset.label in table.published
        is_first = table == tables_of(lookup)[0] and (
            look.show_published or not dataset.unavailable
        )
        if lookup.metric(dataset, list(run.metrics)) is None and (is_published or is_first):
            shown = table.metrics[:1]
        for metric in shown:
            best = marks.of(Contest(lookup, dataset, metric))
            line = []
            for label in columns:
                published_as = lookup.spec.learners[label].published_as or label
                entry = _entry(lookup, table, dataset, label, metric, published_as)
                line.append(replace(entry, is_among_best=label in best))
            entries.append(line)
            titles.append(run.dataset_title(dataset))
            measure = lookup.run.metrics[metric]
            headings.append(
                measure.title + look.arrow(SPEED_UP if table.speed_up_over else measure)
            )
    is_mixed, distinct = len(set(headings)) > 1, list(dict.fromkeys(headings))
    used = [i for i in range(len(columns)) if any(line[i].absence != "n/a" for line in entries)]
    for row, heading in enumerate(headings if is_mixed else ()):
        if table.all_metrics:
            titles[row] = GroupedTitle.joined(titles[row], ": ", heading)
        elif heading != headings[0] or look.arrows or look.caption:
            titles[row] = Title.joined(titles[row], f" ({heading})")
    panel = Panel(
        table.title or ", ".join(distinct if table.all_metrics else distinct[:1]),
        "Dataset",
        titles,
        [run.column_title(columns[i]) for i in used],
        [[line[i] for i in used] for line in entries if used],
        look,
    )
    panel = panel.transposed() if table.transpose and panel.entries else panel
    # A caption of the author's own need not name the metric.
    names_metric = len(distinct) == 1 and (look.arrows or look.caption)
    if names_metric and table.speed_up_over:
        distinct = [look.heading(SPEED_UP)]
    return replace(panel, corner=distinct[0]) if names_metric else panel


def _metrics_shown(lookup: Lookup, table: TableSpec, dataset: DatasetInfo) -> list[str]:
    measured = [name for name in table.metrics if lookup.metric(dataset, [name])]
    return measured if table.all_metrics else measured[:1]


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
    key = dataset.label, learner, name
    if values is None or not (values == values).any():
        absence = _absence(lookup, dataset, learner, name)
        return PanelEntry(metric, absence=absence, published=published, key=key)
    ours = summarise(values)
    if published is None:
        return PanelEntry(metric, ours, key=key)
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
