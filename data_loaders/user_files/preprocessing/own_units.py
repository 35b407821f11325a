"""Features for a learner that gives one back as its prediction."""

from dataclasses import replace
from typing import Self

import numpy as np

from lmtl.data_loaders.user_files.inputs import RawInputs
from lmtl.data_loaders.user_files.layout import FileLayout
from lmtl.data_loaders.user_files.preprocessing.table import TablePreprocessor
from lmtl.scaling import Scaling


class OwnUnitsPreprocessor(TablePreprocessor):
    """Leaves numbers in the file's units. The features end with a forecast's latest value, or
    else with the last column of numbers."""

    def __init__(self, layout: FileLayout) -> None:
        numbers = [name for name, role in layout.features.items() if role == "number"]
        given = [name for name in numbers if layout.column_of(name) == name]
        last = layout.lags.features[:1] if layout.lags else given[-1:]
        self.last = [numbers.index(name) for name in last if name in numbers]

    def fit(self, inputs: RawInputs) -> Self:
        numbers = super().fit(inputs).numbers_
        unscaled = Scaling.learn(inputs.numbers, False, centre=False)
        self.numbers_ = replace(numbers, scaling=unscaled, is_used=~numbers.is_empty)
        self.order_ = np.array([*range(self.n_features), *self.last], np.intp)
        return self
