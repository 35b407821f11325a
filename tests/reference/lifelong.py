"""Slow, plain versions of the summary, the lasso and the learners built on them.

Each learner recomputes its sums from its members at every step, where the compiled one updates.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import expit


def lasso(G, h, penalty):
    w = np.zeros(len(h))
    for _ in range(20_000):
        earlier = w.copy()
        for j in np.flatnonzero(np.diag(G) > 0):
            w[j] = soft(h[j] - G[j] @ w + G[j, j] * w[j], penalty / 2) / G[j, j]
        if np.abs(w - earlier).max() < 1e-12:
            return w
    raise AssertionError("the reference lasso did not converge")


def soft(x, threshold):
    return np.sign(x) * np.maximum(np.abs(x) - threshold, 0)


class Summary:
    """Keeps the intercept in ωᵀFω − 2fᵀω + κ, and eliminates it after each batch."""

    def __init__(self, d, alpha=1.0, *, intercept=True, classification=False):
        self.d, self.alpha, self.classification = d, alpha, classification
        self.prior = np.diag([alpha] * d + [0.01 * classification] * intercept)
        self.F, self.f, self.kappa, self.n = 0 * self.prior, np.zeros(d + intercept), 0.0, 0

    def add(self, X, y):
        d, prior = self.d, self.prior
        Z = np.column_stack([X, np.ones(len(X))])[:, : len(self.f)]
        self.n += len(y)
        if self.classification:
            omega = self._expand(Z, y)
        else:
            self.F, self.f, self.kappa = self.F + Z.T @ Z, self.f + Z.T @ y, self.kappa + y @ y
            omega = np.linalg.solve(self.F + prior, self.f)
        a, phi, f_b = np.zeros(d), 1.0, 0.0
        if len(omega) > d:
            a, phi, f_b = self.F[:d, d], self.F[d, d] + prior[d, d], self.f[d]
        self.D = (self.F[:d, :d] - np.outer(a, a) / phi) / self.n
        self.e = (self.f[:d] - a * f_b / phi) / self.n
        self.c = (self.kappa - f_b**2 / phi) / self.n
        self.theta, self.intercept = omega[:d], (f_b - a @ omega[:d]) / phi
        self.D_plus = self.D + self.alpha / self.n * np.eye(d)
        return self

    def _expand(self, Z, y):
        omega, past = np.zeros(len(self.f)), self.F + self.prior
        for _ in range(200):
            p = expit(Z @ omega)
            H = Z.T * (p * (1 - p)) @ Z / 2
            omega += np.linalg.solve(past + H, Z.T @ (y - p) / 2 + self.f - past @ omega) / 2
        value = omega @ past @ omega - 2 * self.f @ omega + self.kappa
        value += np.logaddexp(0, (1 - 2 * y) * (Z @ omega)).sum()
        self.F = self.F + H
        self.f = (self.F + self.prior) @ omega
        self.kappa = value + self.f @ omega
        return omega

    def loss(self, w):
        return w @ self.D @ w - 2 * self.e @ w + self.c


class Stream:
    """Feeds batches to `arrive`, after `depart` if the task is known."""

    def __init__(self, **parameters):
        vars(self).update(parameters)
        self.tasks, self.v = {}, {}

    def partial_fit(self, X, y, task):
        if task in self.tasks:
            self.depart(task)
        self.d = X.shape[1]
        blank = Summary(self.d, self.alpha, classification=y.dtype == bool)
        self.tasks.setdefault(task, blank).add(X, y)
        self.arrive(task)

    def coef(self):
        return np.array([self.weights(task) for task in self.tasks])


class Partitioned(Stream):
    def mean(self, members):
        return np.mean([self.tasks[t].theta for t in members], axis=0)

    def nearer_side(self, task, left, right):
        gaps = [np.linalg.norm(self.tasks[task].theta - self.mean(side)) for side in (left, right)]
        return int(gaps[1] < gaps[0])

    def own_part(self, task):
        s, base, penalty = self.tasks[task], self.base(task), self.task_penalty
        if self.rule == "thesis":
            return lasso(s.D_plus, s.e - s.D_plus @ base, 0.01 if penalty == "auto" else penalty)
        if penalty == "auto":
            noise = 0.5 if s.classification else max(s.loss(base), 0)
            penalty = np.sqrt(noise * np.trace(s.D) / (self.d * s.n))
        return lasso(s.D, s.e - s.D @ base, penalty)

    def settle(self, task, refit):
        self.v[task] = np.zeros(self.d)
        refit()
        for _ in range(2):
            self.v[task] = self.own_part(task)
            refit()

    def region_model(self, rests, penalty):
        """The best u when each member's weights are u plus its entry in `rests`."""
        members = [self.tasks[t] for t in rests]
        ridge = self.alpha * len(members) / sum(s.n for s in members)
        h = sum(s.e - s.D @ rest for s, rest in zip(members, rests.values(), strict=True))
        return lasso(sum(s.D for s in members) + ridge * np.eye(self.d), h, penalty)

    def weights(self, task):
        return self.base(task) + (self.own_part(task) if self.rule == "exact" else self.v[task])


