"""Finds spec files, and merges what they extend and the chosen profile."""

import tomllib
from pathlib import Path
from typing import Any

from lmtl.errors import InputError, unknown_name
from lmtl.experiments.spec.settings import parse

FOLDER = Path(__file__).parents[1] / "specs"
DEFAULT_PROFILE = "paper"
#: The tables of entries, and the lists that choose from them.
_LISTS = {"datasets": ["rows"], "learners": ["columns", "extra_columns"]}

type Document = dict[str, Any]


def experiment_names() -> list[str]:
    """The built-in experiments, in the order of the two documents."""

    def position(name: str) -> tuple[bool, str, bool]:
        is_paper = name.startswith("ookla")
        chapter = "" if is_paper else name.partition("-")[2][:1]
        return is_paper, chapter, "table" not in name

    return sorted(sorted(path.stem for path in FOLDER.glob("[!_]*.toml")), key=position)


def find_spec(experiment: str, beside: Path = Path()) -> Path:
    """The file of a built-in experiment, or a path that ends in .toml."""
    if experiment.lower().endswith(".toml"):
        return beside / experiment
    if not (path := FOLDER / f"{experiment}.toml").is_file():
        raise unknown_name("experiment", experiment, experiment_names())
    return path


def read_toml(path: Path) -> Document:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from None


def read_document(
    path: Path, profile: str = DEFAULT_PROFILE, _extenders: tuple[Path, ...] = ()
) -> Document:
    """The file's keys over those of the spec that it extends.

    In a user's file they also go over that spec's `profile`, whose lists would else undo them.
    """
    if path.resolve() in _extenders:
        raise InputError(f"{path} extends itself")
    document = read_toml(path)
    _anchor_paths(document, path.parent)
    if (parent := document.pop("extends", None)) is None:
        return document
    parent = find_spec(str(parent), path.parent)
    base = read_document(parent, profile, (*_extenders, path.resolve()))
    if path.parent == FOLDER:
        return merge(base, document)
    try:
        if profile in base.get("profiles", {}):
            base = merge(base, base["profiles"][profile] | {"profiles": {profile: {}}})
        return _with_lists_adjusted(base, document)
    except TypeError, AttributeError:  # a value of the wrong kind, which validation will name
        return merge(base, document)


def _with_lists_adjusted(base: Document, own: Document) -> Document:
    """A list of its own is the whole list. Without one, what it newly defines joins the base's."""
    merged = merge(base, own)
    for section, (main, *extra) in _LISTS.items():
        inherited = [label for key in (main, *extra) for label in base.get(key, [])]
        # So that what the base says of a removed one can be told from a misspelling.
        entries = merged.get(section, {})
        merged[section] = entries | {label: {} for label in inherited if label not in entries}
        if main in own:
            merged |= {key: own.get(key, []) for key in extra}
            continue
        added = [label for key in extra for label in own.get(key, [])]
        added += [label for label in own.get(section, {}) if label not in base.get(section, {})]
        merged |= {key: base.get(key, []) for key in extra}
        merged[main] = base.get(main) or list(base.get(section, {}))
        last = [main, *extra][-1]
        merged[last] = list(
            dict.fromkeys([*merged[last], *(a for a in added if a not in inherited)])
        )
    if "rows" in own and "columns" not in own:  # they were not chosen with these rows in mind
        for label in merged["learners"].keys() - own.get("learners", {}).keys():
            if label not in own.get("extra_columns", []):
                merged["learners"][label] = merged["learners"][label] | {"optional": True}
    return merged


def own_keys(path: Path, profile: str) -> Document:
    """What a file says itself, and does not inherit."""
    document = read_toml(path)
    return merge(document, document.get("profiles", {}).get(profile, {}))


def own_files(path: Path) -> dict[Path, bytes]:
    """A spec and those that it extends, less the built-in ones."""
    if path.parent == FOLDER:
        return {}
    parent = read_toml(path).get("extends")
    extended = own_files(find_spec(str(parent), path.parent)) if parent else {}
    return {path: path.read_bytes()} | extended


