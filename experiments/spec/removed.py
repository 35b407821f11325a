"""Takes out of a spec what it inherited about datasets and columns that it no longer has."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from lmtl.experiments.spec.files import Document
from lmtl.experiments.spec.schema import ColumnSpec, DatasetSpec, Spec

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z\"])")
_CLAUSE_START = re.compile(r"(?=, and |, by |; )")


@dataclass(frozen=True)
class _Subjects:
    """The datasets or the columns: all that are defined, and the labels in use."""

    defined: Mapping[str, DatasetSpec | ColumnSpec]
    kept: Collection[str]

    def named_in(self, text: str) -> set[str]:
        def is_named(label: str, entry: DatasetSpec | ColumnSpec) -> bool:
            title = (entry.title or label).partition(" (")[0]
            either = f"{re.escape(title)}|{re.escape(label)}"
            found = re.findall(rf"(?<![\w-])(?:{either})(?![\w-])", text, re.IGNORECASE)
            # In lower case, a column's name may be a plain word: "pooled over companies".
            return any(
                word == title or not word.islower() or isinstance(entry, DatasetSpec)
                for word in found
            )

        return {label for label, entry in self.defined.items() if is_named(label, entry)}

    def are_gone(self, labels: Collection[str]) -> bool:
        ours = self.defined.keys() & set(labels)
        return bool(ours) and ours.isdisjoint(self.kept)


def drop_removed_notes(spec: Spec, defined: Spec, spared: Collection[str] = ()) -> None:
    """`defined` is the spec before its entries were chosen."""
    kinds = _kinds(spec, defined)
    for key in [key for key, text in spec.notes.items() if text and key not in spared]:
        subjects = [key, *defined.note_subjects.get(key, ())]
        is_gone = any(kind.are_gone(subjects) for kind in kinds)
        if is_gone or not (rest := _rest_of(spec.notes[key], kinds)):
            del spec.notes[key]
        else:
            spec.notes[key] = rest


def drop_removed(spec: Spec, defined: Spec, own: Document) -> None:
    """The notes, tables and figures that its `own` file gives stay as they are."""
    drop_removed_notes(spec, defined, own.get("notes", {}))
    datasets, learners = _kinds(spec, defined)
    columns = {"", *spec.learners}
    spec.claims = [
        claim
        for claim in spec.claims
        if {claim.learner, claim.to, *claim.rivals} <= columns
        and not datasets.are_gone(claim.datasets)
    ]
    for claim in spec.claims:
        claim.datasets = [name for name in claim.datasets if name in spec.datasets]
    if "tables" not in own:
        spec.tables = [
            table
            for table in spec.tables
            if table.speed_up_over in columns and not learners.are_gone(table.columns)
        ]
        for table in spec.tables:
            table.columns = [label for label in table.columns if label in columns]
    stand_for = {column.published_as or label for label, column in spec.learners.items()}
    for table in spec.tables:
        table.published = {
            dataset: kept
            for dataset, figures in table.published.items()
            if dataset in spec.datasets or dataset.partition(":")[0] in spec.datasets
            if (kept := {k: v for k, v in figures.items() if k in {*stand_for, *table.metrics}})
        }
    for section in {"tables", "figures", "ranks"} - own.keys():
        floats = [
            each
            for each in getattr(spec, section)
            if not datasets.are_gone([row.partition(":")[0] for row in each.rows])
        ]
        for each in floats:
            each.rows = [row for row in each.rows if row.partition(":")[0] in spec.datasets]
        setattr(spec, section, floats)
    if "ranks" not in own:
        for ranks in spec.ranks:
            ranks.against = ranks.against if ranks.against in columns else ""
            ranks.subjects = [label for label in ranks.subjects if label in columns]
    if "figures" not in own:
        spec.figures = [
            figure
            for figure in spec.figures
            if figure.against in columns and not learners.are_gone(figure.learners)
        ]
        for figure in spec.figures:
            figure.learners = [label for label in figure.learners if label in columns]
            figure.exponential_fit = [label for label in figure.exponential_fit if label in columns]


def _kinds(spec: Spec, defined: Spec) -> list[_Subjects]:
    return [_Subjects(defined.datasets, spec.datasets), _Subjects(defined.learners, spec.learners)]


def _rest_of(note: str, kinds: list[_Subjects]) -> str:
    """Without the sentences and clauses that name removed datasets alone, or removed columns."""

    def is_gone(text: str) -> bool:
        return any(kind.are_gone(kind.named_in(text)) for kind in kinds)

    sentences: list[str] = []
    follows_gap = False
    for sentence in _SENTENCE_END.split(note):
        head, *clauses = _CLAUSE_START.split(sentence.removesuffix("."))
        # One that names nothing goes on about the subject that opened the note.
        if follows_gap and not any(kind.named_in(sentence) for kind in kinds):
            continue
        if is_gone(head) and is_gone(sentence):
            follows_gap = not sentences
            continue
        kept = [clause for clause in clauses if not is_gone(clause)]
        sentences.append("".join([head, *kept, "." * sentence.endswith(".")]))
        follows_gap = False
    return " ".join(sentences)
