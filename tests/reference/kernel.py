"""The kernel learners from their definitions: nothing is cached, and everything is recomputed.

A model is given the Gram matrix of all rows, and a round names its row by number. Tasks are
numbered in order of arrival, and the task None is an unseen one.
"""

from dataclasses import dataclass

import numpy as np


def gram_matrix(X, kernel, gamma, normalize, fit_intercept):
    if fit_intercept:
        X = np.column_stack([X, np.ones(len(X))])
    if normalize:
        lengths = np.linalg.norm(X, axis=1, keepdims=True)
        X = X / np.where(lengths > 0, lengths, 1)
    if kernel == "linear":
        return X @ X.T
    return np.exp(-gamma * ((X[:, None] - X[None]) ** 2).sum(axis=2))


@dataclass(eq=False)
class Entry:
    row: int
    task: int
    alpha: float


class FOML:
    def __init__(self, gram, margin=0.0, prior_relation=0.0, **params):
        self.gram, self.margin, self.prior = gram, margin, prior_relation
        vars(self).update(params)
        self.support, self.n_tasks = [], 0

    def play(self, row, task, y):
        if task == self.n_tasks:
            self.n_tasks += 1
            self.admit()
        f = self.score(row, task)
        if self.gram[row, row] > 0:
            self.learn(row, task, y, f)
        self.finish(row, task, y)
        return f

    def admit(self):
        pass

    def finish(self, row, task, y):
        pass

    def omega(self):
        return np.where(np.eye(self.n_tasks), 1.0, self.prior)

    def h(self, row, entries=None):
        h = np.zeros(self.n_tasks)
        for entry in self.support if entries is None else entries:
            h[entry.task] += entry.alpha * self.gram[entry.row, row]
        return h

    def weights(self, task):
        return np.full(self.n_tasks, self.prior) if task is None else self.omega()[task]

    def score(self, row, task):
        return self.weights(task) @ self.h(row)

    def learn(self, row, task, y, f):
        if y * f <= self.margin:
            self.update(row, task, y)

    def update(self, row, task, y):
        self.support.append(Entry(row, task, y))


class PA(FOML):
    def learn(self, row, task, y, f):
        loss = max(1, self.margin) - y * f
        if loss > 0:
            self.update(row, task, y * min(self.aggressiveness, loss / self.gram[row, row]))


class AlignedPA(PA):
    history = ()

    def finish(self, row, task, y):
        self.history += ((row, task, y),)

    def omega(self):
        means = np.zeros((self.n_tasks, len(self.gram)))
        for task in range(self.n_tasks):
            negative, positive = ([r for r, *a in self.history if a == [task, y]] for y in (-1, 1))
            if negative and positive:
                np.add.at(means[task], positive, 1 / len(positive))
                np.add.at(means[task], negative, -1 / len(negative))
        products = means @ self.gram @ means.T
        lengths = np.sqrt(np.where(np.diag(products) > 1e-12, np.diag(products), np.inf))
        cosines = np.where(np.eye(self.n_tasks), 1, products / np.outer(lengths, lengths))
        return self.prior + (1 - self.prior) * cosines


class OOKLASum(FOML):
    learned = np.zeros((0, 0))

    def admit(self):
        self.learned = np.pad(self.learned, (0, 1))

    def omega(self):
        return super().omega() + self.learned

    def update(self, row, task, y):
        g, own = y * self.h(row), self.gram[row, row]
        choices = {"gram": 2 * g[task] + own, "self": g[task] + own, "past": g[task], "fixed": 0}
        g[task] = choices[self.diagonal]
        self.learned[task] += g / self.regularization
        self.learned[:, task] = self.learned[task]
        super().update(row, task, y)


class OOKLAExp(OOKLASum):
    def omega(self):
        return FOML.omega(self) * np.exp(self.learned)

    def weights(self, task):
        if task is None or not self.rescale:
            return super().weights(task)
        return super().weights(task) / np.exp(self.learned[task].max())


class Spreading(FOML):
    """An entry's alpha is a vector, with one weight for each task."""

    def admit(self):
        for entry in self.support:
            entry.alpha = np.append(entry.alpha, 0)

    def h(self, row):
        return sum((e.alpha * self.gram[e.row, row] for e in self.support), np.zeros(self.n_tasks))

    def score(self, row, task):
        return 0.0 if task is None else self.h(row)[task]

    def omega(self):
        return self.shares


class OMTRL(Spreading):
    shares, n_rounds = np.zeros((0, 0)), 0

    def admit(self):
        super().admit()
        self.shares = np.pad(self.shares, (0, 1))
        self.shares[-1, -1] = 1

    def update(self, row, task, y):
        c = (1 - self.floor) * self.shares[task] + self.floor * np.eye(self.n_tasks)[task]
        super().update(row, task, y * c)

    def finish(self, row, task, y):
        self.n_rounds += 1
        if self.n_rounds % 10 == 0 and self.n_rounds >= self.warmup:
            rows = [entry.row for entry in self.support]
            C = np.array([entry.alpha for entry in self.support]).reshape(len(rows), self.n_tasks)
            products = C.T @ self.gram[rows][:, rows] @ C
            if self.covariance == "root":
                _, values, directions = np.linalg.svd(products)
                values[values <= 1e-12 * values[0]] = 0
                root = directions.T * np.sqrt(values) @ directions
                self.shares = root / np.trace(root)
            else:
                self.shares = self.shares + self.learning_rate * products
                self.shares *= self.n_tasks / np.trace(self.shares)


class OSMTL(Spreading):
    shares = np.zeros((0, 0))

    def admit(self):
        super().admit()
        n = self.n_tasks
        self.shares = np.pad(self.shares * (n - 1) / n, (0, 1), constant_values=1 / n)

    def update(self, row, task, y):
        losses = np.maximum(0, 1 - y * self.h(row))
        c = (1 - self.own_share) * self.shares[task] * (losses > 0)
        c[task] += self.own_share
        self.shares[task] *= np.exp(-losses / self.temperature)
        self.shares[task] /= self.shares[task].sum()
        super().update(row, task, y * c)
