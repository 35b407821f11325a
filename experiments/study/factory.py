"""How to build a learner in any process, from a registry name, a file, a module or an object."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sklearn.base import clone

from lmtl.errors import InputError
from lmtl.experiments.evaluate.failures import describe_failure
from lmtl.experiments.execute.code_digests import module_digest
from lmtl.experiments.spec.schema import Params
from lmtl.experiments.study.adapters import as_learner
from lmtl.experiments.study.user_code import UserCode
from lmtl.learners.base import Learner
from lmtl.learners.reference.per_task import PerTask
from lmtl.registry import installed_learners, learner_class


@dataclass(frozen=True)
class LearnerFactory:
    """`name` is a registry name, "file.py::Name" or "module::Name"."""

    name: str
    alone: bool = False
    code: UserCode | None = None

    @classmethod
    def of(cls, name: str, *, alone: bool = False, instance: Any = None) -> LearnerFactory:
        if instance is not None:
            return cls(name, alone, UserCode.of(name, "learner", instance))
        if name.endswith(".py"):
            raise InputError(f"name the learner in the file too, as {name}::Class")
        place = name.rpartition("::")[0]
        if not place and ("," in name or "." in name) and name not in installed_learners():
            if "," in name:
                raise InputError(f"{name!r} is not one learner: repeat the option for each")
            raise InputError(f"a class takes two colons: {'::'.join(name.rsplit('.', 1))}")
        return cls(name, alone, UserCode.of(name, "learner") if "::" in name else None)

    @property
    def is_registered(self) -> bool:
        return self.code is None and not self.alone

    @cached_property
    def digest(self) -> str:
        """Changes with the code that the learner runs."""
        code = self.code or self.name + module_digest(self._source().__module__)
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
        return learner_class(self.name) if self.code is None else self.code.load()
