"""Fitting, updating, saving and applying a model of a user's file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import joblib
import pandas as pd
from sklearn.base import clone

from lmtl.data_loaders.file_model.examples import Examples
from lmtl.data_loaders.file_model.history import FileHistory
from lmtl.data_loaders.file_model.interval_columns import with_intervals
from lmtl.data_loaders.file_model.learning import learn, learn_more, new_features
from lmtl.data_loaders.file_model.output import output_frame
from lmtl.data_loaders.file_model.predictions import prediction_columns
from lmtl.data_loaders.file_model.repeated_options import (
    check_same_columns,
    check_same_group,
    check_same_learner,
)
from lmtl.data_loaders.file_model.shift import report
from lmtl.data_loaders.file_model.shift.profile import Profile
from lmtl.data_loaders.user_files import FileLayout, FileRows, Source, UserData, read_rows
from lmtl.data_loaders.user_files.cells.spelling import as_names, counted, show
from lmtl.data_loaders.user_files.layout import DateOrder
from lmtl.data_loaders.user_files.preprocessing import TablePreprocessor
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.learners.history import AbsentRows, kept_rows
from lmtl.learners.online import OnlineLearner
from lmtl.registry import LEARNERS
from lmtl.saving import model_file
from lmtl.saving.history_file import history_path, is_history
from lmtl.saving.locking import locked
from lmtl.task_ids import sort_key

type StrPath = str | os.PathLike[str]

#: The options that each further file may set for itself.
_FILE_FORMAT = ("decimal", "date_order", "sheet", "encoding", "header")
_EXTRAS = ("layout", "preprocessor", "profile", "updates")
_HISTORY = ("history_", "_absent_history_")


@dataclass
class FileModel:
    learner: Learner
    layout: FileLayout
    #: An update may add features. It leaves the earlier ones as they are, unless it starts again.
    preprocessor: TablePreprocessor
    profile: Profile
    #: A digest of the rows of each update so far.
    updates: tuple[str, ...] = ()
    #: What the latest call skipped or assumed.
    notes: list[str] = field(default_factory=list)
    #: Whether a regression model is made ready for intervals, at the cost of a few more fits.
    intervals: bool = True
    #: Kept if the learner keeps its rows too.
    history_: FileHistory | None = field(default=None, repr=False)
    _absent_history_: AbsentRows | None = field(default=None, repr=False)

    @classmethod
    def fit(cls, learner: Learner, read: UserData, *, intervals: bool = True) -> Self:
        data = read.data
        if not learner.learns(data.problem):
            kinds = " and ".join(learner.problems)
            raise InputError(f"{type(learner).__name__} learns {kinds} only, not {data.problem}")
        if (problem := learner.get_params().get("problem")) not in (None, "auto", data.problem):
            raise InputError(f"the target was read as {data.problem}; pass --problem {problem}")
        if problem is not None:
            learner.set_params(problem=data.problem)
        rows = Examples.of(data, read.layout)
        preprocessor = learn(learner, rows, intervals=intervals)
        profile = Profile.learn(rows, preprocessor)
        model = cls(learner, read.layout, preprocessor, profile, intervals=intervals)
        if model.keeps_rows:
            model.history_ = FileHistory(deepcopy(replace(rows)), read.spare, data.n_rows)
        return model

    @property
    def keeps_rows(self) -> bool:
        return "history_" in vars(self.learner)

    @classmethod
    def load(cls, path: StrPath, *, history: bool = True) -> Self:
        """With `history=False`, the training rows are not read: predicting does not need them."""
        return cls._of_saved(path, *model_file.load_with_extras(path, history=history))

    @classmethod
    def _of_saved(cls, path: StrPath, learner: Any, extras: dict[str, Any]) -> Self:
        if isinstance(inner := getattr(learner, "model_", None), cls):  # a saved estimator
            return inner
        if "n_updates" in extras:  # format 1 only counted them, so the file stands for its updates
            extras["updates"] = (joblib.hash(Path(path).read_bytes()),) * extras["n_updates"]
        if not extras.keys() >= set(_EXTRAS):
            raise InputError(f"{path} was saved from Python and knows no columns; use lmtl.load")
        return cls(
            learner, **{name: extras[name] for name in extras.keys() & {*_EXTRAS, *_HISTORY}}
        )

    @classmethod
    @contextmanager
    def updating(cls, path: StrPath) -> Iterator[Self]:
        """The saved model, which is saved again if the block ends well. Other writers wait."""
        with locked(Path(path)):
            saved, extras = model_file.load_with_extras(path)
            if not isinstance(saved, Learner):
                raise InputError(
                    f"{path} holds a {type(saved).__name__}; update it with lmtl.load, "
                    "partial_fit and lmtl.save"
                )
            model = cls._of_saved(path, saved, extras)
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
            saved = cls.load(path, history=False).updates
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
            second = history_path(path)
            if self.history_ and not force and second.exists() and not is_history(second):
                raise InputError(
                    f"the training rows go to {second}, which holds something else; move it, or "
                    "pass --force (force=True) to replace it"
                )
            extras = {name: getattr(self, name) for name in _EXTRAS + _HISTORY}
            model_file.save(self.learner, path, extras=extras)
        told = (
            f"{second} holds the training rows. Updates need it beside the model, and predictions "
            "do not: share it only as you would share the data."
        )
        if is_history(second) and told not in self.notes:
            self.notes.append(told)

    def update(
        self,
        path: Source,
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
        group, weight = options.pop("group", None), options.pop("weight", None)
        check_same_columns(self.layout, options)
        check_same_learner(self.learner, learner, params or {})
        layout = self.layout_for_update()
        if self.history_:  # other online learners hold no rows out
            check_same_group(self.history_.spare.group, group)
        read = read_rows(path, layout, labelled=True, targets=targets, weight=weight, **file_format)
        rows = Examples.of(read, read.layout)
        dropped, order = as_names(options.get("drop")), file_format.get("date_order")
        self.learn_more(rows, read, dropped, order, accept_shift=accept_shift)

    def layout_for_update(self) -> FileLayout:
        """The layout to read further rows with. Refuses if the model cannot learn from them."""
        if not isinstance(self.learner, OnlineLearner):
            able = [
                name for name, each in LEARNERS.items() if issubclass(each.load(), OnlineLearner)
            ]
            raise InputError(
                f"{type(self.learner).__name__} is a batch learner, so fit it again on all rows; "
                f"these can be updated: {', '.join(able)}"
            )
        if not self.keeps_rows:
            return self.layout
        kept_rows(self.learner)
        kept_rows(self)
        return replace(self.layout, idle={})  # the history has those columns' earlier cells

    def learn_more(
        self,
        rows: Examples,
        read: FileRows,
        dropped: tuple[str, ...] = (),
        order: DateOrder | None = None,
        *,
        accept_shift: bool,
    ) -> None:
        """Learn from the rows that were `read`. A refusal changes nothing."""
        assert isinstance(self.learner, OnlineLearner)
        source = Path(read.table.source).name
        findings = self.profile.check(rows, self.preprocessor)
        if not accept_shift:
            report.refuse_broken_columns(findings, source, "learn from it as it is")
        digest = joblib.hash((rows.inputs, rows.y, rows.tasks))
        learned = f"Learned from {counted(len(rows.inputs), 'more row')}"
        history = self.history_ and self.history_.followed_by(rows, read.table, dropped, order)
        if history and self.history_ and history.has_outgrown(self.history_):
            columns = [
                name for name in history.rows.layout.features if name not in rows.layout.features
            ]
            learned += f", with the new features {show(columns)}" if columns else ""
            learned += f", by fitting again on all {len(history.rows.inputs):,}"
            self._start_again(history)
        else:
            if history:  # which knows the returning subjects
                rows = history.rows.take(slice(-len(rows.inputs), None))
            learner, preprocessor = learn_more(
                self.learner, self.preprocessor, rows, source, intervals=self.intervals
            )
            if n_new := preprocessor.n_features - self.preprocessor.n_features:
                learned += f", with {new_features(n_new)}"
            self.learner, self.layout, self.history_ = learner, rows.layout, history
            self.preprocessor, self.profile = (
                preprocessor,
                self.profile.extended(rows, preprocessor),
            )
        self.updates += (digest,)
        self.notes = [f"{learned}.", *read.notes, *report.notes(findings, read.table.places)]

    def _start_again(self, history: FileHistory) -> None:
        """As one fit on all the rows: word weights, medians and fences from few rows go stale."""
        layout = history.rows.layout
        if layout.task is not None:
            layout = replace(layout, task_names=tuple(sorted(layout.task_names, key=sort_key)))
        learner, rows = clone(self.learner), replace(history.rows, layout=layout)
        preprocessor = learn(learner, rows, intervals=self.intervals)
        self.learner, self.layout = learner, layout
        self.preprocessor, self.profile = preprocessor, Profile.learn(rows, preprocessor)
        self.history_ = FileHistory(replace(rows), history.spare, len(rows.inputs))

    def predict(
        self,
        path: Source,
        *,
        interval: float | None = None,
        keep: Sequence[str] = (),
        accept_shift: bool = False,
        **file_format: Any,
    ) -> pd.DataFrame:
        """One line for each of the file's rows, in its order. `warning` says what is odd in it.

        With `interval`, `lower` and `upper` take in that share of the true values. The columns in
        `keep` are carried over. A model with lags gives a forecast from each row, for each series.
        """
        read = read_rows(path, self.layout, labelled=False, keep=keep, **file_format)
        findings = self.profile.check(Examples.of(read, read.layout), self.preprocessor)
        if not accept_shift:
            source = Path(read.table.source).name
            report.refuse_broken_columns(findings, source, "predict all the same")
        X = self.preprocessor.transform(read.inputs)
        columns = prediction_columns(self.learner, self.layout, X, read.tasks)
        if interval is not None:
            columns = with_intervals(
                columns, self.learner.predict_interval(X, read.tasks, interval)
            )
        self.notes = [*read.notes, *report.notes(findings, read.table.places)]
        if unseen := read.layout.task_names[len(self.layout.task_names) :]:
            self.notes.append(f"The shared model scored tasks that it never saw: {show(unseen)}.")
        warnings = report.row_warnings(findings, len(read.inputs))
        return output_frame(path, read, keep, {**columns, "warning": warnings})
