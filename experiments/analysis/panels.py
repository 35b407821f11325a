"""A spec's tables, filled in: ours beside the published, with verdicts and marks."""

from dataclasses import dataclass, replace

from lmtl.experiments.analysis.lookup import Lookup, summarise
from lmtl.experiments.analysis.significance import among_the_best
from lmtl.experiments.analysis.verdicts import Summary, Verdict, verdict
from lmtl.experiments.evaluate.metric_names import METRICS, Metric
from lmtl.experiments.records.run import DATA, RowInfo
from lmtl.experiments.spec.schema import Table

SPEED_UP = Metric("Speed-up", +1, "time")

_DEFAULT_TABLES = {
    "classification": [["auc"], ["accuracy"], ["f1"]],
    "regression": [["rmse"], ["1-nrmse"]],
    "task-sequence": [["forward_transfer"], ["backward_transfer"]],
    "sample-stream": [["mistake_rate"]],
}


@dataclass(frozen=True)
class Entry:
    metric: Metric
    ours: Summary | None = None
    #: Why there is no figure of ours.
    absence: str = ""
    published: Summary | None = None
    verdict: Verdict = ""
    is_among_best: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    corner: str
    row_titles: list[str]
    column_titles: list[str]
    entries: list[list[Entry]]

    def transposed(self) -> "Panel":
        flipped = [list(column) for column in zip(*self.entries, strict=True)]
        return Panel(self.title, "Learner", self.column_titles, self.row_titles, flipped)


def tables_of(lookup: Lookup) -> list[Table]:
    if lookup.spec.tables:
        return lookup.spec.tables
    if lookup.spec.protocol == "sizes":
        return [Table(metrics=["tasks", "features", "rows", "examples"])]
    kinds = ["classification", "regression", lookup.spec.protocol]
    return [Table(metrics=metrics) for kind in kinds for metrics in _DEFAULT_TABLES.get(kind, [])]


def panels(lookup: Lookup) -> list[Panel]:
    make = _sizes if lookup.spec.protocol == "sizes" else _scores
    return [panel for table in tables_of(lookup) if (panel := make(lookup, table)).entries]


def _sizes(lookup: Lookup, table: Table) -> Panel:
    entries = [
        [_entry(lookup, table, row, DATA, m, m) for m in table.metrics] for row in lookup.rows
    ]
    rows = [lookup.run.row_title(row) for row in lookup.rows]
    columns = [METRICS[metric].title for metric in table.metrics]
    return Panel(table.title or "Sizes", "Dataset", rows, columns, entries)


def _scores(lookup: Lookup, table: Table) -> Panel:
    run, columns = lookup.run, lookup.spec.columns
    titles, entries, metrics = [], [], []
    for row in lookup.rows:
        metric = lookup.metric(row, table.metrics)
        if metric is None:
            # A row with no result at all still shows why, in the tables that would hold it.
            is_empty = lookup.metric(row, list(METRICS)) is None
            if not (is_empty and (row.label in table.published or table == tables_of(lookup)[0])):
                continue
            metric = table.metrics[0]
        row_entries = {
            label: _entry(lookup, table, row, label, metric, column.published_as or label)
            for label, column in lookup.spec.learners.items()
        }
        merits = {
            label: METRICS[metric].sign * values
            for label in columns
            if (values := lookup.values(row, label, metric)) is not None
        }
        is_contest = len(merits) > 1 and lookup.spec.splits > 1
        best = among_the_best(merits, row.overlap) if is_contest else set()
        entries.append([replace(row_entries[c], is_among_best=c in best) for c in columns])
        titles.append(run.row_title(row))
        metrics.append(METRICS[metric].title)
    if len(set(metrics)) > 1:
        titles = [
            t if m == metrics[0] else f"{t} ({m})" for t, m in zip(titles, metrics, strict=True)
        ]
    used = [i for i in range(len(columns)) if any(row[i].absence != "n/a" for row in entries)]
    panel = Panel(
        table.title or "".join(metrics[:1]),
        "Dataset",
        titles,
        [run.column_title(columns[i]) for i in used],
        [[row[i] for i in used] for row in entries if used],
    )
    return panel.transposed() if table.transpose and panel.entries else panel


def _entry(
    lookup: Lookup, table: Table, row: RowInfo, learner: str, name: str, published_as: str
) -> Entry:
    metric, values = METRICS[name], lookup.values(row, learner, name)
    if table.speed_up_over not in ("", learner):
        metric, slowest = SPEED_UP, lookup.values(row, table.speed_up_over, name)
        values = None if values is None or slowest is None else slowest / values
    published = None
    if (figure := table.published.get(row.label, {}).get(published_as)) is not None:
        mean, std = figure if isinstance(figure, tuple) else (figure, None)
        published = Summary(mean, std, lookup.spec.published_splits)
    if values is None or not (values == values).any():
        return Entry(metric, absence=_absence(lookup, row, learner), published=published)
    ours = summarise(values)
    if published is None:
        return Entry(metric, ours)
    judged = verdict(ours, published, metric, is_substitute=bool(row.substitute))
    return Entry(metric, ours, published=published, verdict=judged)


def _absence(lookup: Lookup, row: RowInfo, learner: str) -> str:
    if row.unavailable:
        return "data not available"
    if failures := lookup.failures[row.label, learner]:
        return f"failed {failures} of {lookup.spec.splits}"
    is_planned = learner in lookup.run.info.pairs.get(row.label, {})
    has_scores = any(lookup.values(row, learner, metric) is not None for metric in METRICS)
    return "not run yet" if is_planned and not has_scores else "n/a"
