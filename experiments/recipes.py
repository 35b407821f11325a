"""How to build a learner in any process, from a registry name, a file, a module or an object."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle
from sklearn.base import clone

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.adapters import Alone, as_learner
from lmtl.experiments.plugins import Plugin
from lmtl.experiments.sources import module_digest
from lmtl.experiments.spec import Params
from lmtl.learners.base import Learner
from lmtl.registry import learner_class


@dataclass(frozen=True)
class Recipe:
    """`name` is a registry name, "file.py::Name" or "module::Name"."""

    name: str
    alone: bool = False
    plugin: Plugin | None = None
    pickled: bytes | None = None

    @classmethod
    def of(cls, name: str, *, alone: bool = False, instance: Any = None) -> "Recipe":
        if instance is not None:
            return cls(name, alone, pickled=cloudpickle.dumps(instance))
        place = name.rpartition("::")[0]
        plugin = Plugin.read(Path(place).expanduser()) if place.endswith(".py") else None
        return cls(name, alone, plugin)

    @cached_property
    def digest(self) -> str:
        """Changes with the code that the learner runs."""
        source = self._source()
        if self.plugin is not None:
            code = self.plugin.digest + self.name.rpartition("::")[2]
        else:
            module = self.name.rpartition("::")[0] or source.__module__
            pickled = hashlib.sha256(self.pickled or b"").hexdigest()
            code = module_digest(module) + self.name + pickled
        return f"{code} {self.alone}"

    def parameter_names(self) -> dict[str, str]:
        """Each name that a user may write, and the name that `set_params` knows it by."""
        names = self.build({}).get_params()
        return {name: name for name in names} | {n.replace("estimator__", ""): n for n in names}

    def build(self, params: Params) -> Learner:
        source = self._source()
        try:
            made = clone(source) if hasattr(source, "fit") and not callable(source) else source()
        except TypeError as error:
            raise InputError(f"cannot make {self.name} without arguments: {error}") from None
        learner = as_learner(made)
        learner = Alone(estimator=learner) if self.alone else learner
        learner.set_params(**params)
        return learner

    def _source(self) -> Any:
        """A class, a function that returns an estimator, or an estimator."""
        if self.pickled is not None:
            return cloudpickle.loads(self.pickled)
        place, is_qualified, attribute = self.name.rpartition("::")
        if not is_qualified:
            return learner_class(self.name)
        try:
            module = self.plugin.load() if self.plugin else import_module(place)
        except ImportError as error:
            raise InputError(f"cannot import {place}: {error}") from None
        if not hasattr(module, attribute):
            usable = [name for name, each in vars(module).items() if hasattr(each, "fit")]
            raise unknown_name(f"learner in {place}:", attribute, usable)
        return getattr(module, attribute)
