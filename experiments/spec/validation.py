"""Turns plain TOML into typed sections, with errors that name the key."""

import re
from types import UnionType
from typing import Any, get_args, get_origin

import msgspec

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.metric_names import METRICS
from lmtl.experiments.spec.presentation import check_presentation
from lmtl.experiments.spec.schema import DatasetSpec, Section, Spec, Sweep
from lmtl.parameters import unaliased


def convert[T](value: Any, kind: type[T], key: str = "") -> T:
    """msgspec's conversion. Its own errors hide table keys, so convert from the inside out."""
    for inner_key, inner_value, inner_kind in _parts(value, unaliased(kind), key):
        convert(inner_value, inner_kind, inner_key)
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        found = "" if isinstance(value, dict) else f" (found {value!r})"
        reason = re.sub(r" - at `\$.*", "", str(error))
        if reason.startswith("Invalid enum value"):
            raise unknown_name(key, value, _words(unaliased(kind))) from None
        raise InputError(f"{key}: {reason}{found}") from None


def check_names(spec: Spec) -> None:
    """Refuse a metric, dataset or column that the spec mentions and does not have."""
    columns = {*spec.columns, *spec.extra_columns, *spec.learners}
    for section in ("tables", "figures", "claims", "ranks"):
        for number, item in enumerate(getattr(spec, section)):
            for metric in item.metrics:
                if metric not in (known := [*METRICS, *spec.own_metrics]):
                    raise unknown_name(f"{section}[{number}].metrics entry", metric, known)
    mentioned = [
        *((f"claims[{i}]", [c.learner, c.to, *c.rivals]) for i, c in enumerate(spec.claims)),
        *(
            (f"figures[{i}]", [*f.learners, *f.exponential_fit, f.against])
            for i, f in enumerate(spec.figures)
        ),
        *(
            (f"ranks[{i}]", [r.against, *r.columns, *r.subjects, *r.rivals])
            for i, r in enumerate(spec.ranks)
        ),
        *((f"tables[{i}]", [t.speed_up_over, *t.columns]) for i, t in enumerate(spec.tables)),
        *((f"learners.{label}", [c.params_from]) for label, c in spec.learners.items()),
    ]
    if sharing := spec.sharing:
        mentioned.append(("sharing", [sharing.floor, sharing.baseline, *(sharing.controls or ())]))
    for number, table in enumerate(spec.tables):
        key = f"tables[{number}].published"
        for dataset, figures in table.published.items():
            if dataset.partition(":")[0] not in (datasets := [*spec.rows, *spec.datasets]):
                raise unknown_name(f"row in {key}:", dataset, datasets)
            mentioned.append((key, [name for name in figures if name not in table.metrics]))
    for key, labels in mentioned:
        for label in labels:
            if label and label not in columns:
                raise unknown_name(f"column in {key}:", label, sorted(columns))
    for number, claim in enumerate(spec.claims):
        for name in claim.datasets:
            if name not in (datasets := [*spec.rows, *spec.datasets]):
                raise unknown_name(f"row in claims[{number}].datasets:", name, datasets)
    for label, entry in spec.datasets.items():
        if entry.sweep is not None:
            _check_sweep(entry.sweep, f"datasets.{label}.sweep")
    for number, claim in enumerate(spec.claims):
        if claim.kind == "closest" and not claim.to:
            raise InputError(f"claims[{number}].to: name the column to be closest to")
        if claim.kind != "trend" and not claim.rivals:
            raise InputError(f"claims[{number}].rivals: name at least one column to beat")
    for number, figure in enumerate(spec.figures):
        if figure.kind in ("scores", "lines", "walk") and not figure.metrics:
            raise InputError(f"figures[{number}].metrics: a {figure.kind} figure needs a metric")
    check_presentation(spec)


def check_all_used(document: dict[str, Any]) -> None:
    """A dataset or learner that a file both lists and defines, under two spellings, is a slip."""
    profiles = [document, *document.get("profiles", {}).values()]
    for tables, lists in {"datasets": ["rows"], "learners": ["columns", "extra_columns"]}.items():
        if document.get(lists[0]):
            listed = [name for each in profiles for key in lists for name in each.get(key, ())]
            for label in document.get(tables, {}).keys() - set(listed):
                raise unknown_name(f"entry of {lists[0]} in [{tables}]:", label, listed)


def _check_sweep(sweep: Sweep, key: str) -> None:
    if len(set(sweep.values)) < len(sweep.values):
        raise InputError(f"{key}.values holds a value twice")
    if sweep.of == "split":
        if sweep.name not in (sizes := ("train_size", "test_size")):
            raise unknown_name(f"{key}.name", sweep.name, sizes)
        for value in sweep.values:
            convert({sweep.name: value}, DatasetSpec, key)


def _words(kind: Any) -> list[str]:
    """The words of a `Literal`, which may be one choice of a union."""
    return [kind] if isinstance(kind, str) else [w for each in get_args(kind) for w in _words(each)]


def _parts(value: Any, kind: Any, key: str) -> list[tuple[str, Any, Any]]:
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    prefix = f"{key}." if key else ""
    if isinstance(value, list) and get_origin(kind) is list:
        return [(f"{key}[{i}]", item, get_args(kind)[0]) for i, item in enumerate(value)]
    if isinstance(value, dict) and get_origin(kind) is dict:
        return [(prefix + name, item, get_args(kind)[1]) for name, item in value.items()]
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Section):
        fields = {field.name: field.type for field in msgspec.structs.fields(kind)}
        for name in value.keys() - fields.keys():
            raise unknown_name("key", prefix + name, [prefix + field for field in fields])
        return [(prefix + name, item, fields[name]) for name, item in value.items()]
    return []
