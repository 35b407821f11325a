"""Writes every rendering of a run into a folder."""

from pathlib import Path

import pandas as pd

from lmtl.experiments.analysis.report import Report
from lmtl.experiments.records.files import write_csv
from lmtl.experiments.records.run import Run
from lmtl.experiments.render import html, latex, markdown, spreadsheet

TABLE_FILES = ("table.md", "table.tex", "table.csv")


def write_tables(report: Report, folder: Path) -> None:
    (folder / "table.md").write_text(markdown.document(report), encoding="utf-8")
    (folder / "table.tex").write_text(latex.document(report), encoding="utf-8")
    write_csv(spreadsheet.frame(report), folder / "table.csv")


def write_renderings(run: Run, folder: Path, *, with_html: bool = True) -> None:
    from lmtl.experiments.render.figures.files import write_figures  # matplotlib is slow to import

    report = Report.of(run)
    write_tables(report, folder)
    gains = {each.dataset: each.task_gains for each in report.advice if each.task_gains is not None}
    if gains:
        write_csv(pd.concat(gains, names=["dataset"]).reset_index(0), folder / "task_gains.csv")
    figures = write_figures(report, folder)
    if with_html:
        (folder / "report.html").write_text(html.document(report, figures), encoding="utf-8")
