"""How to build a learner in any process, from a registry name, a file, a module or an object."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
from sklearn.base import clone

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.failures import describe_failure
from lmtl.experiments.execute.code_digests import module_digest
from lmtl.experiments.spec.schema import Params
from lmtl.experiments.study.adapters import as_learner
from lmtl.experiments.study.plugins import Plugin
from lmtl.learners.base import Learner
from lmtl.learners.reference.per_task import PerTask
from lmtl.registry import installed_learners, learner_class


@dataclass(frozen=True)
class LearnerFactory:
    """`name` is a registry name, "file.py::Name" or "module::Name"."""

    name: str
    alone: bool = False
    plugin: Plugin | None = None
    pickled: bytes | None = None

    @classmethod
    def of(cls, name: str, *, alone: bool = False, instance: Any = None) -> LearnerFactory:
        if instance is not None:
            return cls(name, alone, pickled=_pickle(instance)[0])
        if name.endswith(".py"):
            raise InputError(f"name the learner in the file too, as {name}::Class")
        place = name.rpartition("::")[0]
        if not place and ("," in name or "." in name) and name not in installed_learners():
            if "," in name:
                raise InputError(f"{name!r} is not one learner: repeat the option for each")
            raise InputError(f"a class takes two colons: {'::'.join(name.rsplit('.', 1))}")
        plugin = Plugin.read(Path(place).expanduser()) if place.endswith(".py") else None
        return cls(name, alone, plugin)

    @property
    def is_registered(self) -> bool:
        return self.pickled is None and "::" not in self.name and not self.alone

    @cached_property
    def digest(self) -> str:
        """Changes with the code that the learner runs."""
        if self.plugin is not None:
            code = self.plugin.digest + self.name.rpartition("::")[2]
        elif self.pickled is not None:
            modules = sorted(_pickle(self._source())[1] - {"__main__"})  # that one is in the pickle
            code = hashlib.sha256(self.pickled).hexdigest() + "".join(map(module_digest, modules))
        else:
            code = self.name + module_digest(
                self.name.rpartition("::")[0] or self._source().__module__
            )
        return f"{code} {self.alone}"

    def parameter_names(self) -> dict[str, str]:
        """Each name that a user may write, and the name that `set_params` knows it by."""
        names = self.build({}).get_params()
        return {name: name for name in names} | {n.replace("estimator__", ""): n for n in names}

    def build(self, params: Params) -> Learner:
        source = self._source()
        try:
            made = clone(source) if hasattr(source, "fit") and not callable(source) else source()
        except (Exception, SystemExit) as error:
            reason = describe_failure(error)
            raise InputError(f"cannot make {self.name}(): {reason}") from error
        learner = as_learner(made)
        learner = PerTask(estimator=learner) if self.alone else learner
        learner.set_params(**params)
        return learner

    def open_seeds(self, learner: Learner) -> set[str]:
        """Its seeds that nobody chose: those that are None, and a learner class's defaults."""
        params = learner.get_params()
        seeds = {name for name in params if name.rpartition("__")[2] == "random_state"}
        is_class = isinstance(source := self._source(), type) and issubclass(source, Learner)
        return seeds if is_class else {name for name in seeds if params[name] is None}

    def _source(self) -> Any:
        """A class, a function that returns an estimator, or an estimator."""
        if self.pickled is not None:
            return cloudpickle.loads(self.pickled)
        place, is_qualified, attribute = self.name.rpartition("::")
        if not is_qualified:
            return learner_class(self.name)
        try:
            module = import_module(place) if self.plugin is None else self.plugin.load()
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            file = Path(place.replace(".", "/") + ".py")
            hint = f"; for the file, write {file}::{attribute}" if file.is_file() else ""
            raise InputError(f"cannot import {place}: {describe_failure(error)}{hint}") from error
        if not hasattr(module, attribute):
            usable = [name for name, each in vars(module).items() if hasattr(each, "fit")]
            raise unknown_name(f"learner in {place}:", attribute, usable)
        return getattr(module, attribute)


def _pickle(value: Any) -> tuple[bytes, set[str]]:
    """Its pickle, and the modules whose code that refers to."""
    modules = set()

    class Noting(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, ModuleType):
                modules.add(part.__name__)
            elif isinstance(part, type | FunctionType):
                modules.add(part.__module__ or "__main__")
            return super().reducer_override(part)

    Noting(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue(), modules
