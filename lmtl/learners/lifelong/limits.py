"""Refuses a job that would take too much memory or time, before it starts."""

from lmtl.errors import InputError
from lmtl.memory import check_memory
from lmtl.samples import Samples

#: Examples × d² in one call. Sparse rows cost as much as dense ones.
_MOST_PRODUCTS = 1e13
#: The d × d matrices that the solvers work in.
_WORKSPACES = 6


def check_size(
    name: str, samples: Samples, n_new_tasks: int, shared_entries: int, *, regression: bool
) -> None:
    """`shared_entries` is about how many numbers the learner's shared model grows by."""
    n_rows, d = samples.X.shape
    other = "independent or pooled" if regression else "ookla-sum or independent"
    check_memory(
        8 * ((n_new_tasks + _WORKSPACES) * d * d + shared_entries),
        name,
        f"{samples.n_tasks:,} tasks with {d:,} × {d:,} summaries and its shared model",
        f"use fewer features, or a learner such as {other}",
    )
    n_examples = n_rows if regression else len(samples.y)
    if n_examples * d * d > _MOST_PRODUCTS:
        raise InputError(
            f"{name} would need about {n_examples * d * d:.2g} products a pass to "
            f"summarise {n_examples:,} examples of {d:,} features, over the limit of "
            f"{_MOST_PRODUCTS:g}; use fewer features, or a learner such as {other}"
        )
