"""Which learners are marked as among the best, in agreement with every claim and verdict."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from lmtl.experiments.analysis.contest import Contest
from lmtl.experiments.analysis.differences import Standing, corrected


@dataclass(frozen=True)
class Statement:
    """What a claim or a verdict says, as far as the marks must agree with it."""

    contest: Contest
    beaten: Collection[str] = ()
    #: Those of which it says that they were not shown to be behind.
    spared: Collection[str] = ()


class Marks:
    def __init__(self, statements: Iterable[Statement]) -> None:
        self._statements: dict[tuple[str, str], list[Statement]] = defaultdict(list)
        for statement in statements:
            self._statements[statement.contest.key].append(statement)
        self._found: dict[tuple[str, str], list[str]] = {}

    def of(self, contest: Contest) -> list[str]:
        """The ranking, down to the first learner that is beaten. Nobody, if nothing was tested."""
        if contest.key not in self._found:
            self._found[contest.key] = self._marked(contest)
        return self._found[contest.key]

    def standing(self, contest: Contest, learner: str, rival: str) -> Standing:
        """One interval cannot put behind a learner that the tests together leave marked."""
        standing = contest.lead(learner, rival).standing
        loser = {"better": rival, "worse": learner}.get(standing)
        are_contenders = {learner, rival} <= set(contest.contenders)
        return "inconclusive" if are_contenders and loser in self.of(contest) else standing

    def _marked(self, contest: Contest) -> list[str]:
        if len(contest.contenders) < 2:
            return []
        best, *others = contest.contenders
        if contest.lead(best, others[0]).df <= 0:
            return []
        statements = self._statements[contest.key]
        spared = [label for each in statements for label in each.spared]
        spared += [label for label in others if contest.lead(best, label).standing == "tied"]
        lowest_spared = min(map(contest.merit, [best, *spared]))
        beaten = [label for each in statements for label in each.beaten if label in others]
        beaten += [
            label
            for label in others
            if contest.merit(label) < lowest_spared and _is_beaten(contest, label)
        ]
        cut = max(map(contest.merit, beaten), default=-float("inf"))
        return [best, *(label for label in others if contest.merit(label) > cut)]


def _is_beaten(contest: Contest, label: str) -> bool:
    """Whether the claim that it is the best would be reversed."""
    leads = [contest.lead(label, rival) for rival in contest.contenders if rival != label]
    return "worse" in corrected(leads)
