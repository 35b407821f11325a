from libc.stdint cimport int32_t

# The vectors of one weight's state.
cdef enum:
    SUM_TAU, SUM_NU, PRIOR_TAU, PRIOR_NU, FIELDS


cdef struct PackedRows:
    # Row i has the entries starts[i] to starts[i + 1]. An entry is a slot of the state and a
    # value: one number if the lanes are tasks, a vector of neighbouring features if not.
    const Py_ssize_t* starts
    const int32_t* slots
    const void* values
    bint lanes_are_features


cdef struct Visit:
    # One block of tasks meets these rows. Row i's labels start at labels[i · label_stride].
    const Py_ssize_t* order
    Py_ssize_t n_rows
    void* sites
    void* cavities
    const signed char* labels
    Py_ssize_t label_stride
    double noise
    double step
    bint is_damped
    # These two are data, since GCC's maximum with a constant takes two instructions.
    double least_tau
    double least_shrinkage


cdef void visit_block(
    void* state, PackedRows rows, Visit visit, bint is_single, Py_ssize_t n_lanes
) noexcept nogil
