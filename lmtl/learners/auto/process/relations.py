"""Which tasks go together, judged by their labels (R) and by their inputs (S)."""

from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.matrices import gram, row_blocks, row_squares
from lmtl.learners.auto.process.features import nystrom_whitening
from lmtl.learners.auto.process.kernel import SPARSE, Encoded, Kernel
from lmtl.learners.reduction import reduce_features

_MOST_FACTORS = 12
_MOST_TASKS_IN_FULL = 200
_LANCZOS_TOLERANCE = 0.01
#: A profile this much shorter than the features it sums is rounding error.
_EMPTY_PROFILE = 1e-18


class Relations:
    """Factors L of S and R (each is LLᵀ), from features that weigh all views alike."""

    def __init__(self, kernel: Kernel, X: Matrix, encoded: Encoded, landmarks: IndexArray) -> None:
        untuned = replace(kernel, views=[replace(v, weight=1.0) for v in kernel.views]).compact()
        self._dense = [encoded[view.encoder] for view in untuned.dense_linear_views]
        if untuned.rbf_views:
            self._dense.append(_rbf_features(untuned, encoded, X.shape[0], landmarks))
        # Only inner products matter, and a profile is then no longer than the rows are many.
        self._dense = [reduce_features(each)[0] for each in self._dense]
        self._all = list(self._dense)
        if SPARSE in untuned.encoders:
            self._all.append(reduce_features(untuned.encoders[SPARSE].encode(X))[0])

    def by_labels(self, examples: Examples, rng: np.random.Generator) -> FloatArray:
        """Compares the directions in which the tasks' labels rise."""
        counts = np.maximum(np.diff(examples.task_starts), 1)
        centred = examples.y - (examples.task_totals(examples.y) / counts)[examples.tasks]
        signs = rng.choice([-1.0, 1.0], len(examples))
        real = [examples.sums(centred, each) for each in self._all]
        null = [examples.sums(centred * signs, each) for each in self._all]
        return factor(real, null, examples.n_tasks, rng)

    def by_inputs(self, examples: Examples, rng: np.random.Generator) -> FloatArray:
        """Compares the tasks' mean rows."""
        counts = np.diff(examples.task_starts)
        shuffled = replace(examples, rows=rng.permutation(examples.rows))

        def profiles(source: Examples) -> list[Matrix]:
            means = [source.sums(1 / counts[source.tasks], each) for each in self._dense]
            return [
                (each - each[counts > 0].mean(axis=0)) * (counts > 0)[:, None] for each in means
            ]

        return factor(profiles(examples), profiles(shuffled), examples.n_tasks, rng)


def factor(
    real: list[Matrix], null: list[Matrix], n_tasks: int, rng: np.random.Generator
) -> FloatArray:
    """The part of the cosines between tasks' profiles that signal-free profiles do not show.

    Each list holds blocks of columns, with a row for each task. The result may have no columns.
    """
    squares, null_squares = (
        sum(map(row_squares, each), np.zeros(n_tasks)) for each in (real, null)
    )
    is_used = squares > _EMPTY_PROFILE
    if is_used.sum() < 2:
        return np.zeros((n_tasks, 0))
    noise_share = min(1.0, float(np.mean(null_squares[is_used] / squares[is_used])))
    values, vectors = _top_cosines(real, squares, _MOST_FACTORS, rng)
    by_chance = _top_cosines(null, null_squares, 1, rng)[0][-1]
    kept = values > noise_share * max(by_chance, 1) + 1e-9
    loadings = vectors[:, kept] * np.sqrt(values[kept] - noise_share)
    return np.asarray(loadings / np.sqrt(row_squares(loadings).mean() or 1))


def _top_cosines(
    profiles: list[Matrix], squares: FloatArray, count: int, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """The largest eigenvalues, in increasing order, and their vectors."""
    n_tasks = len(squares)
    scale = np.where(squares > _EMPTY_PROFILE, squares, np.inf) ** -0.5
    if n_tasks <= _MOST_TASKS_IN_FULL:
        values, vectors = np.linalg.eigh(sum(map(gram, profiles)) * np.outer(scale, scale))
        return values[-count:], vectors[:, -count:]

    def shifted(vector: FloatArray) -> FloatArray:
        # Adding the identity keeps Lanczos going when the cosines have a low rank.
        return np.asarray(vector + scale * sum(M @ (M.T @ (scale * vector)) for M in profiles))

    operator = LinearOperator((n_tasks, n_tasks), shifted, dtype=np.float64)
    values, vectors = eigsh(operator, count, tol=_LANCZOS_TOLERANCE, v0=rng.normal(size=n_tasks))
    return values - 1, vectors


def _rbf_features(kernel: Kernel, encoded: Encoded, n_rows: int, landmarks: IndexArray) -> Matrix:
    """Centred, and with a mean squared norm of 1 for each RBF view."""
    whitening = nystrom_whitening(kernel, encoded, landmarks)
    centres = kernel.rbf_rows(encoded, landmarks)
    features = np.empty((n_rows, whitening.shape[1]))
    for rows in row_blocks(n_rows, len(landmarks)):
        features[rows] = kernel.rbf(kernel.rbf_rows(encoded, rows), centres) @ whitening
    features -= features.mean(axis=0)
    features *= np.sqrt(len(kernel.rbf_views) / row_squares(features).mean())
    return features
