"""Teaching a learner a file's rows, from scratch or on top of what it knows."""

from copy import deepcopy

from lmtl.arrays import IndexArray, Matrix
from lmtl.data_loaders.file_model.examples import Examples
from lmtl.data_loaders.user_files.cells.spelling import counted
from lmtl.data_loaders.user_files.preprocessing import OwnUnitsPreprocessor, TablePreprocessor
from lmtl.errors import InputError
from lmtl.intervals.cross_validation import calibrate_intervals
from lmtl.learners.base import Learner
from lmtl.learners.online import OnlineLearner


def learn(learner: Learner, rows: Examples, *, intervals: bool) -> TablePreprocessor:
    """Fit the learner, on the features that the returned preprocessor makes."""
    unfitted = OwnUnitsPreprocessor(rows.layout) if learner.repeats_feature else TablePreprocessor()
    preprocessor = unfitted.fit(rows.inputs)
    X = preprocessor.transform(rows.inputs)
    order = rows.stream_order(X) if isinstance(learner, OnlineLearner) else rows.time_order()
    X = X[order]
    learner.fit(X, *rows.labels(order), **rows.fit_options(order))
    if intervals and _needs_calibrating(learner):
        _calibrate(learner, X, rows, order)
    return preprocessor


def learn_more(
    learner: OnlineLearner,
    preprocessor: TablePreprocessor,
    rows: Examples,
    source: str,
    *,
    intervals: bool,
) -> tuple[OnlineLearner, TablePreprocessor]:
    """Both after these rows too. A refusal changes nothing."""
    grown = preprocessor.grown(rows.inputs)
    order = rows.stream_order(grown.transform(rows.inputs))
    inputs = rows.inputs[order]
    grown = grown.followed(inputs)
    if n_new := grown.n_features - preprocessor.n_features:
        learner = deepcopy(learner)
        try:
            learner.add_features(n_new)
        except InputError as error:
            raise InputError(
                f"{source} has {new_features(n_new)}, but {error}; fit a new model on all rows"
            ) from None
    X = grown.transform(inputs)
    before = deepcopy(learner) if intervals and _needs_calibrating(learner) else None
    learner.partial_fit(X, *rows.labels(order), **rows.fit_options(order))
    if before is not None:
        _calibrate(learner, X, rows, order, before)
    return learner, grown


def _needs_calibrating(learner: Learner) -> bool:
    return learner.classes_ is None and not learner.calibrates_intervals


def _calibrate(
    learner: Learner, X: Matrix, rows: Examples, order: IndexArray, before: Learner | None = None
) -> None:
    options = rows.row_options(order) | {"chronological": rows.time is not None}
    calibrate_intervals(learner, X, *rows.labels(order), before=before, **options)


def new_features(number: int) -> str:
    return f"{counted(number, 'new feature')} (words, categories, gaps or columns)"
