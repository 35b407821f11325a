"""A spec made ready to run: learners checked, data loaded, and each pairing set up."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.cells import SearchCell
from lmtl.experiments.records.run import RowInfo
from lmtl.experiments.spec.schema import Spec
from lmtl.experiments.study.columns import Entrant, Setup
from lmtl.experiments.study.datasets import Row, RowLoader
from lmtl.task_data import TaskData


@dataclass(frozen=True)
class Study:
    spec: Spec
    row_infos: list[RowInfo]
    rows: dict[str, Row]
    entrants: dict[str, Entrant]
    #: By row and column, for each learner that suits the row.
    setups: dict[tuple[str, str], Setup]

    @classmethod
    def prepare(cls, spec: Spec, loader: RowLoader, objects: Mapping[str, Any]) -> Self:
        entrants = {
            label: Entrant(label, column, spec, objects.get(column.name))
            for label, column in spec.learners.items()
        }
        found = list(loader.rows(spec))
        rows = {row.info.label: row for row in found if isinstance(row, Row)}
        setups = {
            (row.info.label, label): entrant.setup(row)
            for row in rows.values()
            for label, entrant in entrants.items()
            if entrant.suits(row)
        }
        infos = [row.info if isinstance(row, Row) else row for row in found]
        if not rows:
            raise InputError(f"{infos[0].label}: {infos[0].unavailable}")
        used = {label for _, label in setups}
        for label, column in spec.learners.items():
            if label not in used and not (column.optional and used):
                raise InputError(
                    f"{label} learns {' and '.join(entrants[label].problems)} only, "
                    f"which does not suit {', '.join(spec.datasets)}"
                )
        return cls(spec, infos, rows, entrants, setups)

    def check_settings_are_used(self) -> None:
        """A shared or swept parameter that no learner has is a misspelling."""
        known = {name for each in self.entrants.values() for name in each.recipe.parameter_names()}
        swept = [name for row in self.rows.values() for name in row.learner_params]
        for name in (*self.spec.shared_params, *swept) if self.entrants else ():
            if name not in known:
                raise unknown_name("shared or swept parameter", name, sorted(known))

    @property
    def datasets(self) -> dict[str, TaskData]:
        return {row.first_split.data_digest: row.data for row in self.rows.values()}

    def search(self, row: str, column: str, split: int = 0) -> SearchCell | None:
        """The search that would choose this pairing's parameters, if it has any to choose."""
        setup = self.setups.get((row, self.spec.learners[column].params_from or column))
        if setup is None or not setup.grid:
            return None
        identity = replace(self.rows[row].first_split, index=split)
        return SearchCell(identity, setup.recipe, setup.params, setup.grid, self.spec.tuning)

    def places(self) -> Iterator[tuple[str, str, int]]:
        """Row, column and split. Split by split, so an unfinished run covers the whole table."""
        for split in range(self.spec.splits):
            yield from ((row, column, split) for row, column in self.setups)
