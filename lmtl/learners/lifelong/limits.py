"""Refuses a job that would take too much memory or time, before it starts."""

from lmtl.errors import InputError
from lmtl.samples import Samples

MOST_BYTES = 2**32
#: Examples × d² in one call. Sparse rows cost as much as dense ones.
_MOST_PRODUCTS = 1e13
#: The d × d matrices that the solvers work in.
_WORKSPACES = 6


def check_size(name: str, samples: Samples, shared_entries: int, *, regression: bool) -> None:
    """`shared_entries` is about how many numbers the learner's shared model takes."""
    (n_rows, d), n_tasks = samples.X.shape, samples.n_tasks
    other = "independent or pooled" if regression else "ookla-sum or independent"
    need = 8 * ((n_tasks + _WORKSPACES) * d * d + shared_entries)
    if need > MOST_BYTES:
        raise InputError(
            f"{name} would need about {need / 2**30:,.1f} GiB for {n_tasks:,} "
            f"tasks with {d:,} × {d:,} summaries and its shared model, over the limit of "
            f"{MOST_BYTES / 2**30:g} GiB; use fewer features, or a learner such as {other}"
        )
    n_examples = n_rows if regression else len(samples.y)
    if n_examples * d * d > _MOST_PRODUCTS:
        raise InputError(
            f"{name} would need about {n_examples * d * d:.2g} products a pass to "
            f"summarise {n_examples:,} examples of {d:,} features, over the limit of "
            f"{_MOST_PRODUCTS:g}; use fewer features, or a learner such as {other}"
        )
