"""Categories and words to features. Those that no training row had are left out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray, Matrix
from lmtl.data_loaders.tf_idf import LogTfIdf

#: Of each text column, a file adds the words and word pairs that are in the most of its rows.
MOST_TERMS = 100_000
#: That of a few common terms, so that a row of new words is not blown up.
_LEAST_LENGTH = 3.0


@dataclass(frozen=True)
class Vocabulary:
    #: A term's column among the features is its position here.
    hashes: AnyArray
    weights: LogTfIdf
    #: The terms that make a row's length: those in several training rows. A term that is a
    #: training row's own is unknown in a new row, whose other terms would then come out larger.
    #: None in a model of lmtl 0.1.0, where all do.
    is_repeated: BoolArray | None

    @classmethod
    def learn(cls, counts: Matrix) -> Self:
        hashes = _commonest(counts.indices)
        known = _known_terms(counts, hashes)
        return cls(hashes, LogTfIdf().fit(known), known.count_nonzero(axis=0) > 1)

    def known_terms(self, counts: Matrix) -> Matrix:
        return _known_terms(counts, self.hashes)

    def apply(self, counts: Matrix) -> Matrix:
        if self.is_repeated is None:
            return self.weights.transform(self.known_terms(counts))
        X = self.weights.weighted(self.known_terms(counts))
        lengths = np.sqrt(X.power(2) @ self.is_repeated).clip(min=_LEAST_LENGTH)
        X.data /= np.repeat(lengths, np.diff(X.indptr))
        return X

    def grown(self, counts: Matrix) -> Self:
        new = _commonest(counts.indices[~np.isin(counts.indices, self.hashes)])
        weights = self.weights.extended(_known_terms(counts, new))
        hashes, is_repeated = np.append(self.hashes, new), self.is_repeated
        if is_repeated is not None:
            earlier = np.pad(1 + is_repeated, (0, len(new)))
            is_repeated = earlier + _known_terms(counts, hashes).count_nonzero(axis=0) > 1
        return type(self)(hashes, weights, is_repeated)


def one_hot(cells: AnyArray, categories: list[str]) -> Matrix:
    columns = pd.Index(categories, dtype=object).get_indexer(cells)
    return _known_entries(np.ones(len(cells)), columns, np.arange(len(cells) + 1), len(categories))


def _commonest(hashes: AnyArray) -> AnyArray:
    hashes, n_rows_with = np.unique(hashes, return_counts=True)
    return np.sort(hashes[np.argsort(-n_rows_with, kind="stable")[:MOST_TERMS]])


def _known_terms(counts: Matrix, hashes: AnyArray) -> Matrix:
    columns = pd.Index(hashes).get_indexer(counts.indices)
    return _known_entries(counts.data, columns, counts.indptr, len(hashes))


def _known_entries(values: FloatArray, columns: IndexArray, starts: AnyArray, width: int) -> Matrix:
    """A CSR array without the entries whose column is −1: those that training did not see."""
    is_known = columns >= 0
    starts = np.concatenate([[0], np.cumsum(is_known)])[starts]
    parts = values[is_known], columns[is_known].astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(parts, shape=(len(starts) - 1, width))
