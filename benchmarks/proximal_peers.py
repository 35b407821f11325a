"""The peers' warm-started paths. skglm needs an older NumPy, so they have a Python of their own.

It reads a pickled learner name, data and folds for each job, and names the fastest peer. Then it
answers each turn with that peer's CPU seconds.
"""

import pickle
import sys
from collections.abc import Callable
from functools import partial

import copt
import copt.penalty
import numpy as np
import skglm
from scipy import sparse
from sklearn.linear_model import Ridge, lasso_path

from benchmarks.proximal_cases import N_TURNS, Array, Fold, loosest_tol, scores, training_rows
from benchmarks.timing import median_seconds

type Path = Callable[[Fold, float], list[Array]]


def sklearn_l21(fold: Fold, tol: float) -> list[Array]:
    X, Y = fold.centred()
    alphas = np.divide(fold.strengths, 2)
    coefs = lasso_path(np.asfortranarray(X), Y.T, alphas=alphas, tol=tol, max_iter=100_000)[1]
    return list(np.moveaxis(coefs, 2, 0))


def skglm_l21(fold: Fold, tol: float) -> list[Array]:
    X, Y = fold.centred()
    model = skglm.MultiTaskLasso(tol=tol, fit_intercept=False)
    coefs = model.path(np.asfortranarray(X), Y.T, np.divide(fold.strengths, 2))[1]
    return list(np.moveaxis(coefs, 2, 0))


def squared_loss(fold: Fold) -> Callable[[Array], tuple[float, Array]]:
    """Through Gram matrices where those are smaller."""
    X, Y = fold.centred()
    n, transposed = Y.shape[1], np.swapaxes(X, -1, -2)
    if X.shape[-1] <= n:
        gram, pulls = transposed @ X / n, scores(transposed, Y) / n

        def by_gram(W: Array) -> tuple[float, Array]:
            half = scores(gram, W) - pulls
            return np.vdot(W, half - pulls), 2 * half

        return by_gram

    def by_rows(W: Array) -> tuple[float, Array]:
        misses = scores(X, W) - Y
        return np.vdot(misses, misses) / n, scores(transposed, misses) * (2 / n)

    return by_rows


def copt_path(fold: Fold, tol: float, *, is_dirty: bool, accelerated: bool) -> list[Array]:
    loss, shape = squared_loss(fold), (len(fold.Y), fold.X.shape[-1])

    def weights(x: Array) -> Array:
        return np.add(*x.reshape(2, *shape)) if is_dirty else x.reshape(shape)

    def value_and_gradient(x: Array) -> tuple[float, Array]:
        value, gradient = loss(weights(x))
        return value, np.tile(gradient.ravel(), 2) if is_dirty else gradient.ravel()

    def dirty_prox(x: Array, step: float, strength: float) -> Array:
        B, S = x.reshape(2, *shape)
        sums = np.sort(np.abs(B), axis=0)[::-1].cumsum(axis=0) - step * strength
        level = np.maximum((sums / np.arange(1, len(B) + 1)[:, None]).max(axis=0), 0)
        cap = step * strength / fold.second
        return np.append(B.clip(-level, level), S - S.clip(-cap, cap))

    x, path = np.zeros((1 + is_dirty) * np.prod(shape)), []
    for strength in fold.strengths:
        trace = copt.penalty.TraceNorm(strength, shape).prox
        prox = partial(dirty_prox, strength=strength) if is_dirty else trace
        x = copt.minimize_proximal_gradient(
            value_and_gradient, x, prox, True, tol, 20_000, accelerated=accelerated
        ).x
        path.append(weights(x).copy())
    return path


def ridge_on_mean_and_deviations(fold: Fold, tol: float, *, solver: str) -> list[Array]:
    """Where tasks share rows, the problem falls apart into two ridge regressions."""
    (X, Y), own = fold.centred(), np.array(fold.strengths)
    (n_tasks, n), mean = Y.shape, Y.mean(axis=0)
    alphas = n * np.column_stack([own * fold.second / (n_tasks * own + fold.second), own])
    ridge = partial(Ridge, fit_intercept=False, solver=solver)
    if solver == "cholesky":
        return [
            ridge(a).fit(X, mean).coef_ + ridge(b).fit(X, (Y - mean).T).coef_ for a, b in alphas
        ]
    targets = np.tile(np.vstack([mean, Y - mean]), (len(own), 1))
    coefs = ridge(alphas.repeat([1, n_tasks], axis=1).ravel()).fit(X, targets.T).coef_
    return [each[0] + each[1:] for each in np.split(coefs, len(own))]


def ridge_on_augmented_design(fold: Fold, tol: float, *, solver: str) -> list[Array]:
    X, Y = fold.centred()
    own, shared = sparse.block_diag(X, "csr"), sparse.csr_array(np.vstack(X))
    path = []
    for strength in fold.strengths:
        size = np.sqrt(strength / fold.second)
        ridge = Ridge(Y.shape[1] * strength, fit_intercept=False, solver=solver, tol=tol)
        ridge.fit(sparse.hstack([size * shared, own], "csr"), Y.ravel())
        coefs = ridge.coef_.reshape(len(Y) + 1, -1)
        path.append(size * coefs[0] + coefs[1:])
    return path


def peers(name: str, is_wide: bool) -> dict[str, Path]:
    if name == "l21":
        return {"scikit-learn's `lasso_path`": sklearn_l21, "skglm": skglm_l21}
    if name != "mean-regularised":
        path = partial(copt_path, is_dirty=name == "dirty")
        return {
            "copt": partial(path, accelerated=False),
            "copt, accelerated": partial(path, accelerated=True),
        }
    ridge = ridge_on_mean_and_deviations if is_wide else ridge_on_augmented_design
    solvers = ("cholesky", "svd") if is_wide else ("sparse_cg", "lsqr")
    return {f"scikit-learn's `Ridge`, {each}": partial(ridge, solver=each) for each in solvers}


def tune(path: Path, X: Array, Y: Array, fold_of_row: Array, folds: list[Fold], tol: float) -> None:
    """lmtl's trials join the one descending path, which is where they cost a peer least."""
    for index, given in enumerate(folds):
        is_held, strengths = fold_of_row == index, sorted(given.strengths + given.trials)[::-1]
        fold = Fold(*training_rows(X, Y, is_held), strengths, second=given.second)
        held_out = X.compress(is_held, axis=-2) - fold.means[0]
        for strength, W in zip(strengths, path(fold, tol), strict=True):
            if strength in given.strengths:
                np.add(scores(held_out, W), fold.means[1])


def answer(value: object) -> None:
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.flush()


if __name__ == "__main__":
    while sys.stdin.buffer.peek():
        name, X, Y, fold_of_row, folds, repeats = pickle.load(sys.stdin.buffer)
        work = {
            peer: partial(tune, path, X, Y, fold_of_row, folds, loosest_tol(name, folds[0], path))
            for peer, path in peers(name, folds[0].X.ndim == 2).items()
        }
        seconds = median_seconds(work, repeats)
        fastest = min(seconds, key=seconds.get)
        answer(fastest)
        for _ in range(N_TURNS):
            pickle.load(sys.stdin.buffer)
            answer(median_seconds({fastest: work[fastest]}, repeats)[fastest])
