import pytest

from lmtl.data_loaders.user_files import read_rows
from lmtl.errors import InputError

TABLE = "Assays 2024\nx,w[1],w1,tox_a1,tox_a2,Tox_b\n1.5,1,0,0,1,1\n2.5,0,1,1,0,0\n"


@pytest.mark.parametrize(
    ("targets", "drop", "tasks", "features"),
    [
        ("tox_*", (), "tox_a1 tox_a2 Tox_b", "x w[1] w1"),
        ("tox_a?", "tox_*", "tox_a1 tox_a2", "x w[1] w1"),
        ("tox_*", "*b", "tox_a1 tox_a2", "x w[1] w1"),
        ("tox_*", "*1", "tox_a2 Tox_b", "x w[1]"),
        ("tox_*", "w[1]", "tox_a1 tox_a2 Tox_b", "x w1"),
        (["w1", "tox_b"], "[tw]*", "w1 Tox_b", "x"),
    ],
)
def test_patterns(read, targets, drop, tasks, features):
    layout = read(TABLE, task=None, targets=targets, drop=drop).layout
    assert (list(layout.task_names), list(layout.features)) == (tasks.split(), features.split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": ["tox_*", "tax_*"]}, r"no column matches 'tax_\*'"),
        ({"targets": "tox_*", "drop": "z*"}, r"no column matches 'z\*'"),
        ({"targets": "tox_*", "drop": "tox*"}, "other options take every column"),
    ],
)
def test_a_pattern_must_match(read, options, message):
    with pytest.raises(InputError, match=message):
        read(TABLE, task=None, **options)


def test_an_update_with_the_same_pattern_adds_only_new_columns(read, write):
    first = read(TABLE, task=None, targets="*", numeric="x", drop="w*")
    later = write("x,w1,tox_a1,tox_c\n1.5,1,0,1\n2.5,0,1,0\n")
    rows = read_rows(later, first.layout, labelled=True, targets="*")
    assert rows.layout.task_names == ("tox_a1", "tox_a2", "Tox_b", "tox_c")
