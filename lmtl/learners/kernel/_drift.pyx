# cython: auto_pickle=False
"""Converts a column that changes unit in mid-stream back to the unit of the first call.

A column has one regime, a mean and spread of its non-zero cells, from the first call. It gains
another when its cells keep falling far outside those that it has, or all but stop moving. A cell
is read in the narrowest regime that it fits, so rows in an earlier unit score as they did.

Evidence for a change is a running sum of log likelihood ratios (Page's CUSUM). Once it is enough,
the next cells are put on trial, and become a regime if they are clearly unlike the nearest one.
"""

cimport cython
from libc.math cimport fabs, hypot, log, sqrt

from lmtl.learners.compiled._rows cimport Rows, Stored
from lmtl.learners.kernel._part cimport Part, all_within, grown, require
from lmtl.learners.kernel._vectors cimport dot

import numpy as np
from scipy import sparse

cdef enum:
    MOST_REGIMES = 8

# In spreads: how far a cell may lie and fit, a step that is still, and where a cell is cut off
# while its unit is in doubt.
cdef double FAR = 3, STILL = 0.125, CUT_OFF = 4
# A far cell has a chance of 0.8 after a change, and 0.1 before. A change makes a step that is not
# still ten times as rare, but neighbouring steps share a cell, so each counts for less.
cdef double FAR_GAIN = log(8), NEAR_LOSS = log(4.5), STEP_WEIGHT = 0.35, ENOUGH = 15
cdef double MOVING_LOSS = STEP_WEIGHT * log(10)
# A first call with more regimes than these has groups of rows, and no change of unit.
cdef double MOST_FIRST_REGIMES = 3
# A regime is unlike another if their spreads differ so many times, or their means by so many.
cdef double WIDER = 4, APART = 6
cdef double TRIAL_CELLS = 16, SETTLED_CELLS = 200, ROUNDING = 1e-13
# In spreads again: this keeps the square of any word finite.
cdef double LARGEST = 1e12


cdef struct Regime:
    double n, mean, variance
    double is_filled  # it has next to no zeros, so it may be shifted
    double origin, factor, target  # a cell becomes target + factor·(cell − origin)


cdef struct Watch:
    # These five come from the caller: see `Drift`.
    double mean, spread, reach, extent, is_word
    double is_mixed  # the first call held several regimes, so its own stands for none of them
    double still_gain, far_evidence, still_evidence, last
    double is_on_trial, first_row, travel, n_positive, n_negative
    Regime trial
    double n_later
    Regime later[MOST_REGIMES - 1]


cdef inline void take(Regime* regime, double x) noexcept nogil:
    cdef double step = x - regime.mean
    regime.n += 1
    regime.mean += step / regime.n
    regime.variance += (step * (x - regime.mean) - regime.variance) / regime.n


cdef inline void aim(Regime* regime, const Watch* column) noexcept nogil:
    """Give the regime's cells the first call's mean and spread, or among zeros just its size."""
    if regime.is_filled and regime.variance > 0:
        regime.origin, regime.target = regime.mean, column.mean
        regime.factor = column.spread / sqrt(regime.variance)
    else:
        regime.origin = regime.target = 0
        regime.factor = hypot(column.mean, column.spread)
        regime.factor /= hypot(regime.mean, sqrt(regime.variance))


cdef inline Regime* nearest(Watch* column, double x, double* reach, bint* fits) noexcept nogil:
    """The cell's regime (NULL for the first), how far that reaches, and whether it fits."""
    cdef Regime* best = NULL
    cdef Regime* regime
    cdef double distance = fabs(x - column.mean), own_distance, own_reach
    cdef bint is_better
    cdef Py_ssize_t i
    reach[0], fits[0] = column.reach, distance <= column.reach + ROUNDING * fabs(x)
    if column.is_mixed:
        distance, fits[0] = max(distance, 2 * column.reach), False
    for i in range(<Py_ssize_t>column.n_later):
        regime = &column.later[i]
        own_distance, own_reach = fabs(x - regime.mean), FAR * sqrt(regime.variance)
        if own_distance <= own_reach + ROUNDING * fabs(x):
            is_better = not fits[0] or own_reach < reach[0]
            fits[0] = True
        else:
            is_better = not fits[0] and own_distance * reach[0] < distance * own_reach
        if is_better:
            best, distance, reach[0] = regime, own_distance, own_reach
    return best


