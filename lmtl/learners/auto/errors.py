"""The errors on which `auto` calibrates its intervals, in the user's units."""

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.intervals import HeldOut
from lmtl.learners.auto.blend import Blend
from lmtl.learners.auto.preparation import Preparation
from lmtl.learners.auto.training_set import TrainingSet
from lmtl.task_ids import UNSEEN


def held_out_errors(
    data: TrainingSet, blend: Blend, scores: FloatArray, preparation: Preparation
) -> HeldOut:
    """`scores` are those of the examples that are scored."""
    examples, scored = data.examples, data.examples.take(data.is_scored)
    cells = examples.tasks * (data.fold_of.max() + 1) + data.fold_of
    sizes = (np.bincount(examples.tasks)[examples.tasks] - np.bincount(cells)[cells])[
        data.is_scored
    ]
    y = scored.y
    if preparation.problem == "regression":
        y = preparation.in_user_units(y, scored.tasks)
    unseen = np.full(len(y), UNSEEN)
    as_unseen = blend.scores(data.X[scored.rows], unseen, data.likelihood)
    predicted = preparation.in_user_units(scores, scored.tasks)
    as_unseen = preparation.in_user_units(as_unseen, unseen)
    return HeldOut(y, predicted, scored.tasks, sizes, as_unseen, scored.weights)
