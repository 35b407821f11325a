"""The rows of a table: each dataset of a spec, loaded, once for each value of its sweep."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from inspect import signature
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lmtl.data_loaders import load
from lmtl.data_loaders.catalog import find_dataset
from lmtl.data_loaders.fetching import fetch
from lmtl.errors import InputError, unknown_name
from lmtl.experiments.digests import data_digest
from lmtl.experiments.outcomes import Structure
from lmtl.experiments.records import RowInfo
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.sampling import SplitRule
from lmtl.experiments.spec import Dataset, Params, Spec
from lmtl.experiments.splits import Split, SplitId
from lmtl.experiments.structures import planted_structure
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


@dataclass(frozen=True)
class _Loaded:
    data: TaskData
    digest: str
    seed_name: str
    substitute: str = ""
    description: tuple[str, ...] = ()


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

    def _row(self, spec: Spec, label: str, entry: Dataset, x: int | float | None) -> Row:
        swept: dict[str, Params] = {entry.sweep.of: {entry.sweep.name: x}} if entry.sweep else {}
        rule = {each.name: getattr(entry, each.name) for each in fields(SplitRule)}
        for name in swept.get("split", {}).keys() - {"train_size", "test_size"}:
            raise unknown_name(f"datasets.{label}.sweep.name", name, ["train_size", "test_size"])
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
        try:
            split = Split(data, identity)
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        is_fresh = data.redraw is not None and not data.sources
        info = RowInfo(
            label=f"{label}:{entry.sweep.name}={x}" if entry.sweep else label,
            dataset=label,
            x=x,
            problem=data.problem,
            n_tasks=data.n_tasks,
            overlap=0.0 if is_fresh else min(1.0, len(split.test_rows) / len(split.train_rows)),
            sources=dict(data.sources),
            substitute=loaded.substitute,
            description=list(loaded.description),
        )
        n_features = (split.train.X if data.preprocessor else data.inputs).shape[1]
        planted = planted_structure(split.data)
        return Row(info, data, identity, n_features, swept.get("learner", {}), planted)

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
        read = read_task_data(path, **options)
        description = tuple(read.describe())
        for line in description:
            self._reporter.note(line)
        return _Loaded(read.data, data_digest(read.data), _OWN, description=description)
