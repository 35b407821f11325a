"""The two ways to a solution: the exact kernel matrix, or explicit features."""

from functools import partial

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_dense
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.process.covariance import Prior
from lmtl.learners.auto.process.dual import (
    DualSolver,
    FeatureProduct,
    full_covariance,
    shared_rows_product,
)
from lmtl.learners.auto.process.features import Features, missed_variance
from lmtl.learners.auto.process.kernel import Kernel
from lmtl.learners.auto.process.predictor import Predictor
from lmtl.learners.auto.process.primal import PrimalSolver
from lmtl.learners.auto.process.small_tasks import SmallTasks
from lmtl.learners.auto.process.weights import TaskWeights

_QUICKER_EXACT, _MOST_EXACT, _MOST_EXACT_IF_NEEDED = 1200, 3000, 5000
#: Of examples on shared rows. The dual's iterations grow with them, and the primal's do not.
_MOST_EXACT_SHARED = 100_000
LANDMARKS, _MOST_LANDMARKS = 512, 2048
#: The variance that landmarks may miss, as a share of the noise.
_NEGLIGIBLE_MISS, _HARMLESS_MISS = 0.05, 0.5
#: Tasks that share up to this many rows use them all as landmarks, which is exact.
_MOST_SHARED_LANDMARKS = 1536
#: Once they outgrow the cache, each of the primal's weights costs as much as this many entries.
_FEW_WEIGHTS, _ENTRIES_PER_WEIGHT = 3_000_000, 4
#: With fewer examples a task than these, the dual is the quicker. Its preconditioner takes in
#: this many sparse columns.
_SMALL_TASK, _MOST_LEVELS = 24, 512
#: A feature is dropped if all examples together would hardly move its weight from the prior.
_LEAST_SIGNAL_TO_NOISE = 0.01


class ExactRoute:
    missed_variance = 0.0

    def __init__(self, kernel: Kernel, X: Matrix, examples: Examples, *, is_direct: bool) -> None:
        self._kernel, self._encoded, self._examples = kernel, kernel.encode(X), examples
        # All tasks at once cost rows² × tasks for a product, and K itself examples².
        prefers_rows = examples.is_wide and len(examples) > min(2 * examples.n_rows, _MOST_EXACT)
        product = shared_rows_product if prefers_rows and not is_direct else full_covariance
        gram = kernel.gram(self._encoded, examples.n_rows)
        self.solver = DualSolver(partial(product, gram, examples), examples, is_direct=is_direct)

    def predictor(self, prior: Prior) -> Predictor:
        kernel, examples, alpha = self._kernel, self._examples, self.solver.alpha
        linear = kernel.linear_views
        sums = [examples.sums(view.weight * alpha, self._encoded[view.encoder]) for view in linear]
        if kernel.rbf_views:
            sums.append(as_dense(examples.table(alpha)))
        weights = [TaskWeights.from_sums(each, prior.slopes) for each in sums]
        landmarks = kernel.rbf_rows(self._encoded, slice(None))
        return Predictor(kernel, weights, landmarks, self.solver.intercepts(prior))


