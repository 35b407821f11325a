"""Where scikit-learn's conventions need more than its base classes give."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from types import MethodType
from typing import Any

from sklearn.utils.metaestimators import available_if

from lmtl.errors import InputError

_FLAG = re.compile(r"(?<= )--(task|text|categorical|numeric|drop|group|time)\b")


class weighted_if:
    """A method that shows `sample_weight` only if `check(estimator)`: tools look for it there."""

    def __init__(self, check: Callable[[Any], bool], method: Callable[..., Any]) -> None:
        @wraps(method)
        def unweighted(*arguments: Any, **keywords: Any) -> Any:
            return method(*arguments, **keywords)

        whole = signature(method)
        kept = [each for name, each in whole.parameters.items() if name != "sample_weight"]
        vars(unweighted)["__signature__"] = whole.replace(parameters=kept)
        self._check, self._method, self._unweighted = check, method, unweighted

    def __get__(self, estimator: Any, owner: type | None = None) -> Callable[..., Any]:
        if estimator is None:
            return self._method
        return MethodType(self._method if self._check(estimator) else self._unweighted, estimator)


def only_if[Method](check: Callable[[Any], bool]) -> Callable[[Method], Method]:
    """scikit-learn's `available_if`, which has no types."""
    return available_if(check)  # type: ignore[no-any-return]


def as_parameters(message: str) -> str:
    """The reader's message, with parameters in place of the command line's flags."""
    return _FLAG.sub(r"\1=", message)


@contextmanager
def input_errors() -> Iterator[None]:
    """What the reader or scikit-learn's checks refuse becomes an InputError."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise InputError(as_parameters(str(error))) from error
