"""Tables of tasks by columns, which grow with each update."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from lmtl.arrays import AnyArray, FloatArray, IndexArray


def totals(values: AnyArray, tasks: IndexArray) -> FloatArray:
    """The sum of each task's rows."""
    members = sparse.csr_array((np.ones(len(tasks)), (tasks, np.arange(len(tasks)))))
    return np.asarray(members @ values)


def combined(
    combine: Callable[[AnyArray, AnyArray], AnyArray], old: AnyArray, new: AnyArray, absent: float
) -> AnyArray:
    """Two tables combined cell by cell. Either may lack the other's last tasks or columns."""
    shape = np.maximum(old.shape, new.shape)
    old, new = (
        np.pad(each, [(0, n) for n in shape - each.shape], constant_values=absent)
        for each in (old, new)
    )
    return combine(old, new)


def for_rows(own: FloatArray, otherwise: float, tasks: IndexArray) -> FloatArray:
    """Each row's entry of `own`, or `otherwise` if its task is new or has NaN."""
    found = np.append(own, np.nan)[np.minimum(tasks, len(own))]
    return np.asarray(np.where(np.isnan(found), otherwise, found))
