"""`name:key=value,...`, as learners and datasets are written on the command line."""

import ast
import math
import re
from typing import Any

from lmtl.errors import InputError

_WORDS = {"true": True, "false": False, "none": None, "inf": math.inf, "nan": math.nan}


def parse(text: str) -> tuple[str, dict[str, Any]]:
    """The name, which may be `file.py::Class`, and its settings."""
    place, separator, rest = text.rpartition("::")
    name, _, settings = rest.partition(":")
    parsed = {}
    for item in _items(settings):
        key, has_value, value = item.partition("=")
        if not has_value or not key.strip():
            if name.endswith(".py"):
                raise InputError(f"a learner in a file takes two colons: {name}::{settings}")
            raise InputError(f"in {text!r}, {item!r} should read key=value or key=[a,b]")
        parsed[key.strip()] = _value(value.strip())
    return place + separator + name.strip(), parsed


def written(name: str, settings: dict[str, Any]) -> str:
    """The inverse of `parse`, for settings that `plain` has made."""
    items = ",".join(f"{key}={value}".replace(" ", "") for key, value in settings.items())
    return f"{name}:{items}" if items else name


def revive(value: Any) -> Any:
    """JSON has no infinity and TOML no None, so files hold them as words."""
    return _WORDS[value] if isinstance(value, str) and value in ("inf", "none") else value


def plain(value: Any) -> Any:
    """The value as JSON and TOML can both hold it; `revive` is the inverse."""
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if value is None or value == math.inf:
        return str(value).lower()
    return value if isinstance(value, bool | int | float | str) else repr(value)


def _items(text: str) -> list[str]:
    """Split at the commas that no bracket encloses."""
    return [item for item in re.split(r",(?![^\[(]*[\])])", text) if item.strip()]


def _value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.startswith("[") and text.endswith("]"):
        return [_value(item.strip()) for item in _items(text[1:-1])]
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text
