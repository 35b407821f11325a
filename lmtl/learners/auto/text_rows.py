"""Gives training and new rows of unit-length text the same length.

A tf-idf row is normalised over the training vocabulary. A training row spends part of its length
on words that no other row has, and a new row spends none, so new rows would score further from
zero than the held-out rows that calibrate the probabilities.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import BoolArray, Matrix
from lmtl.learners.auto.matrices import entry_rows

#: The share of rows that must have unit length; the others may be empty texts.
_UNIT_SHARE = 0.5
_UNIT_TOLERANCE = 1e-4
#: A row that is nearly all new words is not blown up.
_LEAST_SQUARED_LENGTH = 0.1


@dataclass(frozen=True)
class TextRows:
    """Rescales each row's words to unit length over those that several training rows have."""

    is_word: BoolArray
    is_repeated: BoolArray

    @classmethod
    def find(cls, X: Matrix) -> Self | None:
        """None unless the columns that hold fractions give the rows unit length."""
        if isinstance(X, np.ndarray) and not ((X.min(axis=0) >= 0) & (X.max(axis=0) <= 1)).any():
            return None  # spares most tables a sparse copy
        X = sparse.csr_array(X)

        def count(is_counted: BoolArray) -> Matrix:
            return np.bincount(X.indices[is_counted], minlength=X.shape[1])

        fractions = count((X.data > 0) & (X.data < 1))
        is_word = (fractions > 0) & (count((X.data < 0) | (X.data > 1)) == 0)
        is_unit = np.abs(_squared_lengths(X, is_word) - 1) < _UNIT_TOLERANCE
        return cls(is_word, is_word & (fractions > 1)) if is_unit.mean() > _UNIT_SHARE else None

    def apply(self, X: Matrix) -> Matrix:
        X = sparse.csr_array(X)
        lengths = np.sqrt(np.maximum(_squared_lengths(X, self.is_repeated), _LEAST_SQUARED_LENGTH))
        divisors = np.where(self.is_word[X.indices], lengths[entry_rows(X)], 1)
        return sparse.csr_array((X.data / divisors, X.indices, X.indptr), X.shape)


def _squared_lengths(X: Matrix, is_counted: BoolArray) -> Matrix:
    return np.bincount(entry_rows(X), (X.data * is_counted[X.indices]) ** 2, X.shape[0])
