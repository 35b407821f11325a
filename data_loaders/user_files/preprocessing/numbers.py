"""Number columns to features: gaps filled and flagged, wild cells tamed, units taken out."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.scaling import Columns, Scaling


@dataclass(frozen=True)
class NumberCoder:
    #: The median, which stands in for a gap.
    fill: FloatArray
    is_empty: BoolArray
    #: False for a column that has not varied. Its later values count for nothing.
    is_used: BoolArray
    scaling: Scaling
    #: The columns that have had gaps, or wild cells such as −999. Each gives a flag for those.
    with_gaps: IndexArray

    @classmethod
    def learn(cls, X: Matrix) -> Self:
        columns, n_gaps = Columns.of(X), _gaps(X).sum(axis=0)
        scaling = Scaling.of(columns, centre=True)
        is_flag = (columns.low == 0) & (columns.high == 1) & (columns.at_ends == 1)
        scaling = replace(scaling, shift=np.where(is_flag, 0.0, scaling.shift))
        is_empty = n_gaps == X.shape[0]
        coder = cls(
            columns.median, is_empty, columns.high > columns.low, scaling, np.empty(0, np.intp)
        )
        n_gaps = n_gaps + coder.tamed_cells(X).sum(axis=0)
        return replace(coder, with_gaps=np.flatnonzero((n_gaps > 0) & ~is_empty))

    def apply(self, X: Matrix) -> tuple[Matrix, Matrix]:
        """The scaled columns, and the flags of their gaps."""
        gaps = _gaps(X[:, self.with_gaps])
        if len(self.with_gaps):
            gaps = gaps + self.tamed_cells(X)[:, self.with_gaps]
        scaling = replace(
            self.scaling, divisor=np.where(self.is_used, self.scaling.divisor, np.inf)
        )
        return scaling.apply(self._filled(X)), gaps.astype(float)

    def tamed_cells(self, X: Matrix) -> Matrix:
        """True for each cell that is too wild to be believed."""
        X = self._filled(X)
        return self.scaling.tamed(X) != X

    def followed(self, X: Matrix) -> Self:
        """Believing the values to which these rows, in their order, have moved."""
        return replace(self, scaling=self.scaling.followed(self._filled(X)))

    def grown(self, X: Matrix) -> Self:
        """Also using X's further columns, those that vary only now, and their first gaps."""
        n_new = X.shape[1] - len(self.fill)
        fill, scaling = np.pad(self.fill, (0, n_new)), self.scaling.widened(n_new)
        # An absent feature of a sparse file was 0, and an absent column of a table was blank.
        is_empty = np.pad(self.is_empty, (0, n_new), constant_values=not sparse.issparse(X))
        is_used = np.pad(self.is_used, (0, n_new))
        idle = np.flatnonzero(~is_used)
        constants = np.where(is_empty, np.nan, fill)[idle]
        later = self.learn(_after_as_many(constants, X[:, idle]))
        # The learner knows a column's past as 0, so a constant stays its centre.
        centres = np.where(np.isnan(constants), later.scaling.shift, constants)
        scaling = _with_columns(scaling, idle, replace(later.scaling, shift=centres))
        fill[idle] = np.where(np.isnan(constants), later.fill, constants)
        is_empty[idle], is_used[idle] = later.is_empty, later.is_used
        gapped = np.flatnonzero((_gaps(X).sum(axis=0) > 0) & ~is_empty)
        with_gaps = np.append(self.with_gaps, np.setdiff1d(gapped, self.with_gaps))
        return type(self)(fill, is_empty, is_used, scaling, with_gaps)

    def _filled(self, X: Matrix) -> Matrix:
        if not sparse.issparse(X):
            return np.where(np.isnan(X), self.fill, X)
        values = np.where(np.isnan(X.data), self.fill[X.indices], X.data)
        return sparse.csr_array((values, X.indices, X.indptr), X.shape)


def _after_as_many(row: FloatArray, X: Matrix) -> Matrix:
    """X's rows, after as many copies of `row`."""
    copies = np.zeros(X.shape[0], np.intp)
    if sparse.issparse(X):
        return sparse.vstack([sparse.csr_array(row[None])[copies], X], format="csr")
    return np.vstack([row[None][copies], X])


def _with_columns(scaling: Scaling, columns: IndexArray, theirs: Scaling) -> Scaling:
    def put(old: FloatArray, new: FloatArray) -> FloatArray:
        both = old.copy()
        both[columns] = new
        return both

    fence, other = scaling.fence, theirs.fence
    assert fence is not None and other is not None
    bounds: dict[str, Any] = {
        n: put(getattr(fence, n), getattr(other, n)) for n in ("centre", "low", "high")
    }
    shift, divisor = put(scaling.shift, theirs.shift), put(scaling.divisor, theirs.divisor)
    return replace(scaling, shift=shift, divisor=divisor, fence=replace(fence, **bounds))


def _gaps(X: Matrix) -> Matrix:
    if not sparse.issparse(X):
        return np.isnan(X)
    return sparse.csr_array((np.isnan(X.data), X.indices, X.indptr), X.shape) != 0
