import numpy as np
import pytest

from lmtl.experiments.analysis.report import Report
from lmtl.experiments.evaluate.outcomes import Curve, Outcome
from lmtl.experiments.records.assembly import assemble
from lmtl.experiments.records.run import ColumnInfo, DatasetInfo, RunInfo
from lmtl.experiments.spec.schema import Claim, ColumnSpec, DatasetSpec, Spec, TableSpec


def report_of(means, *, metric="error", slopes=None, fails=None, table=None, **claim):
    """Learners with these means, and a little noise, over 20 splits."""
    rng = np.random.default_rng(0)
    spec = Spec(
        splits=20,
        columns=list(means),
        learners={name: ColumnSpec(name=name) for name in means},
        datasets={"d": DatasetSpec()},
        tables=[table or TableSpec(metrics=[metric])],
        claims=[Claim(text="", learner="a", metrics=[metric], **claim)],
    )
    datasets, columns = (
        [DatasetInfo(label="d", entry="d", overlap=0.4)],
        {"d": {n: ColumnInfo() for n in means}},
    )
    info = RunInfo(
        format_version=1,
        name="",
        profile="",
        command="",
        spec=spec,
        datasets=datasets,
        columns=columns,
    )
    outcomes = {}
    for name, mean in means.items():
        for split in range(20):
            curve = mean + (slopes or {}).get(name, 0) * np.arange(5) + rng.normal(0, 0.002, 5)
            curves = [Curve(metric, "round", [1, 2, 3, 4, 5], list(curve))]
            outcomes["d", name, split] = Outcome(scores={metric: curve[0]}, curves=curves)
    if fails:
        outcomes["d", fails, 3] = Outcome(failure="boom")
    return Report.of(assemble(info, outcomes, {}))


@pytest.mark.parametrize(
    ("means", "decision", "won", "best"),
    [
        ({"a": 0.1, "b": 0.2, "c": 0.3}, "holds", "won 20 of 20", [True, False, False]),
        ({"a": 0.2, "b": 0.1, "c": 0.3}, "reversed", "won 0 of 20", [False, True, False]),
        ({"a": 0.1, "b": 0.1, "c": 0.3}, "no clear difference", "of 20", [True, True, False]),
    ],
)
def test_a_claim_must_hold_against_every_rival(means, decision, won, best):
    report = report_of(means, rivals=["b", "c"])
    assert [(each.decision, won in each.evidence) for each in report.findings] == [(decision, True)]
    assert [entry.is_among_best for entry in report.panels[0].entries[0]] == best


def test_more_is_better_for_accuracy():
    assert (
        report_of({"a": 0.1, "b": 0.2}, metric="accuracy", rivals=["b"]).findings[0].decision
        == "reversed"
    )


@pytest.mark.parametrize(("margin", "decision"), [(0.1, "holds"), (0.01, "reversed")])
def test_nearly_as_good_means_within_the_margin(margin, decision):
    assert (
        report_of({"a": 0.25, "b": 0.2}, rivals=["b"], margin=margin).findings[0].decision
        == decision
    )


@pytest.mark.parametrize(
    ("rivals", "decision"), [([], "holds"), (["b"], "no clear difference"), (["c"], "reversed")]
)
def test_trends(rivals, decision):
    slopes = {"a": -0.01, "b": -0.01, "c": -0.03}
    report = report_of(dict.fromkeys("abc", 0.3), slopes=slopes, kind="trend", rivals=rivals)
    assert report.findings[0].decision == decision


def test_times_get_a_ratio_and_no_verdict():
    table = TableSpec(metrics=["seconds"], speed_up_over="b", published={"d": {"a": 4.0}})
    report = report_of({"a": 10, "b": 40}, metric="seconds", rivals=["b"], table=table)
    assert (report.findings[0].decision, report.findings[0].evidence) == (
        "measured",
        "4× as fast as b",
    )
    entry = report.panels[0].entries[0][0]
    assert (entry.ours.mean, entry.verdict) == (pytest.approx(4, abs=0.01), "")


def test_one_failed_fit_voids_the_cell_and_its_claim():
    report = report_of({"a": 0.1, "b": 0.2}, rivals=["b"], fails="a")
    entry = report.panels[0].entries[0][0]
    assert (entry.ours, entry.absence, report.findings[0].decision) == (
        None,
        "failed 1 of 20",
        "not tested",
    )
