"""Chooses parameters by cross-validation on training rows."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from sklearn.base import clone

from lmtl.errors import InputError
from lmtl.experiments.evaluate.failures import describe_failure
from lmtl.experiments.evaluate.metric_names import METRICS
from lmtl.experiments.evaluate.metrics import Answers, mean_of_defined
from lmtl.experiments.evaluate.outcomes import Candidate, Outcome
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


def search(learner: Learner, grid: Grid, folds: Folds, how: Search, metric: str) -> Outcome:
    """Score the candidates. Among equals the first stays, and the defaults come first."""
    metric, score = _scorer(learner, folds, metric)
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
        merits = [-math.inf if c.score is None else METRICS[metric].sign * c.score for c in tried]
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
    failed = {_written(params_of(c.choice, grid)): c.failure for c in tried if c.failure}
    return Outcome(metric=metric, candidates=tried, best=best(), failed_candidates=failed)


def _written(params: Params) -> str:
    settings = (f"{name.replace('estimator__', '')}={value}" for name, value in params.items())
    return ",".join(settings) or "the defaults"


def _scorer(learner: Learner, folds: Folds, metric: str) -> tuple[str, Callable[[Learner], float]]:
    """The metric that will be used, and a function that cross-validates a candidate by it."""
    answers = folds.shared("answers", lambda: _answers(folds))
    if answers.is_regression:
        metric = "rmse"
    elif metric in ("auto", "log_loss"):
        metric = "log_loss" if learner.gives_probabilities else "auc"
    if metric == "auc" and np.isnan(answers.auc(answers.y)).all():
        metric = "error"  # no fold of any task holds both classes

    def score(candidate: Learner) -> float:
        picked = answers.pick(candidate.cross_validate(folds, probabilities=metric == "log_loss"))
        if metric == "rmse":
            return answers.pooled(picked)["rmse"]
        if metric == "error":
            positive = candidate.is_positive(picked)
            return mean_of_defined(answers.classification(picked, positive)["error"])
        return mean_of_defined((answers.auc if metric == "auc" else answers.log_loss)(picked))

    return metric, score


def _answers(folds: Folds) -> Answers:
    """Grouped by task and fold: scores of different fits are on different scales."""
    data, fold = folds.data, folds.fold_of_row
    if data.task_codes is None:
        groups = np.arange(data.n_tasks) * len(folds) + fold[:, None]
    else:
        groups = data.task_codes * len(folds) + fold
    return Answers.of(data.y, groups, data.n_tasks * len(folds), data.problem == "regression")
