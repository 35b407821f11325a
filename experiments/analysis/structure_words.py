"""What a model's task relations, groups or tree show, in a sentence or two."""

from collections import defaultdict

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis.wording import some
from lmtl.experiments.evaluate.outcomes import Structure

#: Correlations smaller than this are called weak.
_WEAK = 0.3
_MOST_GROUPS = 3


def correlations(structure: Structure) -> FloatArray:
    relations = np.array(structure.relations)
    sizes = np.sqrt(np.abs(np.diag(relations)))
    sizes[sizes == 0] = 1
    return np.asarray(np.nan_to_num(relations / np.outer(sizes, sizes)))


def of_relations(structure: Structure) -> str:
    matrix, names = correlations(structure), structure.tasks
    first, second = np.triu_indices(len(names), 1)
    pairs = ((matrix + matrix.T) / 2)[first, second]
    span = f"correlations from {pairs.min():z.2f} to {pairs.max():z.2f}"
    if np.abs(pairs).max() < _WEAK:
        return f"No two tasks are more than weakly related ({span})."
    if pairs.min() >= _WEAK:
        return f"All {len(names)} tasks move together ({span}); none is opposed or stands apart."
    alike, opposed = np.mean(pairs >= _WEAK), np.mean(pairs <= -_WEAK)
    words = f"Of all pairs of tasks, {alike:.0%} move together and {opposed:.0%} are opposed."
    for share, pair, kind in (
        (alike, pairs.argmax(), "alike"),
        (opposed, pairs.argmin(), "opposed"),
    ):
        if share:
            both = f"{names[first[pair]]} and {names[second[pair]]}"
            words += f" Most {kind}: {both} ({pairs[pair]:.2f})."
    return words


def of_groups(structure: Structure) -> str:
    groups = defaultdict(list)
    for task, group in zip(structure.tasks, structure.groups or (), strict=True):
        if group >= 0:
            groups[group].append(task)
    return _of_partition(list(groups.values()))


def of_tree(structure: Structure) -> str:
    return _of_partition([node.tasks for node in structure.tree or () if node.tasks])


def _of_partition(groups: list[list[str]]) -> str:
    groups = sorted(groups, key=len, reverse=True)
    if len(groups) < 2:
        return "All tasks are in one group."
    listed = "; ".join(f"({some(tasks)})" for tasks in groups[:_MOST_GROUPS])
    which = "" if len(groups) <= _MOST_GROUPS else f", of which the largest {_MOST_GROUPS} are"
    return f"{sum(map(len, groups))} tasks fall into {len(groups)} groups{which}: {listed}."
