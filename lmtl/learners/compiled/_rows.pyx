# cython: auto_pickle=False
"""One row interface over dense and CSR matrices. Its methods are in the .pxd, so they inline."""

cimport cython

import numpy as np


@cython.final
cdef class Rows:
    def __init__(self, X):
        self.n_rows, self.n_features = X.shape
        self.is_dense = isinstance(X, np.ndarray)
        self.data = (X if self.is_dense else X.data).ravel()
        if not self.is_dense:
            self.starts = np.ascontiguousarray(X.indptr, np.intp)
            self.columns = np.ascontiguousarray(X.indices, np.intc)
