"""The unit of work: one learner on one split, searched or fitted. Cells run in any process."""

import hashlib
import sys
import warnings
from abc import ABC, abstractmethod
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from lmtl.arrays import FloatArray
from lmtl.errors import InputError
from lmtl.experiments.evaluate import tuning
from lmtl.experiments.evaluate.failures import IS_DEBUGGING, describe_failure
from lmtl.experiments.evaluate.influence import tested
from lmtl.experiments.evaluate.measures import Measure, Scoring
from lmtl.experiments.evaluate.metric_names import POOLED
from lmtl.experiments.evaluate.metrics import mean_of_defined
from lmtl.experiments.evaluate.outcomes import Candidate, Outcome
from lmtl.experiments.evaluate.protocols import PROTOCOLS, outputs_of, score_tasks
from lmtl.experiments.evaluate.splits import Split, SplitId
from lmtl.experiments.evaluate.structures import learned_structure
from lmtl.experiments.execute.code_digests import module_digest
from lmtl.experiments.execute.data_digests import library_versions
from lmtl.experiments.spec.schema import Params, Tuning
from lmtl.experiments.study.factory import LearnerFactory
from lmtl.learners.base import Grid, Learner
from lmtl.task_data import TaskData


@dataclass(frozen=True)
class Cell(ABC):
    split: SplitId
    factory: LearnerFactory
    params: Params

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change the outcome."""
        code = (module_digest(__name__), self.factory.digest, library_versions())
        inputs = (self.split, sorted(self.params.items()), self._settings())
        return hashlib.sha256(repr((code, inputs)).encode()).hexdigest()[:40]

    def compute(self, data: TaskData) -> Outcome:
        """A failure is an outcome too, unless the run is being debugged."""
        stdout = sys.stdout if IS_DEBUGGING.get() else sys.stderr  # pdb's prompt needs the real one
        with warnings.catch_warnings(record=True) as caught, redirect_stdout(stdout):
            warnings.simplefilter("always")
            try:
                learner = self._learner()
                # One thread: sums then add up in one order, and times are comparable.
                with _thread_pools(self.factory.name).limit(limits=1):
                    outcome = self._outcome(learner, _split(data, self.split))
            except (Exception, SystemExit) as error:
                is_refusal = isinstance(error, InputError)
                return Outcome(failure=describe_failure(error), is_refusal=is_refusal)
        for warning in caught:
            text = " ".join(str(warning.message).split())
            if issubclass(warning.category, ConvergenceWarning):
                outcome.converged = False
            elif text not in outcome.warnings:
                outcome.warnings.append(text)
        return outcome

    @abstractmethod
    def _settings(self) -> object: ...

    @abstractmethod
    def _outcome(self, learner: Learner, split: Split) -> Outcome: ...

    def _learner(self) -> Learner:
        learner = self.factory.build(self.params)
        seeds = self.factory.open_seeds(learner) - self.params.keys()
        learner.set_params(**dict.fromkeys(seeds, self.split.integer("learner")))
        return learner


@dataclass(frozen=True)
class SearchCell(Cell):
    grid: Grid
    tuning: Tuning
    #: What to choose by, if not the usual.
    measure: Measure | None = None

    def chosen(self, outcome: Outcome) -> Params:
        return tuning.params_of(outcome.candidates[outcome.best].choice, self.grid)

    def _settings(self) -> object:
        return self.grid, self.tuning.search, self.tuning.folds, self.measure

    def _outcome(self, learner: Learner, split: Split) -> Outcome:
        new_tasks = split.identity.rule.new_tasks and learner.scores_unseen_tasks
        if (folds := split.folds(self.tuning.folds, new_tasks=new_tasks)) is None:
            warnings.warn(
                "no task has training rows to hold out, so nothing was tuned", stacklevel=1
            )
            return Outcome(candidates=[Candidate({}, None)])
        return tuning.search(learner, self.grid, folds, self.tuning.search, self.measure)


@dataclass(frozen=True)
class FitCell(Cell):
    protocol: str
    scoring: Scoring
    keeps_predictions: bool = False
    #: Record how much each test example moves each metric.
    keeps_influences: bool = False
    #: A search on this split's training rows, whose choice the fit uses.
    search: SearchCell | None = None
    #: The parameters that the search may set; it can be another learner's.
    adopts: tuple[str, ...] = ()
    #: Keeps other experiments from sharing the cell.
    owner: str = ""

    def _settings(self) -> object:
        search = self.search and self.search.key
        keeps = self.keeps_predictions, self.keeps_influences
        return self.protocol, self.scoring, keeps, search, self.adopts, self.owner

    def _outcome(self, learner: Learner, split: Split) -> Outcome:
        if self.search is None:
            return self._fit(learner, split)
        found = self.search._outcome(self.search._learner(), split)
        chosen = {n: value for n, value in self.search.chosen(found).items() if n in self.adopts}
        outcome = self._fit(learner.set_params(**chosen), split)
        outcome.candidates = [found.candidates[found.best]]
        outcome.failed_candidates = found.failed_candidates
        return outcome

    def _fit(self, learner: Learner, split: Split) -> Outcome:
        fit = PROTOCOLS[self.protocol](learner, split, self.scoring)
        picked = split.answers.pick(np.asarray(fit.outputs, dtype=np.float64))
        by_task = score_tasks(learner, split, picked)
        if self.keeps_influences and split.answers.is_regression:
            by_task["scaled_rmse"] = by_task["rmse"] / split.answers.spreads()
        scores = {metric: mean_of_defined(values) for metric, values in by_task.items()}
        if split.answers.is_regression:
            scores |= split.answers.pooled(picked)
        elif self.keeps_influences or np.isnan(by_task["auc"]).mean() > 0.25:
            scores["pooled_auc"] = split.answers.pooled_auc(picked)
        further = self._further(learner, split, picked)
        for measure, values in further:
            of_tasks = measure.by_group(split.answers, values)
            scores[measure.name] = measure.overall(split.answers, values, of_tasks)
            if measure.name not in POOLED:
                by_task[measure.name] = of_tasks
        if (n_support := getattr(learner, "n_support_", None)) is not None:
            scores["support_vectors"] = float(n_support)
        scores |= fit.scores
        for name in (name for name, value in scores.items() if np.isinf(value)):
            raise FloatingPointError(f"the model's errors are too large to add up, in {name}")
        order = np.argsort(split.task_order)
        outcome = Outcome(
            converged=bool(learner.converged_),
            scores={metric: value for metric, value in scores.items() if not np.isnan(value)},
            tasks=[str(split.data.task_names[code]) for code in split.task_order[order]],
            task_scores={metric: values[order].tolist() for metric, values in by_task.items()},
            curves=fit.curves,
            structure=learned_structure(learner, split) if self.split.index == 0 else None,
        )
        if self.keeps_influences:
            outcome.tested = tested(split, picked, split.answers.decided(learner, picked), further)
        if self.scoring.keeps_matrix:
            outcome.matrices = {name: each.tobytes() for name, each in fit.matrices.items()}
        if self.keeps_predictions:
            outcome.predictions = picked.tobytes(), split.answers.decided(learner, picked).tobytes()
        return outcome

    def _further(
        self, learner: Learner, split: Split, picked: FloatArray
    ) -> list[tuple[Measure, FloatArray]]:
        """Each metric that was asked for and that the learner can have, with what it scores."""
        asked = {each.name: each for each in self.scoring.measures}
        if split.answers.has_many_classes:
            asked.setdefault("log_loss", Measure.built_in("log_loss"))
        measures = [each for each in asked.values() if each.can_score(learner, split.data.problem)]
        outputs = {False: picked}
        if any(each.needs_probabilities for each in measures):
            outputs[True] = split.answers.pick(outputs_of(learner, split, probabilities=True))
        return [
            (each, each.values(learner, split.answers, outputs[each.needs_probabilities]))
            for each in measures
        ]


@cache
def _thread_pools(learner_name: str) -> ThreadpoolController:
    """Finding the pools is slow, so look again only for a new learner, which may load its own."""
    return ThreadpoolController()


_latest_split: list[Split] = []


def _split(data: TaskData, identity: SplitId) -> Split:
    """Cells of one split come in a row, so keeping the last lets learners share its preparation."""
    if not (_latest_split and _latest_split[0].identity == identity):
        forget_split()
        _latest_split.append(Split(data, identity))
    return _latest_split[0]


def forget_split() -> None:
    _latest_split.clear()
