"""A file's feature columns, parsed but with nothing learned from any row."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from lmtl.arrays import AnyArray, FloatArray, IndexArray, Matrix
from lmtl.data_loaders.user_files.cells.category_cells import find_categories, read_categories
from lmtl.data_loaders.user_files.cells.number_cells import read_numbers
from lmtl.data_loaders.user_files.cells.number_style import find_style, read_in_style
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.cells.words import count_words
from lmtl.data_loaders.user_files.date_features import with_date_features
from lmtl.data_loaders.user_files.layout import FileLayout
from lmtl.errors import InputError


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

    def followed_by(self, later: Self) -> Self:
        """Features that only the later rows have are left out: nothing was learned of them."""
        stack, numbers = (
            partial(sparse.vstack, format="csr"),
            later.numbers[:, : self.numbers.shape[1]],
        )
        return type(self)(
            (stack if sparse.issparse(self.numbers) else np.vstack)([self.numbers, numbers]),
            tuple(map(np.concatenate, zip(self.categories, later.categories, strict=True))),
            tuple(map(stack, zip(self.words, later.words, strict=True))),
        )

    def as_blocks(self) -> list[Matrix]:
        """Matrices of numbers whose rows are equal where the inputs are."""
        codes = [pd.factorize(column)[0][:, None] for column in self.categories]
        return [self.numbers, *codes, *self.words]


def learn_spellings(
    table: CellTable, layout: FileLayout, parsed: dict[str, FloatArray]
) -> FileLayout:
    """The layout with this table's new categories, and a style for each column that lacks one.

    The numbers that this has to read go into `parsed`.
    """
    table = with_date_features(table, layout)
    styles, categories = dict(layout.number_styles), dict(layout.categories)
    measured = {each.name: "number" for each in layout.targets if not each.labels}
    for name, role in {**layout.features, **measured}.items():
        if (column := table.look_up(name)) is None:
            continue
        if role == "category":
            known = categories.get(name, ())
            categories[name] = find_categories(table, column, known, name in layout.keep_case)
        elif role == "number" and name not in styles:
            parsed[name] = read_number_column(table, layout, name, parsed)
            styles[name] = find_style(table, column, parsed[name])
    return replace(layout, number_styles=styles, categories=categories)


def read_number_column(
    table: CellTable, layout: FileLayout, name: str, parsed: Mapping[str, FloatArray]
) -> FloatArray:
    if name in parsed:
        return parsed[name]
    column, style = table.find(name), layout.number_styles.get(name)
    return read_in_style(table, column, style) if style else read_numbers(table, column)


def read_inputs(
    table: CellTable, layout: FileLayout, parsed: Mapping[str, FloatArray]
) -> RawInputs:
    """The layout's features, found by name. `parsed` holds number columns already read."""
    if layout.matrix_columns is not None:
        return RawInputs(_matrix_features(table, *layout.matrix_columns))
    table = with_date_features(table, layout)
    numbers, categories, words = [], [], []
    for name, role in layout.features.items():
        column = table.find(name)
        if role == "number":
            numbers.append(read_number_column(table, layout, name, parsed))
        elif role == "category":
            known = layout.categories.get(name, ())
            categories.append(read_categories(table, column, known, name in layout.keep_case))
        else:
            cells = zip(table.columns[column], table.is_filled(column).tolist(), strict=True)
            words.append(count_words([text if ok else "" for text, ok in cells], layout.tokens))
    matrix = np.column_stack(numbers) if numbers else np.empty((len(table), 0))
    return RawInputs(matrix, tuple(categories), tuple(words))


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
