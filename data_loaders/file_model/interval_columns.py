"""The ends of the intervals, as columns beside their predictions."""

from typing import Any

from lmtl.arrays import FloatArray


def with_intervals(columns: dict[str, Any], bounds: FloatArray) -> dict[str, Any]:
    """`bounds` are those of `predict_interval`: by row, by task if they share rows, and by end."""
    each_target = iter(bounds.reshape(len(bounds), -1, 2).transpose(1, 2, 0))
    result = {}
    for name, values in columns.items():
        result[name] = values
        if (prefix := name.removesuffix("prediction")) != name:
            result[f"{prefix}lower"], result[f"{prefix}upper"] = next(each_target)
    return result
