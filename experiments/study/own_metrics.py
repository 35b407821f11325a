"""The user's own metrics: a function of one task's targets and outputs."""

import inspect
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

import numpy as np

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
from lmtl.labels import PLAIN_PROBLEM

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
                    scores[group] = self._score(function, answers, answers.y[rows], values[rows])
        return scores

    def _score(self, function: Any, answers: Answers, y: FloatArray, values: FloatArray) -> float:
        try:
            score = function(y, values, **self.arguments)
        except Exception as error:
            # Many metrics are undefined on one row or one class, and say so by raising.
            if isinstance(error, ValueError | ArithmeticError) and np.ptp(y) == 0:
                return np.nan
            raise InputError(f"the metric {self.label}: {describe_failure(error)}") from error
        if np.ndim(score) or np.asarray(score).dtype.kind not in "biuf":
            found = f"shape {np.shape(score)}" if np.ndim(score) else repr(score)
            raise InputError(f"the metric {self.label} must return one number, not {found}")
        return np.nan if np.isinf(score) and np.ptp(y) == 0 else float(score)


def own_measure(label: str, text: str, objects: Mapping[str, Any], problems: set[str]) -> Measure:
    """From `file.py::function:key=value`, where a key that `Stated` lacks is the function's."""
    name, settings = parse(text)
    code = UserCode.of(name, "metric", objects.get(name))
    if not callable(function := code.load()) or isinstance(function, type):
        raise InputError(f"the metric {name} must be a function of targets and outputs")
    arguments = {k: v for k, v in settings.items() if k not in Stated.__struct_fields__}
    try:
        said = {key: settings[key] for key in settings.keys() - arguments.keys()}
        stated = convert(getattr(function, _MARK, {}) | said, Stated)
        signature = inspect.signature(function)
        signature.bind("y", "outputs", **arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"the metric {label}, called as {label}(y, outputs): {error}") from None
    needs = _needs([*signature.parameters, ""][1]) if stated.needs == "auto" else stated.needs
    problem = "classification" if needs == "probabilities" else stated.problem
    formula = OwnFormula(label, code, arguments)
    about = Metric(stated.title or label, 0, "score", 0, needs, problem, stated.pooled)
    suited = {PLAIN_PROBLEM[each] == "regression" for each in problems if about.suits(each)}
    perfect, poor = _probed(formula, needs, is_regression=suited == {True})
    if stated.better == "auto" and not (perfect < poor or perfect > poor):
        raise InputError(
            f"which way is the metric {label} better? Write {text}{',' if settings else ':'}"
            "better=higher, or lower"
        )
    sign = 1 if stated.better == "higher" or (stated.better == "auto" and perfect > poor) else -1
    perfect = round(perfect, 4) if np.isfinite(perfect) else 0.0
    about = Metric(about.title, sign, "score", perfect, needs, problem, stated.pooled)
    return Measure(label, about, formula)


def _needs(argument: str) -> Needs:
    """By the name of the second argument, as scikit-learn's metrics show it."""
    if re.search(r"prob|^p$|^p_?hat$", argument, re.IGNORECASE):
        return "probabilities"
    is_score = re.search(r"score|decision|margin|logit", argument, re.IGNORECASE)
    return "scores" if is_score else "predictions"


def _probed(formula: OwnFormula, needs: Needs, *, is_regression: bool) -> tuple[float, float]:
    """Its values for right outputs and for mostly wrong ones, or NaN if it refuses such data."""
    rng = np.random.default_rng(0)
    y = rng.uniform(1, 9, 200) if is_regression else np.arange(200) % 2.0
    answers = Answers.of(y, np.zeros(1, np.intp), 1, is_regression)
    right = answers.y
    wrong = np.where(rng.random(200) < 0.7, right.min() + right.max() - right, right)
    if not is_regression and needs != "predictions":
        low, high = (-20, 20) if needs == "scores" else (1e-9, 1 - 1e-9)
        right, wrong = (np.where(each > 0, high, low).astype(float) for each in (right, wrong))
    try:
        return formula(answers, right)[0], formula(answers, wrong)[0]
    except Exception as error:
        cause = error.__cause__ if isinstance(error, InputError) else error
        if isinstance(cause, ValueError | LookupError | ArithmeticError):
            return np.nan, np.nan
        raise
