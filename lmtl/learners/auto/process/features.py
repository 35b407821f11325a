"""Explicit features for the kernel, for when its matrix over all rows would be too large."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.matrices import add_noise, row_blocks, row_squares
from lmtl.learners.auto.process.kernel import SPARSE, Encoded, Kernel

_SMALLEST_EIGENVALUE = 1e-9
#: Past this many dense features, their principal axes cost more than they save.
_MOST_ROTATED = 2500
_MOST_SAMPLED = 10_000


@dataclass(frozen=True)
class Features:
    """Rows whose dot products are the kernel: exact for linear views, Nyström's for RBF views."""

    #: The dense linear views and the RBF values at the landmarks, side by side, times `projection`.
    dense: FloatArray
    sparse: Matrix | None
    projection: Matrix
    #: Where each dense linear view ends among the rows of `projection`.
    view_ends: IndexArray
    #: The kernel's variance at a typical row that the landmarks miss.
    missed_variance: float

    @classmethod
    def build(
        cls, kernel: Kernel, encoded: Encoded, n_rows: int, landmarks: IndexArray, least: float
    ) -> Self:
        """Features along their principal axes, without those of a mean square under `least`."""
        views = kernel.dense_linear_views
        widths = np.array([encoded[view.encoder].shape[1] for view in views], np.intp)
        scales = np.sqrt([view.weight for view in views]).repeat(widths)
        whitening = nystrom_whitening(kernel, encoded, landmarks)
        projection = sparse.block_diag([sparse.diags_array(scales), whitening], format="csr")
        stacked, n_linear = _stack_views(kernel, encoded, n_rows, landmarks), len(scales)
        if stacked.shape[1] <= _MOST_ROTATED:
            projection = projection.toarray()
            sample = stacked[:: 1 + n_rows // _MOST_SAMPLED]
            moments = projection.T @ (sample.T @ sample / len(sample)) @ projection
            captured = np.trace(moments[n_linear:, n_linear:])
            squares, axes = np.linalg.eigh(moments)
            projection = projection @ axes[:, squares > least]
        else:
            captured = np.sum((stacked[:, n_linear:] @ whitening) ** 2) / n_rows
        missed = max(sum(view.weight for view in kernel.rbf_views) - float(captured), 0.0)
        features = _project(stacked, projection)
        return cls(features, encoded.get(SPARSE), projection, widths.cumsum(), missed)

    def view_weights(self, weights: FloatArray) -> list[FloatArray]:
        """Weights on `dense` as weights on each dense linear view, then on the RBF values."""
        return np.split(weights @ self.projection.T, self.view_ends, axis=1)


def nystrom_whitening(kernel: Kernel, encoded: Encoded, landmarks: IndexArray) -> FloatArray:
    """Turns RBF values at the landmarks into features whose dot products are the RBF views."""
    if not kernel.rbf_views:
        return np.zeros((0, 0))
    rows = kernel.rbf_rows(encoded, landmarks)
    values, vectors = np.linalg.eigh(kernel.rbf(rows, rows))
    kept = values > _SMALLEST_EIGENVALUE * values[-1]
    return np.asarray(vectors[:, kept] / np.sqrt(values[kept]))


def missed_variance(kernel: Kernel, encoded: Encoded, n_landmarks: int) -> float:
    """What the first rows, as landmarks, miss of the RBF views' variance at a typical other row."""
    others = kernel.rbf_rows(encoded, slice(n_landmarks, None))
    if not any(map(len, others.values())):
        return 0.0
    centres = kernel.rbf_rows(encoded, slice(n_landmarks))
    add_noise(among := kernel.rbf(centres, centres), _SMALLEST_EIGENVALUE)
    features = solve_triangular(np.linalg.cholesky(among), kernel.rbf(centres, others), lower=True)
    return float(sum(view.weight for view in kernel.rbf_views) - row_squares(features.T).mean())


def _stack_views(
    kernel: Kernel, encoded: Encoded, n_rows: int, landmarks: IndexArray
) -> FloatArray:
    """The dense linear views' values, then the RBF values at the landmarks."""
    linear = [encoded[view.encoder] for view in kernel.dense_linear_views]
    width = sum(each.shape[1] for each in linear) + len(landmarks) * bool(kernel.rbf_views)
    stacked, centres = np.empty((n_rows, width)), kernel.rbf_rows(encoded, landmarks)
    for rows in row_blocks(n_rows, width) if width else ():
        rbf = [kernel.rbf(kernel.rbf_rows(encoded, rows), centres)] if centres else []
        np.concatenate([each[rows] for each in linear] + rbf, axis=1, out=stacked[rows])
    return stacked


def _project(stacked: FloatArray, projection: Matrix) -> FloatArray:
    """stacked @ projection, written over `stacked`: these are the largest arrays of a fit."""
    n_rows, width = len(stacked), projection.shape[1]
    result = stacked.reshape(-1)[: n_rows * width].reshape(n_rows, width)
    for rows in row_blocks(*stacked.shape):
        result[rows] = stacked[rows] @ projection
    return result
