"""The budgeted kernel learners from their definitions. `support` is oldest first."""

import numpy as np

from tests.reference.kernel import FOML, Entry, OOKLASum


def oldest_highest(entries, score, unit=1.0):
    scores = np.array([score(entry) for entry in entries])
    return entries[np.argmax(scores >= scores.max() - 1e-10 * (np.abs(scores).max() + unit))]


class BudgetOKL(OOKLASum):
    rate, n_by_age, n_refreshes = 0.0, 0, 0

    def surplus(self, entry, task):
        return entry.alpha * self.score(entry.row, task) - self.gram[entry.row, entry.row]

    def eviction_score(self, entry):
        return self.surplus(entry, entry.task)

    def update(self, row, task, y):
        super().update(row, task, y)
        self.place(self.support[-1])
        if len(self.support) > self.budget:
            newcomer = self.support[-1]
            by_score = oldest_highest(self.support, self.eviction_score)
            self.evict(self.support[0] if self.n_by_age else by_score)
            self.tally(newcomer not in self.entries(task))

    def entries(self, task):
        return self.support

    def place(self, newcomer):
        pass

    def evict(self, entry):
        self.support.remove(entry)

    def tally(self, was_turned_away):
        if self.n_by_age:
            self.n_by_age -= 1
            return
        self.rate += (was_turned_away - self.rate) / self.budget
        if self.refresh and self.rate > 0.8:
            self.rate, self.n_by_age = 0.0, self.budget
            self.n_refreshes += 1


class BudgetOOKLA(BudgetOKL):
    def c(self, entry, task):
        return self.omega()[entry.task, task] * self.surplus(entry, task)

    def eviction_score(self, entry):
        return sum(self.c(entry, task) for task in range(self.n_tasks))


class TwoStageOOKLA(BudgetOOKLA):
    held = ()

    def admit(self):
        super().admit()
        self.held += (set(self.support[: self.task_budget]),)

    def entries(self, task):
        if task is None:
            return self.support[: self.task_budget]
        return [entry for entry in self.support if entry in self.held[task]]

    def score(self, row, task):
        return self.weights(task) @ self.h(row, self.entries(task))

    def eviction_score(self, entry):
        return sum(self.c(entry, task) for task, held in enumerate(self.held) if entry in held)

    def place(self, newcomer):
        own = newcomer.task
        for task, held in enumerate(self.held):
            if task == own or len(held) < self.task_budget:
                held.add(newcomer)
        if len(self.held[own]) > self.task_budget:
            by_score = oldest_highest(self.entries(own), lambda entry: self.c(entry, own))
            self.held[own].remove(self.entries(own)[0] if self.n_by_age else by_score)

    def evict(self, entry):
        super().evict(entry)
        for task, held in enumerate(self.held):
            if entry in held:
                held.remove(entry)
                self.refill(task)

    def refill(self, task):
        def need(entry):
            return -self.omega()[task, entry.task] * entry.alpha * self.score(entry.row, task)

        if others := [entry for entry in self.support if entry not in self.held[task]]:
            self.held[task].add(oldest_highest(others, need))


class RBP(FOML):
    def __init__(self, gram, random_state, **params):
        super().__init__(gram, **params)
        self.rng = np.random.default_rng(random_state)

    def update(self, row, task, y):
        if len(self.support) == self.budget:
            del self.support[int(self.rng.random() * self.budget)]
        super().update(row, task, y)


class Forgetron(FOML):
    Q, M = 0.0, 0

    def update(self, row, task, y):
        super().update(row, task, y)
        self.M += 1
        if len(self.support) > self.budget:
            r = self.support[0]
            a, b = r.alpha**2 - 2 * r.alpha * self.score(r.row, r.task), 2 * abs(r.alpha)
            c = self.Q - 15 * self.M / 32
            phi = 1 if a + b + c <= 0 else -2 * c / (b + np.sqrt(max(0, b * b - 4 * a * c)))
            self.Q += a * phi**2 + b * phi
            for entry in self.support:
                entry.alpha *= phi
            self.support.remove(r)


class Projectron(FOML):
    def products(self, entries, other):
        omega = self.omega()
        return np.array([omega[e.task, other.task] * self.gram[e.row, other.row] for e in entries])

    def project(self, entry, onto):
        """The coefficients of the projection, and its squared norm."""
        gram = np.array([self.products(onto, each) for each in onto]).reshape(len(onto), len(onto))
        v = self.products(onto, entry)
        d = np.linalg.solve(gram, v)
        return d, v @ d

    def add(self, steps):
        for entry, step in zip(self.support, steps, strict=True):
            entry.alpha += step

    def learn(self, row, task, y, f):
        new, own = Entry(row, task, y), self.gram[row, row]
        d, p = self.project(new, self.support)
        delta, loss, eta = max(0, own - p), max(1, self.margin) - y * f, self.threshold * own
        if y * f > 0:
            if loss > delta / eta and p > 0:
                self.add(y * d * min(1, loss / p, 2 * (loss - delta / eta) / p))
        elif delta <= eta:
            self.add(y * d)
        else:
            self.support.append(new)
            if len(self.support) > self.budget:
                r = oldest_highest(self.support[:-1], lambda entry: -self.damage(entry), 0)
                self.support.remove(r)
                self.add(r.alpha * self.project(r, self.support)[0])

    def damage(self, entry):
        """How far the model moves, squared, if the entry is projected onto the others."""
        _, p = self.project(entry, [other for other in self.support if other is not entry])
        return entry.alpha**2 * (self.gram[entry.row, entry.row] - p)
