"""Which metrics a spec asks for, and the labels of the user's own."""

from collections.abc import Sequence
from typing import Any

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.metric_names import METRICS, POOLED, TRANSFERS, USUAL
from lmtl.experiments.spec.schema import FigureSpec, Spec, TableSpec
from lmtl.experiments.spec.settings import parse


def label_own_metrics(spec: Spec) -> None:
    """Put each `file.py::function` under `own_metrics`, and its label where it was named."""
    for label, text in spec.own_metrics.items():
        if label in METRICS:
            raise InputError(f"own_metrics.{label}: a built-in metric has that name")
        if "::" not in text:
            raise InputError(f"own_metrics.{label}: write file.py::function, not {text!r}")
    for section in (spec, *_sections(spec)):
        section.metrics = [_label(spec, text) for text in section.metrics]
    spec.tuning.metric = _label(spec, spec.tuning.metric)
    for name in spec.metrics:
        _check_known("metrics entry", name, spec)
    tunable = ["auto", *(name for name, each in METRICS.items() if each.needs), *spec.own_metrics]
    if spec.tuning.metric not in tunable:
        raise unknown_name("tuning.metric", spec.tuning.metric, tunable)


def lead_with(spec: Spec, texts: Sequence[str], *, replaces_tables: bool) -> None:
    """`--metric`: each gets a table, and the first that suits a dataset is what counts there."""
    names = list(dict.fromkeys(_label(spec, text) for text in texts))
    for name in names:
        _check_known("metric", name, spec)
    spec.metrics = names
    if any(name in spec.own_metrics or METRICS[name].needs for name in names):
        spec.tuning.metric = "auto"
    if spec.tables:
        is_transposed = spec.tables[0].transpose
        kept = [] if replaces_tables else spec.tables
        firsts = [
            next((table for table in kept if table.metrics == [name]), None)
            or TableSpec(metrics=[name], transpose=is_transposed)
            for name in names
        ]
        spec.tables = [*firsts, *(table for table in kept if table not in firsts)]
    for figure in spec.figures:
        if _shows_scores(figure):
            figure.metrics = list(dict.fromkeys([*names, *figure.metrics]))


def wanted_metrics(spec: Spec) -> list[str]:
    """Those that fits must compute beside the usual ones, which come with them unasked."""
    named = [name for each in _sections(spec) for name in each.metrics]
    is_sequence = spec.protocol == "task-sequence"
    drawn = [n for f in spec.figures if f.kind == "lines" and is_sequence for n in f.metrics]
    names = [*spec.metrics, *sorted({*drawn, *(name for name in named if name not in USUAL)})]
    return list(dict.fromkeys([*names, *(POOLED[name] for name in names if name in POOLED)]))


def _sections(spec: Spec) -> list[Any]:
    return [*spec.tables, *spec.figures, *spec.claims, *spec.ranks]


def _shows_scores(figure: FigureSpec) -> bool:
    return figure.kind in ("scores", "lines") and not any(
        name in TRANSFERS or (name in METRICS and METRICS[name].kind != "score")
        for name in figure.metrics
    )


def _check_known(kind: str, name: str, spec: Spec) -> None:
    if name not in (known := [*METRICS, *spec.own_metrics]):
        raise unknown_name(kind, name, known)


def _label(spec: Spec, text: str) -> str:
    if "::" not in text:
        if ".py" in text:
            place = text.partition(".py")[0]
            raise InputError(f"name the metric in the file too, as {place}.py::function")
        return text
    for label, known in spec.own_metrics.items():
        if known == text:
            return label
    place, _, call = text.rpartition("::")
    choices = [parse(text)[0].rpartition("::")[2], call, f"{place.rpartition('/')[2]}::{call}"]
    taken = {*METRICS, *spec.own_metrics, "auto"}
    label = next((each for each in choices if each not in taken), text)
    spec.own_metrics = spec.own_metrics | {label: text}
    return label
