"""Learners declare parameters as annotated fields; the annotation is the valid range."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from types import NoneType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAliasType,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from lmtl.errors import InputError, unknown_name


@dataclass(frozen=True)
class Range:
    """An interval. `ends` is written as in mathematics: "[)" includes only the low end."""

    low: float
    high: float = math.inf
    ends: Literal["()", "[)", "(]", "[]"] = "()"

    def __contains__(self, value: Any) -> bool:
        above = value >= self.low if self.ends[0] == "[" else value > self.low
        below = value <= self.high if self.ends[1] == "]" else value < self.high
        return bool(above and below)

    def __str__(self) -> str:
        return f"{self.ends[0]}{self.low:g}, {self.high:g}{self.ends[1]}"


type Positive = Annotated[float, Range(0)]
type PositiveOrInfinite = Annotated[float, Range(0, ends="(]")]
type NonNegative = Annotated[float, Range(0, ends="[)")]
type Probability = Annotated[float, Range(0, 1)]
type Count = Annotated[int, Range(1, ends="[)")]
type CountOrZero = Annotated[int, Range(0, ends="[)")]
type Seed = CountOrZero | None
type ProblemChoice = Literal["auto", "classification", "multiclass", "regression", "count"]


@dataclass_transform(kw_only_default=True, eq_default=False)
def parameters[T](cls: type[T]) -> type[T]:
    """Write the keyword-only `__init__` that scikit-learn expects from a class's fields.

    Annotate fitted attributes where they are assigned, or they become parameters.
    """
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


def check_parameters(owner: Any, values: Mapping[str, Any]) -> None:
    """Refuse a value that a class's or function's annotation rules out."""
    hints = _hints(owner)
    for name, value in values.items():
        if name in hints and not _allows(hints[name], value):
            options = _options(hints[name])
            if isinstance(value, str) and all(isinstance(each, str) for each in options):
                raise unknown_name(name, value, options)
            raise InputError(f"{name} must be {describe(hints[name])}, not {value!r}")


def describe(hint: Any) -> str:
    """The values that an annotation allows, in words."""
    words = []
    for option in _options(hint):
        if get_origin(option) is Annotated:
            kind, valid = get_args(option)
            words.append(f"{describe(kind)} in {valid}")
        elif isinstance(option, type):
            names = {bool: "True or False", int: "an integer", float: "a number", NoneType: "None"}
            words.append(names.get(option, f"a {option.__name__}"))
        else:
            words.append(repr(option))
    return " or ".join(words)


def unaliased(hint: Any) -> Any:
    """What a `type` statement's name stands for; any other annotation as it is."""
    return unaliased(hint.__value__) if isinstance(hint, TypeAliasType) else hint


@cache
def _hints(owner: Any) -> dict[str, Any]:
    return get_type_hints(owner, include_extras=True)


def _options(hint: Any) -> list[Any]:
    """A union's members, with each Literal opened into its values."""
    hint = unaliased(hint)
    if get_origin(hint) is Union:
        return [option for member in get_args(hint) for option in _options(member)]
    return list(get_args(hint)) if get_origin(hint) is Literal else [hint]


def _allows(hint: Any, value: Any) -> bool:
    hint = unaliased(hint)
    origin, members = get_origin(hint), get_args(hint)
    if origin is Union:
        return any(_allows(member, value) for member in members)
    if origin is Literal:
        return any(isinstance(value, type(member)) and value == member for member in members)
    if origin is Annotated:
        return _allows(members[0], value) and value in members[1]
    is_flag = isinstance(value, bool | np.bool_)
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and not is_flag
    if hint is bool:
        return is_flag
    return isinstance(value, hint) if hint in (str, NoneType) else True
