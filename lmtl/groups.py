"""Rows that are not independent: those of one subject, and copies. No split may part a group."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray, Matrix, as_array
from lmtl.errors import InputError

#: How many times more equal pairs there must be than shuffled columns would give. Columns that
#: depend on one another give a few times more, so it takes many unless the labels agree too.
_EXCESS, _EXCESS_IF_LABELS_AGREE = 10, 2
#: Labels agree if equal inputs differ in label under this share as often as any two rows do.
_MOST_DISAGREEMENT = 0.2
#: Inputs that this share of all rows have are a common value, such as a blank form.
_COMMON_SHARE = 0.1
_MANY = 20
_FEWEST_GROUPS = 5
_ROWS_FOR_CHANCE = 4000
_CELLS_AT_ONCE = 2**18


def group_codes(groups: Any, n_rows: int) -> IndexArray:
    """A number from 0 for each row's group. A row whose group is None or NaN stands alone."""
    ids = as_array(groups, "groups")
    if ids.shape != (n_rows,):
        raise InputError(f"X has {n_rows} rows, but groups has shape {ids.shape}")
    codes = pd.factorize(ids)[0]
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(n_rows), codes))[0])


def subject_keys(groups: Any) -> AnyArray:
    """64 bits for each row's group, the same in every call, and 0 for a row that stands alone."""
    codes, ids = pd.factorize(as_array(groups, "groups"))
    names = np.array([str(each).removesuffix(".0") for each in ids.tolist()], object)
    return np.asarray(np.append(pd.util.hash_array(names), np.uint64(0))[codes])


def codes_of_subjects(keys: AnyArray) -> IndexArray:
    return group_codes(np.where(keys == 0, np.nan, pd.factorize(keys)[0]), len(keys))


def joined(first: IndexArray, second: IndexArray) -> IndexArray:
    """Codes of the smallest groups that part no group of either."""
    offset, size = first.max() + 1, first.max() + second.max() + 2
    links = sparse.coo_array((np.ones(len(first)), (first, offset + second)), (size, size))
    return group_codes(connected_components(links, directed=False)[1][first], len(first))


def can_split(groups: IndexArray, tasks: IndexArray | None) -> bool:
    """Whether there are several groups, and most rows are in tasks that have more than one."""
    if groups.max() + 1 < _FEWEST_GROUPS:
        return False
    return tasks is None or bool(is_spread(tasks, groups).mean() > 0.5)


def is_spread(codes: IndexArray, values: AnyArray) -> BoolArray:
    """For each row, whether the rows of its code differ in their values."""
    some_value = np.empty(codes.max() + 1, values.dtype)
    some_value[codes] = values
    return np.asarray(np.bincount(codes, values != some_value[codes])[codes] > 0)


def find_copies(blocks: Sequence[Matrix], y: FloatArray) -> IndexArray | None:
    """Group codes that join rows with equal inputs, or None if chance explains those.

    `blocks` are the inputs' columns, side by side. Chance is the number of equal pairs that
    there would be if half of the columns were shuffled. Shuffling each alone would mistake
    columns that go together, such as one-hot codes, for copies.
    """
    patterns = _patterns([row_hashes(block) for block in blocks])
    is_common = (np.bincount(patterns) > max(_COMMON_SHARE * len(y), _MANY))[patterns]
    rows = np.flatnonzero(~is_common)
    if not (seen := _share_equal(patterns[rows])):
        return None
    labels = _patterns([row_hashes(y[rows].reshape(len(rows), -1))])
    with_labels = _patterns([patterns[rows], labels])
    sample = np.random.default_rng(0).permutation(rows)[:_ROWS_FOR_CHANCE]
    X = sparse.hstack([sparse.csr_array(block[sample]) for block in blocks], "csr")
    counts = np.bincount(with_labels)
    disagreement = 1 - _share_equal(with_labels) / seen
    labels_agree = disagreement < _MOST_DISAGREEMENT * (1 - _share_equal(labels))
    excess = _EXCESS_IF_LABELS_AGREE if labels_agree else _EXCESS
    # However few the values, chance does not give every row an even count, say.
    is_repeated_whole = len(counts) >= _MANY and np.gcd.reduce(counts) > 1
    if is_repeated_whole or seen > excess * _share_equal_if_shuffled(X):
        return group_codes(np.where(is_common, np.nan, patterns), len(y))
    return None


def row_hashes(X: Matrix) -> AnyArray:
    """64 bits a row. Zeros add nothing, so the way X is stored makes no difference."""
    if sparse.issparse(X):
        return _row_sums(X, _cell_hashes(X.data, X.indices))
    totals = np.zeros(X.shape[0], np.uint64)
    step = 1 + _CELLS_AT_ONCE // max(X.shape[1], 1)
    for start in range(0, len(X), step):
        hashes = _cell_hashes(X[start : start + step], np.arange(X.shape[1]))
        totals[start : start + step] = hashes.sum(axis=1)
    return totals


def _cell_hashes(values: FloatArray, columns: IndexArray) -> AnyArray:
    salts = pd.util.hash_array(columns.astype(np.int64) + 1) | np.uint64(1)
    bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # −0.0 becomes 0.0
    return np.asarray(pd.util.hash_array((bits * salts).ravel()).reshape(bits.shape) * salts)


def _patterns(columns: Sequence[AnyArray]) -> IndexArray:
    """A code for each distinct combination of the columns' values."""
    codes = pd.factorize(columns[0])[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * len(codes) + pd.factorize(column)[0])[0]
    return np.asarray(codes)


def _share_equal(codes: IndexArray) -> float:
    """Of all pairs of rows."""
    counts = np.bincount(codes)
    return float(counts @ (counts - 1) / max(len(codes) * (len(codes) - 1), 1))


def _share_equal_if_shuffled(X: Matrix) -> float:
    """If the columns were cut where both sides are about as varied, and one side shuffled."""
    cells, cuts = _cell_hashes(X.data, X.indices), [*np.unique(X.indices).tolist(), X.shape[1]]

    def shares(cut: int) -> list[float]:
        sides = X.indices < cut, X.indices >= cut
        return [_share_equal(_patterns([_row_sums(X, cells * side)])) for side in sides]

    at = bisect_left(cuts, 0.0, key=lambda cut: np.diff(shares(cut)).item())
    nearest = map(shares, cuts[max(at - 1, 0) : at + 1])
    left, right = max(nearest, key=lambda pair: min(pair) / (max(pair) or 1))
    return left * right


def _row_sums(X: Matrix, cells: AnyArray) -> AnyArray:
    """Of one number for each stored entry. They wrap around, as hashes may."""
    return np.asarray(np.diff(np.append(np.uint64(0), np.cumsum(cells))[X.indptr]))
