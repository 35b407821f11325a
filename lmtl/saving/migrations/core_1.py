"""Model format 1 had no fence against wild cells, and only kernel learners fixed
parameters."""

import numpy as np

from lmtl.saving.encoding import Saved

_LIFELONG = {"stl", "tree", "ella", "lilelopam", "supervised-partition", "kmeans-partition"}


def upgrade(saved: Saved) -> None:
    if isinstance(saved.state, dict) and "feature_names_in_" in saved.state:
        names = saved.state["_column_names_"] = saved.state.pop("feature_names_in_")
        if names:
            saved.state["feature_names_in_"] = np.array(names, object)
    if isinstance(saved.state, dict) and {"classes_", "task_index_"} <= saved.state.keys():
        is_regression = saved.state["classes_"] is None
        saved.state["problem_"] = "regression" if is_regression else "classification"
    if saved.name == "core.Scaling":
        saved.state["fence"] = None
    elif saved.name in _LIFELONG:
        saved.state["_built_with_"] = {k: v for k, v in saved.state.items() if k[-1] != "_"}
