"""Markdown, as code hosts render it."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from lmtl.experiments.analysis.look import Look
from lmtl.experiments.analysis.panels import Panel, PanelEntry
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render import entry_text, lead_table

_SPECIAL = re.compile(r"[\\`*_\[\]|~$#!]|(?<=\w):(?=//)|(?<=www)\.|^[-+]|(?<=^\d)\.(?= )")


def escape(text: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "---") -> str:
    """The cells are Markdown already."""
    rule = ["---", *[align] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])


def document(report: Report, level: int = 1, figures: Sequence[str] = ()) -> str:
    """`figures` are the relative paths of images to show."""
    blocks = [f"{'#' * level} {escape(report.title)}"]
    for advice in report.advice:
        blocks.append(f"**{escape(advice.dataset)}: {escape(advice.headline)}**")
        blocks.append(bullets(advice.details))
        blocks += [escape(advice.recommendation), textwrap.indent(advice.command, "    ")]
    for leads in report.stated_leads:
        lines = ([escape(name), *cells] for name, *cells in lead_table.lines(leads))
        blocks += [f"**{escape(leads.title)}**", table(lead_table.HEADER, lines, "---:")]
    blocks += [f"![{escape(report.title)}]({path})" for path in figures]
    for panel in report.panels:
        blocks += [f"**{escape(panel.title)}**", panel_table(panel)]
    if report.findings:
        rows = [
            [
                escape(each.claim),
                escape(each.dataset),
                f"**{each.decision}**",
                escape(each.evidence),
            ]
            for each in report.findings
        ]
        blocks.append(table(["Claim", "Dataset", "Decision", "Evidence"], rows))
    words = [line for exhibit in report.exhibits for line in exhibit.words]
    blocks.append(bullets(words + report.notes))
    return "\n\n".join(filter(None, blocks)) + "\n"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)


def panel_table(panel: Panel) -> str:
    header = [escape(title) for title in (panel.corner, *panel.column_titles)]
    rows = zip(panel.row_titles, panel.entries, strict=True)
    lines = ([escape(title), *(_cell(entry, panel.look) for entry in row)] for title, row in rows)
    return table(header, lines, "---:")


def _cell(entry: PanelEntry, look: Look) -> str:
    ours, published = entry_text.ours(entry, look), entry_text.published(entry, look)
    ours = f"**{ours}**" if entry.is_among_best else ours
    return f"{ours}<br><sub>{published}</sub>" if published else ours
