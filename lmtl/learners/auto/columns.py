"""Decides from the values, never from the storage, how each column of X is read."""

import numpy as np
from scipy import sparse

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.learners.auto.encoders import (
    ROUNDING,
    Centred,
    Encoder,
    NormalScores,
    Scaled,
    dense_columns,
    spreads_of,
)
from lmtl.learners.auto.limits import check_size
from lmtl.targets.wild import fading

#: A column with this share of non-zeros is common.
_COMMON_SHARE = 0.1
#: Amounts that fill less than this share are text, which gains nothing from an RBF view.
_TEXT_SHARE = 0.02
#: Beyond this many, the rarest indicators fade out of the RBF view.
_MOST_INDICATORS = 128
#: So do rare ones of which a row has more than this many: they are words, not categories.
_MOST_CATEGORIES = 8
#: Columns whose spreads are this many times apart, with none between, may differ in unit.
_UNIT_GAP = 2.0
#: Not even the commonest words fill a column this far.
_FULL_SHARE = 0.98
#: Sparse columns whose typical values lie within this factor of the median share a unit.
_SAME_UNIT = 6.0
#: If this share of them do, their sizes mean something (as idf does) and are kept.
_SAME_UNIT_SHARE = 0.95
#: Added to a column's count before dividing by its root: rare columns are not blown up.
_COUNT_SMOOTHING = 50
_SMALLEST_UNIT = 1e-290


def choose_encoders(X: Matrix, n_tasks: int) -> dict[str, Encoder]:
    """The encoders that suit X, by name. Constant columns are in none of them.

    Numbers, indicators and amounts each have linear views of their own, and meet in "raw".
    """
    counts = np.ravel((X != 0).sum(axis=0))
    is_number = counts >= _FULL_SHARE * X.shape[0]
    gappy = np.flatnonzero(~is_number & (counts > 0))
    entries = _Entries(X[:, gappy], gappy)
    is_number[gappy] = entries.is_number
    flag_sizes, amount_shares = np.zeros((2, X.shape[1]))
    flag_sizes[gappy], amount_shares[gappy] = entries.flag_sizes(), entries.amount_shares()

    columns = np.flatnonzero(is_number | (flag_sizes > 0) | (amount_shares > 0))
    check_size(X.shape[0], n_tasks, len(columns))
    values = dense_columns(X, columns)
    varies = np.ptp(values, axis=0) > ROUNDING * np.abs(values[0]) + _SMALLEST_UNIT
    if not varies.any():
        return entries.encoders()
    values, columns = np.compress(varies, values, axis=1), columns[varies]
    is_number, is_amount = is_number[columns], amount_shares[columns] > 0
    spreads, sizes = spreads_of(values), flag_sizes[columns]
    sizes[is_number] = _in_one_unit(spreads[is_number])
    # All amounts together weigh as much as all numbers.
    share = amount_shares[columns[is_amount]] * max(is_number.sum(), 1) / max(is_amount.sum(), 1)
    sizes[is_amount] = _in_one_unit(spreads[is_amount]) * np.sqrt(share)
    encoders: dict[str, Encoder] = {}
    if is_number.any():
        numbers, chosen = np.compress(is_number, values, axis=1), columns[is_number]
        encoders["standardised"] = Centred.learn(numbers, chosen, np.ones(len(chosen)))
        encoders["normal scores"] = NormalScores.learn(numbers, chosen)
    return encoders | {"raw": Centred.learn(values, columns, sizes)} | entries.encoders()


def _in_one_unit(spreads: FloatArray) -> FloatArray:
    """Relative spreads with a mean square of 1, once the gaps that units leave are closed.

    Spreads that shade into one another, as those of principal components do, mean something.
    """
    if not len(spreads):
        return spreads
    order, sizes = np.argsort(spreads), np.ones(len(spreads))
    gaps = np.diff(np.log(spreads[order]))
    logs = np.append(0, np.cumsum(gaps * fading(gaps / np.log(_UNIT_GAP))))
    sizes[order] = np.exp(np.maximum(logs - logs[-1], -100))
    return sizes / np.sqrt(np.mean(sizes**2))


