"""The score of the forecast that nothing will change, which a learner of time series must beat."""

from dataclasses import replace

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.data_loaders.user_files import UserData
from lmtl.experiments.evaluate.splits import Split


def last_values(read: UserData) -> FloatArray | None:
    """In the targets' units, which learners do not see. None unless numbers are forecast."""
    layout = read.layout
    if layout.lags is None or layout.classes is not None:
        return None
    numbers = [name for name, role in layout.features.items() if role == "number"]
    return np.asarray(read.data.inputs.numbers[:, numbers.index(layout.lags.features[0])])


def persistence_note(first: Split, n_splits: int, last: FloatArray) -> str:
    data, errors = first.data, []
    for index in range(n_splits):
        rows = Split(data, replace(first.identity, index=index)).test_rows
        weights = None if data.weights is None else data.weights[rows]
        errors.append(np.sqrt(np.average((data.y[rows] - last[rows]) ** 2, weights=weights)))
    return (
        f"Repeating each series' last value has an RMSE of {np.mean(errors):.4g} on the same test "
        "rows. A learner forecasts only if it does better."
    )
