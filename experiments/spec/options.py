"""The options of `lmtl run`, and what they make of a spec. No data is read here."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from inspect import signature
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from lmtl.data_loaders.catalog import DATASETS
from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.periods import MOST_PERIODS
from lmtl.experiments.spec import files
from lmtl.experiments.spec.data_names import FRAMES, label_of
from lmtl.experiments.spec.metrics import label_own_metrics, lead_with
from lmtl.experiments.spec.mix_ups import check_places
from lmtl.experiments.spec.removed import drop_removed, drop_removed_notes
from lmtl.experiments.spec.schema import ColumnSpec, DatasetSpec, FigureSpec, Spec, Sweep
from lmtl.experiments.spec.settings import parse, plain
from lmtl.experiments.spec.validation import check_all_used, check_names, convert
from lmtl.task_data import TaskData
lazy from lmtl.data_loaders.user_files import read_task_data
lazy from lmtl.data_loaders.user_files.formats.frames import is_frame

#: The spec for a dataset or a file that comes without one.
OWN_DATA = "_own-data"
#: The keywords whose command-line option is in the singular.
_PLURALS = ("learners", "add_learners", "targets")
_PATHS = {
    "experiment": "a name or a spec file",
    "data": "files, a frame, or lmtl.task_data.TaskData(X, y, tasks)",
    "test": "files or a frame",
    "params": "the file that tune wrote",
}


@dataclass(kw_only=True)
class Options:
    """A field for each keyword of `run`. A new option is a field here, and a click option."""

    experiment: str | None = None
    dataset: Sequence[str] = ()
    data: str | list[str] | None = None
    #: Any other keyword, which is one of `read_task_data`.
    file_options: dict[str, Any] = field(default_factory=dict)
    learners: Sequence[str] = ()
    add_learners: Sequence[str] = ()
    metric: Sequence[str] = ()
    profile: str = files.DEFAULT_PROFILE
    splits: int | None = None
    seed: int | None = None
    train_size: Sequence[int | float] = ()
    search: str | None = None
    folds: int | None = None
    no_group: bool = False
    new_tasks: bool = False
    params: str | None = None
    no_verdict: bool = False
    #: From Python, estimators, functions and TaskData under the names that the fields above use.
    objects: dict[str, Any] = field(default_factory=dict, init=False)
    #: From Python, column labels for learners that were given by name.
    labels: dict[str, str] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """From click or from Python, where a list may be one value and a learner an estimator."""
        options = cls()
        defaults = {each.name: each.default for each in fields(cls) if each.init}
        known = [*defaults, "target", *signature(read_task_data).parameters]
        data = keywords.pop("data") if isinstance(keywords.get("data"), TaskData) else None
        for name, value in keywords.items():
            name = "metric" if name == "metrics" else name
            if name not in known:
                raise unknown_name("option", name, known)
            if name in ("learners", "add_learners"):
                value = options._name_learners(value)
            elif name in ("dataset", "metric"):
                value = [options._name_function(each) for each in _listed(value)]
            elif name == "target" or defaults.get(name) == ():
                value = _listed(value)
            elif name in _PATHS and value is not None:
                value = options._name_paths(name, value)
            if name in defaults:
                setattr(options, name, _native(value))
            elif (value := _native(value)) not in (None, (), []):
                options.file_options["targets" if name == "target" else name] = value
        if not all(isinstance(name, str) for name in options.dataset):
            raise InputError("dataset takes a name or a function; pass your own as data=")
        if not all(isinstance(name, str) for name in options.metric):
            raise InputError("metric takes a name, or a function of targets and outputs")
        check_places(options.experiment, options.dataset, options.data)
        if data is not None:
            options.objects["data"], options.dataset = data, [*options.dataset, "data"]
        options.file_options = dict(sorted(options.file_options.items()))
        return options

    def _name_paths(self, keyword: str, given: Any) -> str | list[str] | None:
        if keyword in FRAMES and is_frame(given):
            self.objects[FRAMES[keyword]] = given
            return FRAMES[keyword]
        paths = list(given) if keyword in FRAMES and isinstance(given, list | tuple) else [given]
        for path in paths:
            if not isinstance(path, str | os.PathLike):
                raise InputError(f"{keyword} takes {_PATHS[keyword]}, not a {type(path).__name__}")
        texts = list(map(os.fspath, paths))
        return texts[0] if len(texts) == 1 else texts or None

    def _name_learners(self, given: Any) -> list[str]:
        """In a mapping, the keys label the columns."""
        names = []
        labelled = (
            given.items() if isinstance(given, Mapping) else (("", g) for g in _listed(given))
        )
        for label, learner in labelled:
            if isinstance(learner, str):
                if label and self.labels.setdefault(learner, label) != label:
                    raise InputError(f"{self.labels[learner]} and {label} are both {learner}")
                names.append(learner)
                continue
            label = label or getattr(learner, "__name__", type(learner).__name__)
            if label in self.objects:
                raise InputError(f"two learners are called {label}: pass a dict to label them")
            self.objects[label] = learner
            names.append(label)
        return names

    def _name_function(self, given: Any) -> Any:
        if not callable(given):
            return given
        word = getattr(getattr(given, "func", given), "__name__", type(given).__name__).strip("<>")
        self.objects[name := f"{len(self.objects)}::{word}"] = given
        return name

    @property
    def name(self) -> str:
        source = self.experiment or (label_of(self.data) if self.data else None)
        if source is None:
            return "+".join(parse(text)[0].rpartition("::")[2] for text in self.dataset)
        is_built_in = source == self.experiment and not source.lower().endswith(".toml")
        return source if is_built_in else Path(source.removesuffix(".gz")).stem.lstrip(".")

    @property
    def default_folder(self) -> Path:
        is_default = self.profile == files.DEFAULT_PROFILE
        return Path("runs", self.name if is_default else f"{self.name}-{self.profile}")

    @property
    def command(self) -> str:
        """The command that repeats the run; none can if Python objects took part."""
        words = ["lmtl", "run", *filter(None, [self.experiment])]
        for each in fields(self)[1:]:
            if each.init and (given := getattr(self, each.name)) != each.default:
                for name, values in (
                    given.items() if isinstance(given, dict) else [(each.name, given)]
                ):
                    for value in _listed(values):
                        words += _words(name, value)
        return "" if self.objects else shlex.join(words)

    def record(self) -> dict[str, Any]:
        """All but the Python objects, as a file can hold it."""
        kept: dict[str, Any] = plain(
            {
                name: value
                for name, value in vars(self).items()
                if name != "objects" and value != getattr(Options(), name)
            }
        )
        return kept

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        options = cls()
        vars(options).update(record)
        return options

    def spec(self) -> Spec:
        """The spec with these options applied, holding just the datasets and columns in use."""
        if not (self.experiment or self.dataset or self.data):
            raise InputError("name an experiment, a spec file, --dataset NAME or --data FILE")
        if self.file_options and not self.data:
            raise InputError(f"{_flag(next(iter(self.file_options)))} needs --data")
        path = files.find_spec(self.experiment or OWN_DATA)
        document = files.with_profile(files.read_document(path, self.profile), self.profile)
        tuning = _given(search=self.search, folds=self.folds)
        overrides = _given(splits=self.splits, seed=self.seed, tuning=tuning or None)
        convert(overrides, Spec)  # first, so that the file is not blamed for them
        try:
            spec = convert(files.merge(document, overrides), Spec)
            label_own_metrics(spec)
            check_names(spec)
            check_all_used(files.read_toml(path))
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from None
        spec.title = spec.title or self.name
        if self.metric:
            lead_with(spec, self.metric, replaces_tables=not self.experiment)
        # Naming the learners for a built-in dataset asks for a table of just those.
        is_own = self.data or any(isinstance(each, TaskData) for each in self.objects.values())
        is_own = is_own or any("::" in text for text in self.dataset)
        is_table = self.learners and not (self.experiment or is_own)
        spec.sharing = None if self.no_verdict or is_table else spec.sharing
        defined, spec.note_subjects = replace(spec), {}
        spec.datasets = self._datasets(spec)
        spec.learners = {} if spec.protocol == "sizes" else self._columns(spec)
        spec.rows, spec.columns, spec.extra_columns = list(spec.datasets), list(spec.learners), []
        if self.experiment:
            if path.parent != files.FOLDER:
                drop_removed(spec, defined, files.own_keys(path, self.profile))
            elif self.dataset or self.data or self.learners:
                drop_removed_notes(spec, defined)
            self._mark_departures(spec)
        entries = spec.datasets.values()
        if all(entry.options.keys() & {"test", "split_column"} for entry in entries):
            spec.splits = self.splits_of_fixed_rows(spec)
        elif spec.splits > MOST_PERIODS and any(
            e.chronological and not e.new_tasks for e in entries
        ):
            spec.splits = MOST_PERIODS
            spec.notes["periods"] = (
                f"Chronological data has {spec.splits} splits, one for each period."
            )
        if self.train_size:
            _set_train_sizes(spec, list(self.train_size))
        return spec

    def stated_settings(self) -> list[str]:
        """The shared and swept parameters that the user's own spec file names."""
        path = files.find_spec(self.experiment or OWN_DATA)
        own = {} if path.parent == files.FOLDER else files.own_keys(path, self.profile)
        sweeps = [entry.get("sweep", {}) for entry in own.get("datasets", {}).values()]
        return [*own.get("shared_params", {}), *(each["name"] for each in sweeps if "name" in each)]

    def splits_of_fixed_rows(self, spec: Spec) -> int:
        """One, unless more were asked for or differ in their training rows."""
        path = files.find_spec(self.experiment or OWN_DATA)
        document = files.with_profile(files.read_document(path, self.profile), self.profile)
        is_set = self.splits or (self.experiment and "splits" in document)
        is_drawn = self.train_size or any(e.train_size or e.sweep for e in spec.datasets.values())
        return spec.splits if is_set or is_drawn else 1

    def _mark_departures(self, spec: Spec) -> None:
        """A published figure is no match for a changed dataset or learner, so leave it out."""
        datasets, columns = (
            {name for name, settings in map(parse, texts) if settings}
            for texts in (self.dataset, self.learners)
        )
        for table in spec.tables:
            table.published = {
                label: figures
                for label, figures in table.published.items()
                if label.partition(":")[0] not in datasets
                and not (self.train_size or self.new_tasks)
            }
        for label in columns & spec.learners.keys():
            spec.learners[label].published_as = "(none)"
        changes = (self.dataset, self.data, self.learners, self.train_size, self.params)
        if spec.notes and (any(changes) or self.new_tasks or self.metric):
            caveat = "Options changed this run's data or learners; these notes describe the spec."
            spec.notes = {"departs": caveat, **spec.notes}

    def _datasets(self, spec: Spec) -> dict[str, DatasetSpec]:
        own = DatasetSpec(stratify=True, grouped=True)
        datasets = {}
        for text in self.dataset:
            name, options = parse(text)
            entry = spec.datasets.get(name, own)
            label = name.rpartition("::")[2]
            if label in datasets or (label != name and label in DATASETS):
                label = text.rpartition("/")[2] if label != name else text
            label = text if label in datasets else label
            options = entry.options | options
            datasets[label] = replace(entry, name=entry.name or name, options=options)
        if self.data:
            datasets[label_of(self.data)] = replace(
                own, file=self.data, options=dict(self.file_options)
            )
        for label in () if datasets else spec.rows or spec.datasets:
            entry = spec.datasets.get(label, DatasetSpec())
            datasets[label] = entry if entry.file else replace(entry, name=entry.name or label)
        if not datasets:
            raise InputError("the spec has no dataset: add rows = [...] or a [datasets.NAME] table")
        for entry in datasets.values():
            entry.chronological |= bool(entry.options.keys() & {"time", "lags"})
            entry.new_tasks |= self.new_tasks
            entry.grouped = False if self.no_group else entry.grouped
            if entry.grouped is False and "group" in entry.options:
                raise InputError("--group and --no-group contradict each other; give one")
        return datasets

    def _columns(self, spec: Spec) -> dict[str, ColumnSpec]:
        def defined(name: str) -> ColumnSpec:
            column = spec.learners.get(name, ColumnSpec())
            return replace(column, name=column.name or name)

        labels = [] if self.learners else [*(spec.columns or spec.learners), *spec.extra_columns]
        columns = {label: defined(label) for label in labels}
        if spec.has_forecasts and not (self.experiment or self.learners):
            columns = {label: defined(label) for label in [labels[0], "last-value", *labels[1:]]}
        if self.dataset or self.data:  # the spec's learners were not chosen with this data in mind
            columns = {label: replace(each, optional=True) for label, each in columns.items()}
        asked = {text: parse(text) for text in [*self.learners, *self.add_learners]}
        short_names = [name.rpartition("::")[2] for name, _ in asked.values()]
        for (text, (name, settings)), short in zip(asked.items(), short_names, strict=True):
            is_taken = short_names.count(short) > 1 or (short in columns and text != short)
            column = defined(name)
            grid = {key: value for key, value in settings.items() if isinstance(value, list)}
            params = {k: v for k, v in (column.params | settings).items() if k not in grid}
            label = self.labels.get(text, text if is_taken else short)
            title = text.rpartition("::")[2] if settings else column.title
            columns[label] = replace(
                column,
                title=title if label == short else "",
                params=params,
                grid={k: v for k, v in (column.grid | grid).items() if k not in params},
                tune=column.tune or bool(grid),
                params_from="" if grid else column.params_from,
                # A learner that is asked for by name runs, however large the data.
                optional=False,
                reference=column.reference and not self.learners,
                min_features=1,
                max_features=None,
                max_tasks=None,
            )
        if not columns:
            raise InputError("the spec has no learner: add columns = [...] or pass --learner")
        columns |= {label: each for label, each in _controls(spec).items() if label not in columns}
        for label, column in columns.items():
            if column.grid and spec.tuning.when == "never":
                raise InputError(f"{label} has a grid, but this spec never tunes")
            if column.params_from not in ("", *columns):
                columns[label] = replace(column, params_from="")
        return columns


