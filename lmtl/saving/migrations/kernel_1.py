"""The kernel learners of model format 1."""

import numpy as np

from lmtl.saving.encoding import Saved

_LEARNERS = {
    *("perceptron", "pa", "foml", "omtrl", "osmtl", "ookla-sum", "ookla-exp", "aligned-pa"),
    *("rbp", "forgetron", "projectron", "budget-okl", "budget-ookla", "two-stage-ookla"),
}
#: What each has gained since, with the value that keeps it as it was.
_ADDED: dict[str, dict[str, object]] = {
    "ookla-exp": {"rescale": True},
    "omtrl": {"covariance": "steps"},
    "kernel.ExpRelation": {"rescale": True},
    "kernel.CovarianceRelation": {"takes_root": False},
}


def upgrade(saved: Saved) -> None:
    state = saved.state
    if added := _ADDED.get(saved.name):
        state |= added
        state.get("_built_with_", {}).update(added)
    if saved.name == "kernel.Engine":
        saved.name, state["average"] = "kernel.Machine", None
    elif saved.name == "kernel.FeatureMap":
        state |= {"drift": None, "averaged": np.arange(0), "word_unit": 1.0}
        state["intercept"] = float(state["intercept"])
    elif saved.name == "kernel.ColumnTable":
        _to_block_table(saved)
    elif saved.name in _LEARNERS and "engine_" in state:
        state["machine_"] = state.pop("engine_")
        state["average"] = state["_built_with_"]["average"] = False
    elif saved.name in _LEARNERS:
        state["average"] = "auto"


def _to_block_table(saved: Saved) -> None:
    """From a line for each task to one for each feature in use, after a line of zeros."""
    columns = saved.state["columns"]
    used = np.unique(columns.indices)
    line_of = np.zeros(columns.shape[1], np.intc)
    line_of[used] = np.arange(1, len(used) + 1)
    lines = np.pad(columns[:, used].T.toarray(), [(1, 0), (0, -columns.shape[0] % 4)])
    saved.name = "kernel.BlockTable"
    saved.state = {"line_of": line_of, "lines": lines, "is_thin": True}
