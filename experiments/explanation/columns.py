"""The user's columns, each with the features that it gave the learner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lmtl.arrays import AnyArray, IndexArray, Matrix, as_dense

BLANK = "(blank)"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Literal["number", "category", "date", "text"]
    features: IndexArray
    #: Gives each row's value as the user has it. A sparse file has too many to hold them all.
    values: Callable[[], AnyArray] | None = None
    #: What it is made of, if those have effects of their own: a date's trend, season and so on.
    parts: tuple[Column, ...] = ()


def number_column(name: str, features: Any, numbers: Matrix, place: int) -> Column:
    return Column(
        name, "number", np.asarray(features), lambda: as_dense(numbers[:, [place]]).ravel()
    )
