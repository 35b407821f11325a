# cython: auto_pickle=False
"""What the machine's parts share: saving, loading and growing their arrays."""

from types import GetSetDescriptorType

import numpy as np

from lmtl.errors import InputError


cdef class Part:
    """An object whose state is its public attributes."""

    def __getstate__(self):
        return {name: _plain(getattr(self, name)) for name in _public_names(type(self))}

    def __setstate__(self, state):
        for name in _public_names(type(self)):
            value = state.get(name)
            require(value is not None)
            require(not isinstance(value, np.ndarray | float) or np.isfinite(value).all())
            setattr(self, name, np.array(value) if isinstance(value, np.ndarray) else value)

    cdef list shapes(self):
        return [getattr(getattr(self, name), "shape", None) for name in _public_names(type(self))]


def _public_names(cls):
    return [
        name
        for base in cls.__mro__[:len(cls.__mro__) - 1]
        for name, member in vars(base).items()
        if isinstance(member, GetSetDescriptorType)
    ]


def _plain(value):
    return np.asarray(value) if hasattr(value, "strides") else value


cdef object grown(array, tuple shape, fill=0):
    """The array, padded with `fill` to at least this shape, with room to spare if it grew."""
    old = np.asarray(array)
    sizes = list(zip(old.shape, shape))
    if all([have >= need for have, need in sizes]):
        return old
    roomy = [have if have >= need else max(need, have + have // 4) for have, need in sizes]
    new = np.full(roomy, fill, old.dtype) if fill else np.zeros(roomy, old.dtype)
    new[tuple(map(slice, old.shape))] = old
    return new


cdef int require(bint is_sound) except -1:
    """Guards the unchecked loops against state that was read from a file."""
    if not is_sound:
        raise InputError("the saved model is damaged: its parts do not fit together")
    return 0


cdef bint all_within(array, Py_ssize_t low, Py_ssize_t high) except -1:
    values = np.asarray(array)
    return ((low <= values) & (values < high)).all()
