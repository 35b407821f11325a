"""The members' scores, weighted by how well they predicted held-out examples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.additive.member import try_additive
from lmtl.learners.auto.matrices import row_blocks
from lmtl.learners.auto.process.member import Process, Tuned, try_process, try_words
from lmtl.learners.auto.selection import try_selection
from lmtl.learners.auto.training_set import Candidate, Member, TrainingSet
from lmtl.learners.auto.trees.boosters import try_trees
from lmtl.learners.likelihoods import Likelihood
from lmtl.learners.restored import require

#: With fewer examples than these, held-out loss cannot choose, and the process stands alone.
_FEWEST_EXAMPLES = 40
#: The prior precision that draws the weights together, and the one that makes them sum to 1.
_EVENNESS, _WHOLENESS = 32.0, 1e8
_SMALLEST_WEIGHT = 0.04
_STEPS = 6
_FEW_TARGETS, _LITTLE_SHARED = 4, 0.2
#: Sharp trees are tried where trees take this share of the additive model's deviance away.
_SIGN_OF_THRESHOLDS = 0.03
#: The share of held-out examples on which no member is pulled towards the others.
_USUAL_SHARE = 0.99
_TOLERATED_RISE, _STANDARD_ERRORS = 1.2, 3.0


@dataclass(frozen=True)
class Blend:
    members: dict[str, Member]
    weights: dict[str, float]
    #: A member counts as no further than this from the members' median.
    reach: float
    #: What the process found out about the tasks, whether or not it earned a weight.
    tuned: Tuned
    #: The mean and the standard deviation of a held-out example's deviance.
    usual_deviance: tuple[float, float]

    @classmethod
    def fit(cls, data: TrainingSet) -> tuple[Self, FloatArray]:
        """The blend, and the held-out scores of the examples that are scored."""
        tuned, process = try_process(data)
        candidates = _with_rivals(process, tuned, data)
        weights = _weigh([each.held_out for each in candidates.values()], data)
        kept = {name: float(w) for name, w in zip(candidates, weights, strict=True) if w}
        members = {name: candidates[name].finish() for name in kept}
        held_out = np.array([candidates[name].held_out[data.is_scored] for name in kept])
        blend = cls(members, kept, 0.0, tuned, (0.0, 0.0))
        if not held_out.size:
            return blend, np.zeros(0)
        strays = np.abs(held_out - blend._median(held_out)).max(axis=0)
        blend = replace(blend, reach=float(np.quantile(strays, _USUAL_SHARE)))
        scores = blend._combined(held_out)
        deviances = data.likelihood.deviances(data.examples.y[data.is_scored], scores)
        usual = float(deviances.mean()), float(deviances.std())
        return replace(blend, usual_deviance=usual), scores

    @property
    def converged(self) -> bool:
        return all(each.converged for each in self.members.values() if isinstance(each, Process))

    def scores(self, X: Matrix, tasks: IndexArray, likelihood: Likelihood) -> FloatArray:
        each = [member.scores(X, tasks, likelihood) for member in self.members.values()]
        return self._combined(np.array(each))

    def scores_by_task(self, X: Matrix, n_tasks: int, likelihood: Likelihood) -> FloatArray:
        def table(member: Member, rows: Matrix) -> FloatArray:
            if isinstance(member, Process):
                return member.scores(rows, None, likelihood)
            n_rows = rows.shape[0]
            repeated, tasks = (
                rows[np.arange(n_rows).repeat(n_tasks)],
                np.tile(np.arange(n_tasks), n_rows),
            )
            return member.scores(repeated, tasks, likelihood).reshape(n_rows, n_tasks)

        if list(self.members) == ["process"]:
            return table(self.members["process"], X)
        blocks = (
            X[rows] for rows in row_blocks(X.shape[0], n_tasks * max(X.size // X.shape[0], 1))
        )
        each = (
            np.array([table(member, rows) for member in self.members.values()]) for rows in blocks
        )
        return np.vstack([*map(self._combined, each)])

    def updated(self, data: TrainingSet) -> Self:
        members = {name: member.updated(data) for name, member in self.members.items()}
        process = members.get("process")
        tuned = process.tuned if isinstance(process, Process) else self.tuned.with_tasks(data)
        return replace(self, members=members, tuned=tuned)

    def fits_badly(
        self, X: Matrix, y: FloatArray, tasks: IndexArray, likelihood: Likelihood
    ) -> bool:
        mean, spread = self.usual_deviance
        found = likelihood.deviances(y, self.scores(X, tasks, likelihood)).mean()
        return bool(found > _TOLERATED_RISE * mean + _STANDARD_ERRORS * spread / np.sqrt(len(y)))

    def check(self, n_tasks: int, n_features: int) -> None:
        require(self.members and self.members.keys() == self.weights.keys(), "members")
        self.tuned.check(n_tasks)
        for member in self.members.values():
            member.check(n_tasks, n_features)

    def _combined(self, scores: FloatArray) -> FloatArray:
        """Of the members, along the first axis. On an odd row, one of them may go far astray."""
        if len(scores) == 1:
            return np.asarray(scores[0])
        median = self._median(scores)
        strays = np.clip(scores - median, -self.reach, self.reach)
        return np.asarray(median + np.tensordot([*self.weights.values()], strays, 1))

    def _median(self, scores: FloatArray) -> FloatArray:
        """Votes go by the root of the weight, so that two light members can outvote a heavy one."""
        order, votes = np.argsort(scores, axis=0), np.sqrt([*self.weights.values()])
        totals = (votes / votes.sum())[order].cumsum(axis=0)
        middle = np.take_along_axis(order, np.argmax(totals >= 0.5, axis=0)[None], axis=0)
        return np.asarray(np.take_along_axis(scores, middle, axis=0)[0])


def _with_rivals(process: Candidate, tuned: Tuned, data: TrainingSet) -> dict[str, Candidate]:
    found = {"process": process}

    def enter(name: str, candidate: Candidate | None) -> None:
        if candidate is not None:
            found[name] = candidate

    if len(data.examples) >= _FEWEST_EXAMPLES and data.folds() and np.ptp(data.examples.y):
        enter("words", try_words(data))
        if data.table.width and not _are_unlike_targets(tuned, data):
            found["additive"], corrected_share = try_additive(data)
            enter("smooth trees", try_trees(data, [*found.values()], sharp=False))
            if corrected_share > _SIGN_OF_THRESHOLDS:
                enter("sharp trees", try_trees(data, [*found.values()], sharp=True))
        enter("own columns", try_selection(data, [*found.values()], pooled=False))
        enter("shared columns", try_selection(data, [*found.values()], pooled=True))
    return found


def _are_unlike_targets(tuned: Tuned, data: TrainingSet) -> bool:
    """Whether many tasks label the same rows, each in its own way, as digits do.

    The additive model and the trees start from what all tasks share, which then is nothing.
    """
    examples, weights = data.examples, tuned.hyperparameters.task_weights
    are_many = examples.has_shared_rows and examples.n_tasks > _FEW_TARGETS
    return bool(are_many and weights[1] < _LITTLE_SHARED * weights.sum())


def _weigh(held_out: list[FloatArray], data: TrainingSet) -> FloatArray:
    """Weights of sum 1, none negative, by Newton's steps on the held-out deviance."""
    weights = np.full(len(held_out), 1 / len(held_out))
    if len(held_out) == 1:
        return weights
    examples, likelihood = data.examples.take(data.is_scored), data.likelihood
    scores, dispersion = np.column_stack(held_out)[data.is_scored], 1.0
    if likelihood.has_dispersion:
        least = min(data.deviance(each, data.is_scored) for each in held_out)
        dispersion = max(least / len(examples), 1e-20)
    prior = np.sqrt(_EVENNESS) * np.column_stack([np.eye(len(weights)), weights])
    for _ in range(1 if likelihood.is_gaussian else _STEPS):
        blended = scores @ weights
        target, noise = likelihood.site(examples.y, blended)
        # Differences from the present blend keep the sum's large prior apart from the labels.
        rows = np.column_stack([scores, target]) - blended[:, None]
        rows *= np.sqrt(examples.weights / noise / dispersion)[:, None]
        whole = np.full(len(weights) + 1, np.sqrt(_WHOLENESS * len(rows)))
        system = np.vstack([whole, rows, prior])
        weights = nnls(system[:, :-1], system[:, -1])[0]
    weights *= weights >= _SMALLEST_WEIGHT
    return np.asarray(weights / weights.sum())