class FeatureRoute:
    def __init__(
        self, kernel: Kernel, X: Matrix, examples: Examples, landmarks: IndexArray, least: float
    ) -> None:
        encoded = kernel.encode(X)
        self._kernel, self._examples = kernel, examples
        self._landmarks = kernel.rbf_rows(encoded, landmarks)
        self._features = Features.build(kernel, encoded, examples.n_rows, landmarks, least)
        self.missed_variance = self._features.missed_variance
        self.solver = self._choose_solver()

    def _choose_solver(self) -> DualSolver | PrimalSolver:
        """The primal one, unless a weight for each task and feature outweighs the data."""
        examples, dense, words = self._examples, self._features.dense, self._features.sparse
        if len(examples) < _SMALL_TASK * examples.n_tasks and not examples.is_wide:
            are_few = words is not None and words.shape[1] <= _MOST_LEVELS
            small = SmallTasks(examples, np.hstack([dense, as_dense(words)]) if are_few else dense)
            product = FeatureProduct(examples, dense, words)
            return DualSolver(product, examples, is_direct=False, small_tasks=small)
        designs = [examples.design(dense)]
        if words is not None:
            designs.append(examples.design(words))
            entries = len(examples) * (words.nnz / examples.n_rows + dense.shape[1])
            most = max(entries / _ENTRIES_PER_WEIGHT, min(entries, _FEW_WEIGHTS))
            if examples.n_tasks * words.shape[1] > most:
                return DualSolver(FeatureProduct(examples, dense, words), examples, is_direct=False)
        return PrimalSolver([*designs, examples.design(np.ones((examples.n_rows, 1)))], examples)

    def predictor(self, prior: Prior) -> Predictor:
        features = self._features
        if isinstance(self.solver, PrimalSolver):
            on_dense, *tables, on_constant = self.solver.weights()
            on_sparse = [TaskWeights.from_table(table) for table in tables]
            intercepts: FloatArray = on_constant[:, 0]
        else:
            table = self._examples.table(self.solver.alpha)
            on_dense = prior.slopes.times(table @ features.dense)
            tables = [] if features.sparse is None else [table @ features.sparse]
            on_sparse = [TaskWeights.from_sums(each, prior.slopes) for each in tables]
            intercepts = self.solver.intercepts(prior)
        *on_linear, on_rbf = map(TaskWeights.from_table, features.view_weights(on_dense))
        weights = [*on_linear, *on_sparse, *([on_rbf] if self._landmarks else [])]
        return Predictor(self._kernel, weights, self._landmarks, intercepts)


type Route = ExactRoute | FeatureRoute


def choose_route(
    kernel: Kernel,
    X: Matrix,
    examples: Examples,
    variance: float,
    noise: float | None,
    rng: np.random.Generator,
) -> Route:
    """`variance` is the prior's, and `noise` the regression's or None for classification."""
    n_rows, is_regression = examples.n_rows, noise is not None
    # A regression may be nearly free of noise, which the dual's conjugate gradients cannot bear.
    has_few_shared_rows = examples.is_wide and n_rows <= _MOST_EXACT and not is_regression
    can_be_exact = len(examples) <= (_MOST_EXACT_SHARED if has_few_shared_rows else _MOST_EXACT)
    if can_be_exact and (
        len(examples) <= _QUICKER_EXACT or examples.has_shared_rows or not is_regression
    ):
        return ExactRoute(kernel, X, examples, is_direct=is_regression)
    least = _LEAST_SIGNAL_TO_NOISE * (noise or 1) / (len(examples) * variance)
    order = rng.permutation(n_rows)

    def with_landmarks(count: float) -> FeatureRoute:
        return FeatureRoute(kernel, X, examples, order[: int(count)], least)

    if examples.has_shared_rows and n_rows <= _MOST_SHARED_LANDMARKS:
        return with_landmarks(n_rows)
    sample = kernel.encode(X[order[: 2 * LANDMARKS]])

    def miss(n_landmarks: int) -> float:
        return variance * missed_variance(kernel, sample, n_landmarks) / (noise or 1)

    if miss(LANDMARKS // 2) < _NEGLIGIBLE_MISS:
        return with_landmarks(LANDMARKS // 2)
    if can_be_exact:
        return ExactRoute(kernel, X, examples, is_direct=True)
    # Where landmarks miss much, take as many as a fixed cost allows, so that accuracy does not
    # drop on leaving the exact route.
    affordable = min(_MOST_LANDMARKS * (_MOST_EXACT / len(examples)) ** 0.5, n_rows)
    wanted = min(affordable, LANDMARKS * miss(LANDMARKS) / _HARMLESS_MISS)
    if wanted < 1.25 * LANDMARKS:
        return with_landmarks(LANDMARKS)
    if is_regression and len(examples) <= _MOST_EXACT_IF_NEEDED:
        return ExactRoute(kernel, X, examples, is_direct=True)
    return with_landmarks(wanted)
