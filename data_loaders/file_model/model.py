"""Fitting, updating, saving and applying a model of a user's file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import joblib
import pandas as pd

from lmtl.data_loaders.file_model.examples import Examples
from lmtl.data_loaders.file_model.predictions import prediction_columns
from lmtl.data_loaders.file_model.repeated_options import check_same_columns, check_same_learner
from lmtl.data_loaders.file_model.shift import report
from lmtl.data_loaders.file_model.shift.profile import Profile
from lmtl.data_loaders.user_files import FileLayout, UserData, read_rows
from lmtl.data_loaders.user_files.cells.spelling import counted, show
from lmtl.data_loaders.user_files.preprocessing import TablePreprocessor
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.learners.online import OnlineLearner
from lmtl.registry import LEARNERS
from lmtl.saving import model_file
from lmtl.saving.locking import locked

type StrPath = str | os.PathLike[str]

#: The options that each further file may set for itself.
_FILE_FORMAT = ("decimal", "date_order", "sheet", "encoding")
_EXTRAS = ("layout", "preprocessor", "profile", "updates")


@dataclass
class FileModel:
    learner: Learner
    layout: FileLayout
    #: An update may add features, but leaves the meaning of the earlier ones as it is.
    preprocessor: TablePreprocessor
    profile: Profile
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
        rows, preprocessor = Examples.of(data, read.layout), TablePreprocessor().fit(data.inputs)
        X = preprocessor.transform(rows.inputs)
        order = rows.stream_order(X) if isinstance(learner, OnlineLearner) else rows.time_order()
        groups = None if data.groups is None else data.groups[order]
        learner.fit(X[order], *rows.labels(order), classes=data.classes, groups=groups)
        return cls(learner, read.layout, preprocessor, Profile.learn(rows, preprocessor))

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
        accept_shift: bool = False,
        **options: Any,
    ) -> None:
        """Learn from another file's rows, of known or new tasks.

        `options` are those of `read_task_data`. The file may have a format of its own, but the
        other options, the learner's name and its `params` can only repeat what the model has.
        """
        file_format = {name: options.pop(name) for name in _FILE_FORMAT if name in options}
        options.pop("group", None)  # an online learner holds no rows out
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
        read = read_rows(path, self.layout, labelled=True, targets=targets, **file_format)
        rows = Examples.of(read, read.layout)
        findings = self.profile.check(rows, self.preprocessor)
        if not accept_shift:
            report.refuse_broken_columns(findings, Path(path).name, "learn from it as it is")
        preprocessor = self.preprocessor.grown(rows.inputs)
        n_new = preprocessor.n_features - self.preprocessor.n_features
        order = rows.stream_order(preprocessor.transform(rows.inputs))
        inputs = rows.inputs[order]
        preprocessor = preprocessor.followed(inputs)
        profile = self.profile.extended(rows, preprocessor)
        model = deepcopy(self.learner) if n_new else self.learner  # a refusal must change nothing
        new = f"{counted(n_new, 'new feature')} (words, categories, gaps or columns)"
        if n_new:
            try:
                model.add_features(n_new)
            except InputError as error:
                raise InputError(
                    f"{Path(path).name} has {new}, but {error}; fit a new model on all rows"
                ) from None
        model.partial_fit(preprocessor.transform(inputs), *rows.labels(order))
        self.learner, self.layout = model, read.layout
        self.preprocessor, self.profile = preprocessor, profile
        self.updates += (joblib.hash((rows.inputs, rows.y, rows.tasks)),)
        learned = f"Learned from {counted(len(inputs), 'more row')}"
        self.notes = [f"{learned}, with {new}." if n_new else f"{learned}.", *read.notes]
        self.notes += report.notes(findings, read.row_numbers)

    def predict(
        self, path: StrPath, *, accept_shift: bool = False, **file_format: Any
    ) -> pd.DataFrame:
        """One line for each of the file's rows, in its order. `warning` says what is odd in it."""
        read = read_rows(path, self.layout, labelled=False, **file_format)
        findings = self.profile.check(Examples.of(read, read.layout), self.preprocessor)
        if not accept_shift:
            report.refuse_broken_columns(findings, Path(path).name, "predict all the same")
        X = self.preprocessor.transform(read.inputs)
        columns = prediction_columns(self.learner, self.layout, X, read.tasks)
        self.notes = [*read.notes, *report.notes(findings, read.row_numbers)]
        if unseen := read.layout.task_names[len(self.layout.task_names) :]:
            self.notes.append(f"The shared model scored tasks that it never saw: {show(unseen)}.")
        warnings = report.row_warnings(findings, len(read.inputs))
        return pd.DataFrame({"row": read.row_numbers, **columns, "warning": warnings})
