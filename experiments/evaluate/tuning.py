"""Chooses parameters by cross-validation on training rows."""

import itertools
import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from sklearn.base import clone

from lmtl.errors import InputError
from lmtl.experiments.evaluate.class_answers import answers_of
from lmtl.experiments.evaluate.failures import describe_failure
from lmtl.experiments.evaluate.measures import Measure
from lmtl.experiments.evaluate.metrics import Answers, mean_of_defined
from lmtl.experiments.evaluate.outcomes import Candidate, Outcome
from lmtl.experiments.evaluate.spreads import target_spreads
from lmtl.experiments.spec.schema import Params, Search
from lmtl.folds import Folds
from lmtl.learners.base import Grid, Learner

MOST_CANDIDATES = 20_000

type Choice = dict[str, int]


def check_size(grid: Grid, search: Search) -> None:
    sizes = [len(values) for values in grid.values()]
    count = math.prod(sizes) if search == "grid" else sum(sizes)
    if count > MOST_CANDIDATES:
        raise InputError(
            f"a {search} search would cross-validate {count:,} candidates, over the limit of "
            f"{MOST_CANDIDATES:,}; search greedily, or shorten the grid"
        )


def params_of(choice: Choice, grid: Grid) -> Params:
    return {name: grid[name][position] for name, position in choice.items()}


def search(
    learner: Learner, grid: Grid, folds: Folds, how: Search, asked: Measure | None = None
) -> Outcome:
    """Score the candidates. Among equals the first stays, and the defaults come first."""
    measure, score = _scorer(learner, folds, asked)
    tried: list[Candidate] = []
    errors: list[Exception] = []

    def attempt(choice: Choice) -> None:
        if any(candidate.choice == choice for candidate in tried[:1]):
            return
        try:
            tried.append(
                Candidate(choice, score(clone(learner).set_params(**params_of(choice, grid))))
            )
        except Exception as error:
            errors.append(error)
            tried.append(Candidate(choice, None, describe_failure(error)))

    def best() -> int:
        merits = [-math.inf if c.score is None else measure.metric.sign * c.score for c in tried]
        return merits.index(max(merits))

    current = learner.get_params()
    attempt(
        {n: list(values).index(current[n]) for n, values in grid.items() if current[n] in values}
    )
    if how == "grid":
        for positions in itertools.product(*(range(len(values)) for values in grid.values())):
            attempt(dict(zip(grid, positions, strict=True)))
    else:
        for name, values in grid.items():
            so_far = tried[best()].choice
            for position in range(len(values)):
                if so_far.get(name) != position:
                    attempt(so_far | {name: position})
    if len(errors) == len(tried):
        raise errors[0]
    if all(candidate.score is None for candidate in tried):
        warnings.warn(
            f"{measure.name} is undefined on the folds, so it chose nothing", stacklevel=1
        )
        tried.sort(key=lambda candidate: bool(candidate.failure))
    failed = {_written(params_of(c.choice, grid)): c.failure for c in tried if c.failure}
    return Outcome(metric=measure.name, candidates=tried, best=best(), failed_candidates=failed)


def _written(params: Params) -> str:
    settings = (f"{name.replace('estimator__', '')}={value}" for name, value in params.items())
    return ",".join(settings) or "the defaults"


def _scorer(
    learner: Learner, folds: Folds, asked: Measure | None
) -> tuple[Measure, Callable[[Learner], float | None]]:
    """The metric that will be used, and a function that cross-validates a candidate by it.

    It is the first that the learner's outputs allow, and that these folds leave defined.
    """
    data = folds.data
    # A family's own cross-validation knows of neither many classes nor weights.
    is_plain = data.problem != "multiclass" and data.weights is None
    usual = ["rmse"] if data.classes is None else ["log_loss", "auc", "error"]
    if asked is not None and asked.name in usual:
        usual = usual[usual.index(asked.name) :]
    for measure in filter(None, [asked, *map(Measure.built_in, usual)]):
        by = _grouping(measure)
        answers = folds.shared(("answers", by), partial(_answers, folds, *by))
        if measure.can_score(learner, data.problem) and _is_defined(measure, answers):
            break

    def score(candidate: Learner) -> float | None:
        validate = (type(candidate) if is_plain else Learner).cross_validate
        outputs = validate(candidate, folds, probabilities=measure.needs_probabilities)
        values = measure.values(candidate, answers, answers.pick(outputs))
        found = mean_of_defined(measure.by_group(answers, values))
        return None if np.isnan(found) else found

    return measure, score


def _grouping(measure: Measure) -> tuple[bool, bool]:
    """Whether to score each task apart, and each fold.

    Scores of different fits are on different scales, and a mean of losses can be taken in any
    parts. Other metrics, such as F1, need all the rows that they can get.
    """
    is_by_fold = measure.metric.needs == "scores" or measure.name in ("error", "log_loss")
    return not measure.metric.is_pooled, is_by_fold


def _is_defined(measure: Measure, answers: Answers) -> bool:
    """Not if no group holds both classes, say. The user's might refuse this trial."""
    right = answers.y if measure.metric.needs == "predictions" else answers.perfect
    return bool(measure.formula) or not np.isnan(measure.by_group(answers, right)).all()


def _answers(folds: Folds, by_task: bool, by_fold: bool) -> Answers:
    data, n_folds = folds.data, len(folds) if by_fold else 1
    tasks, fold = data.task_codes, folds.fold_of_row * by_fold
    if tasks is None:
        tasks, fold = np.arange(data.n_tasks), fold[:, None]
    groups, n_groups = tasks * by_task * n_folds + fold, (data.n_tasks if by_task else 1) * n_folds
    answers = answers_of(data, data.y, groups, n_groups, data.weights)
    return replace(answers, spreads=cache(partial(target_spreads, data)))
