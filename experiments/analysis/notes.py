"""What a reader must know to take a table the right way."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from lmtl.experiments.analysis.differences import MARGIN
from lmtl.experiments.analysis.look import look_of
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.metric_notes import metric_notes
from lmtl.experiments.analysis.panels import Panel
from lmtl.experiments.records.run import DatasetInfo

_MOST_LISTED = 8
_SCALED_RMSE = (
    "Scaled RMSE is the mean over tasks of RMSE over the target's standard deviation, so tasks "
    "count equally whatever their units."
)


def notes(lookup: Lookup, panels: list[Panel], omitted_figures: list[str]) -> list[str]:
    found = [
        *_state(lookup),
        *_omissions(lookup),
        *omitted_figures,
        *lookup.spec.notes.values(),
        *_data(lookup, lookup.datasets),
        *_coverage(lookup),
        *metric_notes(lookup, lookup.run.metrics),
        *_tuning(lookup),
        *_trouble(lookup),
        *_legend(lookup, panels),
        *(note for panel in panels for note in panel.notes),
    ]
    return list(dict.fromkeys(filter(None, found)))


def float_notes(lookup: Lookup, panel: Panel) -> list[str]:
    """Those that bear on one table, for a reader who has nothing else of the report."""
    entries = [entry for row in panel.entries for entry in row]
    shown = {entry.key[0] for entry in entries}
    datasets = [dataset for dataset in lookup.datasets if dataset.label in shown]
    found = [*_state(lookup), *panel.notes]
    if datasets:
        if lookup.spec.protocol != "sizes":
            found += _marks(lookup, panel.look.spread)
        if panel.look.show_published and any(entry.published for entry in entries):
            source = f" ({lookup.spec.source})" if lookup.spec.source else ""
            found.append(f"After pub. come the published figure{source} and how this one compares.")
        if any(entry.key[2] == "scaled_rmse" for entry in entries):
            found.append(_SCALED_RMSE)
        found += [*lookup.spec.notes.values(), *_data(lookup, datasets), *_coverage(lookup)]
        found += metric_notes(lookup, {entry.key[2] for entry in entries})
        found += [*_tuning(lookup, {entry.key[1] for entry in entries}), *_trouble(lookup)]
    return list(dict.fromkeys(filter(None, found)))


def _state(lookup: Lookup) -> Iterator[str]:
    if not lookup.run.info.is_complete:
        done = len(lookup.run.scores.drop_duplicates(["dataset", "learner", "split"]))
        planned = lookup.spec.splits * sum(map(len, lookup.run.info.columns.values()))
        yield f"This run is partial: {done} of {planned} fits are done. Run it again to finish."


def _omissions(lookup: Lookup) -> Iterator[str]:
    spec = lookup.spec
    wanted = [table.metrics for table in spec.tables] + [claim.metrics for claim in spec.claims]
    wanted += [[name] for name in spec.metrics]
    for metrics in wanted if len(lookup.run.scores) and not spec.source else ():
        if not any(lookup.metric(dataset, metrics) for dataset in lookup.datasets):
            yield f"No dataset here has {' or '.join(metrics)}, so what asks for it is left out."


def _data(lookup: Lookup, datasets: list[DatasetInfo]) -> Iterator[str]:
    has_published = any(table.published for table in lookup.spec.tables)
    for dataset in datasets:
        title = lookup.spec.datasets[dataset.entry].title or dataset.entry
        if dataset.unavailable:
            yield f"{title}: {dataset.unavailable}"
        yield from (f"{title}: {caveat}" for caveat in dataset.caveats)
        if dataset.substitute and (has_published or lookup.spec.source):
            yield f"{title} is substitute data. {dataset.substitute}"


def _coverage(lookup: Lookup) -> Iterator[str]:
    """Tasks of a user's data that a mean over tasks leaves out."""
    scores = lookup.run.task_scores
    for dataset in lookup.datasets if lookup.spec.sharing and len(scores) else ():
        title, mine = lookup.run.dataset_title(dataset), scores[scores["dataset"] == dataset.label]
        if dataset.unit != "tasks" and 0 < (tested := mine["task"].nunique()) < dataset.n_tasks:
            yield (
                f"{title}: {dataset.n_tasks - tested} of {dataset.n_tasks} tasks were never "
                "scored, since no split gave them both training and test rows."
            )
        if (
            dataset.problem == "classification"
            and 0 < (share := lookup.auc_coverage(dataset)) < 0.95
        ):
            yield f"{title}: AUC needs both classes, which {share:.0%} of tasks' test sets have."


