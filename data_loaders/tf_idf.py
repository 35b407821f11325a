"""Word counts to log-tf-idf."""

from typing import Literal, Self

import numpy as np
from scipy import sparse

from lmtl.arrays import Matrix

type TextFeatures = Literal["counts", "log-tf-idf"]


class LogTfIdf:
    """(1 + ln count) × idf, with each row then scaled to length 1.

    Over the n rows seen in `fit`, idf is 1 + ln((1 + n) / (1 + rows with the word)), and 0 for a
    word in none of them.
    """

    def fit(self, inputs: Matrix) -> Self:
        n_rows, n_words = inputs.shape
        n_with_word = np.bincount(_summed(inputs).indices, minlength=n_words)
        self.idf_ = np.where(n_with_word > 0, 1 + np.log((1 + n_rows) / (1 + n_with_word)), 0.0)
        return self

    def extended(self, inputs: Matrix) -> Self:
        """A copy that also knows these further words, which were in none of the earlier rows."""
        n_with_word = np.bincount(_summed(inputs).indices, minlength=inputs.shape[1])
        # The rarest earlier word tells how many rows there were, if it was in just one.
        n_rows = 2 * np.exp(self.idf_.max(initial=0) - 1) - 1 + inputs.shape[0]
        extended = type(self)()
        extended.idf_ = np.append(self.idf_, 1 + np.log((1 + n_rows) / (1 + n_with_word)))
        return extended

    def weighted(self, inputs: Matrix) -> Matrix:
        """Before the rows are scaled."""
        X = _summed(inputs)
        X.data = (1 + np.log(X.data)) * self.idf_[X.indices]
        X.eliminate_zeros()
        return X

    def transform(self, inputs: Matrix) -> Matrix:
        X = self.weighted(inputs)
        X.data /= np.repeat(np.sqrt(X.power(2).sum(axis=1)), np.diff(X.indptr))
        return X


def _summed(counts: Matrix) -> Matrix:
    """A copy in which each row lists a word once."""
    copy = sparse.csr_array(counts, dtype=np.float64, copy=True)
    copy.sum_duplicates()
    return copy


def preprocessor_for(features: TextFeatures) -> LogTfIdf | None:
    return LogTfIdf() if features == "log-tf-idf" else None
