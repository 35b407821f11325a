"""What an experiment's ranks say of the learners that it is about, in sentences."""

from collections.abc import Iterator, Mapping

from lmtl.experiments.analysis.ranks import Ranking, against_reference
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.records.run import Run
from lmtl.experiments.render.markdown import escape


def rank_findings(report: Report) -> str:
    """Nothing, unless the spec names subjects and a reference for them."""
    run, regimes = report.lookup.run, against_reference(report.rankings)
    lines = [
        f"- {f'**{escape(regime)}.** ' * bool(regime)}{' '.join(_sentences(run, found))}"
        for regime, found in regimes.items()
        if _subjects(found)
    ]
    names = {escape(run.column_title(c)): None for own in regimes.values() for c in _subjects(own)}
    intro = f"The methods are {', '.join(names)}. A clear lead exceeds the critical difference."
    return "\n".join([intro, "", *lines]) if lines else ""


def _subjects(found: Mapping[str, Ranking]) -> list[str]:
    return [label for label, ranking in found.items() if label in ranking.wanted.subjects]


def _ahead(found: Mapping[str, Ranking], subjects: list[str], rival: str) -> str:
    ahead = [c for c in subjects if found[c].mean_ranks[c] < found[c].mean_ranks[rival]]
    n_clear = sum(found[c].tells_apart(c, rival) for c in ahead)
    return f"**{len(ahead)} of {len(subjects)}**" + f" ({n_clear} clearly)" * bool(ahead)


def _sentences(run: Run, found: Mapping[str, Ranking]) -> Iterator[str]:
    def title(label: str) -> str:
        return escape(run.column_title(label))

    subjects, widest = _subjects(found), next(iter(found.values()))
    reference = widest.reference
    rivals = [c for c in widest.wanted.rivals if all(c in found[s].columns for s in subjects)]
    counts = (
        f"ahead of {title(rival)}, {_ahead(found, subjects, rival)}"
        for rival in rivals or [reference]
    )
    yield f"Methods that rank {'; '.join(counts)}."
    if ratios := {c: ratio for c in subjects if (ratio := found[c].loss_ratio(c))}:
        low, high = (pick(ratios, key=ratios.__getitem__) for pick in (min, max))
        yield (
            f"Their loss is from {ratios[low]:.3f} ({title(low)}) to {ratios[high]:.3f} "
            f"({title(high)}) times that of {title(reference)}."
        )
    leaders = (f"{title(c)} {rank:.1f}" for c, rank in list(widest.mean_ranks.items())[:3])
    yield (
        f"The best mean ranks, of {len(widest.columns)} learners on {len(widest.datasets)} "
        f"datasets: {', '.join(leaders)}."
    )
