"""Each learner's lead over one reference, with its interval: the picture that opens a report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lmtl.experiments.analysis.contest import Contest
from lmtl.experiments.analysis.differences import Difference, Standing
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.marks import Marks
from lmtl.experiments.analysis.panels import tables_of
from lmtl.experiments.analysis.sharing import Ruling


@dataclass(frozen=True)
class Lead:
    learner: str
    score: float
    difference: Difference
    standing: Standing


@dataclass(frozen=True)
class Leads:
    contest: Contest
    dataset: str
    reference: str
    #: What the reference is, as in "the best learner".
    role: str
    #: The best first.
    lines: list[Lead]

    @property
    def title(self) -> str:
        metric = self.contest.metric.title
        return f"{self.dataset}: lead in {metric} over {self.reference}, {self.role}"


def leads(lookup: Lookup, rulings: Sequence[Ruling], marks: Marks) -> Iterator[Leads]:
    """For a verdict, against what it goes by. Otherwise against the best of the first table."""
    title = lookup.run.column_title
    # Far behind, it would squeeze the rest of the picture; the verdict gives its figures.
    floors = {(each.contest, each.floor) for each in rulings if each.has_learned}
    for contest, reference, role in _references(lookup, rulings):
        lines = [
            Lead(
                title(label),
                contest.scores[label],
                contest.lead(label, reference),
                marks.standing(contest, label, reference),
            )
            for label in contest.ranking
            if label != reference and (contest, label) not in floors
        ]
        if any(line.difference.df > 0 for line in lines):
            dataset = lookup.run.dataset_title(contest.dataset)
            yield Leads(contest, dataset, title(reference), role, lines)


def _references(lookup: Lookup, rulings: Sequence[Ruling]) -> Iterator[tuple[Contest, str, str]]:
    for ruling in rulings:
        if ruling.compares_choices:
            yield ruling.contest, ruling.reference, "the best that does not share"
        elif ruling.floor in ruling.contest.scores:
            does = "forecasts no change" if ruling.is_floor_last_value else "ignores the features"
            yield ruling.contest, ruling.floor, f"which {does}"
        else:
            yield ruling.contest, ruling.contest.ranking[0], "the best"
    metrics = [metric for table in tables_of(lookup) for metric in table.metrics]
    for dataset in () if rulings else lookup.datasets:
        if metric := lookup.metric(dataset, metrics):
            contest = Contest(lookup, dataset, metric)
            role = "the best" + " but for references" * (
                contest.ranking[:1] != contest.contenders[:1]
            )
            yield from ((contest, best, role) for best in contest.contenders[:1])
