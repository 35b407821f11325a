"""Any text as LaTeX that sets it, and about how wide that comes out."""

import re
import unicodedata

from lmtl.experiments.spec.titles import Title

_SYMBOLS = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*`"},  # a row that starts with [ or * confuses \\
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
    "’": "'",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
_LETTERS = "ßæÆœŒøØłŁ"
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)

#: The widths of characters in Computer Modern at 9 points, which is wider than Times.
_POINTS = (
    dict.fromkeys(".,:;!'[]ijl", 2.6)
    | dict.fromkeys(" -()frstI", 3.4)
    | dict.fromkeys("ABCDEFGHKLNOPQRSTUVXYZw+=", 6.6)
    | dict.fromkeys("mMW%±", 8.0)
)
_USUAL_POINTS = 4.7


def escape(text: str) -> str:
    """A character that pdflatex has no font for is written as its code point."""
    return _escaped(text).strip()


def authored(source: str) -> str:
    """An author's own LaTeX, in which a bare % or & can only be meant as the sign."""
    return re.sub(r"(\\.)|[%&#]", lambda found: found[1] or "\\" + found[0], _one_line(source))


def points(source: str) -> float:
    """An estimate of its width. Tables are scaled to fit if it turns out to be too low."""
    source = re.sub(r"\\cite\w*(\[.*?\])*\{.*?\}", "[00]", source)
    source = re.sub(r"\\[a-zA-Z]+(?=\{[^}])|\\[^a-zA-Z]|[{}$^_]", "", source)
    return sum(_POINTS.get(char, _USUAL_POINTS) for char in re.sub(r"\\[a-zA-Z]+", "x", source))


def broken(source: str, room: float) -> list[str]:
    """Lines that are no wider than `room` points, as far as spaces outside groups allow."""
    words, depth, in_maths = [""], 0, False
    for token in re.findall(r"\\.|.", source):
        depth += (token == "{") - (token == "}")
        in_maths ^= token == "$"
        if token == " " and not (depth or in_maths):
            words.append("")
        else:
            words[-1] += token
    lines = words[:1]
    for word in words[1:]:
        is_sign = points(word) <= _USUAL_POINTS  # such as an arrow, which cannot stand alone
        if is_sign or points(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def _escaped(text: str) -> str:
    if isinstance(text, Title) and text.parts:
        return "".join(map(_escaped, text.parts))
    if isinstance(text, Title) and text.latex:
        return authored(text.latex)
    return "".join(map(_character, unicodedata.normalize("NFC", _one_line(text))))


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text)


def _character(char: str) -> str:
    if char in _SYMBOLS:
        return _SYMBOLS[char]
    if " " <= char <= "~" or char in _LETTERS:
        return char
    base, *marks = list(unicodedata.normalize("NFD", char))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"
