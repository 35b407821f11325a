import numpy as np
import pandas as pd
import pytest

from lmtl import InputError
from lmtl.arrays import as_array
from lmtl.labels import encode_labels, find_problem, is_labelled

CLASSES, NUMBERS = ("classification",), ("regression",)
BOTH = CLASSES + NUMBERS


@pytest.mark.parametrize(
    "y",
    [
        [1, np.nan, 0],
        [True, None, False],
        ["nan", np.nan, "NA"],
        pd.Series(["b", None, "a"]),
        pd.Series(["b", None, "a"], dtype="category"),
        pd.Series([2, None, 1], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        np.ma.masked_equal([1, -99, -1], -99),
        np.array([1, np.nan, 0], np.float16),
    ],
)
def test_gaps_are_no_label_and_the_greater_label_is_positive(y):
    labels = as_array(y, "y")
    assert is_labelled(labels).tolist() == [True, False, True]
    known = labels[[0, 2]]
    _, classes = find_problem(known, BOTH)
    assert classes.tolist() == known[::-1].tolist()
    assert encode_labels(known, "classification", classes).tolist() == [1, -1]
    assert encode_labels(known[1:], "classification", classes).tolist() == [-1]


@pytest.mark.parametrize(
    ("y", "problems", "choice", "classes", "expected"),
    [
        ([1, 2, 3], BOTH, "auto", None, ("regression", None)),
        ([1, 2], NUMBERS, "auto", None, ("regression", None)),
        ([1, 2], BOTH, "count", None, ("count", None)),
        ([1], BOTH, "auto", (1, 0), ("classification", [0, 1])),
        ([1], BOTH, "auto", (1, 0, 2), ("multiclass", [0, 1, 2])),
        ([3, 2, 1], CLASSES, "auto", None, ("multiclass", [1, 2, 3])),
        ([3, 2, 1], BOTH, "classification", None, ("multiclass", [1, 2, 3])),
        ([2, 1], BOTH, "multiclass", None, ("multiclass", [1, 2])),
        (list("cab"), BOTH, "auto", None, ("multiclass", list("abc"))),
    ],
)
def test_the_problem_follows_the_labels_and_the_learner(y, problems, choice, classes, expected):
    problem, found = find_problem(as_array(y, "y"), problems, choice, classes)
    assert (problem, None if found is None else found.tolist()) == expected


@pytest.mark.parametrize(
    ("y", "problems", "classes", "message"),
    [
        ([1, 1], BOTH, None, 'pass classes=, or set problem="regression"'),
        ([1, 1], CLASSES, None, "pass classes=$"),
        ([1, 2.5, 3], CLASSES, None, "3 distinct labels"),
        (list(map(str, range(1001))), BOTH, None, "1001 distinct labels"),
        ([1, "a"], BOTH, None, "mixes text and numbers"),
        ([1, np.inf], BOTH, None, "infinite"),
        (np.array([1, np.inf], object), BOTH, None, "infinite"),
        ([1], BOTH, [1, np.nan], "two or more labels"),
        ([1], NUMBERS, [0, 1], "problem is regression"),
    ],
)
def test_unclear_classes_are_refused(y, problems, classes, message):
    with pytest.raises(InputError, match=message):
        find_problem(as_array(y, "y"), problems, "auto", classes)


@pytest.mark.parametrize(
    ("y", "classes", "message"),
    [
        ([0, 2], np.array([0, 1]), "the label 2,"),
        ([2], np.array([0, 1]), "the label 2,"),
        (["1"], np.array([0, 1]), "the label '1',"),
        (["high"], None, "must hold numbers"),
        ([1j], None, "must hold numbers"),
        ([1, 1e200], None, "1e\\+200"),
    ],
)
def test_stray_labels_are_named(y, classes, message):
    with pytest.raises(InputError, match=message):
        encode_labels(
            as_array(y, "y"), "regression" if classes is None else "classification", classes
        )
