"""What the user asked for, applied to a spec. No data is read here."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from lmtl.errors import InputError
from lmtl.experiments.evaluate.sampling import PERIODS
from lmtl.experiments.spec import files as spec_files
from lmtl.experiments.spec import settings as named_settings
from lmtl.experiments.spec.schema import Column, Dataset, Figure, Spec, Sweep
from lmtl.experiments.spec.validation import check_all_used, check_names, convert

#: The spec for a dataset or a file that comes without one.
OWN_DATA = "_own-data"


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `lmtl run` that decide what is computed."""

    experiment: str | None = None
    datasets: Sequence[str] = ()
    file: str | None = None
    #: Keywords of `read_task_data`.
    file_options: Mapping[str, Any] = field(default_factory=dict)
    learners: Sequence[str] = ()
    add_learners: Sequence[str] = ()
    profile: str = spec_files.DEFAULT_PROFILE
    splits: int | None = None
    seed: int | None = None
    train_sizes: Sequence[int | float] = ()
    search: str | None = None
    folds: int | None = None
    params: str | None = None
    #: From Python, estimators and TaskData under the names that the fields above use for them.
    objects: Mapping[str, Any] = field(default_factory=dict)
    #: From Python, column labels for entries of `learners`.
    labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        source = self.experiment or self.file
        if source is None:
            return "+".join(named_settings.parse(text)[0] for text in self.datasets)
        is_built_in = source == self.experiment and not source.lower().endswith(".toml")
        return source if is_built_in else Path(source.removesuffix(".gz")).stem.lstrip(".")

    @property
    def default_folder(self) -> Path:
        is_default = self.profile == spec_files.DEFAULT_PROFILE
        return Path("runs", self.name if is_default else f"{self.name}-{self.profile}")

    @property
    def command(self) -> str:
        """The command that repeats the run; none can if Python objects took part."""
        options = {
            "dataset": self.datasets,
            "data": self.file,
            **{"target" if k == "targets" else k: v for k, v in self.file_options.items()},
            "learner": self.learners,
            "add-learner": self.add_learners,
            "profile": None if self.profile == spec_files.DEFAULT_PROFILE else self.profile,
            "splits": self.splits,
            "seed": self.seed,
            "train-size": ",".join(map(str, self.train_sizes)) or None,
            "search": self.search,
            "folds": self.folds,
            "params": self.params,
        }
        words = ["lmtl", "run", *filter(None, [self.experiment])]
        for option, values in options.items():
            for value in values if isinstance(values, list | tuple) else [values]:
                words += [] if value is None else [f"--{option.replace('_', '-')}", str(value)]
        return "" if self.objects else shlex.join(words)

    def spec(self) -> Spec:
        """The spec with this request applied, holding just the rows and columns that it uses."""
        if not (self.experiment or self.datasets or self.file):
            raise InputError("name an experiment, a spec file, --dataset NAME or --data FILE")
        if self.file_options and not self.file:
            option = next(iter(self.file_options)).replace("targets", "target").replace("_", "-")
            raise InputError(f"--{option} needs --data")
        path = spec_files.find_spec(self.experiment or OWN_DATA)
        document = spec_files.with_profile(spec_files.read_document(path), self.profile)
        tuning = _given(search=self.search, folds=self.folds)
        overrides = _given(splits=self.splits, seed=self.seed, tuning=tuning or None)
        convert(overrides, Spec)  # first, so that the file is not blamed for them
        try:
            spec = convert(spec_files.merge(document, overrides), Spec)
            check_names(spec)
            check_all_used(spec_files.read_toml(path))
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from None
        spec.title = spec.title or self.name
        spec.datasets = self._datasets(spec)
        spec.learners = {} if spec.protocol == "sizes" else self._columns(spec)
        spec.rows, spec.columns, spec.extra_columns = list(spec.datasets), list(spec.learners), []
        if self.experiment:
            self._mark_departures(spec)
        if spec.splits > PERIODS and any(entry.chronological for entry in spec.datasets.values()):
            spec.splits = PERIODS
            spec.notes["periods"] = f"Chronological data has {PERIODS} splits, one for each period."
        if self.train_sizes:
            _set_train_sizes(spec, list(self.train_sizes))
        return spec

    def _mark_departures(self, spec: Spec) -> None:
        """A published figure is no match for a changed dataset or learner, so leave it out."""
        rows, columns = (
            {name for name, settings in map(named_settings.parse, texts) if settings}
            for texts in (self.datasets, self.learners)
        )
        for table in spec.tables:
            table.published = {
                row: figures
                for row, figures in table.published.items()
                if row.partition(":")[0] not in rows and not self.train_sizes
            }
        for label in columns & spec.learners.keys():
            spec.learners[label].published_as = "(none)"
        changes = (self.datasets, self.file, self.learners, self.train_sizes, self.params)
        if spec.notes and any(changes):
            caveat = "Options changed this run's data or learners; these notes describe the spec."
            spec.notes = {"departs": caveat, **spec.notes}

    def _datasets(self, spec: Spec) -> dict[str, Dataset]:
        own = Dataset(stratify=True)
        datasets = {}
        for text in self.datasets:
            name, options = named_settings.parse(text)
            entry = spec.datasets.get(name, own)
            label = text if name in datasets else name
            options = entry.options | options
            datasets[label] = replace(entry, name=entry.name or name, options=options)
        if self.file:
            datasets[Path(self.file).name] = replace(
                own, file=self.file, options=dict(self.file_options)
            )
        for label in () if datasets else spec.rows or spec.datasets:
            entry = spec.datasets.get(label, Dataset())
            datasets[label] = entry if entry.file else replace(entry, name=entry.name or label)
        if not datasets:
            raise InputError("the spec has no dataset: add rows = [...] or a [datasets.NAME] table")
        return {
            label: replace(entry, chronological=True) if "time" in entry.options else entry
            for label, entry in datasets.items()
        }

    def _columns(self, spec: Spec) -> dict[str, Column]:
        def defined(name: str) -> Column:
            column = spec.learners.get(name, Column())
            return replace(column, name=column.name or name)

        labels = [] if self.learners else [*(spec.columns or spec.learners), *spec.extra_columns]
        columns = {label: defined(label) for label in labels}
        if self.datasets or self.file:  # the spec's learners were not chosen with this data in mind
            columns = {label: replace(each, optional=True) for label, each in columns.items()}
        asked = {text: named_settings.parse(text) for text in [*self.learners, *self.add_learners]}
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
                min_features=1,
                max_features=None,
                max_tasks=None,
            )
        if not columns:
            raise InputError("the spec has no learner: add columns = [...] or pass --learner")
        for label, column in columns.items():
            if column.grid and spec.tuning.when == "never":
                raise InputError(f"{label} has a grid, but this spec never tunes")
            if column.params_from not in ("", *columns):
                columns[label] = replace(column, params_from="")
        return columns


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _set_train_sizes(spec: Spec, sizes: list[int | float]) -> None:
    """One size replaces each dataset's own; several make a learning curve."""
    for size in sizes:
        try:
            msgspec.convert({"train_size": size}, Dataset)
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
        others = [figure for figure in spec.figures if figure.kind != "scores"]
        spec.figures = [Figure(kind="lines", title="Learning curve", metrics=metrics), *others]