def _tuning(lookup: Lookup, shown: Collection[str] = ()) -> Iterator[str]:
    """Of all columns, or of those that one table has `shown`."""
    tuning, pairs = lookup.spec.tuning, lookup.run.info.columns
    own = [c for c in lookup.spec.columns if not lookup.spec.learners[c].params_from]
    own = [c for c in own if c in shown or not shown]
    tuned = [c for c in own if any(c in r and r[c].chosen for r in pairs.values())]
    if not tuned or "params" in lookup.spec.notes:
        return
    names = ": " + ", ".join(map(lookup.run.column_title, tuned))
    opening, names = ("All were tuned", "") if len(tuned) == len(shown) > 1 else ("Tuned", names)
    how = f"{tuning.search} search with {tuning.folds}-fold cross-validation"
    named = [name for name in lookup.spec.metrics if lookup.run.metrics[name].needs]
    if named and tuning.metric == "auto":
        firsts = {lookup.metric(dataset, named): None for dataset in lookup.datasets}
        titles = [lookup.run.metrics[name].title for name in firsts if name]
        how += f" of {' or '.join(titles)}" if titles else ""
    if tuning.when == "each-split":
        yield f"{opening} inside each split, on its training rows, by {how}{names}."
    else:
        overlaps = any(each.test_share and not each.has_own_test_rows for each in lookup.datasets)
        caveat = " Other splits test on some of those rows, which can flatter these learners."
        yield (
            f"{opening} once, on the first split's training rows, by {how}, and kept for all "
            f"splits{names}.{caveat if overlaps else ''}"
        )


def _trouble(lookup: Lookup) -> Iterator[str]:
    run = lookup.run
    failed = defaultdict(list)
    for failure in run.info.failures:
        failed[failure.learner, failure.dataset, failure.candidate].append(failure.reason)
    for (learner, dataset, candidate), reasons in failed.items():
        what = run.column_title(learner) + (f"'s tuning candidate {candidate}" if candidate else "")
        yield f"{what} failed {len(reasons)} times on {dataset}: {reasons[0]}"
    capped = []
    for learner in lookup.spec.columns:
        pairs = [dataset[learner] for dataset in run.info.columns.values() if learner in dataset]
        if count := sum(pair.capped for pair in pairs):
            capped.append(
                f"{run.column_title(learner)} {count} of {len(pairs) * lookup.spec.splits}"
            )
        warnings = list(dict.fromkeys(text for pair in pairs for text in pair.warnings))
        yield from (
            f"{run.column_title(learner)} warned: {text}" for text in warnings[:_MOST_LISTED]
        )
    if capped:
        yield f"Fits that stopped at an iteration cap: {', '.join(capped)}."


def _legend(lookup: Lookup, panels: list[Panel]) -> Iterator[str]:
    spec = lookup.spec
    if spec.protocol != "sizes":
        yield from _marks(lookup, not panels or any(panel.look.spread for panel in panels))
        yield from _scope(lookup)
    if spec.sharing and "scaled_rmse" in set(lookup.run.scores["metric"]):
        yield _SCALED_RMSE
    if any(table.published and look_of(spec, table).show_published for table in spec.tables):
        source = spec.source or "see the spec"
        yield f"After pub. come the published figure ({source}), our verdict, and where ours lies."


def _marks(lookup: Lookup, has_spread: bool) -> Iterator[str]:
    spec = lookup.spec
    apart = [
        lookup.run.column_title(label)
        for label, column in spec.learners.items()
        if column.reference and not spec.sharing
        if any(label in columns for columns in lookup.run.info.columns.values())
    ]
    spread = " ± standard deviation" if has_spread else ""
    yield (
        (f"Mean{spread} over {spec.splits} splits. " if spec.splits > 1 else "")
        + "Bold marks the best learner on each dataset and those after it, down to the first that "
        "is clearly beaten."
        + (f" References do not compete for it: {', '.join(apart)}." if apart else "")
    )


def _scope(lookup: Lookup) -> Iterator[str]:
    """What the intervals speak of."""
    units = {dataset.unit: None for dataset in lookup.datasets if dataset.is_sample}
    scope = "They are over splits, so they speak of these datasets and not of new ones."
    if units and len(lookup.run.row_variances):
        scope = (
            f"For predictions on your data they take its {' or '.join(units)} as a sample, so they "
            "speak of new ones like these."
        )
    yield (
        f"A lead above zero is better, and is tied if its interval is within {MARGIN:.0%} of the "
        "better learner's loss. Intervals are at 95%, each alone: one can miss zero and be "
        f"inconclusive among many. {scope}"
    )
