"""The rows of a table: each dataset of a spec, loaded, once for each value of its sweep."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from lmtl.arrays import IndexArray
from lmtl.data_loaders import load
from lmtl.data_loaders.catalog import find_dataset
from lmtl.data_loaders.fetching import fetch
from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.outcomes import Structure
from lmtl.experiments.evaluate.sampling import SplitRule
from lmtl.experiments.evaluate.splits import Split, SplitId
from lmtl.experiments.evaluate.structures import planted_structure
from lmtl.experiments.execute.data_digests import data_digest
from lmtl.experiments.records.run import RowInfo
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.spec.schema import Dataset, Params, Spec
from lmtl.experiments.study.repeats import find_copies
from lmtl.task_data import TaskData

#: Users' own data seeds its splits by this name, so that renaming a file changes nothing.
_OWN = "own"


@dataclass(frozen=True)
class Row:
    info: RowInfo
    data: TaskData
    first_split: SplitId
    n_features: int
    #: What the sweep sets, on each learner that has the parameter.
    learner_params: Params
    planted: Structure | None
    #: Where each row of the data is in the user's file.
    row_numbers: IndexArray | None


@dataclass(frozen=True)
class _Loaded:
    data: TaskData
    digest: str
    seed_name: str
    substitute: str = ""
    description: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    row_numbers: IndexArray | None = None


class RowLoader:
    """Loads each distinct dataset once, for however many rows and experiments use it."""

    def __init__(self, reporter: Reporter, objects: Mapping[str, Any]) -> None:
        self._reporter, self._objects = reporter, objects
        self._loaded: dict[str, _Loaded] = {}

    def rows(self, spec: Spec) -> Iterator[Row | RowInfo]:
        """A dataset that no one can get gives its row's description alone."""
        for label, entry in spec.datasets.items():
            if entry.unavailable:
                yield RowInfo(label=label, dataset=label, unavailable=entry.unavailable)
            elif entry.sweep is None:
                yield self._row(spec, label, entry, None)
            else:
                yield from (self._row(spec, label, entry, x) for x in entry.sweep.values)

    def _row(self, spec: Spec, label: str, entry: Dataset, x: int | float | None) -> Row | RowInfo:
        swept: dict[str, Params] = {entry.sweep.of: {entry.sweep.name: x}} if entry.sweep else {}
        rule = {each.name: getattr(entry, each.name) for each in fields(SplitRule)}
        loaded = self._load(replace(entry, options=entry.options | swept.get("dataset", {})))
        data = loaded.data
        identity = SplitId(
            loaded.digest,
            loaded.seed_name,
            SplitRule(**rule | swept.get("split", {})),
            spec.seed,
            index=0,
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
            return RowInfo(label=name, dataset=label, x=x, unavailable=reason)
        small = (
            f"{n_small} of {len(sizes)} tasks are too small to train on {size} rows, and use fewer."
        )
        try:
            split = Split(data, identity)
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        is_fresh = data.redraw is not None and not data.sources
        info = RowInfo(
            label=name,
            dataset=label,
            x=x,
            problem=data.problem,
            n_tasks=data.n_tasks,
            overlap=0.0 if is_fresh else min(1.0, len(split.test_rows) / len(split.train_rows)),
            sources=dict(data.sources),
            substitute=loaded.substitute,
            description=list(loaded.description),
            caveats=[*loaded.caveats, *[small][:n_small]],
        )
        n_features = (split.train.X if data.preprocessor else data.inputs).shape[1]
        planted = planted_structure(split.data)
        return Row(
            info, data, identity, n_features, swept.get("learner", {}), planted, loaded.row_numbers
        )

    def _load(self, entry: Dataset) -> _Loaded:
        key = repr((entry.name, entry.file, entry.options))
        if key not in self._loaded:
            if entry.file:
                self._loaded[key] = self._read_file(Path(entry.file), entry.options)
            elif isinstance(data := self._objects.get(entry.name), TaskData):
                self._loaded[key] = _Loaded(data, data_digest(data), _OWN)
            else:
                fetch(entry.name, self._reporter.download)
                data = load(entry.name, **entry.options)
                substitute = find_dataset(entry.name).substitute or ""
                self._loaded[key] = _Loaded(data, data_digest(data), entry.name, substitute)
        return self._loaded[key]

    def _read_file(self, path: Path, options: Params) -> _Loaded:
        from lmtl.data_loaders.user_files import read_task_data

        valid = list(signature(read_task_data).parameters)[1:]
        for name in options.keys() - set(valid):
            raise unknown_name("file option", name, valid)
        for name, value in options.items():
            words = value if isinstance(value, list | tuple) else [value]
            if name != "positive" and not all(isinstance(word, str) for word in words):
                raise InputError(f"the file option {name} takes text, not {value!r}")
        read = read_task_data(path, **options)
        description = tuple(read.describe())
        for line in description:
            self._reporter.note(line)
        kept = np.flatnonzero(~find_copies(read.data))
        data, caveats = read.data.take(kept), []
        if n_copies := read.data.n_rows - len(kept):
            caveats.append(
                f"{n_copies:,} rows repeat an earlier one exactly and are left out, since a copy "
                "among the training rows would give a test row away."
            )
        if read.layout.form == "one-against-rest":
            caveats.append("Scores are means over tasks that each tell one class from the rest.")
        numbers = np.array(read.row_numbers)[kept]
        return _Loaded(data, data_digest(data), _OWN, "", description, tuple(caveats), numbers)


def _task_sizes(data: TaskData) -> IndexArray:
    return np.array([data.n_rows]) if data.task_codes is None else np.bincount(data.task_codes)
