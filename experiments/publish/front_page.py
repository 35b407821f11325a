"""results/README.md, for a reader with two minutes. Every number in it is counted from the runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from lmtl.experiments.publish.ledger import DECISIONS, Decided, Ledger
from lmtl.experiments.publish.rank_findings import rank_findings
from lmtl.experiments.render.markdown import escape, table
from lmtl.experiments.render.ranks import RATIOS

OVERVIEW = "published-against-ours"

_PROFILES = {
    "paper": "follows the documents' text",
    "inferred": "uses settings that were found afterwards, by looking at the published figures",
    "best": "tunes and scales every learner",
}


def text(ledger: Ledger) -> str:
    blocks = ["# Results", findings(ledger)]
    if any(map(ledger.comparable, ledger.reports)):
        blocks.append(f"![Published figures against {whose(ledger)}]({OVERVIEW}.png)")
    blocks += _across_datasets(ledger)
    if plain := [each for each in ledger.decisions if each.is_plain]:
        intro = (
            "On how many datasets or settings each claim is decided each way. A decision speaks of "
            "these datasets, not of new ones. Substitute data counts only where there is no other."
        )
        heading = "## The authors' claims" if ledger.has_built_in else "## Claims"
        blocks += [heading, intro, _scorecard(plain, list(ledger.reports))]
    meanings = [f"`{name}` {_PROFILES[name]}" for name in ledger.reports if name in _PROFILES]
    names = dict.fromkeys(name for own in ledger.reports.values() for name in own)
    more = [
        f"Profiles: {'; '.join(meanings)}." if meanings and ledger.has_built_in else "",
        *_further_pages(ledger),
        f"A page for each: {', '.join(link(name) for name in names)}.",
    ]
    blocks += [
        "## More" if any(blocks[1:]) else "",
        "\n".join(f"- {line}" for line in more if line),
    ]
    return "\n\n".join(filter(None, blocks))


def findings(ledger: Ledger) -> str:
    """At most five sentences. The project's README repeats them."""
    return "\n".join(f"- {each}" for each in [*_on_cells(ledger), *_on_claims(ledger)])


def link(experiment: str, title: str = "") -> str:
    return f"[{escape(title or experiment)}](tables/{experiment.replace(' ', '%20')}.md)"


def whose(ledger: Ledger) -> str:
    return "ours" if ledger.has_built_in else "these runs"


def _further_pages(ledger: Ledger) -> Iterator[str]:
    if ledger.has_built_in:
        yield (
            "[Each decision](claims.md), under every profile and under other readings of the text."
        )
        yield "[The cells](cells.md) that match or differ, and what was tried."
        yield "As data: [cells.csv](cells.csv) and [claims.csv](claims.csv)."
        return
    if ledger.decisions:
        yield "[Each decision](claims.md), also as [claims.csv](claims.csv)."
    if ledger.cells:
        yield "[The cells](cells.md) that match or differ, also as [cells.csv](cells.csv)."


def _across_datasets(ledger: Ledger) -> Iterator[str]:
    for profile, own in ledger.reports.items():
        for name, report in own.items():
            if found := rank_findings(report):
                picture = f"{profile}/{name}/{RATIOS}.png".replace(" ", "%20")
                yield f"## {link(name, report.title)}"
                yield from (found, f"![Each learner's loss over the reference's]({picture})")


def _on_cells(ledger: Ledger) -> Iterator[str]:
    if cells := ledger.comparable("paper"):
        far = [cell.entry for cell in cells if not cell.is_near]
        n_better = sum((each.direction == "higher") == (each.metric.sign > 0) for each in far)
        near = f"**{len(cells) - len(far)} of {len(cells)}** published scores"
        yield (
            f"Following the documents' text, {near} on their own data match or are close; the "
            f"other {len(far)} do not reproduce, although ours is the better score in {n_better}."
            if ledger.has_built_in
            else f"{near} match or are close."
            + f" Of the rest, these runs score better in {n_better}." * bool(far)
        )
    if cells := ledger.comparable("inferred"):
        fresh = [cell.is_near for cell in cells if not cell.was_chosen_on]
        yield (
            f"With settings found afterwards, **{sum(cell.is_near for cell in cells)} of "
            f"{len(cells)}** do, among them {sum(fresh)} of the {len(fresh)} that no setting was "
            "chosen on; this shows what could have produced the figures, not what did."
        )


def _on_claims(ledger: Ledger) -> Iterator[str]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    outcomes = defaultdict(list)
    for each in ledger.decisions:
        if each.is_plain and not (finding := each.finding).is_substitute:
            counts[each.profile][finding.decision] += 1
            outcomes[each.experiment, finding.made.text, finding.label].append(finding.decision)
    if paper := counts.pop("paper", None):
        subject = " on that data, the authors'" if ledger.has_built_in else ", the"
        yield (
            f"Tested dataset by dataset{subject} claims **hold in "
            f"{paper['holds']} of {paper.total()}** cases, and are reversed in {paper['reversed']}."
        )
    if counts:
        parts = (
            f"under `{escape(name)}`, {own['holds']} of {own.total()} hold and {own['reversed']} "
            "are reversed"
            for name, own in counts.items()
        )
        yield f"The settings matter: {'; '.join(parts)}."
    if compared := [set(found) for found in outcomes.values() if len(found) > 1]:
        n_flipped = sum({"holds", "reversed"} <= found for found in compared)
        yield (
            f"The claim survives every profile in {compared.count({'holds'})} of {len(compared)} "
            f"cases; in {n_flipped} it holds under one and is reversed under another."
        )


def _scorecard(decisions: Iterable[Decided], profiles: list[str]) -> str:
    by_claim = defaultdict(list)
    for each in decisions:
        by_claim[each.experiment, each.finding.made.text].append(each)
    rows = []
    for (experiment, claim), found in by_claim.items():
        own = [each for each in found if not each.finding.is_substitute]
        tallies = [
            Counter(each.finding.decision for each in own or found if each.profile == profile)
            for profile in profiles
        ]
        rows.append(
            [
                link(experiment),
                escape(claim) + ("" if own else " (substitute data)"),
                escape(found[0].finding.made.section),
                *(", ".join(f"{d} {t[d]}" for d in DECISIONS if t[d]) for t in tallies),
            ]
        )
    return table(["Experiment", "Claim", "Section", *map(escape, profiles)], rows)
