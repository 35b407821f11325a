"""Decides each fit's parameters, which may take tuning, and then runs the fits."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lmtl.experiments.evaluate.cells import FitCell
from lmtl.experiments.evaluate.metric_names import METRICS
from lmtl.experiments.evaluate.outcomes import Outcome, Structure
from lmtl.experiments.execute.engine import Engine
from lmtl.experiments.records.assembly import Place, assemble
from lmtl.experiments.records.run import DATA, PairInfo, Run, RunInfo
from lmtl.experiments.spec.schema import Params
from lmtl.experiments.spec.settings import plain
from lmtl.experiments.study.datasets import Row
from lmtl.experiments.study.study import Study

#: By row and column: parameters for all splits, or for each.
Choices = Mapping[tuple[str, str], list[Params]]


@dataclass
class Plan:
    study: Study
    info: RunInfo
    cells: dict[Place, FitCell] = field(default_factory=dict)
    #: Outcomes that need no fit: a failed search's, and the datasets' sizes.
    settled: dict[Place, Outcome] = field(default_factory=dict)

    @classmethod
    def make(
        cls, study: Study, info: RunInfo, engine: Engine, given: Choices, *, export: bool = False
    ) -> Self:
        """A pairing with `given` parameters is not tuned."""
        plan, spec = cls(study, info), study.spec
        if spec.protocol == "sizes":
            plan.settled = {(label, DATA, 0): _sizes(row) for label, row in study.rows.items()}
            return plan
        tuned = {
            pair: search
            for pair in study.setups
            if spec.tuning.when != "never" and spec.learners[pair[1]].tune and pair not in given
            if (search := study.search(*pair)) is not None
        }
        once = tuned if spec.tuning.when == "once" else {}
        searched = engine.outcomes("Tuning", once, study.datasets)
        choices = {p: [study.entrants[p[1]].named(each) for each in given[p]] for p in given}
        for pair, outcome in searched.items():
            if not outcome.failure:
                choices[pair] = [study.entrants[pair[1]].adopted(once[pair].chosen(outcome))]
        for (row, column), setup in study.setups.items():
            chosen = plain(choices.get((row, column), []))
            info.pairs.setdefault(row, {})[column] = PairInfo(
                params=plain(setup.params), chosen=chosen, shares=study.entrants[column].shares
            )
        # Times compare only if they were measured side by side, not in different runs.
        is_about_time = any(METRICS[table.metrics[0]].kind == "time" for table in spec.tables[:1])
        for row, column, split in study.places():
            pair, setup = (row, column), study.setups[row, column]
            if pair in once and searched[pair].failure:
                plan.settled[row, column, split] = searched[pair]
                continue
            per_split = choices.get(pair) or [{}]
            search = study.search(row, column, split) if pair in tuned and not once else None
            plan.cells[row, column, split] = FitCell(
                replace(study.rows[row].first_split, index=split),
                setup.recipe,
                setup.params | per_split[split % len(per_split)],
                spec.protocol,
                keeps_predictions=export,
                search=search,
                owner=info.name if is_about_time else "",
                adopts=tuple(study.entrants[column].adopted(dict(search.grid))) if search else (),
            )
        return plan

    @property
    def planted(self) -> dict[str, Structure]:
        return {label: row.planted for label, row in self.study.rows.items() if row.planted}

    def execute(self, engine: Engine) -> tuple[Run, dict[Place, Outcome]]:
        outcomes = engine.outcomes("Fitting", self.cells, self.study.datasets)
        for (row, column, split), cell in self.cells.items():
            if cell.search is not None:
                outcome = outcomes[row, column, split]
                chosen = {} if outcome.failure else cell.search.chosen(outcome)
                accepted = self.study.entrants[column].adopted(chosen)
                self.info.pairs[row][column].chosen.append(plain(accepted))
        return assemble(self.info, self.settled | outcomes, self.planted), outcomes


def _sizes(row: Row) -> Outcome:
    data = row.data
    examples = np.count_nonzero(~np.isnan(data.y))
    sizes = {"tasks": data.n_tasks, "features": row.n_features, "rows": data.n_rows}
    return Outcome(scores={name: float(n) for name, n in (sizes | {"examples": examples}).items()})
