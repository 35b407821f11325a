import numpy as np
import pytest

from lmtl import InputError
from lmtl.data_loaders.user_files import read_rows
from lmtl.saving.encoding import decode, encode, mapped, restore

FIRST = "t,x,colour,s,y\nBern,1,red,good film,Yes\n7,2,blue,bad film,No\nBern,4,red,so so,No\n"


@pytest.fixture
def first(read):
    return read(FIRST, text=["s"], missing=["nd"])


@pytest.fixture
def further(write):
    return lambda content, user, **options: read_rows(write(content), user.layout, **options)


def test_a_saved_layout_and_preprocessor_read_a_rearranged_file(first, write):
    arrays = []
    saved = encode([first.layout, first.data.fit_preprocessor(np.arange(3))], arrays, "")
    layout, fitted = mapped(decode(saved, arrays.__getitem__), restore)
    assert layout == first.layout
    content = "Title\nS;extra;Colour;X;T\nso so;?;RED;4,0;bern\nbad film;x;blue;ND;7.0\n"
    rows = read_rows(write(content), layout, labelled=False)
    assert (rows.tasks.tolist(), rows.y, rows.row_numbers) == (["Bern", 7], None, (3, 4))
    assert np.array_equal(fitted.transform(rows.inputs).toarray(), first.data.X[[2, 1]].toarray())


def test_rows_to_predict_are_all_kept_whatever_their_labels(first, further):
    rows = further("t,x,colour,s,y\nnew,1,2,3,maybe\n7,,,,\n", first, labelled=False)
    assert rows.tasks.tolist() == ["new", 7]


def test_an_update_may_show_one_class_and_new_tasks(first, further):
    rows = further("t,x,colour,s,y\nChur,1,,,YES\n7,1,,,\nchur,2,,,yes\n", first, labelled=True)
    assert (rows.y.tolist(), rows.tasks.tolist()) == ([1, 1], ["Chur", "Chur"])
    assert rows.layout.task_names == (7, "Bern", "Chur")
    assert rows.notes == ("Skipped 1 row with no label: 3.", "New tasks: 'Chur'.")


def test_a_regression_update_with_two_values_stays_regression(read, further):
    user = read("t,x,y\na,1,1.5\na,2,2.5\na,3,9\n")
    assert further("t,x,y\na,1,5\na,2,7\n", user, labelled=True).y.tolist() == [5, 7]


@pytest.mark.parametrize(
    "rows", ["Shell,1\nEsso,1\nTotal,1", "Shell,1\nEsso,1\nTOTAL,2", "Shell,1\nEsso,1\n\nTotal,"]
)
def test_a_known_task_is_never_a_footer(read, further, rows):
    user = read("t,x,y\nTotal,1,0\nShell,2,1\nEsso,3,1\n")
    later = further(f"t,x\n{rows}\n", user, labelled=False)
    assert later.tasks.tolist() == ["Shell", "Esso", "Total"]


def test_a_known_category_is_never_a_footer(read, further):
    user = read("c,t,x,y\n" + "average,a,1,0\ngood,a,2,1\n" * 2)
    assert further("c,t,x\ngood,a,1\naverage,a,\n", user, labelled=False).row_numbers == (2, 3)


def test_an_update_wakes_the_idle_columns_that_now_say_something(read_columns, read_later):
    user = read_columns({"a": ["", ""], "b": ["old", "old"], "c": ["", ""], "d": ["same"] * 2})
    later = {"a": [1.5, 2], "b": ["new", "new"], "c": ["NA", ""], "d": ["Same"] * 2}
    assert read_later(user, later).layout == user.layout
    rows = read_later(user, later, labelled=True)
    assert rows.layout.features == {"z": "number", "a": "number", "b": "category"}
    assert rows.layout.idle == {"c": "", "d": "same"}
    assert rows.inputs.numbers[:, 1].tolist() == [1.5, 2]


def test_a_wide_update_may_lack_targets_and_add_others(read, further):
    user = read("x,a,b\n1,no,1\n2,yes,2\n", task=None, targets=["a", "b"])
    rows = further("c,B,x\nyes,2,5\n", user, labelled=True, targets=["b", "c"])
    assert (rows.tasks, rows.layout.task_names) == (None, ("a", "b", "c"))
    np.testing.assert_array_equal(rows.y, [[np.nan, 1, 1]])
    with pytest.raises(InputError, match="'x' cannot be a target"):
        further("a,x\nyes,1\n", user, labelled=True, targets=["x"])


def test_a_new_class_is_a_new_last_task(read, further):
    user = read("x,y\n" + "1,cat\n2,dog\n3,eel\n" * 2, task=None)
    rows = further("x,y\n1,DOG\n2,ant\n", user, labelled=True)
    assert rows.layout.task_names == ("cat", "dog", "eel", "ant")
    assert rows.y.tolist() == [[0, 1, 0, 0], [0, 0, 0, 1]]


def test_svmlight_columns_line_up_with_the_first_file(read, further):
    user = read("1 qid:1 1:1 3:1\n-1 qid:1 2:1\n")
    narrow = further("-1 qid:2 2:5\n", user, labelled=True)
    assert (narrow.inputs.numbers.toarray().tolist(), narrow.y.tolist()) == ([[0, 5, 0]], [0])
    wide = further("qid:1 0:9 3:2 8:9\n", user, labelled=False)
    assert wide.inputs.numbers.toarray().tolist() == [[0, 0, 2]]
    assert wide.notes == ("Ignored features outside the model's, 1 to 3.",)
    assert further("1 qid:1 5:9\n", user, labelled=True).layout.matrix_columns == (1, 6)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("t,x,s,y\n7,1,a,No\n", {}, "unknown column 'colour'"),
        ("t,x,colour,s\n7,1,a,b\n", {}, "unknown column 'y'"),
        ("t,x,colour,s,y\n7,one,a,b,No\n", {}, "row 2, column 'x': 'one'"),
        ("t,x,colour,s,y\n7,1,a,b,2\n", {}, "row 2, column 'y': '2' is none of .* 'No', 'Yes'"),
        ("t,x,colour,s,y,w\n7,1,a,b,No,1\n", {"targets": ["w"]}, "target is 'y', not 'w'"),
        ("1 qid:1 1:1\n", {}, "fitted on named columns"),
    ],
)
def test_a_file_that_does_not_fit_the_model(first, further, content, options, message):
    with pytest.raises(InputError, match=message):
        further(content, first, labelled=True, **options)
