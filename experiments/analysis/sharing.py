"""Decides whether anything was learned on a dataset, and whether sharing between tasks helps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from lmtl.experiments.analysis.contest import Contest
from lmtl.experiments.analysis.differences import corrected
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.marks import Statement
from lmtl.experiments.records.run import DatasetInfo

#: "Nothing was learned" takes an interval that rules out cutting the floor's loss by this share:
#: an AUC of 0.7, or a tenth off the RMSE, or off the loss on many classes.
_WORTH_HAVING = {"classification": 0.4, "multiclass": 0.1, "regression": 0.1, "count": 0.1}
#: Below this many test rows, a task has so few pairs that its AUC wastes most of the evidence.
_FEW_TEST_ROWS = 8


class Answer(StrEnum):
    HELPS = "Sharing between tasks helps."
    HURTS = "Sharing between tasks hurts."
    NO_DIFFERENCE = "Sharing between tasks makes no difference."
    NO_GAIN = "Sharing between tasks brings no gain."
    UNSURE = "Too little data to tell whether to share between tasks."
    NOTHING_LEARNED = "Nothing was learned."
    UNSURE_OF_LEARNING = "Too little data to tell whether anything was learned."
    NONE = "No verdict on sharing."


@dataclass(frozen=True)
class Ruling:
    contest: Contest
    floor: str
    #: The learners that share and those that do not, less the floors; the best first.
    sharers: list[str]
    controls: list[str]
    answer: Answer = Answer.NONE
    #: Why there is no verdict.
    obstacle: str = ""
    has_learned: bool = False

    @property
    def is_floor_last_value(self) -> bool:
        sharing = self.contest.lookup.spec.sharing
        return sharing is not None and self.floor == sharing.last_value

    @property
    def reference(self) -> str:
        """What sharing is measured against."""
        return next(iter(self.controls), self.floor)

    @property
    def compares_choices(self) -> bool:
        """If nothing was learned, the kind of model is beside the point."""
        is_relevant = self.has_learned or self.answer == Answer.NONE
        return is_relevant and bool(self.sharers and self.controls)

    @property
    def statement(self) -> Statement:
        beaten = [self.floor] if self.has_learned else []
        match self.answer:
            case Answer.HELPS:
                return Statement(self.contest, beaten + self.controls)
            case Answer.HURTS:
                return Statement(self.contest, beaten + self.sharers)
            case Answer.NO_GAIN:
                return Statement(self.contest, beaten, [self.reference])
            case Answer.NO_DIFFERENCE | Answer.UNSURE:
                return Statement(self.contest, beaten, [self.reference, self.sharers[0]])
            case Answer.NOTHING_LEARNED | Answer.UNSURE_OF_LEARNING:
                return Statement(self.contest, spared=[self.floor])
        return Statement(self.contest, beaten)


def verdict_metric(lookup: Lookup, dataset: DatasetInfo) -> str | None:
    named = [name for name in lookup.spec.metrics if lookup.run.metrics[name].needs]
    return lookup.metric(dataset, named) or _usual_metric(lookup, dataset)


def _usual_metric(lookup: Lookup, dataset: DatasetInfo) -> str | None:
    """One in which tasks count equally, unless they are too small for AUCs of their own."""
    if dataset.problem == "multiclass":
        scored = [c for c in lookup.spec.columns if lookup.summary(dataset, c, "accuracy")]
        have_it = all(lookup.summary(dataset, column, "log_loss") for column in scored)
        return lookup.metric(dataset, ["log_loss" if have_it else "accuracy"])
    sizes = list(dataset.task_sizes.values()) or [0]
    n_tested = np.median(sizes) * dataset.test_share
    is_pooled = 0 < n_tested < _FEW_TEST_ROWS or lookup.auc_coverage(dataset) < 0.5
    aucs = ["pooled_auc", "auc"] if is_pooled else ["auc", "pooled_auc"]
    errors = ["scaled_rmse", "rmse"] if dataset.n_tasks > 1 else ["rmse"]
    return lookup.metric(dataset, [*aucs, *errors, "accuracy"])


def rulings(lookup: Lookup) -> Iterator[Ruling]:
    if lookup.spec.sharing is None:
        return
    for dataset in lookup.datasets:
        if metric := verdict_metric(lookup, dataset):
            yield _ruling(Contest(lookup, dataset, metric))


def _ruling(contest: Contest) -> Ruling:
    sharing = contest.lookup.spec.sharing
    assert sharing is not None
    floors = [sharing.floor, sharing.last_value]
    floor = contest.best(floors) if contest.scores.keys() >= set(floors) else sharing.floor
    columns = contest.lookup.run.info.columns[contest.dataset.label]
    learners = [label for label in contest.ranking if label not in floors]
    sharers = [label for label in learners if columns[label].shares]
    controls = [label for label in learners if label not in sharers]
    return _decided(Ruling(contest, floor, sharers, controls))


def _decided(ruling: Ruling) -> Ruling:
    contest, floor = ruling.contest, ruling.floor
    if obstacle := _obstacle(ruling):
        return replace(ruling, obstacle=obstacle)
    learners = sorted(ruling.sharers + ruling.controls, key=contest.ranking.index)
    leads = [contest.lead(label, floor) for label in learners]
    if "better" not in corrected(leads):
        if (usual := _usual_metric(contest.lookup, contest.dataset)) and usual != contest.name:
            return _by_usual_metric(ruling, Contest(contest.lookup, contest.dataset, usual))
        worth_having = _WORTH_HAVING[contest.dataset.problem] * contest.loss(floor)
        is_sure = leads[0].high <= worth_having and leads[0].standing != "better"
        answer = Answer.NOTHING_LEARNED if is_sure else Answer.UNSURE_OF_LEARNING
        return replace(ruling, answer=answer)
    ruling = replace(ruling, has_learned=True)
    if contest.dataset.n_tasks < 2 or not ruling.sharers:
        return replace(ruling, obstacle="It takes two tasks, and a learner that shares.")
    if not ruling.controls:
        return replace(ruling, obstacle="It takes a learner that does not share.")
    answer = _answer(ruling)
    columns = contest.lookup.run.info.columns[contest.dataset.label]
    for label in columns:
        # It might have overturned a verdict against its side.
        is_on_losing_side = (answer == Answer.HELPS) != columns[label].shares
        is_excused = contest.lookup.lacks(contest.dataset, label, contest.name)
        if label not in contest.scores and is_on_losing_side and not is_excused:
            return replace(ruling, obstacle=f"{contest.lookup.run.column_title(label)} failed.")
    return replace(ruling, answer=answer)


def _by_usual_metric(ruling: Ruling, usual: Contest) -> Ruling:
    """A metric can be blind to what was learned, as accuracy is where one class is rare."""
    found = _ruling(usual)
    if not found.has_learned:
        return replace(ruling, answer=found.answer)
    return replace(
        ruling,
        obstacle=f"No learner clearly beats {ruling.floor} in {ruling.contest.metric.title}, "
        f"though one does in {usual.metric.title}.",
    )


def _obstacle(ruling: Ruling) -> str:
    contest = ruling.contest
    if not contest.lookup.run.info.is_complete:
        return "The run is not finished."
    if ruling.floor not in contest.scores or not (ruling.sharers or ruling.controls):
        return f"It takes the scores of {ruling.floor} and of other learners."
    if contest.dataset.is_sample and contest.lookup.run.row_variances.empty:
        return "These records come from lmtl 0.1 and cannot speak of new cases; run it again."
    return ""


def _answer(ruling: Ruling) -> Answer:
    lead, sharers, control = ruling.contest.lead, ruling.sharers, ruling.reference
    for sharer in sharers:
        if all(lead(sharer, c).standing == "better" for c in [*ruling.controls, ruling.floor]):
            return Answer.HELPS
    if all(lead(control, sharer).standing == "better" for sharer in sharers):
        return Answer.HURTS
    closest = lead(sharers[0], control)
    if closest.standing == "tied":
        return Answer.NO_DIFFERENCE
    return Answer.NO_GAIN if closest.high <= closest.margin else Answer.UNSURE
