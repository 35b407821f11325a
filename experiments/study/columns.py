"""The columns of a table: each learner, with the parameters and the grid that it has in a row."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.tuning import check_size
from lmtl.experiments.spec.schema import Column, Params, Spec
from lmtl.experiments.spec.settings import revive
from lmtl.experiments.study.adapters import changed_parameters, tuning_grid
from lmtl.experiments.study.datasets import Row
from lmtl.experiments.study.recipes import Recipe
from lmtl.learners.base import Grid


@dataclass(frozen=True)
class Setup:
    recipe: Recipe
    params: Params
    #: What a search would vary, whether or not the spec asks for one.
    grid: Grid


class Entrant:
    """One column's learner. Making it checks every name and value, before any data is read."""

    def __init__(self, label: str, column: Column, spec: Spec, instance: Any = None) -> None:
        self.label, self.column, self._spec = label, column, spec
        self.recipe = Recipe.of(column.name, alone=column.alone, instance=instance)
        self._names = self.recipe.parameter_names()
        self._grid = {
            self._name(key): [revive(value) for value in values]
            for key, values in column.grid.items()
        }
        shared = spec.shared_params if column.takes_shared_params else {}
        self._shared = self.accepted(shared, ignore=self._grid)
        self._params = self.named(column.params)
        learner = self.recipe.build(self._shared | self._params)
        self._set_on_instance = changed_parameters(self.recipe.build({}))
        self.problems, self.shares = learner.problems, learner.shares_between_tasks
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

    def suits(self, row: Row) -> bool:
        column = self.column
        return (
            row.data.problem in self.problems
            and column.min_features <= row.n_features <= (column.max_features or row.n_features)
            and row.data.n_tasks <= (column.max_tasks or row.data.n_tasks)
        )

    def setup(self, row: Row) -> Setup:
        problem = {self._names["problem"]: row.data.problem} if "problem" in self._names else {}
        swept = self.accepted(row.learner_params)
        params = problem | self._shared | swept | self._params
        learner = self.recipe.build(params)
        own = tuning_grid(learner, row.data.n_tasks)
        fixed = params.keys() | self._set_on_instance
        grid = {key: values for key, values in self._grid.items() if key not in params}
        for key in (key for key in own if key not in fixed):
            grid.setdefault(self._name(key), list(own[key]))
        check_size(grid, self._spec.tuning.search)
        # A search starts from the defaults, but must end inside a grid that was spelled out.
        current = learner.get_params()
        starts = {
            key: values[0] for key, values in self._grid.items() if current[key] not in values
        }
        return Setup(self.recipe, starts | params, grid)

    def _name(self, key: str) -> str:
        if key not in self._names:
            written = [name for name in self._names if "estimator__" not in name]
            raise unknown_name(f"{self.label} parameter", key, written)
        return self._names[key]
