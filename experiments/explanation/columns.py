"""The user's columns, each with the features that it gave the learner."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lmtl.arrays import AnyArray, IndexArray, Matrix, as_dense

BLANK = "(blank)"
_WEEKDAYS = {
    day: place for place, day in enumerate(["mon", "tue", "wed", "thu", "fri", "sat", "sun"])
}


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Literal["number", "category", "date", "text"]
    features: IndexArray
    #: Gives each row's value as the user has it. A sparse file has too many to hold them all.
    values: Callable[[], AnyArray] | None = None
    #: What it is made of, if those have effects of their own: a date's trend, season and so on.
    parts: tuple[Column, ...] = ()


def natural_order(name: object) -> tuple[object, ...]:
    """A sort key by which 9 comes before 10, Monday before Friday, and a blank last."""
    text = str(name).casefold()
    return name == BLANK, _WEEKDAYS.get(text, 7), re.sub("[0-9]+", lambda n: n[0].zfill(20), text)


def number_column(name: str, features: Any, numbers: Matrix, place: int) -> Column:
    return Column(
        name, "number", np.asarray(features), lambda: as_dense(numbers[:, [place]]).ravel()
    )
