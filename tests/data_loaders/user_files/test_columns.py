"""Numbers, dates, task ids, and which role a column gets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmtl import InputError
from lmtl.data_loaders.user_files.cells.number_cells import to_number


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1e3", "+.5", "5."], {}, [1000, 0.5, 5]),
        (["1,234.5", "1,200"], {}, [1234.5, 1200]),
        (["1.234,5", "1.200"], {}, [1234.5, 1200]),
        (["1\u00a0234,5", "1'200"], {}, [1234.5, 1200]),
        (["1 234", "5"], {}, [1234, 5]),
        (["0,125", "1,250"], {}, [0.125, 1.25]),
        (["1,234,567", "1,250"], {}, [1234567, 1250]),
        (["\u22121.5", "(2)", "１２"], {}, [-1.5, -2, 12]),
        (["5%", "12.5 %", "0"], {}, [0.05, 0.125, 0]),
        (["$1,200.50", "-$3"], {}, [1200.5, -3]),
        (["1.5-", "2-", "3"], {}, [-1.5, -2, 3]),
        ([f"{n},5 kg" for n in range(12)], {}, np.arange(12) + 0.5),
        ([f"{n}°C" for n in range(-6, 6)], {}, range(-6, 6)),
        (["1 day", "2 days"], {"numeric": ["x"]}, [1, 2]),
        (["1.234", "5"], {}, [1.234, 5]),
        (["1,234", "5"], {"separator": ";"}, [1.234, 5]),
        (["1,234", "5"], {"decimal": "."}, [1234, 5]),
        (["1.234", "5"], {"decimal": ","}, [1234, 5]),
        (["NA", "#N/A", "?", "2"], {}, [np.nan, np.nan, np.nan, 2]),
        (["-999.0", "ND", "-9990"], {"missing": ["-999", "nd"]}, [np.nan, np.nan, -9990]),
    ],
)
def test_numbers(read_columns, cells, options, expected):
    numbers = read_columns({"x": cells}, **options).data.inputs.numbers
    np.testing.assert_array_equal(numbers[:, -1], expected)


@given(st.floats(-1e15, 1e15))
def test_any_number_survives_either_style_of_grouping(value):
    english = f"{value:,.3f}"
    german = english.translate(str.maketrans(",.", ".,"))
    assert to_number(english, ".") == to_number(german, ",") == float(f"{value:.3f}")


@pytest.mark.parametrize(("other", "expected"), [("0.5", 1234), ("0,5", 1.234)])
def test_other_columns_show_the_decimal_mark(read_columns, other, expected):
    data = read_columns({"x": ["1,234", "5"], "z": [other, "1"]}).data
    assert data.inputs.numbers[0, -1] == expected


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1", "two", "3"], {}, "row 3, column 'x': 'two' is not a finite number.*--categorical"),
        (["1", "2", "<LOD", "<LOD", "<LOD"], {}, "row 4, column 'x': '<LOD'"),
        (["1", "1", "1", "high"], {}, "row 5, column 'x': 'high'"),
        (["1", "2", "1_000"], {}, "'1_000'"),
        (["1", "inf"], {}, "'inf' is not a finite"),
        (["1", "1e999"], {}, "'1e999' is not a finite"),
        (["1,5", "2.5", "3.5"], {}, "row 2, column 'x': '1,5'"),
        (["5%", "6%", "7"], {}, "row 4, column 'x': '7' has another unit"),
        ([f"{n} kg" for n in range(12)] + ["300 g"], {}, "'300 g' has another unit"),
        (["5", "1,234"], {}, "row 3, column 'x': '1,234' may have .*--decimal"),
        (["5", "1.234"], {"separator": ";"}, "'1.234' may have .*--decimal"),
    ],
)
def test_a_doubtful_number_is_named(read_columns, cells, options, message):
    with pytest.raises(InputError, match=message):
        read_columns({"x": cells}, **options)


def test_a_stray_word_is_found_deep_in_a_long_column(read_columns):
    with pytest.raises(InputError, match="row 4323, column 'x': 'oops'"):
        read_columns({"x": ["oops" if row == 4321 else row / 7 for row in range(9000)]})


@pytest.mark.parametrize(
    ("name", "cell", "role", "note"),
    [
        ("x", lambda row: row % 7, "number", None),
        ("x", lambda row: row * row, "number", None),
        ("x", lambda row: "abc"[row % 3], "category", None),
        ("zip", lambda row: f"{row % 4 * 4109:05}", "category", None),
        ("month", lambda row: f"{row % 12 + 1:02}", "number", None),
        ("paid", lambda row: row % 2, "number", None),
        ("x", lambda row: f"review number {row}", "text", None),
        ("x", lambda row: f"P{row // 2 + row % 3 * 50}", None, "rarely repeat"),
        ("x", lambda row: 100 + row * 7 % 40, None, "numbers the rows"),
        ("Patient ID", lambda row: f"P{row % 5}", None, "named like an id"),
        ("userId", lambda row: row * row, None, "named like an id"),
        ("", lambda row: row * row, None, "named like an id"),
        ("x", lambda row: "", None, "is empty"),
        ("x", lambda row: "ok", None, "is always 'ok'"),
    ],
)
def test_roles(read_columns, name, cell, role, note):
    user = read_columns({name: [cell(row) for row in range(40)]})
    assert user.layout.features == {"z": "number"} | ({name: role} if role else {})
    assert [note in line for line in user.notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("cells", "role"),
    [
        ([f"c{row}" if row % 4 else "usual" for row in range(80)], "category"),
        ([f"patient{row // 2}" for row in range(79)], None),
        ([f"{a} {b}" for a in ["Ann", "Bob", "Cy", "Di"] for b in ["Lee", "Roe", "Poe"]], None),
        (
            [f"{a} {b}" for a in ["so", "too", "not", "very"] for b in ["good", "bad", "dull"]],
            "text",
        ),
        ([f"it was {row if row % 3 == 0 else 'fine'}" for row in range(90)], "text"),
        (["5 mg", "10 mg", "1 g"] * 9, "category"),
        ([f"{n}{seat}" for n in range(9) for seat in "AB"] * 5, "category"),
        (["not at all", "a little bit", "very much so"] * 30, "category"),
    ],
)
def test_words_are_skipped_only_if_they_have_nothing_to_teach(read_columns, cells, role):
    assert read_columns({"x": cells}).layout.features.get("x") == role


@pytest.mark.parametrize(
    "name",
    ["Unnamed: 0.1", "Unnamed: 0.1.1", "Unnamed: 0_x", "Unnamed..0", "level_0", "index", "...1",
     "rownames", "X", "X.1", "V1", "_c0", "n"],
)  # fmt: skip
def test_a_saved_index_is_skipped_even_after_filtering(read, name):
    index = np.sort(np.random.default_rng(0).choice(1500, 300, replace=False))
    rows = "".join(f"{each},a,{each % 7},{int(each > 700)}\n" for each in index)
    assert read(f"{name},t,x,y\n{rows}").layout.features == {"x": "number"}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("X", np.random.default_rng(0).normal(size=100)),
        ("X", np.random.default_rng(0).integers(10**6, size=100)),
        ("area", np.sort(np.random.default_rng(0).integers(10**6, size=100))),
        ("dose", np.arange(100) * 5),
    ],
)
def test_a_first_column_of_measurements_is_no_index(read, name, values):
    rows = "".join(f"{each},a,{row % 2}\n" for row, each in enumerate(values))
    assert read(f"{name},t,y\n{rows}").layout.features == {name: "number"}


def test_a_given_role_overrides_the_guess(read_columns):
    columns = {"id": [5, 9], "grade": ["1", "3+"], "word": ["ab", "cd"]}
    user = read_columns(columns, numeric="ID", categorical=["grade"], text=["word"], drop=["z"])
    assert user.layout.features == {"id": "number", "grade": "category", "word": "text"}


def test_task_ids_keep_their_meaning(read_columns):
    cells = ["007", "7", "7.0", "7.0e+00", "1.10", "1.1", "NA", "null", "=1+1", "1e5", "9" * 30]
    tasks = read_columns({"t": cells}).data.tasks.tolist()
    assert tasks == ["007", 7, 7, 7, *cells[4:]]


def test_letter_case_is_ignored_openly_unless_kept(read_columns):
    columns = {"t": ["bern", "Bern", "Bern", "Chur"]}
    user = read_columns(columns)
    assert user.data.tasks.tolist() == ["Bern", "Bern", "Bern", "Chur"]
    assert "'bern' and 'Bern' are one; to keep them apart, pass --keep-case" in user.notes[0]
    assert read_columns(columns, keep_case=["t"]).data.tasks.tolist() == columns["t"]


def test_ids_and_classes_in_which_case_counts_stay_apart(read_columns):
    ids = ["aB3x", "Ab3X", "k9"]
    assert read_columns({"t": ids}).data.tasks.tolist() == ids
    assert read_columns({"t": ["iPhone", "IPHONE", "1a", "1A"]}).data.n_tasks == 2
    assert read_columns({"y": list("abcdefghABCDEFGH") * 2}, task=None).data.n_tasks == 16


def test_genotypes_stay_apart(read_columns):
    cells = ["AA", "Aa", "aa", "AA"]
    assert read_columns({"x": cells}).data.inputs.categories[0].tolist() == cells


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["2024-02-01", "2024-01-31"], {}),
        (["2024/2/1", "2024/1/31"], {}),
        (["01/02/2024", "31/01/2024"], {}),
        (["2/1/24", "1/31/24"], {}),
        (["2/1/2024 12:00 AM", "1/31/2024 12:00 AM"], {}),
        (["01.02.2024", "31.01.2024"], {}),
        (["1 Feb 2024", "January 31, 2024"], {}),
        (["2024-02-01T02:00:00+02:00", "2024-01-31T00:00:00Z"], {}),
        (["01/02/2024", "31/01/2024"], {"date_order": "day-first"}),
    ],
)
def test_dates(read_columns, cells, options):
    time = read_columns({"when": cells}, time="when", **options).data.time
    assert np.array_equal(time, np.array(["2024-02-01", "2024-01-31"], "M8[D]"))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-01 10:00 UTC+2",
        "2024-03-01 10:00:00GMT+02:00",
        "2024-03-01 03:00 UTC-5",
        "2024-03-01 03:00 utc\u221205:00",
        "2024-03-01 1:30 PM GMT+5:30",
        "1 Mar 2024 09:00:00 GMT+0100 (Central European Time)",
        "Fri Mar 01 2024 09:00:00 GMT+0100",
        "Fri, 01 Mar 2024 08:00:00 GMT",
        "01.03.2024 10:00 +02",
        "2024-03-01T08:00:00.000Z",
    ],
)
def test_times_with_a_zone_are_put_in_utc(read_columns, cell):
    time = read_columns({"when": [cell, "2024-03-01 08:00 UTC"]}, time="when").data.time
    assert (time == np.datetime64("2024-03-01T08:00")).all()


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["10", "9"], {}),
        (["01.2025", "12.2024"], {}),
        (["2025-01", "2024-12"], {}),
        (["2025Q1", "2024Q4"], {}),
        (["01.02.2024", "02.01.2024"], {}),
        (["02/01/2024", "01/02/2024"], {"date_order": "month-first"}),
    ],
)
def test_times_sort_by_meaning(read_columns, cells, options):
    later, earlier = read_columns({"when": cells}, time="when", **options).data.time
    assert earlier < later


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "row 2, column 'when': '01/02/2024' .*--date-order"),
        (["31/01/2024", "01/31/2024"], "row 3, .* not a day-first date"),
        (["2024-01-01", "2024-02-30"], "row 3, .* not a date"),
        (["2024-01-01", "2024-01-02", "now"], "row 4, .* not a date"),
        (["2024-01-01", ""], "row 3, .* gives no time"),
        (["2024-01-01 10:00 IST", "2024-01-01 10:00 UTC"], "row 2, .* write an offset"),
        (["2024-01-01 10:00 CET+1", "2024-01-01 10:00 UTC"], "row 2, .* write an offset"),
        (["2024-01-01 10:00 UTC+5.5", "2024-01-01 10:00 UTC"], "row 2, .* write an offset"),
        (["2024-01-01 10:00+02:00", "2024-01-01 10:00"], "row 3, .* has no time zone, unlike"),
        (["early", "late"], "--time takes numbers, or dates"),
    ],
)
def test_a_doubtful_time_is_named(read_columns, cells, message):
    with pytest.raises(InputError, match=message):
        read_columns({"when": cells}, time="when")
