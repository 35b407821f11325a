"""What each of a spec's figures will show, or why it cannot be drawn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from lmtl.experiments.analysis import structure_words
from lmtl.experiments.analysis.look import Look, chosen_columns, chosen_datasets, look_of
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.marks import Marks
from lmtl.experiments.analysis.panels import tables_of
from lmtl.experiments.analysis.sharing import Ruling
from lmtl.experiments.analysis.wording import some
from lmtl.experiments.evaluate.outcomes import Structure
from lmtl.experiments.records.run import DATA, DatasetInfo
from lmtl.experiments.spec.schema import FigureSpec
from lmtl.experiments.spec.titles import Title

_MOST_PANELS = 12
_CURVES = {"task-sequence": ["error", "relative_rmse"], "sample-stream": ["mistake_rate"]}
_CAPTIONS = {
    "scores": "Scores over the splits",
    "lines": "Mean over the splits",
    "walk": "What each change does to the mean score",
    "weights": "Weights learned on the first split",
    "relations": "Task relations learned on the first split",
    "groups": "Task groups learned on the first split",
    "tree": "The partition of tasks learned on the first split",
}
#: For each kind of structure: whether a model has it, its words, and what it takes.
_STRUCTURES: dict[str, tuple[Callable[[Structure], object], Callable[[Structure], str], str]] = {
    "weights": (lambda each: each.coef, lambda each: "", "weights to set beside planted ones"),
    "relations": (
        lambda each: each.relations and len(each.tasks) > 1,
        structure_words.of_relations,
        "relations between 2 to 200 tasks",
    ),
    "groups": (
        lambda each: len(set(each.groups or ())) > 1,
        structure_words.of_groups,
        "two groups of tasks or more",
    ),
    "tree": (lambda each: each.tree, structure_words.of_tree, "a tree"),
}


@dataclass
class Exhibit:
    """One figure. Its kind fills one of the three lists of panels; with none, it is not drawn."""

    wanted: FigureSpec
    learners: list[str]
    look: Look
    #: With the metric to show.
    datasets: list[tuple[DatasetInfo, str]] = field(default_factory=list)
    series: list[str] = field(default_factory=list)
    #: With their titles.
    structures: list[tuple[str, Structure]] = field(default_factory=list)
    #: What the structures show.
    words: list[str] = field(default_factory=list)
    #: What was asked for and is left out.
    omissions: list[str] = field(default_factory=list)
    #: What follows its caption in a paper.
    notes: list[str] = field(default_factory=list)

    @property
    def caption(self) -> str:
        return self.wanted.title or _CAPTIONS[self.wanted.kind]

    @property
    def is_drawn(self) -> bool:
        return bool(self.datasets or self.series or self.structures)


def exhibits(lookup: Lookup, rulings: Sequence[Ruling], marks: Marks) -> Iterator[Exhibit]:
    for wanted in _figures_of(lookup):
        deserving = {r.contest.dataset.label: _did_well(r, marks, wanted) for r in rulings}
        learners = chosen_columns(lookup, wanted.learners)
        exhibit = Exhibit(wanted, learners, look_of(lookup.spec, wanted))
        if wanted.kind in _STRUCTURES:
            shown, lack = _add_structures(exhibit, lookup, deserving)
        else:
            shown, lack = _add_scores(exhibit, lookup)
        if wanted.kind == "lines" and exhibit.look.spread and (n := lookup.spec.splits) > 1:
            exhibit.notes.append(f"Bands are ± one standard error over {n} splits.")
        name = f'The {wanted.kind} figure "{exhibit.caption}"'
        if not exhibit.is_drawn:
            exhibit.omissions.append(f"{name} is not drawn: {lack}.")
        elif missing := [label for label in wanted.learners if label not in shown]:
            exhibit.omissions.append(f"{name} has nothing to show for {some(missing)}.")
        if wanted.optional:
            exhibit.omissions.clear()
        if (n_panels := len(exhibit.datasets + exhibit.structures)) > _MOST_PANELS:
            exhibit.omissions.append(f"{name} shows the first {_MOST_PANELS} of {n_panels} panels.")
            del exhibit.datasets[_MOST_PANELS:], exhibit.structures[_MOST_PANELS:]
        yield exhibit


def _figures_of(lookup: Lookup) -> list[FigureSpec]:
    if lookup.spec.figures or lookup.spec.protocol == "sizes":
        return lookup.spec.figures
    metrics = [metric for table in tables_of(lookup) for metric in table.metrics]
    is_swept = any(entry.sweep for entry in lookup.spec.datasets.values())
    figures = [FigureSpec(kind="lines" if is_swept else "scores", metrics=metrics, optional=True)]
    if lookup.spec.protocol in _CURVES and not is_swept:
        curves = [*lookup.spec.metrics, *_CURVES[lookup.spec.protocol]]
        figures.append(FigureSpec(kind="lines", metrics=curves, optional=True))
    return figures


def _did_well(ruling: Ruling, marks: Marks, wanted: FigureSpec) -> list[str]:
    """The structure that a poor model found says nothing about the tasks.

    A learner must be marked and ahead of the best that does not share. Groups are no finding
    while one model for all does as well.
    """
    contest, sharing = ruling.contest, ruling.contest.lookup.spec.sharing
    assert sharing is not None
    marked = marks.of(contest) or contest.ranking[:1]
    if ruling.floor in marked or (wanted.kind in ("groups", "tree") and sharing.pooled in marked):
        return []
    bar = contest.merit(ruling.controls[0]) if ruling.controls else -float("inf")
    return [label for label in marked if contest.merit(label) > bar]


def _add_scores(exhibit: Exhibit, lookup: Lookup) -> tuple[set[str], str]:
    """Returns the learners that are shown, and what is lacking if none is."""
    metrics, shown = exhibit.wanted.metrics, set[str]()
    if (against := exhibit.wanted.against) and against not in lookup.spec.columns:
        return shown, f"the run has no {against} to set its lines against"
    datasets = chosen_datasets(lookup, exhibit.wanted.rows)
    if exhibit.wanted.kind == "lines":
        for name in dict.fromkeys(name for each in datasets for name in (each.entry, each.label)):
            if found := [c for c in exhibit.learners if lookup.series(name, c, metrics)[0]]:
                exhibit.series.append(name)
                shown.update(found)
        return shown, f"none of its learners has a curve or a sweep of {' or '.join(metrics)}"
    for dataset in datasets:
        metric = lookup.metric(dataset, metrics) or ""
        if found := [c for c in exhibit.learners if lookup.summary(dataset, c, metric)]:
            exhibit.datasets.append((dataset, metric))
            shown.update(found)
    return shown, f"none of its learners has {' or '.join(metrics)}"


def _add_structures(
    exhibit: Exhibit, lookup: Lookup, deserving: dict[str, list[str]]
) -> tuple[set[str], str]:
    """What was planted comes first. Returns as `_add_scores` does."""
    (has, in_words, needed), run, shown = _STRUCTURES[exhibit.wanted.kind], lookup.run, set()
    for dataset in chosen_datasets(lookup, exhibit.wanted.rows):
        stored = run.structures.get(dataset.label, {})
        labels = [
            label
            for label in exhibit.learners
            if label in deserving.get(dataset.label, stored) and label in stored
            if has(stored[label])
        ]
        shown.update(labels)
        if labels and DATA in stored and has(stored[DATA]):
            labels.insert(0, DATA)
        for label in labels:
            title = "Planted" if label == DATA else run.column_title(label)
            if len(lookup.datasets) > 1:
                title = Title.joined(run.dataset_title(dataset), ": ", title)
            exhibit.structures.append((title, stored[label]))
            if words := in_words(stored[label]):
                exhibit.words.append(f"{title}: {words}")
    return shown, f"none of its learners{' that did well' if deserving else ''} has {needed}"