class MeanTree(Partitioned):
    rule = "exact"

    def __init__(self, **parameters):
        super().__init__(**parameters)
        self.paths, self.planes, self.steps = {}, {}, {}

    def members(self, region):
        return [task for task, path in self.paths.items() if region in path]

    def depart(self, task):
        del self.paths[task]

    def arrive(self, task):
        theta, path, self.steps[task] = self.tasks[task].theta, [1], {}
        while (p := path[-1]) <= self.n_partitions:
            left, right = self.members(2 * p), self.members(2 * p + 1)
            if not left or not right:
                if left:
                    self.planes[p] = (self.mean(left) - theta) / 2
                path.append(2 * p + bool(left))
                break
            if self.rule == "exact":
                path.append(2 * p + self.nearer_side(task, left, right))
                continue
            z = expit(self.planes[p] @ theta)
            size = ((2 * z - 1) * theta - self.mean(left) + self.mean(right)) @ theta
            self.steps[task][p] = self.learning_rate * z * (1 - z) * size * theta
            self.planes[p] = self.planes[p] - self.steps[task][p]
            path.append(2 * p + int(self.planes[p] @ theta < 0))
        self.paths[task] = path


class Tree(MeanTree):
    def weights(self, task):
        s = self.tasks[task]
        others = [set(self.members(r)) - {task} for r in reversed(self.paths[task])]
        means = [self.mean(members) for members in others if members]
        if not means:
            return s.theta
        precisions = self.prior_precision / self.decay ** np.arange(len(means))
        matrix = s.n * s.D + precisions.sum() * np.eye(self.d)
        return np.linalg.solve(matrix, s.n * s.e + precisions @ means)


class LiLeLopam(MeanTree):
    def __init__(self, **parameters):
        super().__init__(**parameters)
        self.u = defaultdict(lambda: np.zeros(self.d))

    def base(self, task):
        return sum(self.u[region] for region in self.paths[task])

    def update(self, path):
        for r in path:
            penalty = self.region_penalty * (r > 1)
            rests = {t: self.base(t) - self.u[r] + self.v[t] for t in self.members(r)}
            if rests and self.rule == "exact":
                self.u[r] = self.region_model(rests, penalty)
            elif rests:
                h = sum(self.tasks[t].theta - rest for t, rest in rests.items())
                self.u[r] = soft(h, penalty) / len(rests)

    def depart(self, task):
        path = self.paths.pop(task)
        for region in path:
            if not self.members(region):
                del self.u[region]
        for p, step in self.steps[task].items():
            self.planes[p] = self.planes[p] + step
        if self.rule == "exact":
            self.update(path)

    def arrive(self, task):
        super().arrive(task)
        if self.rule == "exact":
            self.settle(task, lambda: self.update(self.paths[task]))
        else:
            self.v[task] = self.own_part(task)
            self.update(self.paths[task])


@dataclass(eq=False)
class Node:
    members: list
    u: object = None
    children: tuple = ()
    plane: object = None

    def nodes(self):
        return [self, *(node for child in self.children for node in child.nodes())]

    def leaves(self):
        return [node for node in self.nodes() if not node.children]

    def everyone(self):
        return [task for leaf in self.leaves() for task in leaf.members]