cdef void judge(
    Watch* column, const Regime* nearest, double spread, double n_rows, bint is_first_call
) noexcept nogil:
    """End a trial, against the nearest regime and its spread."""
    cdef Regime new = column.trial
    cdef double own = sqrt(new.variance)
    cdef double distance = fabs(new.mean - (nearest.mean if nearest else column.mean))
    cdef bint is_unlike = (
        max(own, spread) > WIDER * min(own, spread) or distance > APART * max(own, spread)
    )
    if own <= ROUNDING * fabs(new.mean):
        new.variance = own = 0
    # Independent cells move 1.13 spreads a step. A counter or a sorted column creeps.
    cdef bint creeps = column.travel < 0.6 * own * new.n or own == 0
    if is_first_call and not column.is_mixed and column.far_evidence > column.still_evidence:
        is_unlike = own > WIDER * spread  # else it is a group of rows at the column's far end
    column.is_on_trial = column.far_evidence = column.still_evidence = 0
    cdef bint is_new = fabs(new.mean - column.mean) > column.extent and not is_first_call
    if creeps and is_new and distance > FAR * spread:
        if own == 0 and column.reach == 0:
            aim(&new, column)
        else:  # leave it room to grow
            distance = fabs(new.mean - column.mean)
            new.n, new.variance = SETTLED_CELLS, distance * distance / 4
            new.origin = new.target = column.mean
            new.factor = column.spread / distance if distance else 1
    elif not creeps and (is_unlike or (column.is_mixed and not nearest)):
        column.is_mixed = column.is_mixed or is_first_call
        new.is_filled = new.n > 0.9 * n_rows
        aim(&new, column)
    else:
        return
    column.n_later = min(column.n_later + 1, MOST_REGIMES - 1)
    column.later[<Py_ssize_t>column.n_later - 1] = new


cdef inline void weigh(Watch* column, double step, double reach, bint fits) noexcept nogil:
    # No branch, and no maximum, which compilers turn into one: still steps come at random.
    cdef bint is_still = step < reach * (STILL / FAR)
    cdef double far = column.far_evidence + FAR_GAIN - fits * (FAR_GAIN + NEAR_LOSS)
    cdef double still = column.still_evidence - MOVING_LOSS
    still += is_still * (column.still_gain + MOVING_LOSS)
    column.far_evidence = min((far + fabs(far)) / 2, ENOUGH)
    column.still_evidence = min((still + fabs(still)) / 2, ENOUGH)


cdef void try_cell(
    Watch* column, double x, double step, bint fits, double y, double row
) noexcept nogil:
    if not column.is_on_trial:
        column.is_on_trial, column.first_row = True, row + 1
        column.travel = column.n_positive = column.n_negative = 0
        column.trial = Regime(0, 0, 0, 0, 0, 0, 0)
        return
    take(&column.trial, x)
    column.travel += step
    # Cells that stand out for one class only are a signal, and no change of unit.
    if not fits or column.still_evidence > column.far_evidence:
        column.n_positive += y > 0
        column.n_negative += y < 0


cdef inline double learned(
    Watch* column, double x, double y, double row, bint is_first_call
) noexcept nogil:
    """The cell converted, after taking note of it."""
    cdef double reach, step = fabs(x - column.last)
    cdef bint fits
    cdef Regime* regime = nearest(column, x, &reach, &fits)
    cdef double result = converted(column, regime, x)
    weigh(column, step, reach, fits)
    column.last = x
    cdef double evidence = max(column.far_evidence, column.still_evidence)
    if column.is_on_trial or evidence >= ENOUGH:
        try_cell(column, x, step, fits, y, row)
        result = cut(column, result, CUT_OFF)
        if evidence == 0:
            column.is_on_trial = False
        elif column.trial.n >= TRIAL_CELLS and min(column.n_positive, column.n_negative) >= 2:
            judge(column, regime, reach / FAR, row + 1 - column.first_row, is_first_call)
    elif regime and fits and regime.n < SETTLED_CELLS and regime.variance > 0:
        take(regime, x)
        aim(regime, column)
    return result


cdef inline double cut(const Watch* column, double x, double n_spreads) noexcept nogil:
    cdef double room = n_spreads * column.spread
    return min(max(x, column.mean - room), column.mean + room)


cdef inline double converted(const Watch* column, const Regime* regime, double x) noexcept nogil:
    if regime:
        x = regime.target + regime.factor * (x - regime.origin)
    if column.is_word:
        return cut(column, x, LARGEST)
    # The scaling has a fence only for columns that varied in the first call.
    return x if column.reach else cut(column, x, FAR * CUT_OFF if regime else CUT_OFF)


cdef inline bint is_plain_text(Stored row, const int* watch_of, double reach) noexcept nogil:
    """Whether a sparse row has nothing to note, which a loop with no branch finds sooner."""
    cdef Py_ssize_t j
    cdef int highest = 0
    for j in range(row.size):
        highest = max(highest, watch_of[row.columns[j]])
    return highest == 0 and dot(row.values, row.values, row.size) <= reach * reach


