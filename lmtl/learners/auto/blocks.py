"""Cuts a bounded sample of the examples into the blocks whose evidence is maximised."""

from collections.abc import Iterator

import numpy as np

from lmtl.arrays import IndexArray
from lmtl.learners.auto.examples import Examples

_MOST_PER_HALF = 2400
BLOCK = 400
_SHORTEST_RUN = 50


def cut_blocks(half: Examples, rng: np.random.Generator) -> Iterator[Examples]:
    """Blocks made of runs from several tasks, to show both what tasks share and what they don't."""
    if not len(half):
        return
    run = max(_SHORTEST_RUN, -(-BLOCK // len(np.unique(half.tasks))))
    # One order for all tasks: tasks that share their rows then meet on the same ones.
    order = np.lexsort((rng.permutation(half.cases.max() + 1)[half.cases], half.tasks))
    lap = (np.arange(len(half)) - half.task_starts[half.tasks]) // run
    turn = rng.permutation(half.n_tasks)[half.tasks]
    chosen: IndexArray = order[np.lexsort((turn, lap))][:_MOST_PER_HALF]
    for block in np.array_split(chosen, -(-len(chosen) // BLOCK)):
        yield half.take(np.sort(block))
