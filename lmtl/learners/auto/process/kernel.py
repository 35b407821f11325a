"""The covariance between rows: a weighted sum of linear and RBF views of X."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmtl.arrays import AnyArray, FloatArray, IndexArray, Matrix
from lmtl.learners.auto.encoders import Encoder, Scaled
from lmtl.learners.auto.matrices import gram, squared_distances
from lmtl.learners.auto.process._covariances import rbf_values

#: Rows as each encoder reads them, by the encoder's name.
type Encoded = Mapping[str, Matrix]

#: The name of the one encoder that stands for all sparse ones in a compact kernel.
SPARSE = "sparse"

#: Encoded rows have a total variance of 1, so two of them typically give exp(−1).
FIRST_GAMMA = 0.5


@dataclass(frozen=True)
class View:
    """weight·(x·x′), or with a gamma, weight·exp(−gamma‖x − x′‖²), for encoded rows x and x′."""

    encoder: str
    weight: float
    gamma: float | None = None
    #: What an RBF view multiplies each column by first, if they are not equally relevant.
    stretch: FloatArray | None = None

    def stretched(self, rows: FloatArray) -> FloatArray:
        return rows if self.stretch is None else rows * self.stretch

    def over(self, earlier: IndexArray, columns: IndexArray) -> Self:
        """The view for an encoder that read the columns `earlier`, and now reads these."""
        if self.stretch is None:
            return self
        stretch = np.full(len(columns), self.stretch.mean())
        stretch[np.isin(columns, earlier)] = self.stretch[np.isin(earlier, columns)]
        return replace(self, stretch=stretch)

    @property
    def name(self) -> str:
        return f"{'linear' if self.gamma is None else 'rbf'}: {self.encoder}"


@dataclass(frozen=True)
class Kernel:
    encoders: dict[str, Encoder]
    views: list[View]

    @classmethod
    def initial(cls, encoders: dict[str, Encoder]) -> Self:
        """Equal weights on every view that the encoders allow."""
        views = [View(name, 1) for name in encoders if name != "raw"]
        views += [
            View(name, 1, FIRST_GAMMA) for name in ("normal scores", "raw") if name in encoders
        ]
        return cls(encoders, [replace(view, weight=1 / len(views)) for view in views])

    @property
    def linear_views(self) -> list[View]:
        return [view for view in self.views if view.gamma is None]

    @property
    def dense_linear_views(self) -> list[View]:
        return [v for v in self.linear_views if not isinstance(self.encoders[v.encoder], Scaled)]

    @property
    def rbf_views(self) -> list[View]:
        return [view for view in self.views if view.gamma is not None]

    def compact(self) -> Self:
        """The same kernel without unused encoders, and with all sparse views as one."""
        views, columns, scales = [], [], []
        encoders: dict[str, Encoder] = {}
        for view in self.views:
            encoder = self.encoders[view.encoder]
            if isinstance(encoder, Scaled):
                columns.append(encoder.columns)
                scales.append(np.sqrt(view.weight) * encoder.scale)
            else:
                views.append(view)
                encoders[view.encoder] = encoder
        if columns:
            merged, places = np.unique(np.concatenate(columns), return_inverse=True)
            scale = np.zeros(len(merged))
            np.hypot.at(scale, places, np.concatenate(scales))
            views.append(View(SPARSE, 1.0))
            encoders[SPARSE] = Scaled(merged, scale)
        return type(self)(encoders, views)

    def encode(self, X: Matrix) -> Encoded:
        return {name: encoder.encode(X) for name, encoder in self.encoders.items()}

    def rbf_rows(self, encoded: Encoded, rows: AnyArray | slice) -> Encoded:
        """These rows, as far as the RBF views read them."""
        return {view.encoder: encoded[view.encoder][rows] for view in self.rbf_views}

    def rbf(self, left: Encoded, right: Encoded) -> FloatArray:
        """The sum of the RBF views, of which there must be one at least."""
        total, *others = (
            _rbf(view, view.gamma, left[view.encoder], right[view.encoder])
            for view in self.views
            if view.gamma is not None
        )
        for term in others:
            total += term
        return total

    def gram(self, encoded: Encoded, n_rows: int) -> FloatArray:
        """The kernel between all pairs of rows."""
        total = self.rbf(encoded, encoded) if self.rbf_views else np.zeros((n_rows, n_rows))
        for view in self.linear_views:
            total += gram(np.sqrt(view.weight) * encoded[view.encoder])
        return total


def _rbf(view: View, gamma: float, left: FloatArray, right: FloatArray) -> FloatArray:
    values = squared_distances(view.stretched(left), view.stretched(right))
    rbf_values(values, gamma, view.weight)
    return values
