"""The two ways to a solution: the exact kernel matrix, or explicit features."""

from functools import partial

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_dense
from lmtl.learners.auto.covariance import Prior
from lmtl.learners.auto.dual import DualSolver, FeatureProduct, full_covariance, shared_rows_product
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.features import Features
from lmtl.learners.auto.kernel import Kernel
from lmtl.learners.auto.predictor import Predictor
from lmtl.learners.auto.primal import PrimalSolver
from lmtl.learners.auto.weights import TaskWeights

_MOST_EXACT, _MOST_EXACT_IF_NEEDED = 3000, 5000
#: Of examples on shared rows. The dual's iterations grow with them, and the primal's do not.
_MOST_EXACT_SHARED = 100_000
LANDMARKS, _MOST_LANDMARKS = 512, 2048
#: The variance that landmarks may miss, as a share of the noise.
_HARMLESS_MISS = 0.5
#: Tasks that share up to this many rows use them all as landmarks, which is exact.
_MOST_SHARED_LANDMARKS = 1536
#: Once they outgrow the cache, each of the primal's weights costs as much as this many entries.
_FEW_WEIGHTS, _ENTRIES_PER_WEIGHT = 3_000_000, 4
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
        """The primal one, unless a weight for each task and sparse column outweighs the data."""
        examples, features = self._examples, self._features
        designs = [examples.design(features.dense)]
        if features.sparse is not None:
            designs.append(examples.design(features.sparse))
            entries = len(examples) * (features.sparse.nnz / examples.n_rows + designs[0].shape[1])
            most = max(entries / _ENTRIES_PER_WEIGHT, min(entries, _FEW_WEIGHTS))
            if examples.n_tasks * designs[1].shape[1] > most:
                return DualSolver(FeatureProduct(examples, *designs), examples, is_direct=False)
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
            on_sparse = [TaskWeights.from_sums(table @ features.sparse, prior.slopes)]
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
    if len(examples) <= (_MOST_EXACT_SHARED if has_few_shared_rows else _MOST_EXACT):
        return ExactRoute(kernel, X, examples, is_direct=is_regression)
    count = n_rows if examples.is_wide and n_rows <= _MOST_SHARED_LANDMARKS else LANDMARKS
    least = _LEAST_SIGNAL_TO_NOISE * (noise or 1) / (len(examples) * variance)
    order = rng.permutation(n_rows)
    route = FeatureRoute(kernel, X, examples, order[:count], least)
    # Where landmarks miss much, take as many as a fixed cost allows, so that accuracy does not
    # drop on leaving the exact route.
    affordable = min(_MOST_LANDMARKS * (_MOST_EXACT / len(examples)) ** 0.5, n_rows)
    missed = variance * route.missed_variance / (noise or 1)
    wanted = min(affordable, count * missed / _HARMLESS_MISS)
    if wanted < 1.25 * count:
        return route
    if is_regression and len(examples) <= _MOST_EXACT_IF_NEEDED:
        return ExactRoute(kernel, X, examples, is_direct=True)
    return FeatureRoute(kernel, X, examples, order[: int(wanted)], least)
