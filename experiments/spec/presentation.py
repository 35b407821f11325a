"""The part of a spec that says how results are shown. Editing it fits nothing anew."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.metric_names import METRICS
from lmtl.experiments.spec.files import Document
from lmtl.experiments.spec.schema import FloatSpec, Spec
from lmtl.experiments.spec.settings import plain
from lmtl.experiments.spec.titles import check_latex

_OF_SPEC = (
    *("title", "source", "published_splits", "counted", "presentation"),
    *("tables", "figures", "ranks", "claims", "notes", "note_subjects"),
)
_OF_DATASET = ("title", "latex")
_OF_COLUMN = ("title", "latex", "published_as", "reference", "found", "optional")


def in_full(value: Any) -> Any:
    """As plain values, with defaults too: whether a file spells one out must make no difference."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, dict):
        return {key: in_full(each) for key, each in value.items()}
    return list(map(in_full, value)) if isinstance(value, list | tuple) else plain(value)


def without_presentation(spec: Spec) -> dict[str, Any]:
    """What a resolved spec asks to be computed. The order of its rows and columns is no part."""
    asked = _without(in_full(spec), _OF_SPEC)
    asked["rows"], asked["columns"] = sorted(spec.rows), sorted(spec.columns)
    for section, shown in (("datasets", _OF_DATASET), ("learners", _OF_COLUMN)):
        entries = asked[section]
        asked[section] = {label: _without(entries[label], shown) for label in sorted(entries)}
    for entry in asked["datasets"].values():
        if isinstance(entry["sweep"], dict):
            entry["sweep"] = _without(entry["sweep"], _OF_DATASET)
    return asked


def presentation_of(document: Document, spec: Spec) -> Document:
    """The keys of a spec file that say how the results of `spec` are to be shown."""
    shown = _only(document, _OF_SPEC)
    for section, order, keys in (
        ("datasets", "rows", _OF_DATASET),
        ("learners", "columns", _OF_COLUMN),
    ):
        labels = getattr(spec, order)
        named = [label for label in document.get(order, ()) if label in labels]
        shown[order] = list(dict.fromkeys([*named, *labels]))
        for label, entry in document.get(section, {}).items():
            own = _only(entry, keys)
            if sweep := _only(entry.get("sweep", {}), keys):
                own["sweep"] = sweep
            if own and label in labels:
                shown.setdefault(section, {})[label] = own
    return shown


def changed_keys(old: Any, new: Any, key: str = "") -> Iterator[str]:
    """Where two results of `without_presentation` differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from changed_keys(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield key


def check_presentation(spec: Spec) -> None:
    for section, entries in (("datasets", spec.datasets), ("learners", spec.learners)):
        for label, entry in entries.items():
            check_latex(entry.latex, f"{section}.{label}.latex")
    for label, dataset in spec.datasets.items():
        if dataset.sweep:
            check_latex(dataset.sweep.latex, f"datasets.{label}.sweep.latex")
    rows = [*spec.rows, *spec.datasets]
    floats: dict[str, FloatSpec] = {
        f"{section}[{at}]": each
        for section in ("tables", "figures", "ranks")
        for at, each in enumerate(getattr(spec, section))
    }
    metrics = [*METRICS, *spec.own_metrics]
    for key, look in {"presentation": spec.presentation, **floats}.items():
        for name in look.digits if look and isinstance(look.digits, dict) else ():
            if name not in metrics:
                raise unknown_name(f"metric in {key}.digits:", name, metrics)
    for key, each in floats.items():
        check_latex(each.caption, f"{key}.caption")
        for row in each.rows:
            if row not in rows and row.partition(":")[0] not in rows:
                raise unknown_name(f"row in {key}.rows:", row, rows)
    for label, count in Counter(each.label for each in floats.values() if each.label).items():
        if count > 1:
            raise InputError(f"{count} tables or figures have the label {label}; give each its own")


def _only(table: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key in keys}


def _without(table: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}
