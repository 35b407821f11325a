import numpy as np
import pytest

from lmtl import InputError

WIDE = {"task": None, "targets": ["y", "w"], "drop": ["t"]}


@pytest.mark.parametrize(
    "pair",
    [
        ("0", "1"),
        ("-1", "+1"),
        ("1", "2"),
        ("9", "10"),
        ("0.0", "1.0"),
        ("no", "Yes"),
        ("FALSE", "TRUE"),
        ("nein", "ja"),
        ("-", "+"),
        ("inactive", "active"),
        ("not fraud", "fraud"),
        ("ham", "spam"),
    ],
)
def test_the_positive_class(read_columns, pair):
    user = read_columns({"y": [pair[1], pair[0], "NA", pair[1].swapcase()]})
    assert (user.data.problem, user.data.y.tolist()) == ("classification", [1, 0, 1])
    assert user.layout.targets[0].spellings == pair


def test_the_positive_class_can_be_chosen(read_columns):
    assert read_columns({"y": [0, 1]}, positive=0).data.y.tolist() == [1, 0]
    user = read_columns({"y": ["cat", "dog", "eel"]}, positive="Dog")
    assert user.data.y.tolist() == [0, 1, 0]
    assert user.layout.targets[0].spellings == ("not dog", "dog")


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ([3, 1, 2, 5], {}),
        ([row / 7 for row in range(300)], {}),
        ([2, 7], {"problem": "regression"}),
    ],
)
def test_regression_keeps_the_users_units(read_columns, values, options):
    data = read_columns({"y": values}, **options).data
    assert (data.problem, data.y.tolist()) == ("regression", values)


def test_wide_targets_have_gaps_and_their_own_labels(read_columns):
    columns = {"y": ["yes", "", "no", ""], "w": ["", "2", "1", ""], "v": ["no", "", "No", ""]}
    user = read_columns(columns, **WIDE | {"targets": ["y", "w", "v"]})
    assert (user.layout.form, user.data.tasks) == ("wide", None)
    assert user.data.task_names == ("y", "w", "v")
    np.testing.assert_array_equal(user.data.y, [[1, np.nan, 0], [np.nan, 1, np.nan], [0, 0, 0]])
    assert "Tasks: one for each target, with 3 labels missing." in user.describe()


def test_wide_regression(read_columns):
    user = read_columns({"y": [1.5, 2, 3, 4], "w": [4, "", 6, 7]}, **WIDE)
    np.testing.assert_array_equal(user.data.y.T, [[1.5, 2, 3, 4], [4, np.nan, 6, 7]])
    assert "Target: 'y', 'w'; numbers from 1.5 to 7." in user.describe()


@pytest.mark.parametrize("classes", [("cat", "Dog", "eel"), ("2", "9", "10")])
def test_many_classes_become_tasks(read_columns, classes):
    user = read_columns({"y": classes[::-1] * 2}, task=None)
    assert (user.layout.form, user.data.task_names) == ("one-against-rest", classes)
    assert user.data.y.tolist() == [[0, 0, 1], [0, 1, 0], [1, 0, 0]] * 2


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"y": ["yes", "no"] * 3 + ["yse"]}, {}, "row 8, column 'y': 'yse' is rare among"),
        ({"y": ["yes", "no"] * 3 + ["yse"]}, {"task": None}, "row 8, .*--problem classification"),
        ({"y": [0, 1] * 3 + [11]}, {}, "row 8, column 'y': '11' is rare.*--problem regression"),
        ({"y": [0, 1, -999, -999, 9]}, {}, "'-999' is odd among .* '0' or '1'.*--missing"),
        ({"y": [1.5, 2.5, 3.5, "high"]}, {}, "row 5, column 'y': 'high' is not a finite number"),
        ({"y": [1, 2, 3]}, {"problem": "classification"}, "3 classes in 3 rows"),
        ({"y": [1, 1, ""]}, {}, "every label of 'y' is '1'"),
        ({"y": ["", ""]}, {}, "no row has a label"),
        ({"y": [0, 1]}, {"task": None}, "just one task; .*--task"),
        ({"y": [0.5, 1.5, 2.5] * 2}, {"task": None}, "just one task"),
        ({"y": list("abcdef")}, {"task": None}, "6 classes in 6 rows"),
        ({"y": ["no", "yes"]}, {"positive": "yess"}, "did you mean 'yes'"),
        ({"y": [0, 1]}, {"positive": "1", "problem": "regression"}, "--positive names a class"),
        ({"w": [0, 1]}, {"targets": ["y", "w"]}, "leave out --task"),
        ({"w": [1.5, 2, 3, 4]}, WIDE, "'y' has two classes, but 'w'"),
        ({"w": ["", ""]}, WIDE, "the target 'w' has no labels"),
    ],
)
def test_a_doubtful_target_is_named(read_columns, columns, options, message):
    with pytest.raises(InputError, match=message):
        read_columns(columns, **options)
