"""The pages of results/: a scorecard of claims, then each table with its notes."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from lmtl.atomic import replacing
from lmtl.errors import InputError
from lmtl.experiments.analysis.claims import Decision, Finding
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.analysis.verdicts import Verdict
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records.folder import read_run
from lmtl.experiments.render import markdown
from lmtl.experiments.spec.files import DEFAULT_PROFILE, experiment_names

PAGE = "README.md"
OVERVIEW = "published-against-ours"

_MARK = "<!-- Written by `lmtl publish`; do not edit. -->"
_DECIDED: tuple[Decision, ...] = ("holds", "tied", "inconclusive", "reversed")
_VERDICTS: tuple[Verdict, ...] = ("matches", "close", "better", "worse", "other data")

#: By profile and name.
Reports = Mapping[str, Mapping[str, Report]]


def published_folders(results: Path) -> list[Path]:
    """The default profile first, and experiments in the documents' order."""
    built_in = {name: place for place, name in enumerate(experiment_names())}

    def position(folder: Path) -> tuple[bool, str, int, str]:
        profile = folder.parent.name
        return profile != DEFAULT_PROFILE, profile, built_in.get(folder.name, 999), folder.name

    return sorted((path.parent for path in results.glob(f"*/*/{run_files.INFO}")), key=position)


def read_reports(results: Path) -> Reports:
    reports: dict[str, dict[str, Report]] = defaultdict(dict)
    for folder in published_folders(results):
        reports[folder.parent.name][folder.name] = Report.of(read_run(folder))
    return reports


def pages(reports: Reports) -> dict[str, str]:
    """Each page's text, by its path under results/. The first profile has the front page."""
    return {
        PAGE if place == 0 else f"{profile}/{PAGE}": _page(reports, profile, is_front=place == 0)
        for place, profile in enumerate(reports)
    }


def write_index(results: Path) -> None:
    from lmtl.experiments.render.figures import overview

    reports = read_reports(results)
    for name, text in pages(reports).items():
        if (path := results / name).exists() and not path.read_bytes().startswith(_MARK.encode()):
            raise InputError(f"{path} was not written by lmtl; move it, or use another --results")
        with replacing(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    if pairs := _compared(next(iter(reports.values()))):
        overview.write(pairs, results / OVERVIEW)


def scorecard(reports: Mapping[str, Report], link: str = "") -> str:
    """For each claim that gets a decision, how many datasets or settings decide it which way."""
    rows = []
    for name, report in reports.items():
        for claim, found in _by_claim(report).items():
            counts = Counter(each.decision for each in found)
            if any(counts[decision] for decision in _DECIDED):
                tally = [_tally(found, decision) for decision in _DECIDED]
                rows.append([_link(name, link), markdown.escape(claim), *tally])
    header = ["Experiment", "Claim", *(decision.capitalize() for decision in _DECIDED)]
    return markdown.table(header, rows) if rows else ""


def _tally(found: list[Finding], decision: Decision) -> str:
    counts = Counter(each.is_substitute for each in found if each.decision == decision)
    parts = [f"{counts[False]}" * bool(counts[False]), f"{counts[True]}†" * bool(counts[True])]
    return " + ".join(filter(None, parts))


def _page(reports: Reports, profile: str, *, is_front: bool) -> str:
    own, prefix = reports[profile], f"{profile}/" if is_front else ""
    blocks = [_MARK, f"# Results: profile {markdown.escape(profile)}"]
    if is_front and len(reports) > 1:
        others = ", ".join(f"[{markdown.escape(name)}]({name}/{PAGE})" for name in [*reports][1:])
        blocks.append(f"Other profiles: {others}.")
    if card := scorecard(own):
        intro = (
            "Counts of the datasets or settings that decide each way; † is substitute data. "
            "A decision speaks of these datasets under this protocol, not of new ones."
        )
        blocks += ["## Scorecard", intro, card]
    blocks += _about_cells(own)
    if is_front and _compared(own):
        blocks.append(f"![Published figures against ours]({OVERVIEW}.png)")
    for name, report in own.items():
        info = report.lookup.run.info
        figures = sorted(f"{prefix}{name}/{file}" for file in info.files if file.endswith(".png"))
        figures.sort(key=len)
        blocks.append(f'<a name="{name}"></a>')
        blocks.append(markdown.document(report, level=2, figures=figures).rstrip())
        repeat = f" Repeat with `{info.command}`." if info.command else ""
        blocks.append(f"[Scores, parameters and provenance]({prefix}{name}/).{repeat}")
    return "\n\n".join(blocks) + "\n"


def _about_cells(reports: Mapping[str, Report]) -> list[str]:
    rows = []
    for name, report in reports.items():
        counts = Counter(e.verdict for panel in report.panels for row in panel.entries for e in row)
        if any(counts[verdict] for verdict in _VERDICTS):
            rows.append([_link(name), *(str(counts[verdict] or "") for verdict in _VERDICTS)])
    intro = (
        "How our cells stand to the published ones. A cell **matches** within 0.005 or two "
        "standard errors (counts: 10%), is **close** within one published standard deviation, and "
        "is otherwise **better** or **worse**. A substitute dataset gives **other data**."
    )
    header = ["Experiment", *(verdict.capitalize() for verdict in _VERDICTS)]
    return [intro, markdown.table(header, rows)] if rows else []


def _compared(reports: Mapping[str, Report]) -> dict[str, list[tuple[float, float, str]]]:
    """By metric, the published figure, ours and the verdict of each score on the papers' data."""
    pairs: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for report in reports.values():
        for entry in (e for panel in report.panels for row in panel.entries for e in row):
            is_comparable = entry.metric.kind == "score" and entry.verdict != "other data"
            if entry.ours and entry.published and is_comparable:
                pairs[entry.metric.title].append(
                    (entry.published.mean, entry.ours.mean, entry.verdict)
                )
    return dict(pairs)


def _by_claim(report: Report) -> dict[str, list[Finding]]:
    found = defaultdict(list)
    for finding in report.findings:
        found[finding.claim].append(finding)
    return found


def _link(name: str, page: str = "") -> str:
    return f"[{markdown.escape(name)}]({page}#{name})"
