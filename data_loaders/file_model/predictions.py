"""A learner's scores as columns of predictions, in the user's own names and labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lmtl.arrays import AnyArray, FloatArray, Matrix
from lmtl.data_loaders.user_files import FileLayout, Target
from lmtl.learners.base import Learner
from lmtl.learners.one_against_rest import class_shares


def prediction_columns(
    learner: Learner, layout: FileLayout, X: Matrix, tasks: AnyArray | None
) -> dict[str, Any]:
    scores, chances = learner.decision_function(X, tasks), None
    if layout.form == "one-against-rest":
        best = np.array(learner.tasks_, dtype=object)[scores.argmax(axis=1)]
        each = {f"{task} score": scores[:, i] for i, task in enumerate(learner.tasks_)}
        if learner.gives_probabilities:
            shares = class_shares(learner.predict_proba(X))
            each |= _probability_columns(learner.tasks_, shares)
        return {"prediction": best, **each}
    if layout.classes is not None and learner.gives_probabilities:
        chances = learner.predict_proba(X, tasks)
    if tasks is not None:
        if chances is not None and layout.problem == "classification":
            chances = chances[:, 1]
        return {"task": tasks, **_answers(learner, layout.targets[0], scores, chances)}
    columns: dict[str, Any] = {}
    for i, target in enumerate(layout.targets):
        answers = _answers(
            learner, target, scores[:, i], None if chances is None else chances[:, i]
        )
        prefix = f"{target.name} " if len(layout.targets) > 1 else ""
        columns |= {prefix + name: values for name, values in answers.items()}
    return columns


def _answers(
    learner: Learner, target: Target, scores: FloatArray, chances: FloatArray | None
) -> dict[str, AnyArray]:
    if not target.labels:
        return {"prediction": scores}
    if target.positive is None:
        best = {"prediction": np.array(target.labels, dtype=object)[scores.argmax(axis=1)]}
        return best if chances is None else best | _probability_columns(target.labels, chances)
    labels = np.array(target.spellings, dtype=object)
    answers = {"prediction": labels[learner.is_positive(scores).astype(int)], "score": scores}
    return answers if chances is None else answers | {"probability": chances}


def _probability_columns(labels: Sequence[str], chances: FloatArray) -> dict[str, AnyArray]:
    return {f"probability_{label}": chances[:, code] for code, label in enumerate(labels)}
