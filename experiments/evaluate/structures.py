"""Reads task structure from a fitted model's conventional attributes, for figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lmtl.experiments.evaluate.outcomes import Structure, TreeNode
from lmtl.experiments.evaluate.splits import Split
from lmtl.learners.base import Learner
from lmtl.task_data import TaskData

#: Larger matrices than this cannot be read in a figure, so they are not kept.
MOST_ENTRIES = 40_000


def learned_structure(model: Learner, split: Split) -> Structure:
    """In the dataset's own task order, whatever order the model met them in."""
    codes = split.task_order[model.tasks_]
    order = np.argsort(codes)
    found = {"groups": getattr(model, "task_groups_", None)}
    if len(order) ** 2 <= MOST_ENTRIES:
        found["relations"] = getattr(model, "task_relations_", None)
    # Weights are only ever drawn beside planted ones.
    if "coef" in split.data.truth and len(order) * model.n_features_in_ <= MOST_ENTRIES:
        found["coef"] = getattr(model, "coef_", None)
    structure = _structure([split.data.task_names[code] for code in codes[order]], found, order)
    if (tree := getattr(model, "tree_", None)) is not None:
        names = split.task_names
        structure.tree = [
            TreeNode(region.id, region.parent, [str(names[task]) for task in region.tasks])
            for region in tree
        ]
    return structure


def planted_structure(data: TaskData) -> Structure | None:
    small = {key: value for key, value in data.truth.items() if value.size <= MOST_ENTRIES}
    return _structure(list(data.task_names), small, np.arange(data.n_tasks)) if small else None


def _structure(tasks: list[Any], found: Mapping[str, Any], order: Any) -> Structure:
    def plain(key: str, index: Any, kind: type) -> Any:
        value = found.get(key)
        return None if value is None else np.asarray(value)[index].astype(kind).tolist()

    return Structure(
        tasks=[str(task) for task in tasks],
        coef=plain("coef", order, float),
        groups=plain("groups", order, int),
        relations=plain("relations", np.ix_(order, order), float),
    )
