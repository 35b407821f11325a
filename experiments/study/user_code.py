"""A user's class, function or object, which any process can load and a cell's key can cover."""

import hashlib
import io
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Literal, Self

import cloudpickle

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.failures import describe_failure
from lmtl.experiments.execute.code_digests import local_modules, module_digest
from lmtl.experiments.study.files_read import note_code
from lmtl.experiments.study.plugins import Plugin

type Role = Literal["learner", "metric", "dataset"]


@dataclass(frozen=True, repr=False)
class UserCode:
    """`name` is "file.py::Name" or "module::Name", or only a label if the object is pickled."""

    name: str
    role: Role
    plugin: Plugin | None = None
    pickled: bytes | None = None

    @classmethod
    def of(cls, name: str, role: Role, instance: Any = None) -> Self:
        if instance is not None:
            return cls(name, role, pickled=_pickle(instance)[0])
        place = name.rpartition("::")[0]
        plugin = Plugin.read(Path(place).expanduser()) if place.endswith(".py") else None
        note_code(plugin.modules if plugin else local_modules(place))
        return cls(name, role, plugin)

    def holding(self, value: Any) -> UserCode:
        """An object that this code made, and that may refer to it."""
        with self.in_use():
            return UserCode(self.name, self.role, self.plugin, _pickle(value)[0])

    def __repr__(self) -> str:
        return self.digest

    @cached_property
    def digest(self) -> str:
        """Changes with the code that runs, and not with where its file lies."""
        place, _, attribute = self.name.rpartition("::")
        pickled = hashlib.sha256(self.pickled or b"").hexdigest()
        if self.plugin is not None:
            return self.plugin.digest + attribute + pickled
        if self.pickled is not None:
            modules = sorted(_pickle(self.load())[1] - {"__main__"})  # that one is in the pickle
            return pickled + "".join(map(module_digest, modules))
        return self.name + module_digest(place)

    def in_use(self) -> AbstractContextManager[None]:
        """Meanwhile its imports find its own modules; then those of a learner that was running."""
        return nullcontext() if self.plugin is None else self.plugin.borrowed()

    def load(self) -> Any:
        module = None if self.plugin is None else self.plugin.load()
        if self.pickled is not None:
            return cloudpickle.loads(self.pickled)
        place, _, attribute = self.name.rpartition("::")
        try:
            module = module or import_module(place)
        except (Exception, SystemExit) as error:
            file = Path(place.replace(".", "/") + ".py")
            hint = f"; for the file, write {file}::{attribute}" if file.is_file() else ""
            raise InputError(f"cannot import {place}: {describe_failure(error)}{hint}") from error
        if not hasattr(module, attribute):
            usable = [
                name
                for name, each in vars(module).items()
                if (hasattr(each, "fit") if self.role == "learner" else _is_function(each))
            ]
            raise unknown_name(f"{self.role} in {place}:", attribute, usable)
        return getattr(module, attribute)


def _is_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and not value.__module__.startswith("lmtl.")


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