@cython.final
cdef class Drift(Part):
    """Row 0 of `watches` serves every word, until a word's cell is far and it gets a copy. While
    that copy has nothing to note, it sleeps: its number in `watch_of` is negated.
    """

    cdef public int[::1] watch_of
    cdef public double[:, ::1] watches
    cdef public Py_ssize_t n_watches, n_rows

    def __init__(self, X, numbers, first):
        """`first` has a row for all words, then one for each column in `numbers`: the non-zero
        cells' mean and spread, how far from that mean a cell fits, and how far any lay.
        """
        watch_of = np.zeros(X.shape[1], np.intc)
        watch_of[numbers] = np.arange(1, len(numbers) + 1)
        watches = np.zeros((len(first), sizeof(Watch) // sizeof(double)))
        watches[:, :4], watches[0, 4] = first, True
        self.watch_of, self.watches, self.n_watches = watch_of, watches, len(first)
        if len(numbers):
            self.calibrate(Rows(X))

    def _check_state(self):
        require(self.watches.shape[1] * sizeof(double) == sizeof(Watch))
        require(0 < self.n_watches <= self.watches.shape[0])
        require(all_within(self.watch_of, 1 - self.n_watches, self.n_watches))
        require(all([0 <= self.watch(i).n_later < MOST_REGIMES for i in range(self.n_watches)]))

    cdef inline Watch* watch(self, Py_ssize_t number) noexcept nogil:
        return <Watch*>&self.watches[number, 0]

    cdef int calibrate(self, Rows rows) except -1:
        """A still step says little of a column that often took one in the first call."""
        cdef Py_ssize_t i, j, k
        cdef Stored row
        cdef Watch* column
        cdef double share, n_steps
        cdef double[:, ::1] counts = np.zeros((self.n_watches, 2))
        for i in range(rows.n_rows):
            row = rows.stored(i)
            for j in range(row.size):
                k = self.watch_of[row.columns[j] if row.columns else j]
                if k > 0 and row.values[j] != 0:
                    column = self.watch(k)
                    counts[k, 0] += 1
                    counts[k, 1] += fabs(row.values[j] - column.last) <= STILL * column.spread
                    column.last = row.values[j]
        for k in range(1, self.n_watches):
            n_steps = max(1.0, counts[k, 0] - 1)
            share = min(1.0, max(0.07, counts[k, 1] / n_steps + 1 / sqrt(n_steps)))
            self.watch(k).still_gain = STEP_WEIGHT * log((1 - (1 - share) / 10) / share)
        return 0

    def widen(self, Py_ssize_t n):
        """Add n words."""
        self.watch_of = np.pad(self.watch_of, (0, n))

    def converted(self, X):
        """X in the first call's units: itself if no cell changes."""
        return self.walk(X, None, False)

    def followed(self, X, labels):
        """The same for the stream's next rows, which are learned from one by one."""
        cdef Py_ssize_t i
        cdef Watch* column
        cdef bint is_first_call = self.n_rows == 0
        result = self.walk(X, labels, is_first_call)
        if not (is_first_call and any([self.watch(i).is_mixed for i in range(self.n_watches)])):
            return result
        self.walk(X, labels, True)  # for the regime that came before the first change
        for i in range(self.n_watches):
            column = self.watch(i)
            if column.n_later > MOST_FIRST_REGIMES:
                column.n_later = column.is_mixed = column.still_gain = 0
        return self.converted(X)

    cdef walk(self, X, const double[:] labels, bint is_first_call):
        cdef Rows rows = Rows(X)
        cdef Py_ssize_t i, j, feature
        cdef Stored row
        cdef Watch* column
        cdef double x, new, reach, word_reach = self.watch(0).reach
        cdef double[::1] out = None
        cdef int* watch_of = &self.watch_of[0]
        cdef bint fits, learns = labels is not None
        require(rows.n_features == self.watch_of.shape[0])
        for i in range(rows.n_rows):
            row = rows.stored(i)
            if row.columns and is_plain_text(row, watch_of, word_reach):
                continue
            for j in range(row.size):
                x, feature = row.values[j], row.columns[j] if row.columns else j
                if ((watch_of[feature] <= 0) & (fabs(x) <= word_reach)) | (x == 0):
                    continue
                if learns and watch_of[feature] <= 0:
                    self.wake(feature)
                column = self.watch(max(0, watch_of[feature]))
                if learns:
                    new = learned(column, x, labels[i], self.n_rows + i, is_first_call)
                    if column.is_word and not (column.far_evidence or column.n_later):
                        watch_of[feature] *= -1
                else:
                    new = converted(column, nearest(column, x, &reach, &fits), x)
                if new != x:
                    if out is None:
                        out = np.array(rows.data)
                    out[row.values + j - &rows.data[0]] = new
        self.n_rows += learns * rows.n_rows
        if out is None:
            return X
        if rows.is_dense:
            return np.asarray(out).reshape(X.shape)
        return sparse.csr_array((np.asarray(out), X.indices, X.indptr), X.shape)

    cdef int wake(self, Py_ssize_t word) except -1:
        self.watch_of[word] *= -1
        if self.watch_of[word]:
            return 0
        self.watches = grown(self.watches, (self.n_watches + 1, self.watches.shape[1]))
        self.watch(self.n_watches)[0] = self.watch(0)[0]
        self.watch_of[word] = <int>self.n_watches
        self.n_watches += 1
        return 0
