"""What the training rows were like, and every check of further rows against that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix, as_dense
from lmtl.data_loaders.file_model.examples import Examples
from lmtl.data_loaders.file_model.shift.blanks import BLANK, BlankProfile
from lmtl.data_loaders.file_model.shift.finding import Finding
from lmtl.data_loaders.file_model.shift.numbers import OUT_OF_RANGE, NumberProfile
from lmtl.data_loaders.file_model.shift.terms import CategoryProfile, TextProfile
from lmtl.data_loaders.user_files.layout import FileLayout, Role
from lmtl.data_loaders.user_files.preprocessing import TablePreprocessor

#: Of a sparse file's features, the fullest are checked as columns.
_MOST_SPARSE_COLUMNS = 50


@dataclass(frozen=True)
class Profile:
    #: The features that the next two cover, if the file is sparse. Otherwise they cover all.
    sparse_columns: IndexArray | None
    blanks: BlankProfile
    numbers: NumberProfile
    #: None for classes.
    targets: NumberProfile | None
    categories: tuple[CategoryProfile, ...]
    texts: tuple[TextProfile, ...]
    #: For a column: the spans of the first fit's own far values, below and above the rest.
    tails: dict[str, list[tuple[float, float]]] = field(default_factory=dict)

    @classmethod
    def learn(cls, rows: Examples, coder: TablePreprocessor) -> Self:
        X, fullest = rows.inputs.numbers, None
        if sparse.issparse(X):
            columns, n_values = np.unique(X.indices, return_counts=True)
            fullest = columns[np.argsort(-n_values, kind="stable")[:_MOST_SPARSE_COLUMNS]]
        profile, tails = cls._of(rows, coder, fullest), {}
        for finding, x in profile._check_numbers(rows, coder):
            far, middle = x[finding.is_odd], np.nanmedian(x)
            sides = far[far < middle], far[far >= middle]
            tails[finding.column] = [(float(s.min()), float(s.max())) for s in sides if s.size]
        return replace(profile, tails=tails)

    @classmethod
    def _of(
        cls,
        rows: Examples,
        coder: TablePreprocessor,
        columns: IndexArray | None,
        earlier: Self | None = None,
    ) -> Self:
        rows = rows.by_task()
        inputs, tasks, has_time = rows.inputs, rows.task_codes, rows.time is not None
        X, y = _dense(inputs.numbers, columns), _measured_targets(rows)
        return cls(
            columns,
            BlankProfile.learn(_blanks(rows, X), tasks, rows.time),
            NumberProfile.learn(X, tasks, earlier.numbers if earlier else None),
            None
            if y is None
            else NumberProfile.learn(y, tasks, earlier.targets if earlier else None),
            tuple(CategoryProfile.learn(c, tasks, has_time=has_time) for c in inputs.categories),
            tuple(
                TextProfile.learn(counts, vocabulary.known_terms(counts))
                for counts, vocabulary in zip(inputs.words, coder.vocabularies_, strict=True)
            ),
        )

    def extended(self, rows: Examples, coder: TablePreprocessor) -> Self:
        """Allowing for these rows too."""
        later = self._of(rows, coder, self.sparse_columns, earlier=self)
        return replace(
            later,
            tails=self.tails,
            blanks=self.blanks.merged(later.blanks),
            categories=self.categories + later.categories[len(self.categories) :],
            texts=self.texts + later.texts[len(self.texts) :],
        )

    def check(self, rows: Examples, coder: TablePreprocessor) -> list[Finding]:
        """Only the columns that the model uses are checked; the rows may have more."""
        X = _dense(rows.inputs.numbers, self.sparse_columns)
        numbers = self._used_numbers(rows.layout, coder)
        terms = list(self._check_terms(rows, coder))
        used = {*numbers.values(), *(each.column for each in terms)}
        used -= {name for name in used if rows.layout.column_of(name) in rows.layout.optional}
        every = {i: name for i, name in enumerate(rows.layout.features) if name in used}
        findings = [
            *(self._beyond_tails(*each) for each in self._check_numbers(rows, coder)),
            *terms,
            *self.blanks.check(
                _blanks(rows, X), rows.task_codes, every if rows.layout.features else numbers
            ),
            *self._check_targets(rows),
        ]
        return _by_users_column([each for each in findings if each.is_odd.any()], rows.layout)

    def _used_numbers(self, layout: FileLayout, coder: TablePreprocessor) -> dict[int, str]:
        is_used = coder.numbers_.is_used
        columns = range(len(is_used)) if self.sparse_columns is None else self.sparse_columns
        names = _number_names(layout, columns)
        return {i: names[i] for i, column in enumerate(columns) if is_used[column]}

    def _check_numbers(
        self, rows: Examples, coder: TablePreprocessor
    ) -> Iterator[tuple[Finding, FloatArray]]:
        """Each finding, with its column's values."""
        X, names = rows.inputs.numbers, self._used_numbers(rows.layout, coder)
        found = self.numbers.check(_dense(X, self.sparse_columns), rows.task_codes, names)
        columns = range(len(coder.numbers_.fill))
        places = dict(zip(_number_names(rows.layout, columns), columns, strict=True))
        for finding in _with_tamed_cells(found, rows, coder):
            yield finding, as_dense(X[:, [places[finding.column]]])[:, 0]

    def _beyond_tails(self, finding: Finding, x: FloatArray) -> Finding:
        """What training saw is not odd."""
        for low, high in () if finding.breakage else self.tails.get(finding.column, ()):
            finding = replace(finding, is_odd=finding.is_odd & ((x < low) | (x > high)))
        return finding

    def _check_terms(self, rows: Examples, coder: TablePreprocessor) -> Iterator[Finding]:
        inputs, layout, is_known_task = rows.inputs, rows.layout, self._is_known_task(rows)
        categories = _columns(layout, "category"), inputs.categories, coder.categories_
        for profile, name, cells, known in zip(self.categories, *categories, strict=False):
            if any(known):
                yield profile.check(name, cells, known, is_known_task)
        texts = _columns(layout, "text"), inputs.words, coder.vocabularies_
        for text, name, counts, vocabulary in zip(self.texts, *texts, strict=False):
            if len(vocabulary.hashes):
                yield text.check(name, counts, vocabulary.known_terms(counts), is_known_task)

    def _check_targets(self, rows: Examples) -> Iterator[Finding]:
        if self.targets and (y := _measured_targets(rows)) is not None:
            known = rows.layout.targets[: len(self.targets.size)]
            # A new task may have a unit of its own.
            y = np.where(self._is_known_task(rows)[:, None], y, np.nan)
            names = {i: target.name for i, target in enumerate(known)}
            yield from self.targets.check(y, rows.task_codes, names, are_targets=True)

    def _is_known_task(self, rows: Examples) -> BoolArray:
        return rows.task_codes < len(self.blanks.n_cells)


