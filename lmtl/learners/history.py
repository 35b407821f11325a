"""The rows that a learner keeps in order to learn from them again."""

from dataclasses import dataclass

from lmtl.samples import Samples


@dataclass(frozen=True)
class History:
    """Updating needs it and predicting does not, so it is never written into the model file."""

    samples: Samples
