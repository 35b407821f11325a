"""Finds the rows of a dataset that must stay together, and says which they are."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lmtl.arrays import IndexArray
from lmtl.groups import can_split, find_copies, group_codes, joined
from lmtl.task_data import TaskData


def with_groups(data: TaskData, subject: str) -> tuple[TaskData, list[str]]:
    """The data with its copies among its groups. `subject` names what its own groups share."""
    groups, kinds = None, []
    if data.groups is not None:
        groups = group_codes(data.groups, data.n_rows)
        kinds.append(f"{subject} ({groups.max() + 1:,} values)")
    if (copies := _copies(data)) is not None:
        together = copies if groups is None else joined(groups, copies)
        n_before = data.n_rows if groups is None else groups.max() + 1
        if together.max() + 1 < n_before and can_split(together, data.task_codes):
            groups, n_repeats = together, data.n_rows - copies.max() - 1
            kinds.append(f"inputs ({n_repeats:,} repeated, more than chance explains)")
    if groups is None:
        return data, []
    note = (
        f"Grouped the rows that have the same {' or the same '.join(kinds)}: each group stays on "
        "one side of every split and fold. To change that, pass --group COL or --no-group."
    )
    return replace(data, groups=groups), [note]


def _copies(data: TaskData) -> IndexArray | None:
    if hasattr(data.inputs, "as_blocks"):
        return find_copies(data.inputs.as_blocks(), data.y)
    is_matrix = sparse.issparse(data.inputs) or (
        isinstance(data.inputs, np.ndarray) and data.inputs.dtype.kind in "biuf"
    )
    return find_copies([data.inputs if is_matrix else replace(data).X], data.y)