def profile_names(document: Document) -> list[str]:
    if "only_profile" in document:
        return [str(document["only_profile"])]
    return list(dict.fromkeys([DEFAULT_PROFILE, *document.get("profiles", {})]))


def with_profile(document: Document, profile: str) -> Document:
    profiles = document.get("profiles", {})
    if not isinstance(profiles, dict) or not all(isinstance(p, dict) for p in profiles.values()):
        raise InputError("profiles: each profile is a table, such as [profiles.best]")
    if (only := document.get("only_profile", profile)) != profile:
        raise InputError(f"this experiment has one profile only: pass --profile {only}")
    if profile not in profile_names(document):
        raise unknown_name("profile", profile, profile_names(document))
    plain = {k: value for k, value in document.items() if k not in ("profiles", "only_profile")}
    merged = merge(plain, profiles.get(profile, {}))
    if isinstance(columns := merged.get("learners"), dict):
        merged["learners"] = {label: _extended(columns, label) for label in columns}
    return merged


def _extended(columns: Document, label: str, _extenders: tuple[str, ...] = ()) -> Any:
    """A column's keys over those of the column that it extends, whose published figures it has."""
    column = columns[label]
    if not isinstance(column, dict) or "extends" not in column:
        return column
    if label in _extenders:
        raise InputError(f"learners.{label} extends itself")
    parent = str(column["extends"])
    if not isinstance(columns.get(parent), dict):
        raise unknown_name(f"column in learners.{label}.extends:", parent, columns)
    base = _extended(columns, parent, (*_extenders, label))
    own = {key: value for key, value in column.items() if key != "extends"}
    return merge({"name": parent, "published_as": parent} | base | {"title": "", "latex": ""}, own)


def merge(base: Document, overrides: Document) -> Document:
    """Tables merge key by key. Any other value replaces the old one, as does an empty table."""
    merged = dict(base)
    for key, value in overrides.items():
        both_tables = value and isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if both_tables else value
    return merged


def _define_code(table: Document) -> None:
    """Give a row or column that is written as `file.py::name` an entry, which can be anchored."""
    for section, lists in _LISTS.items():
        if not isinstance(entries := table.get(section, {}), dict):
            continue
        listed = [each for key in lists if isinstance(table.get(key), list) for each in table[key]]
        labels = list(dict.fromkeys(map(str, [*listed, *entries])))
        shorts = [label.rpartition("::")[2] for label in labels]
        for label, short in zip(labels, shorts, strict=True):
            if ".py::" in label and isinstance(entries.get(label, {}), dict):
                name, settings = parse(label)
                key = "options" if section == "datasets" else "params"
                title = short if shorts.count(short) == 1 else label
                implied = {"name": name, "title": title} | ({key: settings} if settings else {})
                table[section] = entries = entries | {label: merge(implied, entries.get(label, {}))}


def _anchor_paths(table: Document, folder: Path, is_metrics: bool = False) -> None:
    """A file of data or code is named from the folder of the spec that names it."""

    def anchored(text: Any) -> Any:
        if not (isinstance(text, str) and ".py::" in text):
            return text
        place, _, name = text.partition("::")
        return f"{folder / Path(place).expanduser()}::{name}"

    def placed(path: Any) -> Any:
        if isinstance(path, list):
            return list(map(placed, path))
        return str(folder / Path(path).expanduser()) if isinstance(path, str) else path

    _define_code(table)
    for key, value in table.items():
        if key == "options" and isinstance(value, dict) and "test" in value:
            value["test"] = placed(value["test"])
        elif key == "file" and not isinstance(value, dict):
            table[key] = placed(value)
        elif isinstance(value, dict) and key not in ("options", "params", "notes"):
            _anchor_paths(value, folder, key == "own_metrics")
        elif isinstance(value, list):
            for item in value:
                if isinstance(item, dict):
                    _anchor_paths(item, folder)
            table[key] = list(map(anchored, value)) if key == "metrics" else value
        elif is_metrics or key in ("name", "metric"):
            table[key] = anchored(value)
