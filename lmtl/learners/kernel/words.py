"""Tells words from numbers.

Words are a crowd of rare columns in one unit, as text and one-hot codes make, with the common
columns in that unit. Their sizes against one another mean something, so they are scaled together.
Every other column is a number, with a unit of its own.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from lmtl.arrays import IndexArray, Matrix

RARE_SHARE = 0.05
SMALLEST_CROWD = 50
#: Evenly spaced rows are read: as many as hold so many cells, within these limits.
SAMPLE_CELLS, FEWEST_SAMPLE_ROWS, MOST_SAMPLE_ROWS = 10_000, 100, 2000
#: A word's mean cell is at most so many times beyond the rare columns' usual range, and that
#: range reaches at most so many times from their median.
LEEWAY, WIDEST_RANGE = 3.0, 7.0
#: Among so many words to a row, the common ones do the work of an intercept.
LONG_ROW = 40


class Words(NamedTuple):
    """With no words, `numbers` has every column, and the rest describes a 0/1 flag."""

    numbers: IndexArray
    #: The most that is to be expected of a word's cell.
    reach: float = LEEWAY
    #: What should count as 1 beside numbers: a word, or a third of the length of a row of them.
    unit: float = 1.0
    #: The intercept for words alone: one more word, which fades out as rows get long.
    intercept: float = 1.0

    @classmethod
    def find(cls, X: Matrix) -> Self:
        n_features = X.shape[1]
        if n_features < SMALLEST_CROWD:
            return cls(np.arange(n_features))
        sample = _sample(X)
        n_rows, sizes = sample.shape[0], np.abs(sample.data)
        used, place, counts = np.unique(sample.indices, return_inverse=True, return_counts=True)
        is_rare = counts <= max(1, RARE_SHARE * n_rows)
        if not is_rare.any() or n_features - np.count_nonzero(~is_rare) < SMALLEST_CROWD:
            return cls(np.arange(n_features))

        rare = np.sort(sizes[is_rare[place]])
        low, size, high = rare[np.multiply(len(rare), [0.01, 0.5, 0.99]).astype(int)]
        low, high = max(low, size / WIDEST_RANGE), min(high, size * WIDEST_RANGE)
        means = np.bincount(place, sizes) / counts
        leeway = LEEWAY ** (1 + 3 / counts)  # the mean of a few cells says less
        n_a_row = len(sizes) / n_rows
        words_a_unit = max(1, n_a_row**0.5 / 3)
        is_number = (means * leeway < low) | (means > high * leeway * words_a_unit)
        # A common word keeps its sign. It may be in every row, but is not large in them all.
        is_signed = np.abs(np.bincount(place, sample.data)) < 0.9 * means * counts
        is_number |= is_signed & (counts > n_rows / 2)
        is_large = sizes > (0 if n_a_row < LONG_ROW and size > 0.5 else LEEWAY * size)
        is_number |= np.bincount(place, is_large) == n_rows
        fade = min(1, np.floor(8 * max(0, 1 - n_a_row / LONG_ROW)) / 4)
        return cls(
            used[is_number],
            high * LEEWAY * words_a_unit,
            size * words_a_unit,
            float(fade * 2 ** np.round(np.log2(size))),  # rounded, so that folds agree on it
        )


def _sample(X: Matrix) -> Matrix:
    n_rows = X.shape[0]
    n_first = min(n_rows, FEWEST_SAMPLE_ROWS)
    first = X.data[: X.indptr[n_first]] if sparse.issparse(X) else X[:n_first]
    wanted = SAMPLE_CELLS * n_first // max(1, int(np.count_nonzero(first)))
    n_taken = min(n_rows, max(wanted, FEWEST_SAMPLE_ROWS), MOST_SAMPLE_ROWS)
    sample = sparse.csr_array(X[np.arange(n_taken) * n_rows // n_taken])
    sample.eliminate_zeros()
    return sample
