"""Codes that differ as typed stay apart, and a respelled one is matched where only one fits."""

import numpy as np
import pytest

from lmtl import InputError


def categories(rows):
    return rows.inputs.categories[0].tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["NA", "ZA", "", "BW"], ["na", "za", "", "bw"]),
        (["NA", "EMEA"], ["na", "emea"]),
        (["Na", "Cl", "K"], ["na", "cl", "k"]),
        (["N/A", "?", "", "red"], ["n/a", "?", "", "red"]),
        (["NA", "red", "blue"], ["", "red", "blue"]),
        (["NA", "NO", "YES"], ["", "no", "yes"]),
        (["250", "250.0", "250.00", "401.0"], ["250", "250.0", "250.00", "401"]),
        (["007", "07", "7", "1.1", "1.10"], ["007", "07", "7", "1.1", "1.10"]),
        (["AA", "Aa", "aa", "other"], ["AA", "Aa", "aa", "other"]),
        (["mW", "MW", "kW"], ["mW", "MW", "kW"]),
        (["Red", "RED", "red.", "blue"], ["red", "red", "red", "blue"]),
        (["True", "1", "no", "FALSE"], ["true", "true", "no", "no"]),
        (["T", "F", "Y", "N"], ["t", "f", "y", "n"]),
    ],
)
def test_the_first_files_categories(read_columns, cells, expected):
    assert categories(read_columns({"x": cells}, categorical=["x"]).data) == expected


def test_the_users_word_for_a_gap_is_never_a_code(read_columns):
    user = read_columns({"x": ["NA", "ZA", ""]}, categorical=["x"], missing=["NA"])
    assert categories(user.data) == ["", "za", ""]


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        (
            ["True", "False"],
            ["1", "0", "1.0", "yes", "F"],
            ["true", "false", "true", "true", "false"],
        ),
        (["Y", "N", ""], ["WAHR", "0", "NA"], ["y", "n", ""]),
        (["0", "1"], ["True", "no"], ["1", "0"]),
        (["yes", "no", "maybe"], ["True", "1", "F"], ["yes", "1", "f"]),
        (["M", "F"], ["0", "false"], ["0", "false"]),
        (["04109", "06108", "10115"], ["4109", "6108.0", "010115"], ["04109", "06108", "10115"]),
        (["007", "07"], ["7", "07"], ["7", "07"]),
        (["007", "7"], ["7.0", "007"], ["7", "007"]),
        (["250.10", "401"], ["250.1", "250,1", "401.0"], ["250.10", "250.10", "401"]),
        (["250", "250.0"], ["250.0", "250"], ["250.0", "250"]),
        (["1", "2"], ["1,000"], ["1,000"]),
        (["NA", "ZA"], ["NA", "", "null"], ["na", "", ""]),
        (["red", "NA"], ["", "NA"], ["", ""]),
    ],
)
def test_a_further_files_categories(read_columns, read_later, first, later, expected):
    user = read_columns({"x": first}, categorical=["x"])
    assert categories(read_later(user, {"x": later})) == expected
    assert [categories(read_later(user, {"x": [cell]}))[0] for cell in later] == expected


def test_an_update_keeps_its_new_categories(read_columns, read_later):
    user = read_columns({"x": ["04109", "06108"]}, categorical=["x"])
    update = read_later(user, {"x": ["4109", "01067"]}, labelled=True)
    assert update.layout.categories == {"x": ("04109", "06108", "01067")}
    assert update.notes == ("In the column 'x', read '4109' as '04109'.",)
    assert categories(read_later(update, {"x": ["1067"]})) == ["01067"]


def test_task_ids_that_lost_their_zeros(read_columns, read_later):
    user = read_columns({"t": ["007", "012", "5"]})
    for labelled in (False, True):
        rows = read_later(user, {"t": ["7", "12.0", "005", "8"]}, labelled=labelled)
        assert rows.tasks.tolist() == ["007", "012", 5, 8]
        assert rows.layout.task_names == (5, "007", "012", 8)


def test_only_an_update_tells_two_ids_apart_by_having_both(read_columns, read_later):
    user, later = read_columns({"t": ["007", "012"]}), {"t": ["007", "7"]}
    assert read_later(user, later).tasks.tolist() == ["007", "007"]
    assert read_later(user, later, labelled=True).tasks.tolist() == ["007", 7]


def test_a_task_id_that_fits_two_is_named(read_columns, read_later):
    with pytest.raises(InputError, match="row 2, column 't': '7' could be any of '007', '07'"):
        read_later(read_columns({"t": ["007", "07"]}), {"t": ["7"]})


@pytest.mark.parametrize(
    ("first", "later"),
    [(["False", "True"], [0, 1]), ([0, 1], ["no", "yes"]), (["N", "Y"], ["FALSE", "TRUE"])],
)
def test_labels_in_another_spelling(read_columns, read_later, first, later):
    assert read_later(read_columns({"y": first}), {"y": later}, labelled=True).y.tolist() == [0, 1]


def test_labels_1_and_2_are_not_true_and_false(read_columns, read_later):
    with pytest.raises(InputError, match="'True' is none of the classes"):
        read_later(read_columns({"y": [1, 2]}), {"y": ["True"]}, labelled=True)


@pytest.mark.parametrize(
    "classes", [("AS", "EU", "NA"), ("Cl", "K", "Na"), ("250", "250.0", "401"), ("007", "07", "7")]
)
def test_classes_that_differ_as_typed(read_columns, read_later, classes):
    user = read_columns({"y": [*classes, *classes, ""]}, task=None, problem="classification")
    assert (user.data.task_names, user.data.n_rows) == (classes, 6)
    assert np.array_equal(read_later(user, {"y": classes}, labelled=True).y, np.eye(3))


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["EU", "NA", ""], {}, [0, 1]),
        (["EU", "NA", "AS"], {"positive": "NA"}, [0, 1, 0]),
        (["CR", "NA", "PD"], {"missing": ["NA"]}, [0, 1]),
        (["NO", "NA", "YES"], {}, [0, 1]),
        (["0", "1", "1.0"], {}, [0, 1, 1]),
        (["False", "True", "0", "1"], {}, [0, 1, 0, 1]),
    ],
)
def test_two_classes(read_columns, cells, options, expected):
    assert read_columns({"y": cells}, **options).data.y.tolist() == expected


def test_na_that_may_be_a_third_class_is_named(read_columns):
    with pytest.raises(InputError, match=r"'NA' may be a class or a gap .*--missing NA"):
        read_columns({"y": ["CR", "PD", "NA"]})
