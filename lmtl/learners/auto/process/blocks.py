"""Cuts a bounded sample of the examples into the blocks whose evidence is maximised."""

from collections.abc import Iterator

import numpy as np

from lmtl.learners.auto.examples import Examples

BLOCK = 400


def cut_blocks(half: Examples, most: int, rng: np.random.Generator) -> Iterator[Examples]:
    """Blocks made of runs from several tasks, to show both what tasks share and what they don't."""
    if len(half):
        chosen = half.in_runs(rng, BLOCK)[:most]
        for block in np.array_split(chosen, -(-len(chosen) // BLOCK)):
            yield half.take(np.sort(block))
