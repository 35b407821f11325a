"""booktabs tables for pdflatex. The file compiles alone, and can be \\input into a paper."""

import math
import unicodedata

from lmtl.experiments.analysis.panels import Panel, PanelEntry
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render import entry_text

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
}
_LETTERS = "ßæÆœŒøØłŁ"
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)

_ROWS_A_TABLE = 18
_COLUMNS_A_BLOCK = 6

# \begin{document} sets \@nodocument to \relax, which tells an \input from a direct run.
_OPENING = r"""% Compile this alone, or \input it into a paper that loads booktabs and graphicx.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\lmtlclosing{}
\else
  \documentclass{article}
  \usepackage[margin=2cm]{geometry}
  \usepackage{booktabs,graphicx}
  \def\lmtlclosing{\end{document}}
  \begin{document}
\fi
"""


def escape(text: str) -> str:
    """A character that pdflatex has no font for is written as its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def document(report: Report) -> str:
    tables = [
        _table(report.title, panel, slice(start, start + _ROWS_A_TABLE))
        for panel in report.panels
        for start in range(0, len(panel.entries), _ROWS_A_TABLE)
    ]
    notes = rf"\noindent{{\footnotesize {' '.join(map(escape, report.notes))}\par}}"
    return "\n".join([_OPENING, *tables, notes, r"\lmtlclosing", ""])


def _character(char: str) -> str:
    if char in _SYMBOLS:
        return _SYMBOLS[char]
    if " " <= char <= "~" or char in _LETTERS:
        return char
    base, *marks = list(unicodedata.normalize("NFD", char))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"


def _table(title: str, panel: Panel, rows: slice) -> str:
    """A wide table is set as blocks of columns, one under another, to keep its type readable."""
    n_columns = len(panel.column_titles)
    width = math.ceil(n_columns / math.ceil(n_columns / _COLUMNS_A_BLOCK))
    blocks = [
        _block(panel, rows, slice(start, start + width)) for start in range(0, n_columns, width)
    ]
    return "\n".join(
        [
            r"\begin{table}[!htbp]",
            r"\centering",
            rf"\caption{{{escape(title)}. {escape(panel.title)}.}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * width}}}",
            r"\toprule",
            "\n\\midrule[\\heavyrulewidth]\n".join(blocks),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
            "",
        ]
    )


def _block(panel: Panel, rows: slice, columns: slice) -> str:
    header = [escape(text) for text in (panel.corner, *panel.column_titles[columns])]
    lines = [_line(header), r"\midrule"]
    for row_title, entries in zip(panel.row_titles[rows], panel.entries[rows], strict=True):
        lines.append(_line([escape(row_title), *map(_ours, entries[columns])]))
        if any(published := [escape(entry_text.published(entry)) for entry in entries[columns]]):
            lines.append(_line(["", *(text and rf"{{\scriptsize {text}}}" for text in published)]))
    return "\n".join(lines)


def _ours(entry: PanelEntry) -> str:
    text = escape(entry_text.ours(entry))
    return rf"\textbf{{{text}}}" if entry.is_among_best else text


def _line(cells: list[str]) -> str:
    # The braces stop a leading ( from being read as an option of the rule before it.
    return "{}" + " & ".join(cells) + r" \\"
