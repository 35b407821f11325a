"""table.csv: the tables in their own shape, with one line for each statistic of a row."""

from collections.abc import Callable

import pandas as pd

from lmtl.experiments.analysis.panels import PanelEntry
from lmtl.experiments.analysis.report import Report


def number(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.6g}")


_STATISTICS: dict[str, Callable[[PanelEntry], object]] = {
    "mean": lambda entry: entry.text or (number(entry.ours.mean) if entry.ours else entry.absence),
    "std": lambda entry: entry.ours and number(entry.ours.std),
    "among_best": lambda entry: entry.is_among_best or None,
    "published": lambda entry: entry.published and entry.published.mean,
    "published_std": lambda entry: entry.published and entry.published.std,
    "verdict": lambda entry: entry.verdict or None,
    "direction": lambda entry: entry.direction or None,
}


def frame(report: Report) -> pd.DataFrame:
    lines = []
    for panel in report.panels:
        for row_title, entries in zip(panel.row_titles, panel.entries, strict=True):
            for statistic, read in _STATISTICS.items():
                values = dict(zip(panel.column_titles, map(read, entries), strict=True))
                if any(value is not None for value in values.values()):
                    lines.append(
                        {"Table": panel.title, "Row": row_title, "Statistic": statistic} | values
                    )
    return pd.DataFrame(lines, dtype=object)


def differences(report: Report) -> pd.DataFrame:
    """differences.csv: the numbers behind the picture of leads."""
    return pd.DataFrame(
        {
            "dataset": leads.dataset,
            "metric": leads.contest.name,
            "learner": line.learner,
            "reference": leads.reference,
            "difference": number(line.difference.mean),
            "low": number(line.difference.low),
            "high": number(line.difference.high),
            "wins": line.difference.wins,
            "ties": line.difference.ties,
            "losses": line.difference.losses,
            "standing": line.standing,
        }
        for leads in report.leads
        for line in leads.lines
    )
