"""Objects to JSON values and arrays, and back without running any code but lmtl's own."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from lmtl.arrays import AnyArray
from lmtl.errors import InputError

_PLAIN = (type(None), bool, int, float, str)
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_SPARSE = {kind.__name__: kind for kind in (sparse.csr_array, sparse.csr_matrix)}
_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
}


def encode(value: Any, arrays: list[AnyArray], where: str) -> Any:
    """A plain value as it is, anything else as `[kind, ...]`. Arrays are appended to `arrays`.

    `where` names the value in the error for one that cannot be saved.
    """
    kind = type(value)
    if kind in _PLAIN:
        return value

    def each(*items: Any) -> list[Any]:
        return [encode(item, arrays, where) for item in items]

    if kind in _COLLECTIONS.values():
        return [kind.__name__, *each(*value)]
    if kind is dict:
        return ["dict", *([*each(k), encode(v, arrays, f"{where}.{k}")] for k, v in value.items())]
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.hasobject:
            return ["object_array", value.dtype.char, *each(value.shape, *value.ravel().tolist())]
        arrays.append(np.asarray(value))
        return ["array" if isinstance(value, np.ndarray) else "scalar", len(arrays) - 1]
    if kind in _SPARSE.values():
        return [kind.__name__, *each(value.shape, value.data, value.indices, value.indptr)]
    if kind is np.random.Generator:
        return ["generator", *each(value.bit_generator.state, value.bit_generator.seed_seq.state)]
    name = f"{kind.__module__}:{kind.__qualname__}"
    if _own_class(name) is not kind:
        raise InputError(
            f"cannot save {where}: it is a {kind.__module__}.{kind.__qualname__}, and a model "
            "file holds only lmtl's own classes, so that loading runs no code; use pickle instead"
        )
    if isinstance(value, tuple):
        return ["named_tuple", name, *each(*value)]
    state = value.__getstate__()
    if state is None and not hasattr(value, "__dict__"):
        raise InputError(f"cannot save {where}: {name} has no __getstate__")
    return ["object", name, *each(state)]


def can_save(value: Any) -> bool:
    try:
        encode(value, [], "")
    except InputError:
        return False
    return True


def decode(node: Any, read_array: Callable[[int], AnyArray]) -> Any:
    """The inverse of `encode`. A malformed node raises whatever its first bad part does."""
    if type(node) in _PLAIN:
        return node

    def each(nodes: list[Any]) -> list[Any]:
        return [decode(item, read_array) for item in nodes]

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
            return dict(each(pair) for pair in parts)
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
        case "named_tuple":
            return _required_class(parts[0])._make(each(parts[1:]))
        case "object":
            return _restore(_required_class(parts[0]), *each(parts[1:]))
    raise ValueError(f"unknown kind of value {kind!r}")


def _own_class(name: str) -> Any:
    """The class of this name if it is defined inside the lmtl package, else None."""
    module, _, class_name = name.partition(":")
    # Importing a `__main__` would run it.
    if not module.startswith("lmtl.") or "__" in module:
        return None
    try:
        found = getattr(import_module(module), class_name, None)
    except ModuleNotFoundError:
        return None
    return found if isinstance(found, type) and found.__module__ == module else None


def _required_class(name: str) -> Any:
    if (found := _own_class(name)) is None:
        raise ValueError(f"{name!r} is not a class of this version of lmtl")
    return found


def _restore(cls: Any, state: Any) -> Any:
    instance = cls.__new__(cls)
    if hasattr(instance, "__setstate__"):
        instance.__setstate__(state or {})
        return instance
    # The default state is a dictionary or, with slots, a pair of them; either may be None.
    attributes, slots = state if isinstance(state, tuple) else (state, None)
    if attributes:
        vars(instance).update(attributes)
    for name, value in (slots or {}).items():
        object.__setattr__(instance, name, value)
    return instance
