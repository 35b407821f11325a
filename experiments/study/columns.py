"""A table's column: one learner, with the parameters and the grid that it has on each dataset."""

from typing import Any

from sklearn.base import clone

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.cells import SearchCell
from lmtl.experiments.evaluate.measures import Measure
from lmtl.experiments.evaluate.tuning import check_size
from lmtl.experiments.spec.schema import ColumnSpec, Params, Spec
from lmtl.experiments.spec.settings import revive
from lmtl.experiments.study.adapters import changed_parameters, tuning_grid
from lmtl.experiments.study.datasets import LoadedDataset
from lmtl.experiments.study.factory import LearnerFactory
from lmtl.labels import PLAIN_PROBLEM


class Column:
    """One column's learner. Making it checks every name and value, before any data is read."""

    def __init__(self, label: str, column: ColumnSpec, spec: Spec, instance: Any = None) -> None:
        self.label, self._limits, self._tuning = label, column, spec.tuning
        self.factory = LearnerFactory.of(column.name, alone=column.alone, instance=instance)
        self._names = self.factory.parameter_names()
        self._grid = {
            self._name(key): [revive(value) for value in values]
            for key, values in column.grid.items()
        }
        shared = spec.shared_params if column.takes_shared_params else {}
        self._shared = self.accepted(shared, ignore=self._grid)
        self._params = self.named(column.params)
        learner = self.factory.build(self._shared | self._params)
        self._set_on_instance = changed_parameters(self.factory.build({}))
        self.problems, self.shares = learner.problems, learner.shares_between_tasks
        self._takes_weights = learner.takes_weights
        self._repeats_feature = learner.repeats_feature
        # Beside forecasts, other data has no last value to repeat.
        self._needs_lags = column.optional and learner.repeats_feature and spec.has_forecasts
        # Learners that never share stay in a test on new tasks, as its controls.
        self._needs_known_task = self.shares and not learner.scores_unseen_tasks
        try:
            learner.check_params()
            for name, values in self._grid.items():
                if not values:
                    raise InputError(f"the grid for {name} is empty")
                for value in values:
                    clone(learner).set_params(**{name: value}).check_params()
        except InputError as error:
            raise InputError(f"{label}: {error}") from None

    def named(self, params: Params) -> Params:
        """Under the names that `set_params` knows. An unknown one is refused."""
        return {self._name(key): revive(value) for key, value in params.items()}

    def accepted(self, params: Params, ignore: Params | None = None) -> Params:
        """Those that the learner has as its own parameters."""
        known = set(self._names.values()) - set(ignore or ())
        return {key: revive(value) for key, value in params.items() if key in known}

    def adopted(self, chosen: Params) -> Params:
        """What it takes from a search, which may be another learner's. Fixed parameters stay."""
        return self.accepted(chosen, ignore=self._params)

    def suits(self, dataset: LoadedDataset) -> bool:
        column = self._limits
        return (
            PLAIN_PROBLEM[dataset.data.problem] in self.problems
            and (self._takes_weights or not (column.optional and _is_weighted(dataset)))
            and (not self._needs_lags or bool(dataset.layout and dataset.layout.lags))
            and column.min_features
            <= dataset.n_features
            <= (column.max_features or dataset.n_features)
            and not (
                column.optional and dataset.first_split.rule.new_tasks and self._needs_known_task
            )
            and dataset.data.n_tasks <= (column.max_tasks or dataset.data.n_tasks)
        )

    def view_of(self, dataset: LoadedDataset) -> LoadedDataset:
        return dataset.in_own_units if self._repeats_feature else dataset

    def first_search(self, dataset: LoadedDataset, measure: Measure | None) -> SearchCell:
        """Its parameters, and what a search would vary, whether or not the spec asks for one."""
        problem = {self._names["problem"]: dataset.data.problem} if "problem" in self._names else {}
        swept = self.accepted(dataset.learner_params)
        params = problem | self._shared | swept | self._params
        learner = self.factory.build(params)
        own = tuning_grid(learner, dataset.data.n_tasks)
        fixed = params.keys() | self._set_on_instance
        grid = {key: values for key, values in self._grid.items() if key not in params}
        for key in (key for key in own if key not in fixed):
            grid.setdefault(self._name(key), list(own[key]))
        check_size(grid, self._tuning.search)
        # A search starts from the defaults, but must end inside a grid that was spelled out.
        current = learner.get_params()
        starts = {
            key: values[0] for key, values in self._grid.items() if current[key] not in values
        }
        split = self.view_of(dataset).first_split
        return SearchCell(split, self.factory, starts | params, grid, self._tuning, measure)

    def _name(self, key: str) -> str:
        if key not in self._names:
            written = [name for name in self._names if "estimator__" not in name]
            raise unknown_name(f"{self.label} parameter", key, written)
        return self._names[key]


def _is_weighted(dataset: LoadedDataset) -> bool:
    weights = dataset.data.weights
    return weights is not None and bool(((weights != 0) & (weights != 1)).any())
