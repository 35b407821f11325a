"""What a task sequence's scores say of transfer and forgetting."""

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.experiments.evaluate.metrics import mean_of_defined


def transfers(merits: FloatArray, alone: FloatArray) -> dict[str, float]:
    """`merits[i, j]` is task j's score once tasks 0 to i are learned, signed so more is better."""
    on_arrival, at_end = merits.diagonal(), merits[-1]
    since_arrival = np.where(np.tri(len(merits), dtype=bool), merits, np.nan)
    best_before = np.fmax.reduce(since_arrival[:-1], initial=np.nan)
    return {
        "forward_transfer": mean_of_defined((on_arrival - alone)[1:]),
        "backward_transfer": mean_of_defined((at_end - on_arrival)[:-1]),
        "forgetting": mean_of_defined((best_before - at_end)[:-1]),
    }
