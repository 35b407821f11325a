"""Target columns: which problem they pose, which class is positive, and their cells as numbers."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.data_loaders.user_files.cells.known_values import KnownValues, one_a_truth
from lmtl.data_loaders.user_files.cells.number_cells import (
    is_mostly_numbers,
    read_numbers,
    to_number,
)
from lmtl.data_loaders.user_files.cells.spelling import as_typed, fold, show, truth, usual_spellings
from lmtl.data_loaders.user_files.cells.table import GAPS, CellTable
from lmtl.data_loaders.user_files.layout import Target
from lmtl.errors import InputError, unknown_name
from lmtl.labels import MOST_CLASSES, PLAIN_PROBLEM, Problem
from lmtl.parameters import ProblemChoice

#: More distinct whole numbers than this are measurements, unless the user says otherwise.
MOST_NUMBERED_CLASSES = 100

_NO_ANSWER = re.compile(r"-?(?:9+|9+[78]|77+|88+)")
_CODE = re.compile(r"\d{3}|\d\.\d*[1-9]")
_NEGATION = re.compile(r"(?:not|non|no|un|in)[-_ ]?(.+)")


def find_targets(
    table: CellTable,
    names: Sequence[str],
    *,
    problem: ProblemChoice,
    positive: str | None,
    keep_case: Sequence[str],
    known: Sequence[Target] = (),
) -> tuple[Target, ...]:
    """Targets that are one task each, or that a task column divides. All pose one problem.

    A column that shows only one class takes its pair from another column, or from `known`.
    """
    is_plain = problem == "auto" and positive is None
    if _is_numeric(problem) or (is_plain and all(_is_measured(table, name) for name in names)):
        if positive is not None:
            raise InputError(f"--positive names a class, but --problem is {problem}")
        return tuple(Target(name) for name in names)
    classes = {name: _classes(table, name, keep_case) for name in names}
    many = [name for name in names if len(classes[name]) > 2]
    if problem == "multiclass" and positive is not None:
        raise InputError("--positive makes two classes, but --problem is multiclass")
    if (many or problem == "multiclass") and positive is None:
        if problem == "auto" and all(is_mostly_numbers(table, name) for name in many):
            return _regression_targets(table, classes)
        return _many_class_targets(table, classes, problem)
    pooled = usual_spellings(label for labels in classes.values() for label in labels)
    pairs = [*classes.values(), *(each.labels for each in known), _in_order([*pooled.values()])]
    targets = []
    for name, labels in classes.items():
        if len(labels) < 2:
            labels = _completed(table, name, labels, pairs)
        chosen = _spelling_of(positive, labels)
        if chosen is None and len(labels) > 2:
            raise unknown_name(f"class of {name!r} in --positive", positive, labels)
        targets.append(Target(name, labels, chosen or labels[-1]))
    if positive is not None and not any(_spelling_of(positive, each.labels) for each in targets):
        raise unknown_name("class in --positive", positive, targets[0].labels)
    return tuple(targets)


def problem_of(targets: Sequence[Target], asked: ProblemChoice, *, is_one_task: bool) -> Problem:
    """What these targets pose. The classes of one target with no task column are tasks of two."""
    if not targets[0].labels:
        return "count" if asked == "count" else "regression"
    return "multiclass" if targets[0].positive is None and not is_one_task else "classification"


def classes_as_tasks(
    table: CellTable, name: str, problem: ProblemChoice, keep_case: Sequence[str]
) -> Target | None:
    """The target whose classes are each a task against the rest; None if it has no such classes."""
    labels = _classes(table, name, keep_case)
    if _is_numeric(problem) or len(labels) <= 2:
        return None
    if problem == "auto":
        if is_mostly_numbers(table, name):
            numbers = read_numbers(table, name, ", or pass --problem classification")
            if (numbers % 1 > 0).any() or len(labels) > min(MOST_NUMBERED_CLASSES, len(table) / 2):
                return None
        _refuse_stray_label(table, name, labels, "classification")
    _check_class_count(table, name, labels)
    return Target(name, labels)


def with_new_classes(table: CellTable, name: str, target: Target, keep_case: bool) -> Target:
    """Many classes, with those that this table adds at the end."""
    found = _classes(table, name, [name] if keep_case else [])
    new = KnownValues(target.labels, keep_case=keep_case).unknown(found)
    return Target(target.name, (*target.labels, *new))


def code_classes(table: CellTable, name: str, target: Target, keep_case: bool) -> FloatArray:
    """Each row's position among the target's classes, with NaN for no label."""
    values = table.values(name)
    matched = KnownValues(target.labels, keep_case=keep_case).match(table, name, values)
    for value in values:
        if value not in matched:
            raise table.error_at(name, value, f"is none of the classes {show(target.labels)}")
    positions = {label: position for position, label in enumerate(target.labels)}
    codes = {value: positions[label] for value, label in matched.items()}
    return table.mapped(name, codes, np.nan, np.float64)


def against_the_rest(codes: FloatArray, target: Target) -> FloatArray:
    """A column of 0 and 1 for the positive class or, if there is none, for each class."""
    labels, positive = target.labels, target.positive
    wanted = range(len(labels)) if positive is None else [labels.index(positive)]
    is_wanted = codes[:, None] == np.array(wanted)
    return np.asarray(np.where(np.isnan(codes)[:, None], np.nan, is_wanted))


def check_counts(table: CellTable, name: str, counts: FloatArray) -> None:
    if (negative := np.flatnonzero(counts < 0)).size:
        remedy = "correct it, mark it as no label with --missing, or pass --problem regression"
        cell = table.columns[name][int(negative[0])]
        raise table.error_at(name, cell, f"is no count; {remedy}")


def _is_numeric(problem: ProblemChoice) -> bool:
    return PLAIN_PROBLEM.get(problem) == "regression"


def _is_measured(table: CellTable, name: str) -> bool:
    """Numbers so varied that they need not be sorted into classes to tell."""
    return len(set(table.sample(name))) > MOST_NUMBERED_CLASSES and is_mostly_numbers(table, name)


def _classes(table: CellTable, name: str, keep_case: Sequence[str]) -> tuple[str, ...]:
    if not (cells := table.filled(name)):
        raise InputError(f"{table.source}: the target {name!r} has no labels")
    # 1 and 1.0 are one class, but the diagnoses 250 and 250.0 are two.
    key = as_typed if any(map(_CODE.search, set(cells))) else fold
    labels = usual_spellings(cells, keep_case=name in keep_case, key=key)
    return _in_order(one_a_truth(list(labels.values())))


def _in_order(labels: list[str]) -> tuple[str, ...]:
    """Numbers by size and words by the alphabet, except that of two classes a "yes" is last."""
    keys = {label: fold(label) for label in labels}
    negated = {match[1] for key in keys.values() if (match := _NEGATION.fullmatch(key))}

    def rank(label: str) -> tuple[bool, float, str, str]:
        key = keys[label]
        is_yes = len(labels) == 2 and (
            key in {"+", *negated} or (key.isalpha() and bool(truth(key)))
        )
        number = to_number(key.replace(",", "."), ".")
        return is_yes, np.inf if np.isnan(number) else number, key, label

    return tuple(sorted(labels, key=rank))


def _spelling_of(label: str | None, labels: Sequence[str]) -> str | None:
    if label is None or label in labels:
        return label
    fits = KnownValues(labels).fits(label)
    return fits[0] if len(fits) == 1 else None


def _completed(
    table: CellTable, name: str, labels: tuple[str, ...], pairs: Sequence[tuple[str, ...]]
) -> tuple[str, ...]:
    fitting = {
        tuple(map(fold, pair)): pair
        for pair in pairs
        if len(pair) == 2 and fold(labels[0]) in map(fold, pair)
    }
    if len(fitting) != 1:
        raise InputError(
            f"{table.source}: every label of {name!r} is {show(labels)}, but a target needs two "
            "classes; a blank means no label, not the other class"
        )
    return fitting.popitem()[1]


def _regression_targets(
    table: CellTable, classes: dict[str, tuple[str, ...]]
) -> tuple[Target, ...]:
    for name, labels in classes.items():
        if len(labels) > 2:
            _refuse_stray_label(table, name, labels, "regression")
    for name, labels in classes.items():
        if len(labels) == 2:
            other = max(classes, key=lambda each: len(classes[each]))
            raise InputError(
                f"{table.source}: {name!r} has two classes, but {other!r} has the values "
                f"{show(classes[other])}; run them apart, or pass --problem regression"
            )
    return tuple(Target(name) for name in classes)


def _by_frequency(table: CellTable, name: str, labels: Sequence[str]) -> list[tuple[str, int]]:
    counts = Counter(table.columns[name])
    return sorted(((label, counts[label]) for label in labels), key=lambda each: -each[1])


def _refuse_stray_label(table: CellTable, name: str, labels: Sequence[str], problem: str) -> None:
    """Two classes and a slip of the hand, or a 99 for no answer, would change the problem."""
    counts = _by_frequency(table, name, labels)
    answers = [each for each in counts if not _NO_ANSWER.fullmatch(fold(each[0]))]
    is_coded = len(answers) == 2 and {fold(label) for label, _ in answers} <= {"-1", "0", "1", "2"}
    first, second = (answers if is_coded else counts)[:2]
    rest = [each for each in counts if each not in (first, second)]
    n_rest = sum(count for _, count in rest)
    if is_coded or (n_rest <= max(1, len(table) / 50) and n_rest < second[1]):
        raise table.error_at(
            name,
            rest[0][0],
            f"is {'odd' if is_coded else 'rare'} among labels that are otherwise {first[0]!r} or "
            f"{second[0]!r}; correct it, "
            f"mark it as no label with --missing, or pass --problem {problem}",
        )


def _many_class_targets(
    table: CellTable, classes: dict[str, tuple[str, ...]], problem: ProblemChoice
) -> tuple[Target, ...]:
    """All the targets have the classes of the one that shows the most."""
    fullest = max(classes, key=lambda name: len(classes[name]))
    labels = classes[fullest]
    if len(labels) < 2:
        raise InputError(f"{table.source}: every label of {fullest!r} is {show(labels)}")
    if problem != "multiclass":
        for code in (label for label in labels if len(labels) == 3 and label.lower() in GAPS):
            remedy = f"pass --missing {code} if it means no label, or else --problem multiclass"
            cause = f"may be a class or a gap among {show(labels)}; {remedy}"
            raise table.error_at(fullest, code, cause)
        _refuse_stray_label(table, fullest, labels, "multiclass")
    _check_class_count(table, fullest, labels)
    for name, own in classes.items():
        if others := KnownValues(labels).unknown(own):
            raise InputError(
                f"{table.source}: {name!r} has the classes {show(others)}, which {fullest!r} "
                f"({show(labels)}) lacks, but tasks share their classes; run them apart, or set "
                "one class against the rest with --positive"
            )
    return tuple(Target(name, labels) for name in classes)


def _check_class_count(table: CellTable, name: str, labels: Sequence[str]) -> None:
    if len(labels) > min(MOST_CLASSES, len(table) / 2):
        raise InputError(
            f"{table.source}: {name!r} has {len(labels):,} classes in {len(table):,} rows; there "
            f"may be {MOST_CLASSES:,} at most, and one for every two rows"
        )
