"""Names that a spec's author wrote. Any plain `str` may come from data, and is always escaped."""

import re
from typing import Self

from lmtl.errors import InputError

_MATHS = re.compile(r"(?<!\\)\$")


class Title(str):
    """Plain text, which carries the LaTeX that may stand for it to the formats that can set it."""

    latex = ""
    #: What it is joined from, since each part is set in its own way.
    parts: tuple[str, ...] = ()

    @classmethod
    def of(cls, title: str, latex: str = "", default: str = "") -> str:
        """`default` is a label, which can be a file's name and so is no `Title` by itself."""
        if not (title or latex):
            return default
        made = cls(title or default)
        made.latex = latex
        return made

    @classmethod
    def joined(cls, *parts: str) -> Self:
        made = cls("".join(parts))
        made.parts = parts
        return made


class GroupedTitle(Title):
    """Its parts are a group, a separator and a member. Neighbours can share the group's heading."""


def check_latex(source: str, key: str) -> None:
    """Refuse what would stop pdflatex far from its cause."""
    if re.search(r"[\x00-\x09\x0b-\x1f]", source):
        raise InputError(
            f"{key}: TOML read a backslash as an escape in {source!r}; put LaTeX in single quotes"
        )
    depth = 0
    for token in re.findall(r"\\.|[{}]|\\$", source, re.S):
        depth += (token == "{") - (token == "}")
        if depth < 0 or token == "\\":
            depth = -1
            break
    if depth:
        raise InputError(f"{key} is LaTeX, and has a stray brace or backslash: {source}")
    if len(_MATHS.findall(source)) % 2:
        raise InputError(rf"{key} is LaTeX, and has a stray $ (write \$ for the sign): {source}")
