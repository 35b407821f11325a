"""Raw inputs to features, by what the training rows show."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from lmtl.arrays import AnyArray, FloatArray, IndexArray, Matrix
from lmtl.data_loaders.tf_idf import LogTfIdf
from lmtl.data_loaders.user_files.inputs import RawInputs

#: Of each text column, the words and word pairs that are in the most training rows.
MOST_TERMS = 100_000
#: With more one-hot columns than this, the features are sparse.
MOST_DENSE_CATEGORIES = 200


class TablePreprocessor:
    """Gives the numbers, then each category column one-hot, then each text as log-tf-idf."""

    def fit(self, inputs: RawInputs) -> Self:
        is_sparse = sparse.issparse(inputs.numbers)
        self.numbers_ = (SparseScaler if is_sparse else Standardiser).learn(inputs.numbers)
        self.categories_ = [sorted(set(column)) for column in inputs.categories]
        self.vocabularies_ = [Vocabulary.learn(counts) for counts in inputs.words]
        return self

    def transform(self, inputs: RawInputs) -> Matrix:
        numbers = self.numbers_.apply(inputs.numbers)
        blocks = [
            *(_one_hot(*pair) for pair in zip(inputs.categories, self.categories_, strict=True)),
            *(v.apply(counts) for v, counts in zip(self.vocabularies_, inputs.words, strict=True)),
        ]
        if not blocks:
            return numbers
        if self.vocabularies_ or sum(map(len, self.categories_)) > MOST_DENSE_CATEGORIES:
            return sparse.hstack([sparse.csr_array(numbers), *blocks], format="csr")
        return np.hstack([numbers, *(block.toarray() for block in blocks)])


@dataclass(frozen=True)
class Standardiser:
    """Fills gaps with the median, and gives all but 0/1 columns mean 0 and variance 1."""

    fill: FloatArray
    shift: FloatArray
    divisor: FloatArray

    @classmethod
    def learn(cls, X: FloatArray) -> Self:
        X = np.asfortranarray(X)  # every step goes down the columns
        is_gap = np.isnan(X)
        is_empty = is_gap.all(axis=0)
        fill = np.nanmedian(np.where(is_empty, 0, X), axis=0) if X.size else np.zeros(X.shape[1])
        X = np.where(is_gap, fill, X)
        is_flag = (is_gap | (X == 0) | (X == 1)).all(axis=0)
        mean = X.mean(axis=0)
        # A constant's standard deviation is rounding error, so its size stands in for its unit.
        unit = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.abs(mean))
        divisor = np.where(is_flag | (unit == 0), 1.0, unit)
        # With no training value to show a column's unit, its later values must count for nothing.
        return cls(fill, np.where(is_flag, 0.0, mean), np.where(is_empty, np.inf, divisor))

    def apply(self, X: Matrix) -> FloatArray:
        X = X.toarray() if sparse.issparse(X) else X
        scaled = (np.where(np.isnan(X), self.fill, X) - self.shift) / self.divisor
        return np.ascontiguousarray(scaled)


@dataclass(frozen=True)
class SparseScaler:
    """Shrinks each column into [−1, 1] and makes gaps 0, so that zeros stay zeros."""

    divisor: FloatArray

    @classmethod
    def learn(cls, X: Matrix) -> Self:
        divisor = np.ones(X.shape[1])
        np.fmax.at(divisor, X.indices, np.abs(X.data))
        return cls(divisor)

    def apply(self, X: Matrix) -> Matrix:
        X = sparse.csr_array(X, copy=True)
        X.data = np.nan_to_num(X.data) / self.divisor[X.indices]
        X.eliminate_zeros()
        return X


@dataclass(frozen=True)
class Vocabulary:
    #: Sorted. A term's column among the features is its position here.
    hashes: AnyArray
    weights: LogTfIdf

    @classmethod
    def learn(cls, counts: Matrix) -> Self:
        hashes, n_rows_with = np.unique(counts.indices, return_counts=True)
        hashes = hashes[np.sort(np.argsort(-n_rows_with, kind="stable")[:MOST_TERMS])]
        return cls(hashes, LogTfIdf().fit(_known_terms(counts, hashes)))

    def apply(self, counts: Matrix) -> Matrix:
        return self.weights.transform(_known_terms(counts, self.hashes))


def _known_terms(counts: Matrix, hashes: AnyArray) -> Matrix:
    columns = pd.Index(hashes).get_indexer(counts.indices)
    return _known_entries(counts.data, columns, counts.indptr, len(hashes))


def _one_hot(cells: AnyArray, categories: list[str]) -> Matrix:
    columns = pd.Index(categories, dtype=object).get_indexer(cells)
    return _known_entries(np.ones(len(cells)), columns, np.arange(len(cells) + 1), len(categories))


def _known_entries(values: FloatArray, columns: IndexArray, starts: AnyArray, width: int) -> Matrix:
    """A CSR array without the entries whose column is −1: those that training did not see."""
    is_known = columns >= 0
    starts = np.concatenate([[0], np.cumsum(is_known)])[starts]
    parts = values[is_known], columns[is_known].astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(parts, shape=(len(starts) - 1, width))