class SupervisedPartition(Partitioned):
    def __init__(self, **parameters):
        super().__init__(**parameters)
        self.root, self.gradients = None, {}

    def leaf(self, task):
        return next(leaf for leaf in self.root.leaves() if task in leaf.members)

    def base(self, task):
        return self.leaf(task).u

    def refit(self, leaf):
        size = len(leaf.members)
        if self.rule == "exact":
            rests = {t: self.v[t] for t in leaf.members}
            leaf.u = self.region_model(rests, size * self.region_penalty)
        else:
            mean = np.mean([self.gradients[t] for t in leaf.members], axis=0)
            threshold = self.region_penalty + self.leaf_sparsity / size**0.5
            leaf.u = -(size**0.5) / self.leaf_damping * soft(mean, threshold)

    def depart(self, task):
        leaf = self.leaf(task)
        leaf.members.remove(task)
        if leaf.members:
            self.refit(leaf)
        elif leaf is self.root:
            self.root = None
        else:
            parent = next(node for node in self.root.nodes() if leaf in node.children)
            vars(parent).update(vars(parent.children[parent.children[0] is leaf]))

    def side(self, task, node):
        s = self.tasks[task]
        left, right = (min(s.loss(leaf.u) for leaf in child.leaves()) for child in node.children)
        x, y = np.append(s.theta, 1), 1 if right < left else -1
        step = min(abs(left - right), max(0, 1 - y * node.plane @ x) / (x @ x))
        node.plane = node.plane + y * step * x
        return int(node.plane @ x > 0)

    def arrive(self, task):
        s, depth = self.tasks[task], 0
        node = self.root = self.root or Node([], np.zeros(self.d))
        while node.children:
            node, depth = node.children[self.side(task, node)], depth + 1
        losses = [self.tasks[t].loss(node.u) for t in node.members[-64:]]
        if len(losses) > 1 and depth < self.max_depth:
            surprise = (s.loss(node.u) - np.mean(losses)) ** 2 / (2 * np.var(losses, ddof=1))
            if surprise > self.split_threshold:
                mean = self.mean(node.members)
                a = 2 * (s.theta - mean) / np.sum((s.theta - mean) ** 2)
                node.plane = np.append(a, -a @ (s.theta + mean) / 2)
                node.children = Node(node.members, node.u), Node([], np.zeros(self.d))
                node = node.children[1]
        node.members.append(task)
        if self.rule == "exact":
            self.settle(task, lambda: self.refit(node))
        else:
            self.v[task] = self.own_part(task)
            self.gradients[task] = -2 * np.trace(s.D_plus) * (s.theta - self.v[task] - node.u)
            self.refit(node)


class KMeansPartition(SupervisedPartition):
    def side(self, task, node):
        return self.nearer_side(task, *(child.everyone() for child in node.children))


class ELLA(Stream):
    def __init__(self, **parameters):
        super().__init__(**parameters)
        self.s = {}

    def depart(self, task):
        pass

    def arrive(self, task):
        k, d, summary = self.n_basis, self.d, self.tasks[task]
        D, e, v = summary.D_plus, summary.e, np.zeros(d)
        if task not in self.s and len(self.s) < k:
            s = np.eye(k)[len(self.s)]
        elif self.task_penalty in ("auto", np.inf):
            s = lasso(self.L.T @ D @ self.L, self.L.T @ e, self.code_penalty)
        else:
            K = np.linalg.inv(D + self.task_penalty * np.eye(d))
            left = self.task_penalty * self.L.T @ K
            s = lasso(left @ D @ self.L, left @ e, self.code_penalty)
            v = K @ (e - D @ self.L @ s)
        self.s[task], self.v[task] = s, v
        A, b = self.basis_penalty * len(self.s) * np.eye(k * d), np.zeros(k * d)
        for t, each in self.tasks.items():
            A += np.kron(np.outer(self.s[t], self.s[t]), each.D_plus)
            b += np.kron(self.s[t], each.e - each.D_plus @ self.v[t])
        self.L = np.linalg.solve(A, b).reshape(k, d).T

    def weights(self, task):
        w, s = self.L @ self.s[task] + self.v[task], self.tasks[task]
        if self.task_penalty != "auto":
            return w
        noise = (s.n * s.loss(s.theta) + self.alpha * s.theta @ s.theta) / (s.n - 1)
        expected = (0.5 if s.classification else noise) * np.trace(s.D @ np.linalg.inv(s.D_plus))
        gap = w - s.theta
        return s.theta + gap * min(1, expected / (s.n * gap @ s.D_plus @ gap))
