"""A file's feature columns, parsed but with nothing learned from any row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import AnyArray, FloatArray, IndexArray, Matrix
from lmtl.data_loaders.user_files.cells.number_cells import read_numbers
from lmtl.data_loaders.user_files.cells.spelling import fold
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.layout import FileLayout
from lmtl.errors import InputError

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese: each character is a word
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+"


@dataclass(frozen=True, eq=False)
class RawInputs:
    #: Rows by number columns, in the file's units, with NaN for a gap. Sparse if the file is.
    numbers: Matrix
    #: For each category column, its folded cells.
    categories: tuple[AnyArray, ...] = ()
    #: For each text column, counts of words and word pairs, each in the column of its hash.
    #: Hashing needs no vocabulary, so text is split into words once, and not in every split.
    words: tuple[Matrix, ...] = ()

    @property
    def size(self) -> int:
        """The number of stored values, as for an array."""
        return sum(int(part.size) for part in (self.numbers, *self.categories, *self.words))

    def __len__(self) -> int:
        return int(self.numbers.shape[0])

    def __getitem__(self, rows: IndexArray | slice) -> Self:
        return type(self)(
            self.numbers[rows],
            tuple(column[rows] for column in self.categories),
            tuple(column[rows] for column in self.words),
        )


def read_inputs(
    table: CellTable, layout: FileLayout, parsed: Mapping[str, FloatArray]
) -> RawInputs:
    """The layout's features, found by name. `parsed` holds number columns already read."""
    if layout.matrix_columns is not None:
        return RawInputs(_matrix_features(table, *layout.matrix_columns))
    numbers, categories, words = [], [], []
    for name, role in layout.features.items():
        column = table.find(name)
        if role == "number":
            numbers.append(parsed[name] if name in parsed else read_numbers(table, column))
        elif role == "category":
            keep_case = name in layout.keep_case
            folded = {value: fold(value, keep_case=keep_case) for value in table.values(column)}
            categories.append(table.mapped(column, folded, "", object))
        else:
            words.append(
                _count_words(["" if table.is_gap(c) else c for c in table.columns[column]])
            )
    matrix = np.column_stack(numbers) if numbers else np.empty((len(table), 0))
    return RawInputs(matrix, tuple(categories), tuple(words))


def _count_words(texts: list[str]) -> Matrix:
    from sklearn.feature_extraction.text import HashingVectorizer  # slow to import

    vectorizer = HashingVectorizer(
        token_pattern=_WORD,
        ngram_range=(1, 2),
        n_features=2**31 - 2,
        alternate_sign=False,
        norm=None,
    )
    return sparse.csr_array(vectorizer.transform(texts))


def _matrix_features(table: CellTable, start: int, stop: int) -> Matrix:
    matrix = table.matrix
    assert matrix is not None
    if not sparse.issparse(matrix):
        if matrix.shape[1] != stop - start:
            raise InputError(
                f"{table.source} has {matrix.shape[1]} features, but the model has {stop - start}"
            )
        return matrix
    if ((matrix.indices < start) | (matrix.indices >= stop)).any():
        table.notes.append(f"Ignored features outside the model's, {start} to {stop - 1:,}.")
    matrix = matrix.copy()
    matrix.resize(matrix.shape[0], stop)
    return matrix[:, start:]
