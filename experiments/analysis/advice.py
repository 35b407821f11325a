"""The verdict on sharing in plain words: the three choices, the tasks that gain, and what next."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from lmtl.experiments.analysis import wording
from lmtl.experiments.analysis.marks import Marks
from lmtl.experiments.analysis.next_step import next_step
from lmtl.experiments.analysis.sharing import Answer, Ruling
from lmtl.experiments.analysis.task_gains import task_gains

_MOST_NAMED = 3


@dataclass(frozen=True)
class Advice:
    dataset: str
    headline: Answer
    details: list[str]
    task_gains: pd.DataFrame | None = None
    #: Which model to fit and why, and the command that does it.
    recommendation: str = ""
    command: str = ""


def advice(ruling: Ruling, marks: Marks) -> Advice:
    contest = ruling.contest
    title = contest.lookup.run.dataset_title(contest.dataset)
    details, gains = list(_details(ruling, marks)), None
    if ruling.has_learned and ruling.answer != Answer.NONE:
        gains = task_gains(contest, ruling.sharers[0], ruling.reference)
    if gains is not None:
        details += _about_tasks(ruling, gains)
    may_pay = ruling.has_learned or ruling.answer == Answer.UNSURE_OF_LEARNING
    step = next_step(ruling, marks) if may_pay else ("", "")
    return Advice(title, ruling.answer, details, gains, *step)


def _details(ruling: Ruling, marks: Marks) -> Iterator[str]:
    contest = ruling.contest
    is_tested = ruling.has_learned or ruling.answer != Answer.NONE
    if ruling.obstacle:
        yield ruling.obstacle
    if ruling.compares_choices:
        yield from _choices(ruling, marks)
        yield from _doubt(ruling)
    if is_tested:
        yield _against_floor(ruling)
    if is_tested and contest.dataset.unit == "tasks":
        yield "This is for new tasks, of which a learner that does not share knows nothing."
    if is_tested and contest.lookup.spec.splits == 1:
        yield "One split compares these fitted models; other training rows may rank them otherwise."


def _score(ruling: Ruling, label: str) -> str:
    contest = ruling.contest
    title = contest.lookup.run.column_title(label)
    return f"{title} has {contest.metric.title} {contest.scores[label]:#.4g}"


def _against_floor(ruling: Ruling) -> str:
    contest, floor = ruling.contest, ruling.floor
    best = contest.best(ruling.sharers + ruling.controls)
    title, lead = contest.lookup.run.column_title, contest.lead(best, floor)
    opening = "Something was learned" if ruling.has_learned else "No learner clearly beats it"
    is_one_of_many = lead.standing == "better" and not ruling.has_learned
    n_learners = len(ruling.sharers + ruling.controls)
    caveat = f", which is not clear among {n_learners} learners" * is_one_of_many
    how = "Repeating each last value" if ruling.is_floor_last_value else "Without the features"
    return (
        f"{how}, {_score(ruling, floor)}. {opening}: the lead of {title(best)} is "
        f"{wording.with_interval(lead)}{caveat}."
    )


def _choices(ruling: Ruling, marks: Marks) -> Iterator[str]:
    """The best of each kind of model, each against those before it."""
    contest, sharing = ruling.contest, ruling.contest.lookup.spec.sharing
    assert sharing is not None
    kinds = {
        "A model for each task": [ruling.reference],
        "One model for all": [label for label in ruling.sharers if label == sharing.pooled],
        "Sharing in part": [label for label in ruling.sharers if label != sharing.pooled],
    }
    earlier: list[str] = []
    for kind, labels in kinds.items():
        if not labels:
            yield f"{kind}: no such learner was run."
            continue
        leads = [
            f" Lead over {contest.lookup.run.column_title(rival)}: "
            f"{wording.with_interval(contest.lead(labels[0], rival))}, "
            f"{marks.standing(contest, labels[0], rival)}."
            for rival in earlier
        ]
        yield f"{kind}: {_score(ruling, labels[0])}.{''.join(leads)}"
        earlier.append(labels[0])


def _doubt(ruling: Ruling) -> Iterator[str]:
    """The comparison that keeps the verdict open."""
    if ruling.answer != Answer.UNSURE:
        return
    contest, sharer = ruling.contest, ruling.sharers[0]
    title = contest.lookup.run.column_title
    for control in [*ruling.controls, ruling.floor]:
        if (lead := contest.lead(sharer, control)).standing != "better":
            yield (
                f"The lead of {title(sharer)} over {title(control)} is "
                f"{wording.with_interval(lead)}; {wording.to_settle(lead)}."
            )
            return


def _about_tasks(ruling: Ruling, gains: pd.DataFrame) -> Iterator[str]:
    title, first = ruling.contest.lookup.run.column_title, gains.iloc[0]
    sides = {"gain": gains[gains["gain"] > 0], "lose": gains[gains["gain"] < 0][::-1]}
    metric = ruling.contest.lookup.run.metrics[first["metric"]].title
    basis = f" on {metric} with {title(first['learner'])} in place of {title(first['control'])}"
    for verb, tasks in sides.items():
        listed = "; ".join(
            f"{task.task} ({task.control_score:#.3g} to {task.score:#.3g}"
            f"{'' if pd.isna(task.rows) else f', {task.rows:,} rows'})"
            for task in tasks[:_MOST_NAMED].itertuples()
        )
        most = f", {tasks['clear'].sum()} of them clearly. Most: {listed}" if listed else ""
        yield f"Tasks that {verb}{basis}: {len(tasks)} of {len(gains)}{most}."
        basis = ""
