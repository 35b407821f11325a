"""The proximal learners' problems as the papers state them, for a general conic solver."""

import clarabel
import numpy as np
from scipy import sparse


class Program:
    """An expression is a row: its coefficient for each variable, then a constant."""

    def __init__(self, most=600):
        self._variables = iter(np.eye(most, most + 1))
        self.one = np.eye(1, most + 1, most)[0]
        self._rows, self._cones = [], []

    def variables(self, *shape):
        return np.reshape([next(self._variables) for _ in np.ndindex(shape)], (*shape, -1))

    def require(self, cone, rows):
        self._cones.append(cone)
        self._rows.extend(rows)

    def minimise(self, objective, *wanted):
        rows = np.array(self._rows)
        used = np.flatnonzero(rows[:, :-1].any(axis=0))
        settings = clarabel.DefaultSettings()
        settings.verbose = False
        no_quadratic, A = sparse.csc_matrix((len(used),) * 2), sparse.csc_matrix(-rows[:, used])
        found = clarabel.DefaultSolver(
            no_quadratic, objective[used], A, rows[:, -1], self._cones, settings
        ).solve()
        assert str(found.status) in ("Solved", "AlmostSolved")
        return found.obj_val, *(each[..., used] @ found.x for each in wanted)

    # Each of the rest gives a new variable that is at least the function of its name.

    def length(self, vector):
        bound = self.variables()
        self.require(clarabel.SecondOrderConeT(len(vector) + 1), [bound, *vector])
        return bound

    def square(self, vector):
        bound = self.variables()
        rows = [bound + self.one, bound - self.one, *(2 * vector)]
        self.require(clarabel.SecondOrderConeT(len(rows)), rows)
        return bound

    def largest(self, vector):
        bound = self.variables()
        self.require(clarabel.NonnegativeConeT(2 * len(vector)), [*bound - vector, *bound + vector])
        return bound

    def softplus(self, z):
        bound, u = self.variables(2)
        self.require(clarabel.ExponentialConeT(), [z - bound, self.one, u])
        self.require(clarabel.ExponentialConeT(), [-bound, self.one, self.one - u])
        return bound

    def trace_norm(self, W):
        """The least half trace of a positive semidefinite [[A, W], [Wᵀ, B]]."""
        m, n = len(W), sum(W.shape[:2])
        upper = {
            (i, j): W[i, j - m] if i < m <= j else self.variables()
            for j in range(n)
            for i in range(j + 1)
        }
        rows = [entry * (1 if i == j else np.sqrt(2)) for (i, j), entry in upper.items()]
        self.require(clarabel.PSDTriangleConeT(n), rows)
        return sum(upper[i, i] for i in range(n)) / 2


def l21(program, W, penalty):
    return penalty * sum(program.length(feature) for feature in W.swapaxes(0, 1))


def trace_norm(program, W, penalty):
    return penalty * program.trace_norm(W)


def mean_regularised(program, W, penalty, shared_penalty):
    shared = program.variables(W.shape[1])
    own = np.concatenate(W - shared)
    return penalty * program.square(own) + shared_penalty * program.square(shared)


def dirty(program, W, penalty, independence):
    B = program.variables(*W.shape[:2])
    shared = sum(program.largest(feature) for feature in B.swapaxes(0, 1))
    own = sum(program.largest(entry[None]) for entry in np.concatenate(W - B))
    return penalty * shared + penalty / len(W) ** independence * own


PENALTIES = {
    "l21": l21,
    "trace-norm": trace_norm,
    "mean-regularised": mean_regularised,
    "dirty": dirty,
}


def solve(name, tasks, regression, fit_intercept, at=None, **params):
    """The least objective, with its weights and intercepts; or the objective `at` given ones."""
    program = Program()
    if at is None:
        W, b = program.variables(len(tasks), tasks[0][0].shape[1]), program.variables(len(tasks))
    else:
        W, b = (each[..., None] * program.one for each in at)
    objective = PENALTIES[name](program, W, **params)
    for (X, y), w, intercept in zip(tasks, W, b * fit_intercept, strict=True):
        scores = X @ w + intercept
        if regression:
            objective += program.square(scores - y[:, None] * program.one) / len(y)
        else:
            objective += sum(map(program.softplus, -y[:, None] * scores)) / len(y)
    return program.minimise(objective, W, b * fit_intercept)
