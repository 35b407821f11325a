"""The pages behind the front one: the decisions, the cells, and each experiment."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lmtl.experiments.analysis import wording
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.publish.front_page import link, whose
from lmtl.experiments.publish.ledger import Decided, Ledger, PublishedCell
from lmtl.experiments.publish.rank_findings import rank_findings
from lmtl.experiments.render import entry_text
from lmtl.experiments.render.markdown import document, escape, table
from lmtl.experiments.render.ranks import RATIOS, markdown_blocks


def claims(ledger: Ledger) -> str:
    intro = "Each decision with its lead and 95% interval; a lead above zero is for the claim."
    if ledger.has_built_in:
        intro += (
            " A reading in brackets is one that the text leaves open, or our correction of a "
            "printed rule."
        )
    grouped: dict[str, dict[tuple[str, str], dict[str, Decided]]] = defaultdict(dict)
    for each in ledger.decisions:
        finding = each.finding
        dataset = finding.dataset + " (substitute)" * finding.is_substitute
        grouped[each.experiment].setdefault((finding.claim, dataset), {})[each.profile] = each
    blocks = ["# How fragile each decision is", intro]
    for name, lines in grouped.items():
        profiles = [profile for profile, own in ledger.reports.items() if name in own]
        rows = (
            [*map(escape, key), *(_decision(found.get(profile)) for profile in profiles)]
            for key, found in lines.items()
        )
        title = ledger.reports[profiles[0]][name].lookup.spec.title
        header = ["Claim", "Dataset", *map(escape, profiles)]
        blocks += [f"## {link(name, title)}", table(header, rows)]
    return "\n\n".join(blocks)


def cells(ledger: Ledger) -> str:
    intro = (
        "A cell **matches** within 0.005 or two standard errors (counts: 10%), is **close** within "
        "one published standard deviation, and otherwise **differs**, whichever way. Sizes, times "
        "and substitute data are not counted. Where two columns stand for one published cell, the "
        "nearer counts."
    )
    counts = Counter(
        (cell.experiment, cell.profile, cell.entry.verdict)
        for profile in ledger.reports
        for cell in ledger.comparable(profile)
    )

    def tally(name: str, profile: str) -> str:
        found = ((v, counts[name, profile, v]) for v in ("matches", "close", "differs"))
        return ", ".join(f"{verdict} {n}" for verdict, n in found if n)

    rows = (
        [link(name), *(tally(name, profile) for profile in ledger.reports)]
        for name in dict.fromkeys(key[0] for key in counts)
    )
    header = ["Experiment", *map(escape, ledger.reports)]
    blocks = [f"# Published cells against {whose(ledger)}", intro, table(header, rows)]
    if far := [cell for cell in ledger.comparable("inferred") if not cell.is_near]:
        blocks += [
            "## What still differs under `inferred`, and what was tried",
            _tried(ledger, far),
        ]
    return "\n\n".join(blocks)


def experiment(ledger: Ledger, name: str) -> str:
    """Its tables under each profile. A note that has been given once is not repeated."""
    blocks, said = ["[All results](../README.md)"], set[str]()
    for profile, own in ledger.reports.items():
        if (report := own.get(name)) is None:
            continue
        info, folder = report.lookup.run.info, f"../{profile}/{name}/".replace(" ", "%20")
        pictures = (f for f in info.files if f.startswith("figure") and f.endswith(".png"))
        figures = sorted((folder + f for f in pictures), key=len)
        fresh = replace(report, notes=[note for note in report.notes if note not in said])
        heading, _, rest = document(fresh, 2 if said else 1, figures).partition("\n\n")
        blocks += [heading, *_ranks(report, folder), rest.rstrip()]
        repeat = f" Repeat with `{info.command}`." if info.command else ""
        blocks.append(f"[Scores, parameters and provenance]({folder}).{repeat}")
        said.update(report.notes)
    return "\n\n".join(blocks)


def _ranks(report: Report, folder: str) -> Iterator[str]:
    if found := rank_findings(report):
        yield from (found, f"![Each learner's loss over the reference's]({folder}{RATIOS}.png)")
    if report.has_ranks(in_full=False):
        yield from markdown_blocks(report, folder)


def _decision(decided: Decided | None) -> str:
    if decided is None or (lead := decided.finding.lead) is None:
        return ""
    return f"**{decided.finding.decision}**<br><sub>{wording.with_interval(lead)}</sub>"


def _tried(ledger: Ledger, far: list[PublishedCell]) -> str:
    by_column = defaultdict(list)
    for cell in far:
        by_column[cell.experiment, cell.entry.key[1]].append(cell)
    rows = []
    for (name, label), own in by_column.items():
        lookup, found = ledger.reports["inferred"][name].lookup, own[0].found
        titles = {each.label: lookup.run.dataset_title(each) for each in lookup.datasets}
        lines = (
            f"{escape(titles[entry.key[0]])}, {entry.metric.title}: "
            f"{entry_text.ours(entry)}; {entry_text.published(entry).rpartition(', ')[0]}"
            for entry in (cell.entry for cell in own)
        )
        count = f"About {found.tried} settings: " if found and found.tried else ""
        tried = count + escape(found.varied if found and found.varied else "nothing")
        rows.append([link(name), escape(lookup.run.column_title(label)), "<br>".join(lines), tried])
    return table(["Experiment", "Learner", "Ours, and published", "Tried"], rows)
