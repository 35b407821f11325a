"""In model format 1, `pooled` took all tasks' targets to be in one unit."""

import numpy as np

from lmtl.saving.encoding import Saved


def upgrade(saved: Saved) -> None:
    if saved.name == "pooled" and "intercept_" in saved.state:
        saved.state["task_units_"] = np.ones(len(saved.state["intercept_"]))
