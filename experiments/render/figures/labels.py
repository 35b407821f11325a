"""Names as matplotlib's text: an author's maths is set, and all else stays as it is written."""

import re

import matplotlib
from matplotlib.mathtext import MathTextParser

from lmtl.experiments.spec.titles import Title
from lmtl.terminal_text import printable

_LONGEST = 50
#: Pandoc's rule, under which "$5 to $10" is no formula.
_FORMULA_IN_TEXT = re.compile(r"((?<!\\)\$(?!\s)[^$]+(?<![\s\\])\$(?!\d))")
_FORMULA_IN_LATEX = re.compile(r"((?<!\\)\$[^$]+\$)")
#: A figure has no bibliography to take a number from.
_REFERENCE = re.compile(r"[~\s]*\\(\w*cite\w*|\w*ref|footnote\w*)\*?(\[.*?\])*\{.*?\}")
_MARKUP = re.compile(r"\\([&%$#_{}])|(~|\\[ ,;\\])|\\(text[a-z]{2}|emph|mbox)\b\s*|[{}]")


def label(text: str) -> str:
    if matplotlib.rcParams["text.parse_math"] and isinstance(text, Title):
        return "".join(map(label, text.parts)) or _with_maths(text) or _plain(text)
    return _plain(text)


def _with_maths(title: Title) -> str:
    """Nothing if it takes more than matplotlib has, such as a paper's own macro."""
    if title.latex:
        pieces = _FORMULA_IN_LATEX.split(_REFERENCE.sub("", " ".join(title.latex.split())))
        pieces[::2] = [_MARKUP.sub(_unmarked, piece).replace("--", "–") for piece in pieces[::2]]
    else:
        pieces = _FORMULA_IN_TEXT.split(title)
    if any("\\" in piece for piece in pieces[::2]) or not all(map(_parses, pieces[1::2])):
        return _with_maths(Title(title)) if title.latex else ""
    pieces[::2] = map(_plain, pieces[::2])
    return "".join(pieces)


def _unmarked(found: re.Match[str]) -> str:
    return found[1] or (" " if found[2] else "")


def _parses(formula: str) -> bool:
    try:
        MathTextParser("path").parse(formula)
    except ValueError:
        return False
    return True


def _plain(text: str) -> str:
    text = printable(text)
    text = text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
    return text.replace("$", r"\$") if matplotlib.rcParams["text.parse_math"] else text
