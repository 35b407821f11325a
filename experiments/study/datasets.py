"""Each dataset of a spec, loaded, once for each value of its sweep."""

from collections.abc import Iterator, Mapping
from copy import replace
from dataclasses import dataclass, field, fields
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np
from msgspec.structs import asdict

from lmtl.arrays import AnyArray, IndexArray
from lmtl.data_loaders import load
from lmtl.data_loaders.catalog import find_dataset
from lmtl.data_loaders.fetching import fetch
from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.outcomes import Structure
from lmtl.experiments.evaluate.sampling import SplitRule
from lmtl.experiments.evaluate.splits import Split, SplitId
from lmtl.experiments.evaluate.structures import planted_structure
from lmtl.experiments.execute.data_digests import data_digest
from lmtl.experiments.records.run import DatasetInfo
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.spec.data_names import FRAMES
from lmtl.experiments.spec.schema import DatasetSpec, Params, Spec
from lmtl.experiments.study.given_data import checked
from lmtl.experiments.study.grouping import with_groups
from lmtl.experiments.study.own_datasets import own_dataset
from lmtl.experiments.study.split_digest import split_digest
from lmtl.experiments.study.split_notes import split_notes
from lmtl.task_data import TaskData
lazy from lmtl.data_loaders.user_files import FileLayout, read_task_data
lazy from lmtl.data_loaders.user_files.preprocessing import OwnUnitsPreprocessor

#: Users' own data seeds its splits by this name, so that renaming a file changes nothing.
_OWN = "own"


@dataclass(frozen=True)
class LoadedDataset:
    info: DatasetInfo
    data: TaskData
    first_split: SplitId
    #: Where each row of the data is in the user's file.
    row_numbers: IndexArray | None = None
    #: Which file that is, if there are several.
    row_files: AnyArray | None = None
    #: Of a user's file.
    layout: FileLayout | None = None
    n_features: int = 0
    #: What the sweep sets, on each learner that has the parameter.
    learner_params: Params = field(default_factory=dict)
    planted: Structure | None = None

    @property
    def has_own_test_rows(self) -> bool:
        """Whether it is the user's, and would be the same in every split."""
        data = self.data
        return self.first_split.dataset == _OWN and data.held_out is not None and not data.redraw

    @cached_property
    def in_own_units(self) -> LoadedDataset:
        """With the same splits, for a learner that repeats a feature."""
        if self.layout is None:
            return self
        data = replace(self.data, preprocessor=OwnUnitsPreprocessor(self.layout))
        identity = replace(self.first_split, data_digest=data_digest(data))
        return replace(self, data=data, first_split=identity)


