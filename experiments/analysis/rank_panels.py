"""A ranking as a table, with what Friedman's test says of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lmtl.experiments.analysis.look import look_of
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.panels import Panel, PanelEntry
from lmtl.experiments.analysis.ranks import Ranking
from lmtl.experiments.analysis.verdicts import Summary
from lmtl.experiments.evaluate.metric_names import Metric

_RANK = Metric("Mean rank", -1)
_RATIO = Metric("Loss ratio", -1)


def rank_panels(lookup: Lookup, rankings: Sequence[Ranking]) -> Iterator[Panel]:
    """Of several tables for one entry of the spec, the first has its caption and plain label."""
    for at, ranking in enumerate(rankings):
        look = look_of(lookup.spec, ranking.wanted)
        if n_before := sum(each.wanted is ranking.wanted for each in rankings[:at]):
            look = replace(look, caption="", label=look.label and f"{look.label}-{n_before + 1}")
        # The digits that suit a score would be false precision in a mean of a few ranks.
        own = ranking.wanted.digits
        look = replace(look, digits=own if isinstance(own, int) else {"rank": 2, "ratio": 3})
        yield Panel(
            title_of(ranking),
            "Learner",
            [lookup.run.column_title(label) for label in ranking.mean_ranks],
            [look.heading(_RANK), "Won, tied, lost", "Clearly won, lost"]
            + [look.heading(_RATIO)] * ranking.has_ratios,
            [_line(ranking, label) for label in ranking.mean_ranks],
            look,
            list(_notes(lookup, ranking)),
        )


def unranked(lookup: Lookup, rankings: Sequence[Ranking]) -> Iterator[str]:
    for wanted in lookup.spec.ranks:
        if not any(ranking.wanted is wanted for ranking in rankings):
            yield (
                f"There are no ranks by {' or '.join(wanted.metrics)}: they take two learners with "
                "such a score on two independent datasets of one regime."
            )


def title_of(ranking: Ranking) -> str:
    metrics = " or ".join(dict.fromkeys(each.metric.title for each in ranking.contests))
    n = len(ranking.datasets)
    datasets = f"{n} datasets" if n == ranking.n_all else f"{n} of the {ranking.n_all} datasets"
    title = f"{ranking.wanted.title or f'Ranks by {metrics}'} on {datasets}"
    return f"{title}: {ranking.regime}" if ranking.regime else title


def friedman_words(ranking: Ranking) -> str:
    test = ranking.test
    p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    figures = f"chi-squared {test.statistic:.2f} on {test.df} df, {p_value}"
    if len(ranking.columns) == 2:
        figures = f"{p_value}, exactly, as in a sign test"
    if not test.is_significant:
        return f"Friedman's test finds no difference among these learners ({figures})."
    return (
        f"Friedman's test finds that these learners differ ({figures}). Nemenyi's critical "
        f"difference at 5% is {test.critical_difference:.2f}."
    )


def _line(ranking: Ranking, label: str) -> list[PanelEntry]:
    is_marked = ranking.test.is_significant and not ranking.tells_apart(label, ranking.first)
    rank = replace(_figure(_RANK, "rank", ranking.mean_ranks[label]), is_among_best=is_marked)
    record = ranking.record(label, ranking.reference)
    counts = (", ".join(map(str, each)) for each in (record[:3], record[3:]))
    entries = [PanelEntry(_RANK, text="–" if label == ranking.reference else c) for c in counts]
    if ranking.has_ratios:
        entries.append(_figure(_RATIO, "ratio", ranking.loss_ratio(label)))
    return [rank, *entries]


def _figure(metric: Metric, name: str, value: float | None) -> PanelEntry:
    ours = None if value is None else Summary(value, None, 1)
    return PanelEntry(metric, ours, absence="n/a", key=("", "", name))


def _notes(lookup: Lookup, ranking: Ranking) -> Iterator[str]:
    run, title = lookup.run, lookup.run.column_title
    bold = " Bold marks the ranks within that of the first." * ranking.test.is_significant
    yield friedman_words(ranking) + bold
    ratio = " The loss ratio to it is a geometric mean." * ranking.has_ratios
    yield (
        f"Datasets are won, tied or lost against {title(ranking.reference)} by mean score; "
        f"clearly, if the 95% interval misses zero and is no tie.{ratio}"
    )
    if len(ranking.datasets) < ranking.n_all:
        entries = (variants[0].dataset.entry for variants in ranking.datasets)
        names = ", ".join(lookup.spec.datasets[entry].title or entry for entry in entries)
        yield f"Some of these learners have results on these datasets alone: {names}."
    if ranking.absent:
        names = ", ".join(map(title, ranking.absent))
        yield f"Not ranked here, for want of this score on some of the datasets: {names}."
    if len(ranking.contests) > len(ranking.datasets):
        yield "Variants of one dataset are not independent, so they count once, by their mean rank."
    failed = [
        f"{title(label)} on {run.dataset_title(contest.dataset)}"
        for contest in ranking.contests
        for label in ranking.columns
        if label not in contest.scores
    ]
    if failed:
        yield f"Ranked last, for failing: {', '.join(failed)}."
