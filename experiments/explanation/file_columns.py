"""From a file model's features back to the user's columns, categories and words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, FloatArray, IndexArray
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.cells.words import terms_by_hash
from lmtl.data_loaders.user_files.inputs import RawInputs
from lmtl.experiments.explanation.columns import BLANK, Column, number_column

_MOST_TEXTS = 5000
#: For each cycle of a date: its name, its length, and the parts that follow it.
_CYCLES = {"season": ("day of the year", 365, ()), "hour": ("hour", 24, ("half-day",))}


def file_columns(
    model: FileModel,
    inputs: RawInputs,
    table: CellTable,
    rows: IndexArray,
    matrix_names: Sequence[str],
) -> tuple[list[Column], pd.DataFrame]:
    """The columns and the terms of a `Subject`. `inputs` are those of the table's `rows`."""
    layout, coder = model.layout, model.preprocessor.numbers_
    names = {
        role: [name for name, each in layout.features.items() if each == role]
        for role in ("number", "category", "text")
    }
    if layout.matrix_columns is not None:
        names["number"] = [*matrix_names] or [
            f"feature {number}" for number in range(*layout.matrix_columns)
        ]

    def cells(name: str, rows: IndexArray) -> AnyArray:
        return np.asarray(np.array(table.columns[table.find(name)], object)[rows])

    numbers = np.array(names["number"], object)
    divisor = np.where(coder.is_used, coder.scaling.divisor, np.inf)
    blocks = [
        _terms(numbers, "").assign(shift=coder.scaling.shift, divisor=divisor),
        _terms(numbers[coder.with_gaps], BLANK),
    ]
    categories: dict[str, AnyArray] = {}
    known = zip(names["category"], inputs.categories, model.preprocessor.categories_, strict=True)
    for name, folded, learned in known:
        typed = pd.DataFrame({"folded": folded, "typed": cells(name, rows)}).value_counts()
        spelling = dict(typed.index[::-1]) | {"": BLANK}  # the commonest comes last, and stays
        categories[name] = np.array([spelling[each] for each in folded], object)
        blocks.append(_terms(name, [spelling.get(each, each) for each in learned]))
    for name, vocabulary in zip(names["text"], model.preprocessor.vocabularies_, strict=True):
        words = terms_by_hash(cells(name, rows[:_MOST_TEXTS]), layout.tokens)
        blocks.append(_terms(name, [words.get(each) for each in vocabulary.hashes.tolist()]))
    terms, order = pd.concat(blocks), model.preprocessor.order_
    terms = (terms if order is None else terms.iloc[order]).reset_index(drop=True)

    features = terms.groupby("column", sort=False).indices
    columns = {
        name: number_column(name, features[name], inputs.numbers, place)
        for place, name in enumerate(names["number"])
    }
    for name, values in categories.items():
        columns[name] = Column(name, "category", features[name], values.copy)
    for name in names["text"]:
        columns[name] = Column(name, "text", features.get(name, np.empty(0, np.intp)))
    for name, style in layout.dates.items():
        parts = {each: columns.pop(each) for each in style.features(name) if each in columns}
        if parts:
            columns[name] = _date_column(name, parts)
            at = terms.column.isin(parts)
            part = terms.column[at].str[len(name) + 2 : -1]
            terms.loc[at, "term"] = (part + " " + terms.term[at]).str.rstrip()
            terms.loc[at, "column"] = name
    return list(columns.values()), terms


def _terms(column: object, term: object) -> pd.DataFrame:
    names = pd.DataFrame({"column": column, "term": term}, dtype=object)
    return names.assign(shift=0.0, divisor=1.0)


def _date_column(name: str, given: dict[str, Column]) -> Column:
    def features(*parts: str) -> IndexArray:
        starts = tuple(f"{name} ({part}" for part in parts)
        return np.concatenate([c.features for n, c in given.items() if n.startswith(starts)])

    def values(part: str) -> FloatArray:
        read = given[f"{name} ({part})"].values
        assert read is not None
        return read()

    parts = [each for each in given.values() if each.kind == "category"]
    if (trend := f"{name} (trend)") in given:
        times = pd.to_datetime((values("trend") * 86400).round(), unit="s").to_numpy()
        parts.insert(0, Column(trend, "date", features("trend"), times.copy))
    for cycle, (title, length, others) in _CYCLES.items():
        if f"{name} ({cycle} sin)" in given:
            sine, cosine = values(f"{cycle} sin"), values(f"{cycle} cos")
            turns = np.where(np.hypot(sine, cosine), np.arctan2(sine, cosine) / 2 / np.pi, np.nan)
            places = (turns * length).round(2 if cycle == "hour" else 0) % length
            parts.append(
                Column(f"{name} ({title})", "number", features(cycle, *others), places.copy)
            )
    return Column(name, "date", features(""), parts=tuple(parts))
