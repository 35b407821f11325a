# cython: boundscheck=True
"""A tree that grows: a leaf splits when a task's loss under its model stands out.

A task's base is the model of its leaf. Each leaf links its members, newest first.
"""

import numpy as np

from libc.math cimport INFINITY, fabs, sqrt

from lmtl.learners.lifelong._algebra cimport add, copy, dot, soft, trace
from lmtl.learners.lifelong._regions cimport NONE, Regions
from lmtl.learners.lifelong._summary cimport expect

cdef enum:
    LEFT = 0
    RIGHT = 1
    NEWER = 0
    OLDER = 1
    # The split test looks at no more members than this, so its cost does not grow with the leaf.
    MOST_COMPARED = 64


cdef class SplitTree(Regions):
    cdef object state
    cdef bint is_supervised
    cdef Py_ssize_t root, max_depth
    cdef double threshold, damping, sparsity
    cdef Py_ssize_t[::1] newest
    cdef Py_ssize_t[:, ::1] children, neighbours
    cdef double[::1] best_loss
    cdef double[:, ::1] plane

    def __init__(self, summaries, state, learner, bint is_supervised):
        super().__init__(
            summaries, state, learner.rule, learner.task_penalty, learner.region_penalty
        )
        self.state, self.root, self.is_supervised = state, state.root, is_supervised
        self.max_depth = min(learner.max_depth, self.parent.shape[0])
        self.threshold = learner.split_threshold
        self.damping, self.sparsity = learner.leaf_damping, learner.leaf_sparsity
        self.children, self.plane = state.children, state.plane
        self.newest, self.neighbours = state.newest, state.neighbours
        self.best_loss = np.empty(self.parent.shape[0])
        expect(self.plane.shape[1] == self.d + 1)

    cdef int insert(self, Py_ssize_t t) except -1:
        cdef Py_ssize_t j, r = self.root, depth = 0, d = self.d
        cdef double scale
        expect(self.has_quadratic == self.is_exact)
        if self.is_supervised:
            self.find_best_loss(t, r)
        while self.children[r, LEFT] != NONE:
            if self.is_supervised:
                r = self.children[r, self.learn_side(t, r)]
            else:
                r = self.nearer(t, self.children[r, LEFT], self.children[r, RIGHT])
            depth += 1
        if depth < self.max_depth and self.count[r] >= 2 and self.stands_out(t, r):
            r = self.split(t, r)
        self.link(t, r)
        if self.is_exact:
            copy(&self.tasks.e[t, 0], &self.term[t, 0], d)
            self.join(t, r)
            return self.settle(t)
        self.freeze(t, r)
        scale = -2 * (trace(&self.tasks.D[t, 0, 0], d) + d * self.tasks.ridge(t))
        for j in range(d):
            self.term[t, j] = scale * (self.term[t, j] - self.u[r, j])
        self.join(t, r)
        return self.refit(r)

    cdef int remove(self, Py_ssize_t t) except -1:
        cdef Py_ssize_t leaf = self.region_of[t], above = self.parent[leaf]
        self.unlink(t, leaf)
        self.leave(t)
        if self.count[leaf]:
            return self.refit(leaf)
        if above != NONE:
            self.replace(above, self.children[above, self.children[above, LEFT] == leaf])
            self.count[above] = 0
            self.rebuild(above)
            self.children[above, :] = NONE
        return 0

    cdef int find_base(self, Py_ssize_t region, double* out) except -1:
        copy(&self.u[region, 0], out, self.d)
        return 0

    cdef int refit(self, Py_ssize_t leaf) except -1:
        cdef Py_ssize_t j
        cdef double members = self.count[leaf], root = sqrt(members)
        if self.is_exact:
            return self.solve_region(leaf, &self.B[leaf, 0], members * self.region_penalty)
        # Regularised dual averaging, on the mean of the members' gradients.
        for j in range(self.d):
            self.u[leaf, j] = -root / self.damping * soft(
                self.B[leaf, j] / members, self.region_penalty + self.sparsity / root
            )
        return 0

    cdef double find_best_loss(self, Py_ssize_t t, Py_ssize_t r) except? -1:
        """Note, for r and each region below it, the task's smallest loss among its leaves."""
        cdef double best = INFINITY
        if self.children[r, LEFT] == NONE:
            best = self.tasks.loss(t, &self.u[r, 0])
        else:
            for side in range(2):
                best = min(best, self.find_best_loss(t, self.children[r, side]))
        self.best_loss[r] = best
        return best

    cdef int learn_side(self, Py_ssize_t t, Py_ssize_t r) except -1:
        """A passive-aggressive step towards the better child, capped by what is at stake."""
        cdef int d = self.d
        cdef double* theta = &self.tasks.theta[t, 0]
        cdef double* plane = &self.plane[r, 0]
        cdef double gain = (
            self.best_loss[self.children[r, LEFT]] - self.best_loss[self.children[r, RIGHT]]
        )
        cdef double label = 1 if gain > 0 else -1
        cdef double hinge = max(0, 1 - label * (dot(plane, theta, d) + plane[d]))
        cdef double step = label * min(fabs(gain), hinge / (dot(theta, theta, d) + 1))
        add(step, theta, plane, d)
        plane[d] += step
        return RIGHT if dot(plane, theta, d) + plane[d] > 0 else LEFT

    cdef bint stands_out(self, Py_ssize_t t, Py_ssize_t leaf) except -1:
        cdef double* u = &self.u[leaf, 0]
        cdef Py_ssize_t member = self.newest[leaf], seen = 0
        cdef double mean = 0, scatter = 0, gap, variance
        while member != NONE and seen < MOST_COMPARED:
            seen += 1
            gap = self.tasks.loss(member, u) - mean
            mean += gap / seen
            scatter += gap * gap * (seen - 1) / seen
            member = self.neighbours[member, OLDER]
        variance = max(scatter / (seen - 1), 1e-12 * mean * mean, 1e-300)
        gap = self.tasks.loss(t, u) - mean
        return gap * gap / (2 * variance) > self.threshold

    cdef Py_ssize_t split(self, Py_ssize_t t, Py_ssize_t leaf) except -1:
        """Put a new region above the leaf and an empty leaf on its right, and return that."""
        cdef Py_ssize_t j, d = self.d, above = self.unused(0), fresh = self.unused(above + 1)
        cdef double* theta = &self.tasks.theta[t, 0]
        cdef double* plane = &self.plane[above, 0]
        cdef double* mean = &self.h[0]
        cdef double scale
        self.replace(leaf, above)
        self.parent[leaf] = self.parent[fresh] = above
        self.children[above, LEFT], self.children[above, RIGHT] = leaf, fresh
        self.count[above], self.n_samples[above] = self.count[leaf], self.n_samples[leaf]
        copy(&self.theta_sum[leaf, 0], &self.theta_sum[above, 0], d)
        copy(&self.B[leaf, 0], &self.B[above, 0], d)
        if self.has_quadratic:
            copy(&self.A[leaf, 0, 0], &self.A[above, 0, 0], d * d)
        # The plane halfway between the old leaf's mean θ and the task's, at margin 1 from both.
        for j in range(d):
            mean[j] = self.theta_sum[leaf, j] / self.count[leaf]
            plane[j] = theta[j] - mean[j]
        scale = 2 / max(dot(plane, plane, d), 1e-300)
        for j in range(d):
            plane[j] *= scale
        plane[d] = -(dot(plane, theta, d) + dot(plane, mean, d)) / 2
        return fresh

    cdef Py_ssize_t unused(self, Py_ssize_t r) except -1:
        while self.count[r]:
            r += 1
        return r

    cdef int replace(self, Py_ssize_t old, Py_ssize_t new) except -1:
        cdef Py_ssize_t above = self.parent[old]
        self.parent[new] = above
        if above == NONE:
            self.state.root = self.root = new
        else:
            self.children[above, self.children[above, RIGHT] == old] = new
        return 0

    cdef int link(self, Py_ssize_t t, Py_ssize_t leaf) except -1:
        cdef Py_ssize_t older = self.newest[leaf]
        self.neighbours[t, NEWER], self.neighbours[t, OLDER] = NONE, older
        if older != NONE:
            self.neighbours[older, NEWER] = t
        self.newest[leaf] = t
        return 0

    cdef int unlink(self, Py_ssize_t t, Py_ssize_t leaf) except -1:
        cdef Py_ssize_t newer = self.neighbours[t, NEWER], older = self.neighbours[t, OLDER]
        if older != NONE:
            self.neighbours[older, NEWER] = newer
        if newer == NONE:
            self.newest[leaf] = older
        else:
            self.neighbours[newer, OLDER] = older
        return 0
