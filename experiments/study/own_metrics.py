"""The user's own metrics: a function of one task's targets and outputs."""

import inspect
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace
from scipy.special import logit

from lmtl.arrays import FloatArray
from lmtl.errors import InputError
from lmtl.experiments.evaluate.failures import describe_failure
from lmtl.experiments.evaluate.measures import Measure
from lmtl.experiments.evaluate.metric_names import Metric, Needs
from lmtl.experiments.evaluate.metrics import Answers
from lmtl.experiments.execute.code_digests import module_digest
from lmtl.experiments.spec.schema import Params, Section
from lmtl.experiments.spec.settings import parse
from lmtl.experiments.spec.validation import convert
from lmtl.experiments.study.user_code import UserCode
from lmtl.task_data import TaskData

_MARK = "lmtl_metric"


class Stated(Section):
    """What a user may say of a metric. The rest is read from the function."""

    better: Literal["higher", "lower", "auto"] = "auto"
    needs: Literal["predictions", "scores", "probabilities", "auto"] = "auto"
    problem: Literal["classification", "regression", "any"] = "any"
    pooled: bool = False
    title: str = ""


def metric[F: Callable[..., Any]](**stated: Any) -> Callable[[F], F]:
    """Says of a `function(y, outputs)` what lmtl would otherwise work out or assume.

    Parameters
    ----------
    better : "higher" or "lower"
    needs : "predictions", "scores" or "probabilities"
    problem : "classification", "regression" or "any"
    pooled : bool
        Call it once with all tasks' rows, and not for each task.
    title : str
    """
    convert(stated, Stated)

    def mark(function: F) -> F:
        setattr(function, _MARK, stated)
        return function

    return mark


@dataclass(frozen=True)
class OwnFormula:
    label: str = field(repr=False)
    code: UserCode
    arguments: Params
    #: So that a cell's key covers this file too.
    caller: str = field(default_factory=lambda: module_digest(__name__))

    def __call__(self, answers: Answers, values: FloatArray) -> FloatArray:
        bounds, scores = answers.bounds[::2].tolist(), np.full(len(answers.sizes), np.nan)
        with self.code.in_use(), warnings.catch_warnings(action="ignore"):
            function = self.code.load()
            for group, (start, stop) in enumerate(pairwise(bounds)):
                if start < stop:
                    rows = start + np.argsort(answers.positions[start:stop])
                    weights = None if answers.weights is None else answers.weights[rows]
                    scores[group] = self.score(function, answers.y[rows], values[rows], weights)
        return scores

    def score(
        self, function: Any, y: FloatArray, values: FloatArray, weights: FloatArray | None = None
    ) -> float:
        weighted = {} if weights is None else {"sample_weight": weights}
        try:
            score = function(y, values, **weighted, **self.arguments)
        except Exception as error:
            # Many metrics are undefined on one row or one class, and say so by raising.
            if isinstance(error, ValueError | ArithmeticError) and np.ptp(y) == 0:
                return np.nan
            raise InputError(f"the metric {self.label}: {describe_failure(error)}") from error
        if np.ndim(score) or np.asarray(score).dtype.kind not in "biuf":
            found = f"shape {np.shape(score)}" if np.ndim(score) else repr(score)
            raise InputError(f"the metric {self.label} must return one number, not {found}")
        return np.nan if np.isinf(score) and np.ptp(y) == 0 else float(score)


