"""Model format 1 had one unit for all tasks' targets, and kept the first call's units for good."""

from lmtl.saving.encoding import Saved


def upgrade(saved: Saved) -> None:
    state = saved.state
    if saved.name == "lifelong.Summaries":
        state["n_first_features"] = state["linear"].shape[1]
    elif isinstance(state, dict) and "target_scaling_" in state:
        scaling = state.pop("target_scaling_").state
        state["target_units_"] = _units(scaling["shift"].item(), scaling["divisor"].item())
        if saved.name != "go-mtl":
            n_labels = int(state["summaries_"].state["n_samples"].sum())
            history = {"n_labels": n_labels, "reviewed_at": (0, 0), "strays": ()}
            is_scaled = state["scale"] and state["classes_"] is None
            state["_labels_"] = Saved("lifelong.LabelHistory", history) if is_scaled else None
            state["_ranges_"] = None


def _units(centre: float, unit: float) -> Saved:
    return Saved("core.TargetUnits", {"centre": centre, "unit": unit, "between": 0.0, "own": {}})