def fit_words(entry: DatasetSpec) -> list[str]:
    """The options with which `lmtl fit` reads a dataset's file as the run did."""
    options = {"data": entry.file, **fit_options(entry)}
    return [w for name in options for value in _listed(options[name]) for w in _words(name, value)]


def fit_options(entry: DatasetSpec) -> dict[str, Any]:
    """The same as keywords of `read_task_data`: all rows train."""
    options = {name: value for name, value in entry.options.items() if name != "test"}
    if "split_column" in options:
        options["drop"] = [*_listed(options.get("drop", ())), options.pop("split_column")]
    return options


def _controls(spec: Spec) -> dict[str, ColumnSpec]:
    """The columns without which a verdict on sharing could be wrong."""
    if (sharing := spec.sharing) is None:
        return {}
    usual = convert(files.read_document(files.find_spec(OWN_DATA)), Spec)
    assert usual.sharing is not None
    controls = usual.sharing.controls if sharing.controls is None else sharing.controls
    floors = [sharing.floor, *[sharing.last_value] * spec.has_forecasts]
    columns = {
        label: (usual.learners | spec.learners).get(label, ColumnSpec())
        for label in [*floors, sharing.baseline, *(controls or ())]
    }
    return {
        label: replace(column, name=column.name or label, optional=True)
        for label, column in columns.items()
    }


