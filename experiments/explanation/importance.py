"""Which columns matter: how far the predictions move when one is shuffled."""

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance

from lmtl.arrays import FloatArray
from lmtl.experiments.explanation.columns import Column
from lmtl.experiments.explanation.nudges import nudge
from lmtl.experiments.explanation.subject import Subject
from lmtl.experiments.explanation.swapping import Swapping

_MOST_SHUFFLED, _MOST_NUDGED = 200, 3000
_MOST_CASES, _MOST_REPEATS = 2000, 5
_PREDICTIONS = 80_000


def importance(subject: Subject) -> pd.DataFrame:
    """A line for each column, the most important first, under its place in `subject.columns`.

    The mean squared move is what the squared error would rise by if the model were right, so it
    needs no labels. `importance` is a column's share of it.
    """
    columns = subject.columns
    squares = pd.Series(np.inf, range(len(columns)))
    if len(columns) > _MOST_SHUFFLED:
        squares = _rough_squares(subject)
    best = squares.sort_values(ascending=False, kind="stable").index[:_MOST_SHUFFLED]
    squares[best], rises = _shuffled(subject, [columns[place] for place in best])
    table = pd.DataFrame(
        {
            "column": [columns[place].name for place in squares.index],
            "kind": [columns[place].kind for place in squares.index],
            "importance": squares / (squares.sum() or 1),
            "typical_change": np.sqrt(squares),
            "loss_rise": pd.Series(rises, best),
        },
        squares.index,
    )
    return table.sort_values("importance", ascending=False, kind="stable")


def _shuffled(subject: Subject, columns: list[Column]) -> tuple[FloatArray, FloatArray]:
    """The mean squared move, and the rise in the labels' squared error or NaN."""
    cases = subject.cases[: min(_MOST_CASES, _PREDICTIONS // len(columns))]
    predicted, labels = subject.predict_cases(cases), subject.labels(cases)
    has_label = ~np.isnan(cases.y)

    def scores(model: Swapping, X: FloatArray, _: None) -> dict[str, float]:
        moved = model.predict(X)
        errors = (subject.as_labels(moved) - labels)[has_label]
        loss = np.sum(errors**2) / len(errors) if len(errors) else np.nan
        return {"move": -np.mean((moved - predicted) ** 2), "loss": -loss}

    model = Swapping(subject, cases, columns)
    repeats = min(_MOST_REPEATS, _PREDICTIONS // (len(cases) * len(columns)))
    found = permutation_importance(
        model, model.own_rows, None, scoring=scores, n_repeats=repeats, random_state=0
    )
    return found["move"].importances_mean.clip(min=0), found["loss"].importances_mean


def _rough_squares(subject: Subject) -> pd.Series:
    """From a few rows for each number column. The other kinds are always shuffled."""
    is_number = np.array([column.kind == "number" for column in subject.columns])
    firsts = [column.features[0] for column in subject.columns if column.kind == "number"]
    places = pd.Series(np.flatnonzero(is_number), firsts)
    found = nudge(subject, np.array(firsts, np.intp), _MOST_NUDGED, to_zero=False)
    squares = pd.Series(np.where(is_number, 0, np.inf))
    if len(found.features) == _MOST_NUDGED < len(firsts):
        squares = squares[~is_number]
        subject.notes.append(
            f"Of {len(firsts):,} number columns, the {_MOST_NUDGED:,} that are least often 0 "
            "were measured."
        )
    subject.notes.append(
        f"Beyond the first {_MOST_SHUFFLED} columns, importance is a rough estimate."
    )
    # A shuffle changes a row that has the feature, and one that lacks it if its donor has it.
    rough = pd.Series(found.square * found.share * (2 - found.share), places[found.features].array)
    return rough.combine_first(squares)
