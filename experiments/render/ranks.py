"""The files of ranks across datasets: Markdown, LaTeX and CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pandas as pd

from lmtl.experiments.analysis.ranks import Ranking
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.records.files import write_csv
from lmtl.experiments.render import markdown
from lmtl.experiments.render.latex.floats import floats_file
from lmtl.experiments.render.spreadsheet import number

RATIOS = "ranks-ratios"


def figure_stem(place: int) -> str:
    """Of the critical-difference diagram of the ranking at this place, from 0."""
    return f"ranks-figure-{place + 1}" if place else "ranks-figure"


def write_rank_tables(report: Report, folder: Path) -> None:
    page = [f"# {markdown.escape(report.title)}", *markdown_blocks(report)]
    (folder / "ranks.md").write_text("\n\n".join(page) + "\n", encoding="utf-8")
    # No page of notes follows these tables, and Friedman's test is in them.
    panels = [
        replace(panel, look=replace(panel.look, notes="inside"))
        if panel.look.notes == "after"
        else panel
        for panel in report.rank_panels
    ]
    (folder / "ranks.tex").write_text(floats_file(report, panels), encoding="utf-8")
    write_csv(_ranks(report.rankings), folder / "ranks.csv")
    write_csv(_wins(report.rankings), folder / "ranks-wins.csv")


def markdown_blocks(report: Report, folder: str = "") -> Iterator[str]:
    """`folder` leads from the page to the figures."""
    for place, panel in enumerate(report.rank_panels_in_turn):
        yield f"**{markdown.escape(panel.title)}**"
        yield f"![Critical-difference diagram]({folder}{figure_stem(place)}.png)"
        yield from (markdown.panel_table(panel), markdown.bullets(panel.notes))


def _ranks(rankings: Sequence[Ranking]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            **_about(place, ranking),
            "learner": label,
            "mean_rank": number(rank),
            "reference": ranking.reference,
            **ranking.record(label, ranking.reference)._asdict(),
            "loss_ratio": number(ranking.loss_ratio(label) if ranking.has_ratios else None),
            "friedman": number(ranking.test.statistic),
            "p_value": number(ranking.test.p_value),
            "critical_difference": number(ranking.test.critical_difference),
        }
        for place, ranking in enumerate(rankings)
        for label, rank in ranking.mean_ranks.items()
    )


def _wins(rankings: Sequence[Ranking]) -> pd.DataFrame:
    return pd.DataFrame(
        _about(place, ranking)
        | {"learner": label, "rival": rival}
        | ranking.record(label, rival)._asdict()
        for place, ranking in enumerate(rankings)
        for label, rival in permutations(ranking.mean_ranks, 2)
    )


def _about(place: int, ranking: Ranking) -> dict[str, object]:
    metrics = " ".join(dict.fromkeys(contest.name for contest in ranking.contests))
    return {
        "ranking": place + 1,
        "regime": ranking.regime,
        "metrics": metrics,
        "datasets": len(ranking.datasets),
    }