class _Entries:
    """What the non-zero entries say about each column that has zeros: the `places` of a wider X."""

    def __init__(self, X: Matrix, places: IndexArray) -> None:
        matrix, self._places = sparse.csr_array(X), places
        self.n_rows, self.n_columns = X.shape
        counts = np.abs(matrix.data) > _SMALLEST_UNIT
        self.values, self.columns = matrix.data[counts], matrix.indices[counts]
        self.count = self._total(np.ones(len(self.values)))
        self.unit = self._total(np.abs(self.values)) / np.maximum(self.count, 1)
        self.is_common = self.count >= _COMMON_SHARE * self.n_rows
        # A rare column with one value may be a word that occurs once, unless that value is 1.
        on = np.where(self.is_common, self._total(self.values) / np.maximum(self.count, 1), 1)
        is_other = np.abs(self.values - on[self.columns]) > 1e-9 * np.abs(self.values)
        self.is_indicator = self._total(is_other) == 0
        rare_units = self.unit[~self.is_common & ~self.is_indicator]
        self.usual_unit = float(np.median(rare_units)) if len(rare_units) else 0.0
        self._tamed_unit = self.unit.clip(
            self.usual_unit / _SAME_UNIT, self.usual_unit * _SAME_UNIT
        )
        self._fits_unit = self._tamed_unit == self.unit
        self._sort()

    def _sort(self) -> None:
        """Numbers are common columns that do not look like the common words of a text."""
        is_used = self.count > 0
        self.is_indicator &= is_used & (self.is_common | (self.usual_unit != 1))
        stands_out = (self._total(self.values < 0) > 0) | ~self._fits_unit
        self.is_number = self.is_common & ~self.is_indicator & stands_out
        self.is_amount = is_used & ~self.is_indicator & ~self.is_number
        self._fill = self.count[self.is_amount].sum() / max(self.is_amount.sum() * self.n_rows, 1)
        if self._fill >= _COMMON_SHARE:  # pixels, say
            self.is_number |= self.is_amount
            self.is_amount[:] = False

    def flag_sizes(self) -> FloatArray:
        """Each indicator's spread in the RBF view, beside numbers whose spread is 1."""
        shares = np.where(self.is_indicator, self.count / self.n_rows, 0)
        ranked = np.sort(np.append(shares, np.zeros(_MOST_INDICATORS + 1)))
        least = min(max(ranked[-1 - _MOST_INDICATORS], 0.1 / self.n_rows), _COMMON_SHARE / 2)
        as_categories = fading(shares[~self.is_common].sum() / _MOST_CATEGORIES)
        kept = (1 - fading(shares / least)) * np.where(self.is_common, 1, as_categories)
        return np.asarray(np.sqrt(shares * (1 - shares)) * kept)

    def amount_shares(self) -> FloatArray:
        """How far each amount takes part in the RBF view."""
        return np.asarray(self.is_amount * (1 - fading(self._fill / _TEXT_SHARE)))

    def encoders(self) -> dict[str, Encoder]:
        encoders: dict[str, Encoder] = {}
        if self.is_indicator.any():
            encoders["indicators"] = self._scaled(self.is_indicator, np.ones(self.n_columns))
        if self.is_amount.any():
            has_one_unit = np.mean(self._fits_unit[self.is_amount]) >= _SAME_UNIT_SHARE
            size = self._tamed_unit / self.usual_unit if has_one_unit else np.ones(self.n_columns)
            encoders["amounts"] = self._scaled(self.is_amount, size)
        return encoders

    def _scaled(self, chosen: BoolArray, size: FloatArray) -> Scaled:
        """Give each column's entries a mean of `size`, then damp the columns that are heavy."""
        squares = self._total((self.values / self.unit[self.columns]) ** 2)[chosen]
        size, count = size[chosen], self.count[chosen]
        size = size / np.average(size, weights=count)
        damped = size / np.sqrt(_COUNT_SMOOTHING + count * size)
        norm = np.sqrt(squares @ damped**2 / self.n_rows)
        return Scaled(self._places[chosen], damped / norm / self.unit[chosen])

    def _total(self, values: FloatArray | BoolArray) -> FloatArray:
        return np.asarray(np.bincount(self.columns, values, self.n_columns), np.float64)
