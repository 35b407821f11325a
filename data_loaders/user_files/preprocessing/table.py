"""All of a table's columns to one matrix of features."""

from copy import copy
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import IndexArray, Matrix
from lmtl.data_loaders.user_files.inputs import RawInputs
from lmtl.data_loaders.user_files.preprocessing.numbers import NumberCoder
from lmtl.data_loaders.user_files.preprocessing.terms import Vocabulary, one_hot

#: With more one-hot columns than this, the features are sparse.
MOST_DENSE_CATEGORIES = 200


class TablePreprocessor:
    """Gives the numbers, flags for their gaps, each category column one-hot, and then each text
    as log-tf-idf. The features that it has grown by come last."""

    def fit(self, inputs: RawInputs) -> Self:
        self.numbers_ = NumberCoder.learn(inputs.numbers)
        self.categories_ = [sorted(set(column)) for column in inputs.categories]
        self.vocabularies_ = [Vocabulary.learn(counts) for counts in inputs.words]
        #: Once it has grown: each feature's position among the blocks, laid side by side.
        self.order_: IndexArray | None = None
        return self

    @property
    def n_features(self) -> int:
        return sum(self._widths().values())

    def transform(self, inputs: RawInputs) -> Matrix:
        numbers, gaps = self.numbers_.apply(inputs.numbers)
        blocks = [
            gaps,
            *(one_hot(*pair) for pair in zip(inputs.categories, self.categories_, strict=True)),
            *(v.apply(counts) for v, counts in zip(self.vocabularies_, inputs.words, strict=True)),
        ]
        has_many = self.vocabularies_ or sum(map(len, self.categories_)) > MOST_DENSE_CATEGORIES
        if has_many or sparse.issparse(numbers):
            X = sparse.hstack([*map(sparse.csr_array, [numbers, *blocks])], format="csr")
            return X if self.order_ is None else X[:, self.order_].sorted_indices()
        X = np.hstack([numbers, gaps, *(block.toarray() for block in blocks[1:])])
        return np.ascontiguousarray(X if self.order_ is None else X[:, self.order_])

    def grown(self, inputs: RawInputs) -> Self:
        """A copy that also codes what is new in these rows. They may have further columns."""
        grown = copy(self)
        grown.numbers_ = self.numbers_.grown(inputs.numbers)
        known = iter(self.categories_)
        grown.categories_ = [
            list(dict.fromkeys([*next(known, []), *sorted(set(column))]))
            for column in inputs.categories
        ]
        vocabularies = iter(self.vocabularies_)
        grown.vocabularies_ = [
            old.grown(counts) if (old := next(vocabularies, None)) else Vocabulary.learn(counts)
            for counts in inputs.words
        ]
        if grown.n_features > self.n_features:
            widths = self._widths()
            is_old = np.concatenate(
                [np.arange(new) < widths.get(block, 0) for block, new in grown._widths().items()]
            )
            old_places = np.flatnonzero(is_old)[slice(None) if self.order_ is None else self.order_]
            grown.order_ = np.append(old_places, np.flatnonzero(~is_old))
        return grown

    def followed(self, inputs: RawInputs) -> Self:
        """A copy that believes the values to which these rows, in their order, have moved."""
        followed = copy(self)
        followed.numbers_ = self.numbers_.followed(inputs.numbers)
        return followed

    def _widths(self) -> dict[tuple[str, int], int]:
        """Of each block, in order. A block grows only at its end."""
        return {
            ("numbers", 0): len(self.numbers_.fill),
            ("gaps", 0): len(self.numbers_.with_gaps),
            **{("categories", i): len(each) for i, each in enumerate(self.categories_)},
            **{("words", i): len(each.hashes) for i, each in enumerate(self.vocabularies_)},
        }
