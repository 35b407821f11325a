"""A model that learns from users' files and predicts for them, in their own names and labels."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, FloatArray, Matrix
from lmtl.data_loaders.user_files import Layout, Rows, Target, UserData, read_rows
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.learners.online import OnlineLearner
from lmtl.registry import LEARNERS
from lmtl.saving import model_file
from lmtl.task_data import Preprocessor, TaskData

StrPath = str | os.PathLike[str]


@dataclass
class FileModel:
    learner: Learner
    layout: Layout
    #: Learned from the first file and then frozen, as the learner's weights depend on it.
    preprocessor: Preprocessor
    n_updates: int = 0
    #: What the latest call skipped or assumed.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def fit(cls, learner: Learner, read: UserData) -> Self:
        data = read.data
        if data.problem not in learner.problems:
            kinds = " and ".join(learner.problems)
            raise InputError(f"{type(learner).__name__} learns {kinds} only, not {data.problem}")
        if (problem := learner.get_params().get("problem")) not in (None, "auto", data.problem):
            raise InputError(f"the target was read as {data.problem}; pass --problem {problem}")
        if problem is not None:
            learner.set_params(problem=data.problem)
        preprocessor = data.fit_preprocessor(np.arange(data.n_rows))
        learner.fit(*_examples(data, read.layout, preprocessor), classes=data.classes)
        return cls(learner, read.layout, preprocessor)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        learner, extras = model_file.load_with_extras(path)
        if not {"layout", "preprocessor", "n_updates"} <= extras.keys():
            raise InputError(f"{path} was saved from Python and knows no columns; use lmtl.load")
        return cls(learner, extras["layout"], extras["preprocessor"], extras["n_updates"])

    def save(self, path: StrPath) -> None:
        extras = {name: getattr(self, name) for name in ("layout", "preprocessor", "n_updates")}
        model_file.save(self.learner, path, extras=extras)

    def update(self, path: StrPath, targets: Sequence[str] = (), **file_format: Any) -> None:
        """Learn from another file's rows, of known or new tasks."""
        if not isinstance(self.learner, OnlineLearner):
            able = [
                name for name, each in LEARNERS.items() if issubclass(each.load(), OnlineLearner)
            ]
            raise InputError(
                f"{type(self.learner).__name__} is a batch learner, so fit it again on all rows; "
                f"these can be updated: {', '.join(able)}"
            )
        rows = read_rows(path, self.layout, labelled=True, targets=targets, **file_format)
        self.learner.partial_fit(*_examples(rows, rows.layout, self.preprocessor))
        self.layout, self.n_updates = rows.layout, self.n_updates + 1
        self.notes = [f"Learned from {len(rows.inputs):,} more rows.", *rows.notes]

    def predict(self, path: StrPath, **file_format: Any) -> pd.DataFrame:
        """One line for each of the file's rows, in its order."""
        rows = read_rows(path, self.layout, labelled=False, **file_format)
        X, learner, layout = self.preprocessor.transform(rows.inputs), self.learner, self.layout
        self.notes = list(rows.notes)
        scores = learner.decision_function(X, rows.tasks)
        chances = None
        if layout.problem == "classification" and learner.gives_probabilities:
            chances = learner.predict_proba(X, rows.tasks)
        columns: dict[str, Any] = {"row": rows.row_numbers}
        if rows.tasks is not None:
            if unseen := rows.layout.task_names[len(layout.task_names) :]:
                shown = ", ".join(map(repr, unseen[:5])) + (", ..." if len(unseen) > 5 else "")
                self.notes.append(f"The shared model scored tasks that it never saw: {shown}.")
            positive = None if chances is None else chances[:, 1]
            columns |= {"task": rows.tasks, **self._answers(layout.targets[0], scores, positive)}
        elif layout.form == "one-against-rest":
            columns["prediction"] = np.array(learner.tasks_, dtype=object)[scores.argmax(axis=1)]
            columns |= {f"{task} score": scores[:, i] for i, task in enumerate(learner.tasks_)}
        else:
            for i, target in enumerate(layout.targets):
                answers = self._answers(
                    target, scores[:, i], None if chances is None else chances[:, i]
                )
                prefix = f"{target.name} " if len(layout.targets) > 1 else ""
                columns |= {prefix + name: values for name, values in answers.items()}
        return pd.DataFrame(columns)

    def _answers(
        self, target: Target, scores: FloatArray, chances: FloatArray | None
    ) -> dict[str, AnyArray]:
        if self.layout.problem == "regression":
            return {"prediction": scores}
        labels = np.array(target.spellings, dtype=object)
        answers = {
            "prediction": labels[self.learner.is_positive(scores).astype(int)],
            "score": scores,
        }
        return answers if chances is None else answers | {"probability": chances}


def _examples(
    rows: TaskData | Rows, layout: Layout, preprocessor: Preprocessor
) -> tuple[Matrix, FloatArray, Any]:
    """The arguments of `fit`, earliest row first. With a wide y, the tasks name its columns."""
    assert rows.y is not None
    order = slice(None) if rows.time is None else np.argsort(rows.time, kind="stable")
    tasks = list(layout.task_names) if rows.tasks is None else rows.tasks[order]
    return preprocessor.transform(rows.inputs[order]), rows.y[order], tasks
