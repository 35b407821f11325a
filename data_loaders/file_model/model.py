"""Fitting, updating, saving and applying a model of a user's file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, FloatArray, Matrix
from lmtl.data_loaders.file_model.locking import locked
from lmtl.data_loaders.file_model.repeated_options import check_same_columns, check_same_learner
from lmtl.data_loaders.user_files import FileLayout, FileRows, Target, UserData, read_rows
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.learners.online import OnlineLearner
from lmtl.registry import LEARNERS
from lmtl.saving import model_file
from lmtl.task_data import Preprocessor, TaskData

StrPath = str | os.PathLike[str]

#: The options that each further file may set for itself.
_FILE_FORMAT = ("decimal", "date_order", "sheet", "encoding")
_EXTRAS = ("layout", "preprocessor", "updates")


@dataclass
class FileModel:
    learner: Learner
    layout: FileLayout
    #: Learned from the first file and then frozen, as the learner's weights depend on it.
    preprocessor: Preprocessor
    #: A digest of the rows of each update so far.
    updates: tuple[str, ...] = ()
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
        if "n_updates" in extras:  # format 1 only counted them, so the file stands for its updates
            extras["updates"] = (joblib.hash(Path(path).read_bytes()),) * extras["n_updates"]
        if not extras.keys() >= set(_EXTRAS):
            raise InputError(f"{path} was saved from Python and knows no columns; use lmtl.load")
        return cls(learner, **{name: extras[name] for name in _EXTRAS})

    @classmethod
    @contextmanager
    def updating(cls, path: StrPath) -> Iterator[Self]:
        """The saved model, which is saved again if the block ends well. Other writers wait."""
        with locked(Path(path)):
            model = cls.load(path)
            yield model
            model.save(path, force=True)

    @classmethod
    def check_saving(
        cls, path: StrPath, updates: tuple[str, ...] = (), *, force: bool = False
    ) -> None:
        """Raise what `save` would for a model with these updates, so that no long fit is wasted."""
        with locked(Path(path)):
            if not force and Path(path).is_file() and Path(path).stat().st_size:
                cls._check_replaceable(path, updates)

    @classmethod
    def _check_replaceable(cls, path: StrPath, updates: tuple[str, ...]) -> None:
        """One command can make a fitted model again, but not what its updates taught it."""
        try:
            saved = cls.load(path).updates
        except InputError as error:
            raise InputError(f"{error}; pass --force (force=True) to replace it") from None
        if saved != updates[: len(saved)]:
            raise InputError(
                f"{path} has learned from later files that this model has not; pass --update "
                "(FileModel.updating) to go on from it, or --force (force=True) to replace it"
            )

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Unless forced, replace neither another's updates nor a file that is no model."""
        with locked(Path(path)):
            self.check_saving(path, self.updates, force=force)
            extras = {name: getattr(self, name) for name in _EXTRAS}
            model_file.save(self.learner, path, extras=extras)

    def update(
        self,
        path: StrPath,
        targets: Sequence[str] = (),
        *,
        learner: str | None = None,
        params: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        """Learn from another file's rows, of known or new tasks.

        `options` are those of `read_task_data`. The file may have a format of its own, but the
        other options, the learner's name and its `params` can only repeat what the model has.
        """
        file_format = {name: options.pop(name) for name in _FILE_FORMAT if name in options}
        check_same_columns(self.layout, options)
        check_same_learner(self.learner, learner, params or {})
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
        self.layout = rows.layout
        self.updates += (joblib.hash((rows.inputs, rows.y, rows.tasks)),)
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
    rows: TaskData | FileRows, layout: FileLayout, preprocessor: Preprocessor
) -> tuple[Matrix, FloatArray, Any]:
    """The arguments of `fit`, earliest row first. With a wide y, the tasks name its columns."""
    assert rows.y is not None
    order = slice(None) if rows.time is None else np.argsort(rows.time, kind="stable")
    tasks = list(layout.task_names) if rows.tasks is None else rows.tasks[order]
    return preprocessor.transform(rows.inputs[order]), rows.y[order], tasks
