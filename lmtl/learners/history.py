"""The rows that a model keeps in order to learn from them again."""

from dataclasses import dataclass
from typing import Any

from lmtl.errors import InputError
from lmtl.samples import Samples

#: A model is fitted afresh when its rows have grown by this factor since it last was.
GROWTH = 1.2


class TrainingRows:
    """Updating needs them and predicting does not, so they never go into the model file."""


@dataclass(frozen=True)
class History(TrainingRows):
    samples: Samples


@dataclass(frozen=True)
class AbsentRows:
    """What a model that was loaded without its `history_` has as `_absent_history_`."""

    digest: str
    reason: str


def kept_rows(model: Any) -> Any:
    """The model's `history_`, without which it cannot be updated."""
    if model.history_ is not None:
        return model.history_
    if absent := vars(model).get("_absent_history_"):
        raise InputError(f"this model predicts, but to be updated it needs {absent.reason}")
    raise InputError(
        "lmtl 0.1.0 saved this model without its rows, so it must be fitted once more, on all "
        "rows; from then on it can be updated"
    )
