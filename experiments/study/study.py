"""A spec made ready to run: learners checked, data loaded, and the two paired."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.cells import SearchCell
from lmtl.experiments.records.run import DatasetInfo
from lmtl.experiments.spec.schema import Spec
from lmtl.experiments.study.columns import Column
from lmtl.experiments.study.datasets import DatasetLoader, LoadedDataset
from lmtl.experiments.study.measuring import Measuring
from lmtl.task_data import TaskData


@dataclass(frozen=True)
class Study:
    spec: Spec
    #: Of every dataset of the table, even one that cannot be had.
    infos: list[DatasetInfo]
    datasets: dict[str, LoadedDataset]
    columns: dict[str, Column]
    #: By dataset and column, for each learner that suits the dataset. Its grid may be empty.
    searches: dict[tuple[str, str], SearchCell]
    measuring: Measuring

    @classmethod
    def prepare(cls, spec: Spec, loader: DatasetLoader, objects: Mapping[str, Any]) -> Self:
        columns = {
            label: Column(label, column, spec, objects.get(column.name))
            for label, column in spec.learners.items()
        }
        found = list(loader.datasets(spec))
        datasets = {
            dataset.info.label: dataset for dataset in found if isinstance(dataset, LoadedDataset)
        }
        measuring = Measuring(spec, objects, [each.data for each in datasets.values()])
        searches = {
            (dataset.info.label, label): column.first_search(
                dataset, measuring.for_tuning(dataset.data.problem)
            )
            for dataset in datasets.values()
            for label, column in columns.items()
            if column.suits(dataset)
        }
        infos = [
            dataset.info if isinstance(dataset, LoadedDataset) else dataset for dataset in found
        ]
        if not datasets:
            raise InputError(f"{infos[0].label}: {infos[0].unavailable}")
        used = {label for _, label in searches}
        for label, column in spec.learners.items():
            if label not in used and not (column.optional and used):
                raise InputError(
                    f"{label} learns {' and '.join(columns[label].problems)} only, "
                    f"which does not suit {', '.join(spec.datasets)}"
                )
        return cls(spec, infos, datasets, columns, searches, measuring)

    def check_settings_are_used(self, stated: Collection[str]) -> None:
        """A shared or swept parameter that no learner has is a misspelling, unless inherited."""
        known = {name for each in self.columns.values() for name in each.factory.parameter_names()}
        swept = [name for dataset in self.datasets.values() for name in dataset.learner_params]
        for name in (*self.spec.shared_params, *swept) if self.columns else ():
            if name in stated and name not in known:
                raise unknown_name("shared or swept parameter", name, sorted(known))

    @property
    def data_by_digest(self) -> dict[str, TaskData]:
        views = (self.columns[c].view_of(self.datasets[d]) for d, c in self.searches)
        return {view.first_split.data_digest: view.data for view in views}

    def search(self, dataset: str, column: str, split: int = 0) -> SearchCell | None:
        """The search that would choose this column's parameters, if it has any to choose."""
        first = self.searches.get((dataset, self.spec.learners[column].params_from or column))
        if first is None or not first.grid:
            return None
        return replace(first, split=replace(first.split, index=split))

    def places(self) -> Iterator[tuple[str, str, int]]:
        """Dataset, column and split. Split by split, so an unfinished run covers the table."""
        for split in range(self.spec.splits):
            yield from ((dataset, column, split) for dataset, column in self.searches)
