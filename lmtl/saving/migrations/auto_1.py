"""In model format 1, `auto` was its Gaussian process alone, and kept no rows."""

import numpy as np

from lmtl.saving.encoding import Saved


def upgrade(saved: Saved) -> None:
    state = saved.state
    if saved.name == "auto.View":
        state["stretch"] = None
    if saved.name != "auto":
        return
    state["history_"] = None
    if "_predictor_" not in state:
        return
    # Only an update reads the hyperparameters, and without its rows this model can take none.
    chosen = {
        "task_weights": np.array([*state["component_weights_"].values()]),
        "intercept_variance": 0.0,
        "noise_variance": None,
        "views": [],
        "is_view_used": [],
    }
    covariance = state.pop("_covariance_")
    tuned = Saved(
        "auto.Tuned",
        {"hyperparameters": Saved("auto.Hyperparameters", chosen), "covariance": covariance},
    )
    process = {
        "tuned": tuned,
        "predictor": state.pop("_predictor_"),
        "calibration": Saved("auto.Calibration", {"slope": 1.0, "shift": 0.0}),
        "converged": state["converged_"],
        "columns": {},
    }
    blend = {
        "members": {"process": Saved("auto.Process", process)},
        "weights": {"process": 1.0},
        "reach": 0.0,
        "tuned": tuned,
        "usual_deviance": (0.0, 0.0),
    }
    preparation = {
        "problem": state["problem_"],
        "fence": None,
        "text_rows": state.pop("_text_rows_"),
        "units": Saved("core.TargetUnits", {"centre": 0.0, "unit": 1.0, "between": 0.0, "own": {}}),
        "slope": state.pop("_slope_"),
        "shift": state.pop("_shift_"),
        "ceiling": 0.0,
    }
    state["_blends_"], state["_class_calibration_"] = [Saved("auto.Blend", blend)], None
    state["_preparation_"] = Saved("auto.Preparation", preparation)
