from pathlib import Path

import pandas as pd
import pytest

from lmtl.experiments import run
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.publish.index import texts
from lmtl.experiments.publish.ledger import Ledger
from lmtl.experiments.publish.rank_findings import rank_findings
from lmtl.experiments.records.run import (
    FRAME_COLUMNS,
    ColumnInfo,
    DatasetInfo,
    Failure,
    Run,
    RunInfo,
)
from lmtl.experiments.render.figures.ranks import draw_critical_difference
from lmtl.experiments.spec.schema import ColumnSpec, DatasetSpec, RanksSpec, Spec, TableSpec
from tests.experiments.samples import write

FAILS = "fails"


def report_of(errors, *, entries=None, aucs=(), ranks=()):
    """From the errors of learners a, b, c... on each dataset: None, one, or one a split."""
    columns = list("abcdefgh"[: len(next(iter(errors.values())))])
    scores, failures, pairs = [], [], {}
    for dataset, found in errors.items():
        for label, error in zip(columns, found, strict=True):
            if error is not None:
                pairs.setdefault(dataset, {})[label] = ColumnInfo()
            if error == FAILS:
                failures.append(Failure(dataset, label, 0, "broke"))
            elif error is not None:
                values = error if isinstance(error, list) else [error] * 3
                metric = "auc" if dataset in aucs else "error"
                scores += [
                    (dataset, label, split, metric, 1 - value if dataset in aucs else value)
                    for split, value in enumerate(values)
                ]
    spec = Spec(
        splits=3,
        rows=list(errors),
        columns=columns,
        datasets={name: DatasetSpec(name=name) for name in errors} | (entries or {}),
        learners={label: ColumnSpec() for label in columns},
        tables=[TableSpec(metrics=["error", "auc"])],
        ranks=list(ranks),
    )
    info = RunInfo(
        format_version=2,
        name="made",
        profile="paper",
        command="",
        spec=spec,
        datasets=[DatasetInfo(label=name, entry=name) for name in errors],
        columns=pairs,
        failures=failures,
    )
    frames = {name: pd.DataFrame(columns=names) for name, names in FRAME_COLUMNS.items()}
    frames["scores"] = pd.DataFrame(scores, columns=FRAME_COLUMNS["scores"])
    return Report.of(Run(info, structures={}, **frames))


def test_each_dataset_goes_by_its_own_metric_and_ties_share_a_rank():
    errors = {
        "one": [[0.10, 0.11, 0.12], [0.20, 0.22, 0.21], 0.3],
        "two": [0.2, 0.2 + 1e-12, 0.1],
        "three": [[0.1, 0.3, 0.2], [0.3, 0.1, 0.23], 0.4],
    }
    report = report_of(errors, aucs=["three"])
    (ranking,) = report.rankings
    assert ranking.mean_ranks == pytest.approx({"a": 4.5 / 3, "b": 6.5 / 3, "c": 7 / 3})
    assert ranking.record("a", "b") == (2, 1, 0, 1, 0)
    assert ranking.record("b", "a") == (0, 1, 2, 0, 1)
    assert report.rank_panels[0].title == "Ranks by Error or AUC on 3 datasets"


def test_a_learner_that_lacks_datasets_is_ranked_on_those_that_it_has():
    errors = {"x": [0.2, 0.3, 0.1, 0.1], "y": [0.2, 0.3, 0.1, None], "z": [0.3, 0.2, None, None]}
    report = report_of(errors)
    whole, part = report.rankings
    assert whole.mean_ranks == pytest.approx({"a": 4 / 3, "b": 5 / 3})
    assert part.mean_ranks == {"c": 1, "a": 2, "b": 3}
    assert (whole.absent, part.absent) == (["c", "d"], ["d"])
    assert "on 2 of the 3 datasets" in report.rank_panels[1].title


def test_a_failure_ranks_last_and_is_named():
    report = report_of({"x": [FAILS, 0.3, 0.4], "y": [0.1, 0.3, 0.4]})
    assert report.rankings[0].mean_ranks == {"b": 1.5, "a": 2, "c": 2.5}
    assert "Ranked last, for failing: a on x." in report.rank_panels[0].notes


