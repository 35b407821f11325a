"""A comparison of runs, for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console

from lmtl.experiments.analysis import wording
from lmtl.experiments.analysis.comparison import Comparison, Contrast, Movement
from lmtl.experiments.analysis.differences import MARGIN
from lmtl.experiments.render.terminal import new_table, text

_HEADER = ("Dataset", "Learner", "Before", "After", "Lead", "95% interval", "Test", "Standing")
_COLOURS = {"better": "green", "worse": "red"}


def show(comparison: Comparison, console: Console) -> None:
    for contrast in comparison.contrasts:
        console.print(text(f"From {contrast.first} to {contrast.later}", "bold underline"), "")
        _show_changes(contrast, console)
        for _, group in groupby(contrast.movements, lambda each: each.name):
            _show_scores(list(group), console)
        for note in contrast.notes:
            console.print(text(f"- {note}"), soft_wrap=True)
        console.print(end="\n" * bool(contrast.notes))
    for line in _legend([each for c in comparison.contrasts for each in c.movements]):
        console.print(text(f"- {line}", "dim"), soft_wrap=True)


def _show_changes(contrast: Contrast, console: Console) -> None:
    if not contrast.changes:
        console.print(text("The records show no change in settings, code or data."), end="\n\n")
        return
    table = new_table(["Change in", "", "Before", "After"])
    for change in contrast.changes:
        table.add_row(*map(text, change))
    console.print(table, "")


def _show_scores(movements: Sequence[Movement], console: Console) -> None:
    counts = Counter(each.standing for each in movements)
    tally = ", ".join(f"{count} {standing}" for standing, count in counts.most_common())
    console.print(text(f"{movements[0].metric.title}: {tally}", "bold"))
    table = new_table(_HEADER, numbers=True)
    table.columns[1].justify = "left"
    for each in movements:
        if each.standing != "same":
            scores = f"{each.before:#.4g}", f"{each.after:#.4g}", *wording.figures(each.lead)
            cells = each.dataset, each.learner, *scores, "paired" if each.is_paired else "unpaired"
            table.add_row(*map(text, cells), text(each.standing, _COLOURS.get(each.standing, "")))
    console.print(*[table][: table.row_count], "")


def _legend(movements: Sequence[Movement]) -> Iterator[str]:
    if any(each.standing == "same" for each in movements):
        yield "A score is the same, and is not listed, if it is equal on every paired split."
    if any(each.standing != "same" for each in movements):
        yield (
            "A lead above zero is for the later run. Paired scores are those of the splits that "
            "both runs have; unpaired ones take Welch's interval. Intervals are over splits, so "
            "they speak of these rows and not of new ones."
        )
        yield (
            "Better and worse are after Holm's correction among a metric's lines. Tied is within "
            f"{MARGIN:.0%} of the better loss."
        )