def own_measure(
    label: str, text: str, objects: Mapping[str, Any], datasets: Sequence[TaskData]
) -> Measure:
    """From `file.py::function:key=value`, where a key that `Stated` lacks is the function's."""
    name, settings = parse(text)
    code = UserCode.of(name, "metric", objects.get(name))
    if not callable(function := code.load()) or isinstance(function, type):
        raise InputError(f"the metric {name} must be a function of targets and outputs")
    said = {key: settings[key] for key in settings if key in Stated.__struct_fields__}
    arguments = {key: settings[key] for key in settings if key not in said}
    try:
        stated = convert(getattr(function, _MARK, {}) | said, Stated)
        signature = inspect.signature(function)
        signature.bind("y", "outputs", **arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"the metric {label}, called as {label}(y, outputs): {error}") from None
    formula = OwnFormula(label, code, arguments)
    guesses = _needs([*signature.parameters, ""][1]) if stated.needs == "auto" else [stated.needs]
    found = [_described(formula, function, stated, needs, datasets) for needs in guesses]
    about = next((each for each in found if each.sign), found[-1])
    is_weighted = any(data.weights is not None and about.suits(data.problem) for data in datasets)
    if is_weighted and "sample_weight" not in signature.parameters:
        raise InputError(f"the rows have weights, so the metric {label} must take sample_weight")
    sign = {"higher": 1, "lower": -1, "auto": about.sign}[stated.better]
    if not sign and any(about.suits(data.problem) for data in datasets):
        setting = f"{text}{',' if settings else ':'}better=higher"
        how = '@lmtl.experiments.metric(better="higher")' if name in objects else setting
        raise InputError(f"which way is the metric {label} better? Write {how}, or lower")
    return Measure(label, replace(about, sign=sign), formula)


def _needs(argument: str) -> list[Needs]:
    """By the name of the second argument, as scikit-learn's metrics show it. Likelier first."""
    if re.fullmatch(r"p(_?hat)?", argument, re.IGNORECASE):
        return ["probabilities", "predictions"]
    if "prob" in argument.lower():
        return ["probabilities"]
    is_score = re.search(r"score|decision|margin|logit", argument, re.IGNORECASE)
    return ["scores" if is_score else "predictions"]


def _described(
    formula: OwnFormula, function: Any, stated: Stated, needs: Needs, datasets: Sequence[TaskData]
) -> Metric:
    """With the direction that it shows on such outputs; 0 if it shows none, or suits no dataset."""
    problem = "classification" if needs == "probabilities" else stated.problem
    about = Metric(stated.title or formula.label, 0, "score", 0.0, needs, problem, stated.pooled)
    if not (suited := [data for data in datasets if about.suits(data.problem)]):
        return about
    n_classes = min(len(data.classes or ()) for data in suited)
    is_many = all(data.problem == "multiclass" for data in suited)
    perfect, sign = _probed(formula, function, _trials(needs, n_classes, is_many))
    return replace(about, sign=sign, perfect=perfect)


def _trials(needs: Needs, n_classes: int, is_many: bool) -> list[tuple[FloatArray, FloatArray]]:
    """Targets with perfect outputs, then with outputs that are often too low, and too high."""
    rng = np.random.default_rng(0)
    y = np.arange(200.0) % n_classes if n_classes else rng.uniform(2, 9, 200)
    errors = (rng.random(200) < 0.7) * (1 if n_classes else rng.random(200))
    outputs = [np.clip(y + side * errors, 0, (n_classes or np.inf) - 1) for side in (0, -1, 1)]
    if n_classes and needs != "predictions":
        sure = np.where(np.eye(n_classes) > 0, 1 - 1e-9 * (n_classes - 1), 1e-9)
        sure = sure if needs == "probabilities" else logit(sure)
        outputs = [(sure if is_many else sure[:, 1])[each.astype(int)] for each in outputs]
    return [(y.copy(), each) for each in outputs]


def _probed(
    formula: OwnFormula, function: Any, trials: list[tuple[FloatArray, FloatArray]]
) -> tuple[float, int]:
    """Its value for perfect outputs, and its direction, or 0 if errors move it both ways."""
    try:
        with warnings.catch_warnings(action="ignore"):
            perfect, *others = (round(formula.score(function, *trial), 9) for trial in trials)
    except Exception as error:
        cause = error.__cause__ if isinstance(error, InputError) else error
        if isinstance(cause, ValueError | LookupError | ArithmeticError):
            return 0.0, 0  # it may suit the user's data alone
        raise
    signs = {(perfect > other) - (perfect < other) for other in others} - {0}
    return round(perfect, 4) if np.isfinite(perfect) else 0.0, sum(signs)
