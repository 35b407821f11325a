"""The leads over a reference as lines of text, for each format to set as a table."""

from lmtl.experiments.analysis import wording
from lmtl.experiments.analysis.leads import Leads

HEADER = ("Learner", "Lead", "95% interval", "Won, tied, lost", "Standing")


def lines(leads: Leads) -> list[tuple[str, ...]]:
    return [
        (
            line.learner,
            *wording.figures(line.difference),
            f"{line.difference.wins}, {line.difference.ties}, {line.difference.losses}",
            line.standing,
        )
        for line in leads.lines
    ]
