"""The kernel learners of model format 1."""

import numpy as np

from lmtl.saving.encoding import Saved


def upgrade(saved: Saved) -> None:
    state = saved.state
    if saved.name == "kernel.Engine":
        saved.name = "kernel.Machine"
    elif saved.name == "kernel.ColumnTable":
        _to_block_table(saved)
    elif isinstance(state, dict) and "engine_" in state:
        state["machine_"] = state.pop("engine_")


def _to_block_table(saved: Saved) -> None:
    """From a line for each task to one for each feature in use, after a line of zeros."""
    columns = saved.state["columns"]
    used = np.unique(columns.indices)
    line_of = np.zeros(columns.shape[1], np.intc)
    line_of[used] = np.arange(1, len(used) + 1)
    lines = np.pad(columns[:, used].T.toarray(), [(1, 0), (0, -columns.shape[0] % 4)])
    saved.name = "kernel.BlockTable"
    saved.state = {"line_of": line_of, "lines": lines, "is_thin": True}