def test_variants_of_a_dataset_count_once_and_regimes_are_ranked_apart():
    errors = {"u1": [0.1, 0.2], "u2": [0.1, 0.2], "u3": [0.2, 0.1], "m1": [0.2, 0.1]}
    entries = {
        label: DatasetSpec(name="usps" if "u" in label else "mnist", train_size=int(label[1]))
        for label in errors
    }
    (ranking,) = report_of(errors, entries=entries).rankings
    assert ranking.ranks.tolist() == [[1, 2], [2, 1]]
    entries["u3"].regime = entries["m1"].regime = "small"
    (ranking,) = report_of(errors, entries=entries).rankings
    assert (ranking.regime, ranking.mean_ranks) == ("small", {"b": 1, "a": 2})


def test_ranks_that_were_asked_for_and_cannot_be_had_are_reported():
    report = report_of({"x": [0.1, 0.2]}, ranks=[RanksSpec(metrics=["error"])])
    assert any(note.startswith("There are no ranks by error") for note in report.notes)


def test_the_bars_the_marks_and_the_findings_follow_the_critical_difference():
    wanted = RanksSpec(metrics=["error"], against="b", subjects=["a", "c"], rivals=["b", "d"])
    report = report_of({f"d{n}": [0.1, 0.2, 0.3, 0.4] for n in range(10)}, ranks=[wanted])
    (ranking,) = report.rankings
    assert ranking.test.critical_difference == pytest.approx(2.569 / 3**0.5, abs=1e-3)
    assert [row[0].is_among_best for row in report.rank_panels[0].entries] == [1, 1, 0, 0]
    lines = draw_critical_difference(report.lookup.run, ranking).axes[0].lines
    bars = [list(line.get_xdata()) for line in lines if line.get_linewidth() > 2]
    assert bars == [[1, 2], [2, 3], [3, 4]]
    assert rank_findings(report) == (
        "The methods are a, c. A clear lead exceeds the critical difference.\n\n"
        "- Methods that rank ahead of b, **1 of 2** (0 clearly); ahead of d, **2 of 2** (1 "
        "clearly). "
        "Their loss is from 0.500 (a) to 1.500 (c) times that of b. The best mean ranks, of 4 "
        "learners on 10 datasets: a 1.0, b 2.0, c 3.0."
    )


def test_the_pages_of_results_show_only_ranks_that_a_spec_asks_for():
    errors = {"x": [0.1, 0.2], "y": [0.1, 0.2]}
    wanted = RanksSpec(metrics=["error"], against="b", subjects=["a"])
    reports = {"asked": report_of(errors, ranks=[wanted]), "plain": report_of(errors)}
    pages = texts(Ledger.of({"paper": reports}))
    assert "ahead of b, **1 of 1**" in pages["README.md"]
    assert "(paper/asked/ranks-ratios.png)" in pages["README.md"]
    assert "| a | 1.00 | 2, 0, 0 | 0, 0 | 0.500 |" in pages["tables/asked.md"]
    assert "Mean rank" not in pages["tables/plain.md"]


def test_every_format_has_the_ranks_and_plot_drops_those_that_are_gone(lmtl):
    spec = """
    splits = 2
    rows = ["synthetic-groups", "planted-groups"]
    columns = ["trivial", "<b>&_"]
    tuning.when = "never"
    learners."<b>&_".name = "independent"
    """
    ratios = 'ranks = [{ metrics = ["error"], against = "trivial" }]'
    run(write("two.toml", spec + ratios), n_jobs=1, out="two")
    ranks, wins = pd.read_csv("two/ranks.csv"), pd.read_csv("two/ranks-wins.csv")
    assert ranks[["learner", "mean_rank", "wins", "p_value"]].to_numpy().tolist() == [
        ["<b>&_", 1, 2, 0.5],
        ["trivial", 2, 0, 0.5],
    ]
    assert wins[["rival", "losses"]].to_numpy().tolist() == [["trivial", 0], ["<b>&_", 2]]
    assert r"| &lt;b&gt;&amp;\_ | 1.00 | 2, 0, 0 |" in Path("two/ranks.md").read_text()
    assert r"\textgreater{}\&\_ & 1.00 & 2, 0, 0" in Path("two/ranks.tex").read_text()
    assert "Ranks by Error on 2 datasets" in Path("two/report.html").read_text()
    assert Path("two/ranks-ratios.pdf").exists()
    write("two.toml", spec)
    assert "Friedman's test finds no difference" in lmtl("plot two").out
    assert Path("two/ranks-figure.pdf").exists()
    assert not Path("two/ranks-ratios.pdf").exists()
