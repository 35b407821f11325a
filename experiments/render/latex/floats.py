"""Whole files. Each compiles alone, and can be \\input into a paper."""

from collections.abc import Iterator, Sequence

from lmtl.experiments.analysis.look import Look
from lmtl.experiments.analysis.notes import float_notes
from lmtl.experiments.analysis.panels import Panel
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render.latex.tabular import tabulars
from lmtl.experiments.render.latex.text import authored, escape

_AT_MOST_THE_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
#: The standard classes expect a caption at the bottom, and leave none.
_ROOM_BELOW_CAPTION = r"\ifdim\belowcaptionskip<4pt \setlength{\belowcaptionskip}{4pt}\fi"
#: The folder of the file that is being read, so that a paper can be anywhere.
_HERE = r"\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi "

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


def table_files(report: Report) -> dict[str, str]:
    """table.tex holds all. A table that is set for a paper is in table-N.tex too."""
    floats = [list(_tables(report, panel)) for panel in report.panels]
    everything = [each for own in floats for each in own]
    if not report.panels or any(panel.look.notes == "after" for panel in report.panels):
        everything.append(rf"\noindent{{\footnotesize {' '.join(map(escape, report.notes))}\par}}")
    return {"table.tex": _file(everything)} | {
        f"table-{number}.tex": _file(own)
        for number, (panel, own) in enumerate(zip(report.panels, floats, strict=True), 1)
        if panel.look.is_for_paper
    }


def floats_file(report: Report, panels: Sequence[Panel]) -> str:
    return _file([each for panel in panels for each in _tables(report, panel)])


def figure_file(look: Look, title: str, notes: Sequence[str], pdf: str) -> str:
    caption = authored(look.caption) or escape(title.removesuffix(".") + ".")
    caption = " ".join([caption, *map(escape, notes if look.notes != "none" else ())])
    picture = [_AT_MOST_THE_LINE, rf"\includegraphics{{{_HERE}{pdf}}}}}"]
    return _file([_float("figure", look, [*picture, *_caption(caption, look.label)])])


def _tables(report: Report, panel: Panel) -> Iterator[str]:
    look = panel.look
    caption = authored(look.caption) or f"{escape(report.title)}. {escape(panel.title)}."
    notes = float_notes(report.lookup, panel) if look.notes == "inside" else []
    parts = tabulars(panel)
    for number, tabular in enumerate(parts, 1):
        is_continued = number > 1 and look.is_for_paper
        lines = (
            _caption(f"{caption} (continued)") if is_continued else _caption(caption, look.label)
        )
        if look.width:
            lines = [_ROOM_BELOW_CAPTION, *lines, r"\small"]
        lines += [_AT_MOST_THE_LINE, tabular + "}"]
        if notes and number == len(parts):
            text = " ".join(map(escape, notes))
            lines.append(
                rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright {text}}}"
            )
        yield _float("table", look, lines)


def _caption(source: str, label: str = "") -> list[str]:
    return [rf"\caption{{{source}}}", *([rf"\label{{{label}}}"] if label else [])]


def _float(kind: str, look: Look, lines: list[str]) -> str:
    name = kind + "*" * look.spans_columns
    places = "tbp" if look.width else "!htbp"
    return "\n".join(
        [rf"\begin{{{name}}}[{places}]", r"\centering", *lines, rf"\end{{{name}}}", ""]
    )


def _file(blocks: list[str]) -> str:
    return "\n".join([_OPENING, *blocks, r"\lmtlclosing", ""])
