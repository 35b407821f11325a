"""Each change is made to a column `v`, in training and then in a further file."""

import io

import numpy as np
import pandas as pd
import pytest

from lmtl import InputError
from lmtl.experiments.file_model import FileModel


def normal(mean, std):
    return lambda rng, n: rng.normal(mean, std, n)


def uniform(low, high):
    return lambda rng, n: rng.uniform(low, high, n)


def skewed(factor):
    return lambda rng, n: factor * rng.lognormal(size=n)


def mostly_zero(factor):
    return lambda rng, n: factor * rng.exponential(size=n) * (np.arange(n) % 5 == 0)


def rising(start, stop):
    return lambda rng, n: np.linspace(start, stop, n)


def among(*values):
    return lambda rng, n: rng.permutation(np.resize(np.array(values, object), n))


def in_turn(*values):
    return lambda rng, n: np.array(values, object)[np.arange(n) * len(values) // n]


def sentences(words):
    return lambda rng, n: [" ".join(rng.choice(words.split(), 8)) for _ in range(n)]


ENGLISH = sentences("the patient slept well badly and woke early late with no pain fever")
GERMAN = sentences("der kranke schlief gut schlecht und erwachte früh spät ohne schmerz")
BROKEN = {
    "blank numbers": (normal(0, 1), among(None), "blank in 60 of 60 rows"),
    "blank where half were": (among(1.5, 2.5, None, None), among(None), "blank"),
    "blank categories": (among("a", "b"), among(None), "blank"),
    "blank text": (ENGLISH, among(None), "blank"),
    "respelled": (among("low", "high"), among("L", "H"), "'l'.* knows 'high', 'low'"),
    "mostly respelled": (among("low", "high"), among("L", "H", "H", "low"), "45 of 60"),
    "another language": (ENGLISH, GERMAN, "known word"),
    "times 1000": (normal(0, 1), normal(0, 1000), "another unit"),
    "times 10": (normal(0, 1), normal(0, 10), "another unit"),
    "over 1000": (normal(0, 1), normal(0, 0.001), "another unit"),
    "pounds": (normal(70, 10), normal(154, 22), "another unit"),
    "inches": (normal(170, 10), normal(67, 4), "another unit"),
    "metres": (normal(170, 10), normal(1.7, 0.1), "another unit"),
    "kelvin": (normal(15, 8), normal(288, 8), "another unit"),
    "fahrenheit": (normal(37, 0.5), normal(98.6, 0.9), "another unit"),
    "shares for percents": (uniform(0, 100), uniform(0, 1), "another unit"),
    "percents for shares": (uniform(0, 1), uniform(0, 100), "from .* expects about 0"),
    "cents": (skewed(1), skewed(100), "another unit"),
    "thousands": (skewed(1000), skewed(1), "another unit"),
    "whole thousands": (among(*range(2000, 40000, 1000)), among(*range(2, 40)), "another unit"),
    "mostly zero": (mostly_zero(1), mostly_zero(1000), "another unit"),
    "a code for missing": (normal(3, 1), among(-999), "-999"),
    "zeros for missing": (uniform(20, 80), among(0), "from 0 to 0"),
    "a flag coded 1 and 2": (among(0, 1), among(1, 2), "from 1 to 2"),
    "a clock in milliseconds": (rising(1.7e9, 1.71e9), rising(1.71e12, 1.72e12), "another unit"),
}
ORDINARY = {
    "the same": (normal(0, 1), normal(0, 1)),
    "a trend": (rising(0, 100), rising(101, 200)),
    "a trend, later": (rising(0, 100), rising(300, 330)),
    "a falling trend": (rising(100, 10), rising(9, 1)),
    "a shuffled trend": (uniform(0, 100), uniform(100, 140)),
    "a clock": (rising(1.7e9, 1.71e9), rising(1.72e9, 1.721e9)),
    "the next year": (among(2018, 2019, 2020), among(2021)),
    "one season": (uniform(-5, 30), uniform(-3, 3)),
    "a new season": (normal(10, 4), normal(22, 3)),
    "a year's first days": (among(*range(1, 366, 3)), among(1, 2, 3)),
    "a dry season": (mostly_zero(1), among(0)),
    "a season without readings": (in_turn(1.5, 2.5, None, 3.5), among(None)),
    "as many gaps": (among(1.5, 2.5, None, None, None), among(1.5, None, None, None)),
    "one category": (among("a", "b", "c"), among("c")),
    "text": (ENGLISH, ENGLISH),
    "a constant that moved": (among(0.3, 0.1 + 0.2), among(0.31)),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_column_stops_both_commands_unless_accepted(fit, file, table, rng, case):
    before, after, message = BROKEN[case]
    model = fit(table(v=before(rng, 120)))
    further = file(table(60, v=after(rng, 60)))
    for call in (model.predict, model.update):
        with pytest.raises(InputError, match=f"column 'v' .*{message}.*--accept-shift"):
            call(further)
    assert not model.updates
    assert model.predict(further, accept_shift=True)["warning"].str.endswith("'v'").any()
    model.update(further, accept_shift=True)
    assert np.isfinite(model.predict(further)["prediction"]).all()


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_file_is_neither_stopped_nor_marked(fit, file, table, rng, case):
    before, after = ORDINARY[case]
    model = fit(table(v=before(rng, 120)))
    further = table(60, v=after(rng, 60))
    found = model.predict(file(further))
    assert set(found["warning"]) == {""}
    assert np.std(found["prediction"] - further["y"]) < 1
    model.update(file(further))


@pytest.mark.parametrize("case", ["blank numbers", "respelled", "times 1000", "another language"])
def test_one_row_is_predicted_and_marked(fit, file, table, rng, case):
    before, after, _ = BROKEN[case]
    found = fit(table(v=before(rng, 120))).predict(file(table(1, v=after(rng, 1))))
    assert found["warning"].str.endswith("in 'v'").tolist() == [True]


def test_odd_rows_are_marked_and_change_no_other_row(fit, file, table, rng):
    homes = table(bedrooms=rng.integers(1, 6, 120).astype(float), kind=among("a", "b")(rng, 120))
    homes["y"] += 300 + 8 * homes["bedrooms"]
    model = fit(homes)
    clean = model.predict(file(homes))
    homes.loc[0, "bedrooms"], homes.loc[[0, 1], "kind"], homes.loc[2, "x"] = -999, "boat", None
    found = model.predict(file(homes))
    assert found["warning"][:3].tolist() == [
        "a value far out of range in 'bedrooms'; an unseen category in 'kind'",
        "an unseen category in 'kind'",
        "a blank in 'x'",
    ]
    assert homes["y"].min() < found["prediction"][0] < homes["y"].max()
    pd.testing.assert_frame_equal(found[3:], clean[3:])


def test_a_file_of_one_task_is_held_to_that_tasks_rows(fit, file, table, rng):
    small = table(12, site="small", v=normal(0.01, 0.001)(rng, 12), w=None)
    rest = table(1500, v=normal(100, 10)(rng, 1500), w=normal(0, 1)(rng, 1500))
    model = fit(pd.concat([rest, small]))
    assert set(model.predict(file(small))["warning"]) == {""}
    with pytest.raises(InputError, match=r"'v' runs .* 'w' is blank"):
        model.predict(file(small.assign(site="north")))


def test_a_new_task_may_differ_but_a_known_target_keeps_its_unit(fit, file, table, rng):
    model = fit(table(v=normal(10, 1)(rng, 120), town=among("a", "b")(rng, 120)))
    other = table(v=normal(50, 5)(rng, 120), town="c", site="west")
    model.update(file(other.assign(y=1000 * other["y"])))
    model.predict(file(other))
    with pytest.raises(InputError, match="column 'y' runs"):
        model.update(file(table(v=10, town="a", y=normal(0, 3000)(rng, 120))))
    with pytest.raises(InputError, match="column 'v' runs"):
        model.update(file(other.assign(site="coast", v=1000 * other["v"])))


def test_periods_go_on_but_sorted_names_do_not(fit, file, table, rng):
    periods = fit(table(v=in_turn("Q1", "Q2", "Q3")(rng, 120)))
    assert set(periods.predict(file(table(v="Q4")))["warning"]) == {"an unseen category in 'v'"}
    with pytest.raises(InputError, match="unseen"):
        fit(table(v=in_turn("a", "b", "c")(rng, 120))).predict(file(table(v="d")))


def test_a_question_that_one_year_did_not_ask_may_be_blank_again(fit, file, table, rng):
    years = np.resize([2020, 2021, 2022], 120)
    answers = np.where(years == 2021, None, rng.random(120))
    panel = table(site=np.arange(120) // 6, year=years, v=answers)
    assert len(fit(panel, time="year").predict(file(panel[years == 2021]))) == 40


def test_a_wild_cell_in_an_update_does_not_become_usual(fit, file, table):
    model, wild = fit(table()), file(table(1, x=-999))
    model.update(wild)
    assert model.predict(wild)["warning"][0] == "a value far out of range in 'x'"


def test_a_sparse_files_features_are_checked(lmtl, rng, workspace):
    for name, unit in [("first.svm", 1), ("further.svm", 1000)]:
        rows = enumerate(rng.normal(size=(60, 2)))
        lines = [f"{int(a > 0)} qid:{i % 3} 1:{a} 4:{b * unit}\n" for i, (a, b) in rows]
        (workspace / name).write_text("".join(lines))
    lmtl("fit --data first.svm --model m.lmtl --learner pa")
    assert lmtl("predict --data first.svm --model m.lmtl").code == 0
    assert "'feature 4' runs" in lmtl("predict --data further.svm --model m.lmtl").err


def test_the_commands_stop_write_nothing_and_go_on_when_told(lmtl, fit, file, table, workspace):
    fit(table()).save("m.lmtl")
    blank = file(table(30, x=None))
    for line in ("predict --out out.csv", "fit --update"):
        done = lmtl(f"{line} --model m.lmtl --data", blank)
        assert (done.code, "'x' is blank in 30 of 30 rows" in done.err) == (2, True)
    assert not (workspace / "out.csv").exists() and not FileModel.load("m.lmtl").updates
    done = lmtl("predict --accept-shift --model m.lmtl --data", blank)
    assert pd.read_csv(io.StringIO(done.out))["warning"].tolist() == ["a blank in 'x'"] * 30
    assert lmtl("fit --update --accept-shift --model m.lmtl --data", blank).code == 0


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("dose", None, "blank"),
        ("dose", 5000.0, "unit"),
        ("kind", "z", "unseen"),
        ("note", "hm", "word"),
    ],
)
def test_a_model_of_format_1_is_checked_too(file, pytestconfig, column, value, message):
    folder = pytestconfig.rootpath / "tests/stored/format-1"
    model, rows = FileModel.load(folder / "file.lmtl"), pd.read_csv(folder / "rows.csv")
    assert set(model.predict(file(rows))["warning"]) == {""}
    with pytest.raises(InputError, match=f"column '{column}' .*{message}"):
        model.predict(file(rows.assign(**{column: value})))


def test_what_training_saw_is_not_odd(fit, file, table, rng):
    rows = table(600, v=rng.lognormal(sigma=2, size=600))
    rows.loc[[5, 300], "x"], rows.loc[7, "x"] = None, -999
    model = fit(rows)
    assert set(model.predict(file(rows))["warning"]) == {""} and not model.notes
    rows.loc[:40, "x"], rows.loc[50, "x"], rows.loc[50, "v"] = None, -500, 9 * rows["v"].max()
    warnings = model.predict(file(rows))["warning"]
    assert warnings[0] == "a blank in 'x'" and warnings[50].count("far out of range") == 2
