"""Writes every rendering of a run into a folder."""

from pathlib import Path

import pandas as pd

from lmtl.experiments.analysis.next_step import parameters_of
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.records.files import write_csv
from lmtl.experiments.records.run import Run
from lmtl.experiments.render import html, markdown, spreadsheet
from lmtl.experiments.render.latex.floats import table_files
from lmtl.experiments.render.ranks import write_rank_tables
from lmtl.experiments.spec import params_file
lazy from lmtl.experiments.render.figures.files import write_differences, write_figures
lazy from lmtl.experiments.render.figures.rank_files import write_diagrams, write_ratios


def write_tables(report: Report, folder: Path, *, in_full: bool = False) -> None:
    (folder / "table.md").write_text(markdown.document(report), encoding="utf-8")
    for name, text in table_files(report).items():
        (folder / name).write_text(text, encoding="utf-8")
    write_csv(spreadsheet.frame(report), folder / "table.csv")
    if report.has_ranks(in_full=in_full):
        write_rank_tables(report, folder)


def write_renderings(run: Run, folder: Path, *, in_full: bool = True) -> None:
    """A published run has its tables, and only the figures and ranks that its spec asks for."""
    report = Report.of(run)
    write_tables(report, folder, in_full=in_full)
    figures = write_figures(report, folder)
    has_ranks = report.has_ranks(in_full=in_full)
    diagrams = write_diagrams(report, folder) if has_ranks else []
    ratios = write_ratios(report, folder)
    if not in_full:
        return
    gains = {each.dataset: each.task_gains for each in report.advice if each.task_gains is not None}
    if gains:
        write_csv(pd.concat(gains, names=["dataset"]).reset_index(0), folder / "task_gains.csv")
    differences = None
    if report.leads:
        write_csv(spreadsheet.differences(report), folder / "differences.csv")
        differences = write_differences(report, folder)
    if chosen := {
        (dataset, label): parameters_of(column)
        for dataset, columns in run.info.columns.items()
        for label, column in columns.items()
    }:
        params_file.write(folder / "chosen-params.toml", chosen)
    page = html.document(report, differences, figures, diagrams, ratios)
    (folder / "report.html").write_text(page, encoding="utf-8")
