import numpy as np
import pytest

from lmtl.experiments.analysis.report import Report
from lmtl.experiments.evaluate.outcomes import Curve, Outcome
from lmtl.experiments.records.assembly import assemble
from lmtl.experiments.records.run import ColumnInfo, DatasetInfo, RunInfo
from lmtl.experiments.spec.schema import Claim, ColumnSpec, DatasetSpec, Spec, TableSpec


def report_of(
    means, *, metric="error", noise=None, slopes=None, fails=None, table=None, seed=0, **claim
):
    """Learners with these means, and a little noise, over 20 splits. "ref" is a reference."""
    rng = np.random.default_rng(seed)
    spec = Spec(
        splits=20,
        columns=list(means),
        learners={name: ColumnSpec(name=name, reference=name == "ref") for name in means},
        datasets={"d": DatasetSpec()},
        tables=[table or TableSpec(metrics=[metric])],
        claims=[Claim(text="", learner="a", metrics=[metric], **claim)],
    )
    info = RunInfo(
        format_version=2,
        name="",
        profile="",
        command="",
        spec=spec,
        datasets=[DatasetInfo(label="d", entry="d", test_share=0.3)],
        columns={"d": {name: ColumnInfo() for name in means}},
    )
    outcomes = {}
    for name, mean in means.items():
        errors = rng.normal(0, (noise or {}).get(name, 0.001), (20, 5))
        curves = mean + (slopes or {}).get(name, 0) * np.arange(5) + errors - errors.mean(axis=0)
        for split, curve in enumerate(curves):
            drawn = [Curve(metric, "round", [1, 2, 3, 4, 5], list(curve))]
            outcomes["d", name, split] = Outcome(scores={metric: curve[0]}, curves=drawn)
    if fails:
        outcomes["d", fails, 3] = Outcome(failure="boom")
    return Report.of(assemble(info, outcomes, {}))


@pytest.mark.parametrize(
    ("own", "decision", "lead"),
    [(0.21, "holds", 0.04), (0.1, "reversed", -0.05), (0.15, "tied", 0)],
)
def test_being_closest_counts_a_gap_either_way(own, decision, lead):
    means = {"a": own, "b": 0.25, "batch": 0.2}
    (found,) = report_of(means, kind="closest", to="batch", rivals=["b"]).findings
    assert (found.decision, found.lead.mean) == (decision, pytest.approx(lead, abs=1e-9))


def test_a_claim_is_tested_only_on_the_datasets_that_it_is_made_for():
    means = {"a": 0.1, "b": 0.2}
    assert not report_of(means, rivals=["b"], datasets=["another"]).findings
    (found,) = report_of(means, rivals=["b"], datasets=["d"], section="4.3").findings
    assert found.claim.endswith("section 4.3")


def marked(report):
    panel = report.panels[0]
    pairs = zip(panel.column_titles, panel.entries[0], strict=True)
    return "".join(name for name, entry in pairs if entry.is_among_best)


@pytest.mark.parametrize(
    ("means", "noise", "decision", "evidence", "best"),
    [
        ((0.1, 0.2, 0.3), 0.001, "holds", "against b; won 20, tied 0, lost 0", "a"),
        ((0.2, 0.1, 0.3), 0.001, "reversed", "-0.1", "b"),
        ((0.2, 0.202, 0.3), 0.001, "tied", "+0.002", "ab"),
        ((0.2, 0.21, 0.3), 0.05, "inconclusive", "splits would settle it", "ab"),
    ],
)
def test_a_claim_must_hold_against_every_rival(means, noise, decision, evidence, best):
    report = report_of(dict(zip("abc", means, strict=True)), noise={"b": noise}, rivals=["b", "c"])
    [finding] = report.findings
    assert (finding.decision, marked(report)) == (decision, best)
    assert evidence in finding.evidence


def test_a_learner_ranked_below_a_beaten_one_is_not_marked():
    report = report_of({"a": 0.12, "b": 0.134, "c": 0.144}, noise={"c": 0.2}, rivals=["b"])
    assert marked(report) == "a"


def test_a_reference_does_not_compete_for_a_mark():
    report = report_of({"a": 0.2, "b": 0.3, "ref": 0.1}, rivals=["b"])
    assert marked(report) == "a"
    assert [line.standing for line in report.leads[0].lines] == ["better", "worse"]


@pytest.mark.parametrize("seed", range(40))
def test_marks_agree_with_the_ranking_and_the_claim(seed):
    rng = np.random.default_rng(seed)
    means = dict(zip("abcde", 0.2 + 0.008 * rng.normal(size=5), strict=True))
    noise = dict(zip("abcde", rng.choice([0.002, 0.01, 0.04], 5), strict=True))
    report = report_of(means, noise=noise, seed=seed, rivals=["b", "c"])
    best, decision = set(marked(report)), report.findings[0].decision
    assert best == set(sorted(means, key=means.get)[: max(1, len(best))])
    assert not best & {"holds": {"b", "c"}, "reversed": {"a"}}.get(decision, set())
    assert not best & {line.learner for line in report.leads[0].lines if line.standing == "worse"}


def test_more_is_better_for_accuracy():
    report = report_of({"a": 0.1, "b": 0.2}, metric="accuracy", rivals=["b"])
    assert report.findings[0].decision == "reversed"


@pytest.mark.parametrize(
    ("margin", "decision"), [(0.1, "holds"), (0.05, "inconclusive"), (0.01, "reversed")]
)
def test_nearly_as_good_means_within_the_claim_s_own_margin(margin, decision):
    report = report_of({"a": 0.25, "b": 0.2}, rivals=["b"], margin=margin)
    assert report.findings[0].decision == decision


@pytest.mark.parametrize(
    ("rivals", "decision"), [([], "holds"), (["b"], "tied"), (["c"], "reversed")]
)
def test_trends(rivals, decision):
    slopes = {"a": -0.01, "b": -0.01, "c": -0.03}
    report = report_of(dict.fromkeys("abc", 0.3), slopes=slopes, kind="trend", rivals=rivals)
    assert report.findings[0].decision == decision


def test_times_get_a_ratio_and_no_verdict():
    table = TableSpec(metrics=["seconds"], speed_up_over="b", published={"d": {"a": 4.0}})
    report = report_of({"a": 10, "b": 40}, metric="seconds", rivals=["b"], table=table)
    [finding], entry = report.findings, report.panels[0].entries[0][0]
    assert (finding.decision, finding.evidence) == ("measured", "4× as fast as b")
    assert (entry.ours.mean, entry.verdict) == (pytest.approx(4, abs=0.01), "")


def test_one_failed_fit_voids_the_cell_and_its_claim():
    report = report_of({"a": 0.1, "b": 0.2}, rivals=["b"], fails="a")
    entry = report.panels[0].entries[0][0]
    assert (entry.ours, entry.absence) == (None, "failed 1 of 20")
    assert report.findings[0].decision == "not tested"
