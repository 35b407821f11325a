"""What two runs' records say differs in their settings, code and data."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from lmtl.experiments.analysis.counterparts import Counterparts, joint_label
from lmtl.experiments.analysis.next_step import parameters_of
from lmtl.experiments.records.run import DatasetInfo, RunInfo

type Kind = Literal["settings", "code", "data"]

_OF_THE_SPEC = ("protocol", "splits", "seed", "tuning", "shared_params", "metrics")
#: Keys of a dataset or a column that can change no score.
_FOR_SHOW = (
    "title",
    "latex",
    "regime",
    "checked",
    "published_as",
    "reference",
    "found",
    "optional",
)
_UNSET, _DIGITS_SHOWN = "(not set)", 12


class Change(NamedTuple):
    kind: Kind
    what: str
    before: str
    after: str


def changes(pair: Counterparts) -> list[Change]:
    found = [*_settings(pair), *_code(pair), *_data(pair)]
    return list(dict.fromkeys(found))


def _settings(pair: Counterparts) -> Iterator[Change]:
    old, new = pair.old.run.info, pair.new.run.info
    yield from _differing("settings", "", _general(old), _general(new))
    for before, after in pair.datasets:
        entries = old.spec.datasets[before.entry], new.spec.datasets[after.entry]
        name = joint_label(before.entry, after.entry)
        yield from _differing("settings", f"{name}: ", *map(_deciding, entries))
    for label, other in pair.columns:
        columns = old.spec.learners[label], new.spec.learners[other]
        name = joint_label(label, other)
        yield from _differing("settings", f"{name}: ", *map(_deciding, columns))
    # A file of parameters is no part of the spec. What tuning chose is an outcome, and left out.
    if "params" in old.spec.notes | new.spec.notes:
        for dataset, name, *infos in pair.column_infos():
            yield from _differing("settings", f"{name} on {dataset}: ", *map(parameters_of, infos))
    for what, (gone, added) in pair.unmatched.items():
        yield from (Change("settings", f"{what} {label}", "run", "not run") for label in gone)
        yield from (Change("settings", f"{what} {label}", "not run", "run") for label in added)


def _code(pair: Counterparts) -> Iterator[Change]:
    old, new = pair.old.run.info, pair.new.run.info
    yield from _differing("code", "", old.packages, new.packages)
    processors = [{"processor": info.hardware.get("processor")} for info in (old, new)]
    yield from _differing("code", "", *processors)
    for _, name, before, after in pair.column_infos():
        yield from _digests("code", f"{name}: its code", before.code_digest, after.code_digest)
    for name, digest in old.metric_digests.items():
        yield from _digests("code", f"{name}: its code", digest, new.metric_digests.get(name, ""))


def _data(pair: Counterparts) -> Iterator[Change]:
    for before, after in pair.datasets:
        name = joint_label(before.entry, after.entry)
        yield from _differing("data", f"{name}: ", _content(before), _content(after))
        if sorted(before.sources.values()) == sorted(after.sources.values()):
            what = f"{name}: its values, or the code that prepares them"
            yield from _digests("data", what, before.data_digest, after.data_digest)


def _digests(kind: Kind, what: str, before: str, after: str) -> Iterator[Change]:
    """Older runs have none, which is no sign of a change."""
    if before and after and before != after:
        yield Change(kind, what, before[:_DIGITS_SHOWN], after[:_DIGITS_SHOWN])


def _general(info: RunInfo) -> dict[str, Any]:
    return {"profile": info.profile} | {key: getattr(info.spec, key) for key in _OF_THE_SPEC}


def _deciding(section: Struct) -> dict[str, Any]:
    return {key: value for key, value in asdict(section).items() if key not in _FOR_SHOW}


def _content(dataset: DatasetInfo) -> dict[str, Any]:
    """By its digests alone, so that a renamed file is the same file."""
    digests = ", ".join(sorted(digest[:_DIGITS_SHOWN] for digest in dataset.sources.values()))
    return {"problem": dataset.problem, "tasks": dataset.n_tasks, "SHA-256": digests or None}


def _differing(
    kind: Kind, prefix: str, old: Mapping[str, Any], new: Mapping[str, Any]
) -> Iterator[Change]:
    before, after = dict(_flat(old)), dict(_flat(new))
    for key in before | after:
        if before.get(key) != after.get(key):
            written = (str(side.get(key, _UNSET)) for side in (before, after))
            yield Change(kind, prefix + key, *written)


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested values under dotted keys, as a spec would write them."""
    for key, value in values.items():
        if isinstance(value, Struct | Mapping):
            yield from _flat(
                asdict(value) if isinstance(value, Struct) else value, f"{prefix}{key}."
            )
        elif value is not None:
            yield prefix + key, list(value) if isinstance(value, tuple) else value