class DatasetLoader:
    """Reads each distinct dataset once, for however many sweeps and experiments use it."""

    def __init__(self, reporter: Reporter, objects: Mapping[str, Any]) -> None:
        self._reporter, self._objects = reporter, objects
        self._loaded: dict[str, LoadedDataset] = {}

    def datasets(self, spec: Spec) -> Iterator[LoadedDataset | DatasetInfo]:
        """A dataset that no one can get gives its description alone."""
        for label, entry in spec.datasets.items():
            if entry.unavailable:
                yield DatasetInfo(label=label, entry=label, unavailable=entry.unavailable)
            elif entry.sweep is None:
                yield self._variant(spec, label, entry, None)
            else:
                yield from (self._variant(spec, label, entry, x) for x in entry.sweep.values)

    def _variant(
        self, spec: Spec, label: str, entry: DatasetSpec, x: int | float | None
    ) -> LoadedDataset | DatasetInfo:
        swept: dict[str, Params] = {entry.sweep.of: {entry.sweep.name: x}} if entry.sweep else {}
        loaded = self._load(replace(entry, options=entry.options | swept.get("dataset", {})))
        data = loaded.data
        if "::" in entry.name and data.time is not None:
            entry = replace(entry, chronological=True)
        if entry.new_tasks and data.held_out is not None:
            raise InputError(f"{label} has test rows of its own, so --new-tasks cannot choose them")
        is_by_time = entry.chronological and not entry.new_tasks and data.held_out is None
        settings: Params = (
            asdict(entry) | swept.get("split", {}) | {"n_periods": spec.splits * is_by_time}
        )
        identity = replace(
            loaded.first_split,
            rule=SplitRule(**{each.name: settings[each.name] for each in fields(SplitRule)}),
            seed=spec.seed,
            is_stream=spec.protocol == "sample-stream",
        )
        name = f"{label}:{entry.sweep.name}={x}" if entry.sweep else label
        size, sizes = identity.rule.train_size, _task_sizes(data)
        n_small = (
            int(np.sum(sizes <= size)) if isinstance(size, int) and data.held_out is None else 0
        )
        if n_small == len(sizes):
            reason = f"no task has more than {size} rows; the largest has {sizes.max()}."
            if "split" not in swept or x == min(entry.sweep.values if entry.sweep else ()):
                raise InputError(f"{label}: {reason} Choose a smaller training size.")
            return DatasetInfo(label=name, entry=label, x=x, unavailable=reason)
        small = (
            f"{n_small} of {len(sizes)} tasks are too small to train on {size} rows, and use fewer."
        )
        try:
            split = Split(data, identity)
            caveats = [*loaded.info.caveats, *split_notes(split), *[small][:n_small]]
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        n_test = len(split.test_rows)
        is_fresh = data.redraw is not None and not data.sources
        info = replace(
            loaded.info,
            label=name,
            entry=label,
            x=x,
            unit=split.unit,
            split_digest=split_digest(split),
            caveats=caveats,
            test_share=0.0 if is_fresh else n_test / (n_test + len(split.train_rows)),
            has_own_test_rows=loaded.has_own_test_rows,
            is_sample=data.redraw is None and bool(spec.sharing or identity.dataset == _OWN),
            task_sizes=_labelled_rows(data) if spec.sharing else {},
        )
        return replace(
            loaded,
            info=info,
            first_split=identity,
            n_features=(split.train.X if data.preprocessor else data.inputs).shape[1],
            learner_params=swept.get("learner", {}),
            planted=planted_structure(split.data),
        )

    def _load(self, entry: DatasetSpec) -> LoadedDataset:
        key = repr((entry.name, entry.file, entry.options, entry.grouped))
        if key not in self._loaded:
            if entry.file:
                self._loaded[key] = self._read_file(entry)
            elif isinstance(data := self._objects.get(entry.name), TaskData):
                self._loaded[key] = _dataset(checked(data), _OWN, entry.grouped is not False)
            elif "::" in entry.name:
                data = own_dataset(entry.name, entry.options, self._objects)
                self._loaded[key] = _dataset(data, _OWN, entry.grouped is not False)
            else:
                fetch(entry.name, self._reporter.download)
                data = load(entry.name, **entry.options)
                substitute = find_dataset(entry.name).substitute or ""
                grouped = data.groups is not None if entry.grouped is None else entry.grouped
                self._loaded[key] = _dataset(
                    data, entry.name, grouped, "family", substitute=substitute
                )
        return self._loaded[key]

    def _read_file(self, entry: DatasetSpec) -> LoadedDataset:
        options = dict(entry.options)
        valid = list(signature(read_task_data).parameters)[1:]
        for name in options.keys() - set(valid):
            raise unknown_name("file option", name, valid)
        for name, value in options.items():
            words = value if isinstance(value, list | tuple) else [value]
            if name != "positive" and not all(isinstance(word, str | int) for word in words):
                raise InputError(f"the file option {name} takes text, not {value!r}")
        if "test" in options:
            options["test"] = self._source(options["test"])
        read = read_task_data(self._source(entry.file), **options)
        description = list(read.describe())
        for line in description:
            self._reporter.note(line)
        subject = " or ".join(map(repr, read.grouped_by))
        dataset = _dataset(
            read.data, _OWN, entry.grouped is not False, subject, description=description
        )
        if read.layout.form == "one-against-rest":
            caveat = (
                "Each class is a task against the rest. Accuracy, error and log-loss are those of "
                "choosing among all the classes; other scores are means over the tasks."
            )
            dataset.info.caveats.append(caveat)
        files = None if read.row_files is None else np.array(read.row_files, object)
        numbers = np.array(read.row_numbers)
        return replace(dataset, row_numbers=numbers, row_files=files, layout=read.layout)

    def _source(self, paths: Any) -> Any:
        if paths not in FRAMES.values():
            return paths
        if paths not in self._objects:
            raise InputError("this spec was run on a frame, so it can be repeated only from Python")
        return self._objects[paths]


def _dataset(
    data: TaskData, seed_name: str, grouped: bool, subject: str = "group", **about: Any
) -> LoadedDataset:
    """What is known of a dataset before a spec says how to split it."""
    if not grouped:
        data = replace(data, groups=None)
    elif data.redraw is None:
        data, about["caveats"] = with_groups(data, subject)
    if data.weights is not None:
        weighted = "Rows are weighted in fits and scores, so only learners that take weights run."
        about["caveats"] = [*about.get("caveats", ()), weighted]
    about |= {"problem": data.problem, "n_tasks": data.n_tasks, "sources": dict(data.sources)}
    first_split = SplitId(data_digest(data), seed_name, SplitRule(), 0, 0, is_stream=False)
    about["data_digest"] = first_split.data_digest[:16]
    return LoadedDataset(DatasetInfo(label="", entry="", **about), data, first_split)


def _labelled_rows(data: TaskData) -> dict[str, int]:
    has_label, codes = ~np.isnan(data.y), data.task_codes
    sizes = has_label.sum(axis=0) if codes is None else np.bincount(codes, has_label, data.n_tasks)
    return {str(name): int(size) for name, size in zip(data.task_names, sizes, strict=True)}


def _task_sizes(data: TaskData) -> IndexArray:
    return np.array([data.n_rows]) if data.task_codes is None else np.bincount(data.task_codes)
