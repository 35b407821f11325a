"""A further file's numbers and dates mean what the first file's did, whatever their neighbours."""

from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lmtl import InputError

PERCENTS = ["1%", "25%", "50%"]
GROUPED = {"x": ["2.311", "3.093", "3.865"], "z": ["0,83", "0,53", "1"]}


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        (GROUPED, {"x": ["2.500"]}, [2500]),
        (GROUPED, {"x": ["1.500", "2.500"], "z": ["0,5", "1"]}, [1500, 2500]),
        (GROUPED, {"x": ["2,500", "2500"], "z": ["0.5", "1"]}, [2500, 2500]),
        ({"x": ["1.5", "2.25"]}, {"x": ["2.500"], "z": ["0,5"]}, [2.5]),
        ({"x": ["1.5", "2.25"]}, {"x": ["2,500"]}, [2.5]),
        ({"x": ["1.5", "2.25"]}, {"x": ["0,125", "2,500"]}, [0.125, 2.5]),
        ({"x": ["1,5", "2,25"]}, {"x": ["2.500"]}, [2.5]),
        ({"x": ["1,5", "2,25"]}, {"x": ["2,500"]}, [2.5]),
        ({"x": ["1,200.5", "3"]}, {"x": ["2,500"]}, [2500]),
        ({"x": [1500, 4000]}, {"x": ["2.500"]}, [2500]),
        ({"x": [1500, 4000]}, {"x": ["2,500"]}, [2500]),
        ({"x": [1, 4000], "z": ["0.5", 1]}, {"x": ["2,500"]}, [2500]),
        ({"x": PERCENTS}, {"x": [26, 1, 0, "", 55]}, [0.26, 0.01, 0, np.nan, 0.55]),
        ({"x": PERCENTS}, {"x": [0.25, 0.1]}, [0.25, 0.1]),
        ({"x": PERCENTS}, {"x": ["26 %"]}, [0.26]),
        ({"x": [1, 25, 50]}, {"x": ["26%", "1%"]}, [26, 1]),
        ({"x": [0.001, 0.25, 1]}, {"x": ["26%", "1%"]}, [0.26, 0.01]),
        ({"x": ["$5", "$7"]}, {"x": [6]}, [6]),
        ({"x": [f"{n}.5 kg" for n in range(12)]}, {"x": ["2,500 kg"]}, [2.5]),
        ({"x": [5, 7]}, {"x": ["₹6"]}, [6]),
        ({"x": [0, 1]}, {"x": ["TRUE", "false", ""]}, [1, 0, np.nan]),
        ({"x": [0, 1]}, {"x": ["N", "Y"]}, [0, 1]),
    ],
)
def test_numbers_are_read_as_the_first_files_were(read_columns, read_later, first, later, expected):
    assert_allclose(read_later(read_columns(first), later).inputs.numbers[:, -1], expected)


@pytest.mark.parametrize(
    ("first", "later", "message"),
    [
        (["1.5", "2500.5"], ["2.500", "1.234,5"], "'2.500' may have decimals .*--decimal"),
        (["1,5", "2500,5"], ["2.500"], "'2.500' may have decimals"),
        (["0.1%", "50%"], ["0.3"], "'0.3' may be a percentage or a fraction; .* with %"),
        (PERCENTS, [26, 0.25], "may be a percentage or a fraction"),
        (["$5", "$7"], ["€6"], r"'€6' is not in \$"),
        ([f"{n} kg" for n in range(12)], ["300 g"], "'300 g' is not in kg"),
        ([-1, 1], ["True", "False"], "'True' is not a finite number"),
        ([0, 1, 2], ["no", "yes"], "'no' is not a finite number"),
    ],
)
def test_a_doubtful_number_is_named(read_columns, read_later, first, later, message):
    with pytest.raises(InputError, match=f"column 'x': .*{message}"):
        read_later(read_columns({"x": first}), {"x": later})


def test_the_user_can_name_a_further_files_mark(read_columns, read_later):
    rows = read_later(read_columns({"x": [1.5, 2500.5]}), {"x": ["2.500", "1,5"]}, decimal=",")
    assert rows.inputs.numbers[:, -1].tolist() == [2500, 1.5]


def test_a_measured_target_keeps_its_style_too(read_columns, read_later):
    later = read_later(read_columns({"y": PERCENTS}), {"y": [30, 40]}, labelled=True)
    assert_allclose(later.y, [0.3, 0.4])


def test_no_neighbour_changes_a_rows_value(read_columns, read_later):
    cells = ["2.500", "2,500", "0,5", "0.5", "1.234,5", "1,234.5", "1", "30", "30%", "0.3"]
    firsts = [["1.5", "3"], ["1,5", "3000"], ["1.234,5", "2"], [1, 4000], PERCENTS, ["0.1%", "99%"]]
    n_compared = 0
    for first in firsts:
        user, values = read_columns({"x": first}), {cell: [] for cell in cells}
        for cell in cells:
            for other in {cell, *cells[2:4], *cells[7:]}:
                with suppress(InputError):
                    rows = read_later(user, {"x": [cell, other], "z": [1, other]})
                    values[cell].append(rows.inputs.numbers[0, -1])
        assert all(len(set(each)) <= 1 for each in values.values())
        n_compared += sum(map(len, values.values()))
    assert n_compared > 120


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        ("31/01/2024", "01/02/2025", "2025-02-01"),
        ("01/31/2024", "01/02/2025", "2025-01-02"),
        ("01.31.2024", "01.02.2025", "2025-01-02"),
        ("31/01/2024", "01/31/2025", "2025-01-31"),
    ],
)
def test_dates_keep_their_order(read_columns, read_later, first, later, expected):
    user = read_columns({"when": [first] * 2}, time="when")
    assert read_later(user, {"when": [later]}, labelled=True).time == np.datetime64(expected)


def test_dates_in_the_other_order_need_the_users_word(read_columns, read_later):
    user = read_columns({"when": ["31/01/2024"] * 2}, time="when")
    later = {"when": ["01/02/2025", "01/31/2025"]}
    with pytest.raises(InputError, match=r"the model's had day-first; pass --date-order"):
        read_later(user, later, labelled=True)
    rows = read_later(user, later, labelled=True, date_order="month-first")
    assert rows.time[0] == np.datetime64("2025-01-02")
