"""Objects to JSON values and arrays, and back without running any code but lmtl's own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lmtl.arrays import AnyArray
from lmtl.errors import InputError
from lmtl.learners.history import AbsentRows, TrainingRows
from lmtl.saving.names import class_named, name_of

_PLAIN = (type(None), bool, int, float, str)
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_SPARSE = {kind.__name__: kind for kind in (sparse.csr_array, sparse.csr_matrix)}
_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
}


@dataclass(eq=False)
class Saved:
    """An object as a file holds it, before its class is looked up. Migrations rewrite these."""

    name: str
    #: Usually its attributes by name. The objects among them are `Saved` too.
    state: Any


def encode(
    value: Any,
    arrays: list[AnyArray],
    where: str,
    set_aside: Callable[[TrainingRows | AbsentRows], str] | None = None,
) -> Any:
    """A plain value as it is, anything else as `[kind, ...]`. Arrays are appended to `arrays`.

    `where` names the value in the error for one that cannot be saved. Training rows are given to
    `set_aside`, and only the digest that it returns is encoded.
    """
    kind = type(value)
    if kind in _PLAIN:
        return value

    def each(*items: Any) -> list[Any]:
        return [encode(item, arrays, where, set_aside) for item in items]

    if set_aside and isinstance(value, TrainingRows | AbsentRows):
        return ["history", set_aside(value)]
    if kind in _COLLECTIONS.values():
        return [kind.__name__, *each(*value)]
    if kind is dict:
        pairs = _as_stored(value).items()
        return [
            "dict",
            *([*each(k), encode(v, arrays, f"{where}.{k}", set_aside)] for k, v in pairs),
        ]
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.hasobject:
            return ["object_array", value.dtype.char, *each(value.shape, *value.ravel().tolist())]
        arrays.append(np.asarray(value))
        return ["array" if isinstance(value, np.ndarray) else "scalar", len(arrays) - 1]
    if kind in _SPARSE.values():
        return [kind.__name__, *each(value.shape, value.data, value.indices, value.indptr)]
    if kind is np.random.Generator:
        return ["generator", *each(value.bit_generator.state, value.bit_generator.seed_seq.state)]
    if (name := name_of(kind)) is None:
        raise InputError(
            f"cannot save {where}: it is a {kind.__module__}.{kind.__qualname__}, and a model "
            "file holds only lmtl's own models and data, so that loading runs no code; use pickle "
            "instead"
        )
    has_fields = hasattr(value, "_asdict")
    return ["object", name, *each(value._asdict() if has_fields else value.__getstate__())]


def _as_stored(state: dict[Any, Any]) -> dict[Any, Any]:
    """Absent rows go back to their place, so that saving a model again does not part the pair."""
    state = dict(state)
    if absent := state.pop("_absent_history_", None):
        state["history_"] = absent
    state.pop("_metadata_request", None)  # scikit-learn's note of what a search passes on
    return state


def _as_loaded(state: dict[Any, Any]) -> dict[Any, Any]:
    if isinstance(absent := state.get("history_"), AbsentRows):
        return state | {"history_": None, "_absent_history_": absent}
    return state


def can_save(value: Any) -> bool:
    try:
        encode(value, [], "", lambda rows: "")
    except InputError:
        return False
    return True


def decode(
    node: Any,
    read_array: Callable[[int], AnyArray],
    read_rows: Callable[[str], TrainingRows | AbsentRows] | None = None,
) -> Any:
    """Undo `encode`, but leave objects as `Saved`. A malformed node raises what its part does."""
    if type(node) in _PLAIN:
        return node

    def each(nodes: list[Any]) -> list[Any]:
        return [decode(item, read_array, read_rows) for item in nodes]

    kind, *parts = node
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](each(parts))
    if kind in _SPARSE:
        shape, *arrays = each(parts)
        matrix = _SPARSE[kind](tuple(arrays), shape=shape)
        matrix.check_format(full_check=True)
        return matrix
    match kind:
        case "dict":
            return _as_loaded(dict(each(pair) for pair in parts))
        case "history" if read_rows:
            return read_rows(*parts)
        case "array":
            return read_array(*parts)
        case "scalar":
            return read_array(*parts)[()]
        case "object_array":
            dtype, shape, *items = each(parts)
            return np.fromiter(items, dtype=object).astype(dtype).reshape(shape)
        case "generator":
            state, seeds = each(parts)
            source = _BIT_GENERATORS[state["bit_generator"]](np.random.SeedSequence(**seeds))
            source.state = state
            return np.random.Generator(source)
        case "object":
            return Saved(*each(parts))
        case "named_tuple":  # format 1 only
            return Saved(parts[0], each(parts[1:]))
    raise ValueError(f"unknown kind of value {kind!r}")


def mapped(value: Any, change: Callable[[Saved], Any]) -> Any:
    """The decoded value with `change` applied to each object in it, innermost first."""
    if isinstance(value, Saved):
        return change(Saved(value.name, mapped(value.state, change)))
    if type(value) in _COLLECTIONS.values():
        return type(value)(mapped(item, change) for item in value)
    if type(value) is dict:
        return {mapped(key, change): mapped(item, change) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.fromiter((mapped(item, change) for item in value.flat), object).reshape(
            value.shape
        )
    return value


def restore(saved: Saved) -> Any:
    """An instance. Its `_check_state` must refuse what compiled code could not safely trust."""
    cls = class_named(saved.name)
    if issubclass(cls, tuple):
        instance = cls(**saved.state)
    else:
        instance = cls.__new__(cls)
        if hasattr(instance, "__setstate__"):
            instance.__setstate__(saved.state or {})
        else:
            vars(instance).update(saved.state or {})
    if hasattr(instance, "_check_saved"):  # a learner, whose state may lie in one model a class
        instance._check_saved()
    elif hasattr(instance, "_check_state"):
        instance._check_state()
    return instance
