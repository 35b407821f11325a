"""Model format 1 scaled a file's numbers in a way of its own, and kept no profile of them."""

from typing import Any

import numpy as np

from lmtl.saving.encoding import Saved

_ROUNDING = 1e-13


def upgrade(saved: Saved) -> None:
    state = saved.state
    if saved.name == "extras":
        _add_profile(state)
    elif saved.name == "files.TablePreprocessor" and state:
        state["order_"] = None
    elif saved.name == "files.Vocabulary":
        state["is_repeated"] = None
    elif saved.name in ("files.Standardiser", "files.SparseScaler"):
        is_empty = np.isinf(state["divisor"])
        divisor = np.where(is_empty, 1.0, state["divisor"])
        shift = state.get("shift", np.zeros(len(divisor)))
        # Cells were never tamed. Only a column that varied by mere rounding is now held to that.
        reach = np.where(
            divisor < _ROUNDING * np.abs(shift), 10 * _ROUNDING * np.abs(shift), np.inf
        )
        fence = {"centre": shift, "low": shift - reach, "high": shift + reach}
        fence |= {"strays": {}, "n_rows_followed": 0}
        scaling = {"shift": shift, "divisor": divisor, "is_identity": False}
        saved.name = "files.NumberCoder"
        saved.state = {
            "fill": state.get("fill", shift),
            "is_empty": is_empty,
            "is_used": ~is_empty,
            "scaling": Saved("core.Scaling", scaling | {"fence": Saved("core.Fence", fence)}),
            "with_gaps": np.empty(0, np.intp),
        }


def _add_profile(extras: dict[str, Any]) -> None:
    """A lenient profile, from each number column's median, mean and standard deviation."""
    match extras:
        case {"layout": Saved(state=layout), "preprocessor": Saved(state=coder), "n_updates": _}:
            n_tasks = 1 if layout["task"] is None else len(layout["task_names"])
            numbers = coder["numbers_"].state
            # A sparse matrix has no shifts, and nothing is known of its values.
            is_sparse = not layout["features"] and not numbers["scaling"].state["shift"].any()
            columns = np.arange(0 if is_sparse else len(numbers["fill"]))
            category = Saved("shift.CategoryProfile", {"new_share": 0.25})
            text = Saved("shift.TextProfile", {"least_known": 0.0, "unfamiliar_share": 0.25})
            profile: dict[str, Any] = {
                "sparse_columns": columns if is_sparse else None,
                "blanks": _blanks(n_tasks, len(layout["features"]) or len(columns)),
                "numbers": _numbers(n_tasks, numbers, columns),
                "targets": None,
                "tails": {},
                "categories": (category,) * len(coder["categories_"]),
                "texts": (text,) * len(coder["vocabularies_"]),
            }
            extras["profile"] = Saved("shift.Profile", profile)


def _blanks(n_tasks: int, n_columns: int) -> Saved:
    """As if half of each column had been blank."""
    ones = np.ones((n_tasks, n_columns))
    counts = {"n_cells": 10 * ones, "n_blank": 5 * ones, "has_runs": ones == 0}
    return Saved("shift.BlankProfile", counts)


def _numbers(n_tasks: int, numbers: dict[str, Any], columns: Any) -> Saved:
    scaling, median = numbers["scaling"].state, numbers["fill"][columns]
    unknown = np.where(numbers["is_empty"][columns], np.nan, 0.0)
    mean, std = scaling["shift"][columns] + unknown, scaling["divisor"][columns] + unknown
    std *= np.where(median == 0, 30, 1)  # the rare values among zeros lie far out
    size = np.hypot(mean, std)
    by_task = {
        "low": mean - 3 * std,
        "high": mean + 3 * std,
        "tiny": np.abs(median) / 50 + unknown,
        "huge": 20 * size,
    }
    state = {name: np.tile(each, (n_tasks, 1)) for name, each in by_task.items()}
    yes = np.ones(len(columns), bool)
    state |= {"size": size, "spread": 2.56 * std, "has_zeros": yes, "is_trend": ~yes}
    return Saved("shift.NumberProfile", state | {"n_values": np.zeros(len(columns))})