def _words(keyword: str, value: Any) -> list[str]:
    if not isinstance(value, bool) or keyword == "positive":
        return [_flag(keyword), str(value)]
    return [_flag(keyword)] if value else ["--no-header"] * (keyword == "header")


def _flag(keyword: str) -> str:
    return "--" + (keyword[:-1] if keyword in _PLURALS else keyword).replace("_", "-")


def _listed(value: Any) -> list[Any]:
    value = _native(value)
    return list(map(_native, value)) if isinstance(value, list | tuple | range) else [value]


def _native(value: Any) -> Any:
    """Python's own numbers and lists for NumPy's and pandas', which a spec cannot hold."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic | pd.Index) else value


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _set_train_sizes(spec: Spec, sizes: list[int | float]) -> None:
    """One size replaces each dataset's own; several make a learning curve."""
    for size in sizes:
        try:
            msgspec.convert({"train_size": size}, DatasetSpec)
        except msgspec.ValidationError:
            raise InputError(
                f"--train-size takes rows a task (1 or more) or a share below 1, not {size}"
            ) from None
    for label, entry in spec.datasets.items():
        if len(sizes) == 1:
            spec.datasets[label] = replace(entry, train_size=sizes[0])
        elif entry.sweep is not None:
            raise InputError(f"{label} varies {entry.sweep.name} already: give one --train-size")
        else:
            unit = "Training rows a task" if isinstance(sizes[0], int) else "Training share"
            sweep = Sweep(name="train_size", values=sorted(set(sizes)), of="split", title=unit)
            spec.datasets[label] = replace(entry, sweep=sweep)
    if len(sizes) > 1:
        metrics = spec.tables[0].metrics if spec.tables else ["auc", "rmse"]
        metrics = list(dict.fromkeys([*spec.metrics, *metrics]))
        others = [figure for figure in spec.figures if figure.kind != "scores"]
        spec.figures = [FigureSpec(kind="lines", title="Learning curve", metrics=metrics), *others]