def _with_tamed_cells(
    findings: Iterable[Finding], rows: Examples, coder: TablePreprocessor
) -> Iterable[Finding]:
    """A cell that the scaling does not believe is odd too."""
    found = {each.column: each for each in findings}
    X = rows.inputs.numbers[:, : len(coder.numbers_.fill)]
    tamed = sparse.csc_array(coder.numbers_.tamed_cells(X))
    columns = np.flatnonzero(np.diff(tamed.indptr))
    for column, name in zip(columns, _number_names(rows.layout, columns), strict=True):
        is_tamed = tamed[:, [column]].toarray()[:, 0]
        finding = found.get(name, Finding(name, is_tamed, OUT_OF_RANGE))
        found[name] = replace(finding, is_odd=finding.is_odd | is_tamed)
    return found.values()


def _by_users_column(findings: list[Finding], layout: FileLayout) -> list[Finding]:
    """Dates move on, so only their blanks are odd. A date's features are blank together."""
    kept = {}
    for finding in findings:
        column = layout.column_of(finding.column)
        if column == finding.column or finding.oddity == BLANK:
            kept[column, finding.oddity] = replace(finding, column=column)
    return list(kept.values())


def _columns(layout: FileLayout, role: Role) -> list[str]:
    return [name for name, each in layout.features.items() if each == role]


def _number_names(layout: FileLayout, columns: Iterable[int]) -> list[str]:
    if layout.matrix_columns is not None:
        return [f"feature {layout.matrix_columns[0] + column}" for column in columns]
    names = _columns(layout, "number")
    return [names[column] for column in columns]


def _dense(X: Matrix, sparse_columns: IndexArray | None) -> FloatArray:
    return np.asarray(X if sparse_columns is None else X[:, sparse_columns].toarray())


def _blanks(rows: Examples, X: FloatArray) -> BoolArray:
    """Rows by the layout's features, or by X's columns if the file names none."""
    if not rows.layout.features:
        return np.isnan(X)
    by_role = {
        "number": iter(np.isnan(X).T),
        "category": (cells == "" for cells in rows.inputs.categories),
        "text": (np.diff(counts.indptr) == 0 for counts in rows.inputs.words),
    }
    return np.column_stack([next(by_role[role]) for role in rows.layout.features.values()])


def _measured_targets(rows: Examples) -> FloatArray | None:
    if rows.y is None or rows.layout.classes is not None:
        return None
    return rows.y.reshape(len(rows.y), -1)
