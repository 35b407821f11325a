import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmtl import InputError
from lmtl.task_ids import UNSEEN, TaskIndex, as_task_ids


@given(st.lists(st.integers(-3, 3) | st.text("0 7aü", max_size=2), min_size=1), st.integers(1, 80))
def test_codes_lead_back_to_the_ids(tasks, repeats):
    tasks, index = tasks * repeats, TaskIndex()
    ids = as_task_ids(tasks, len(tasks))
    codes = index.add(ids)
    assert index.ids == list(dict.fromkeys(tasks))
    assert [index.ids[code] for code in codes] == tasks
    assert (index.look_up(ids) == codes).all()


def test_sorting_puts_numbers_first_and_keeps_earlier_codes():
    index = TaskIndex({"z": 0})
    index.add(as_task_ids(["b", 10, "a", 2, "z"], 5), sort=True)
    assert index.ids == ["z", 2, 10, "a", "b"]
    index.truncate(2)
    assert index.look_up(as_task_ids([2, 10], 2)).tolist() == [1, UNSEEN]


@pytest.mark.parametrize("n_rows", [1, 2, 100])
@pytest.mark.parametrize("task", [3, 3.0, np.int8(3), np.float32(3)])
def test_one_id_stands_for_every_row_whatever_its_number_type(task, n_rows):
    index = TaskIndex({"a": 0})
    assert index.add(as_task_ids(task, n_rows)).tolist() == [1] * n_rows
    assert repr(index.ids) == "['a', 3]"


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize("tasks", [[1, 1.5], [1, np.nan], ["a", np.nan], ["a", None]])
def test_other_ids_are_refused_and_add_nothing(tasks, repeats):
    index = TaskIndex()
    with pytest.raises(InputError, match="every row needs a task id"):
        index.add(as_task_ids(tasks * repeats, 2 * repeats))
    assert not index.ids


def test_the_number_of_ids_is_checked():
    assert as_task_ids([[1], [2]], 2).tolist() == [1, 2]
    with pytest.raises(InputError, match="must hold 3 ids"):
        as_task_ids([1], 3)


@pytest.mark.parametrize(
    ("known", "given"), [(1, "1"), ("1", 1), ("007", 7), (7, "007"), ("-2", -2.0)]
)
def test_a_number_and_its_text_are_one_task_in_a_later_call(known, given):
    index = TaskIndex({"other": 0, known: 1})
    assert index.look_up(as_task_ids(given, 1)) == index.add(as_task_ids(given, 1)) == 1
    assert index.ids == ["other", known]


def test_a_number_that_fits_two_tasks_is_refused():
    with pytest.raises(InputError, match="could be '07' or '007'"):
        TaskIndex({"07": 0, "007": 1}).look_up(as_task_ids(7, 1))
    assert TaskIndex({"07": 0, "7": 1}).look_up(as_task_ids(7, 1)) == 1


def test_a_call_that_spells_a_task_both_ways_means_two():
    assert TaskIndex({7: 0}).add(as_task_ids([7, "7"], 2)).tolist() == [0, 1]
