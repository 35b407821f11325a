import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

from lmtl.data_loaders.user_files import read_rows, read_task_data
from lmtl.errors import InputError

TWO = "x,y\n1.5,0\n2.5,1\n"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def files(contents):
        for name, content in contents.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    return files


@pytest.mark.parametrize(
    "path", ["d", "d/*", "**/*sv*", ["d/a.csv", Path("d/b.tsv.gz"), "d/a.csv"]]
)
def test_files_join_by_column_name_and_name_the_tasks(files, path):
    other = gzip.compress(b"Y\tX\tz\n1\t3,5\t7\n0\t4,25\t7.5\n")
    files({"d/a.csv": TWO, "d/b.tsv.gz": other, "d/README.md": "# d", "d/.a.csv": "?", "d/c": ""})
    user = read_task_data(path, targets="y")
    assert (user.data.tasks.tolist(), user.data.y.tolist()) == (list("aabb"), [0, 1, 1, 0])
    expected = [[1.5, np.nan], [2.5, np.nan], [3.5, 7], [4.25, 7.5]]
    assert np.array_equal(user.data.inputs.numbers, expected, equal_nan=True)
    assert list(user.data.sources) == ["a.csv", "b.tsv.gz"]
    assert (user.row_files[2], user.row_numbers[2]) == (str(Path("d/b.tsv.gz")), 2)
    assert read_rows("d/a.csv", user.layout, labelled=False).tasks.tolist() == ["a", "a"]


@pytest.mark.parametrize(
    ("first", "later", "tasks"),
    [
        (["a_train.csv", "b_train.csv"], "b_test.csv", ["a", "b", "b"]),
        (["a.t4.train", "b.t4.train"], "new/a.t4.test", ["a.t4", "b.t4", "a.t4"]),
        (["a/train.csv", "b/train.csv"], "b/test.csv", ["a", "b", "b"]),
        (["eye_test.csv", "eye.csv"], "ear_test.csv", ["eye_test", "eye", "ear_test"]),
        (["1.csv", "2.csv"], "3.csv", [1, 2, 3]),
    ],
)
def test_the_task_that_a_path_names(files, first, later, tasks):
    files(dict.fromkeys([*first, later], TWO))
    assert read_task_data(first, targets="y", test=later).data.tasks[::2].tolist() == tasks


def test_a_task_column_wins_over_the_names(files):
    files({"a.csv": "t,x,y\np,1,0\nq,2,1\n", "b.csv": "t,x,y\np,4,1\n"})
    assert read_task_data("*.csv", task="t", targets="y").data.tasks.tolist() == list("pqp")


def test_svmlight_files_of_different_widths(files):
    files({"a.svm": "1 1:2\n-1 2:3\n", "b.svm": "1 4:5\n-1 1:1\n"})
    user = read_task_data("*.svm")
    assert user.data.tasks.tolist() == list("aabb")
    assert user.data.inputs.numbers.toarray()[1:3].tolist() == [[0, 3, 0, 0], [0, 0, 0, 5]]
    assert read_rows("b.svm", user.layout, labelled=True).tasks.tolist() == ["b", "b"]


def test_a_partitioned_parquet_folder(files):
    frame = pd.DataFrame({"site": ["a/1", "007"] * 4, "x": np.arange(8) / 3, "y": [0, 0, 1, 1] * 2})
    frame.assign(year=[2020] * 4 + [2021] * 4).to_parquet("set", partition_cols=["site", "year"])
    files({"set/_SUCCESS": "", "set/.part.crc": "?"})
    user = read_task_data("set", task="site", targets="y")
    found = sorted(zip(user.data.inputs.numbers.tolist(), user.data.tasks, strict=True))
    assert found == [([row / 3, 2020 + row // 4], frame.site[row]) for row in range(8)]
    one = read_rows("set/site=007/year=2021", user.layout, labelled=False)
    assert (one.tasks.tolist(), one.inputs.numbers[:, 1].tolist()) == (["007"] * 2, [2021] * 2)
    with pytest.raises(InputError, match="name the column of task ids with --task"):
        read_task_data("set", targets="y")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("x,y\n1.5,0\n\noops,1\n", "b.csv, row 4, column 'x': 'oops'"),
        ("x,z\n4.5,0\n", "b.csv has no column 'y'"),
        ("1 1:2\n", "a.csv has named columns, so it cannot be joined with b.csv"),
    ],
)
def test_errors_name_the_file(files, other, message):
    files({"a.csv": TWO, "b.csv": other})
    with pytest.raises(InputError, match=message):
        read_task_data("*.csv", targets="y")


def test_a_glob_needs_a_match_and_a_real_name_wins(files):
    files({"a[1].csv": "t,x,y\np,1,0\nq,2.5,1\n"})
    assert read_task_data("a[1].csv", task="t", targets="y").row_files is None
    with pytest.raises(InputError, match=r"no data file in \*.tsv"):
        read_task_data("*.tsv", targets="y")


@pytest.mark.parametrize("separator", [",", ";", "\t", " ", "|"])
def test_no_header(write, separator):
    def written(*rows):
        return write("".join(separator.join(row.split()) + "\n" for row in rows))

    user = read_task_data(written("1 2 3", "0 2 4.5", "1 5 6"), header=False, task=2, targets=1)
    assert (user.data.y.tolist(), user.data.inputs.numbers.tolist()) == (
        [1, 0, 1],
        [[3], [4.5], [6]],
    )
    for rows in (["1 5 7", "0 2 8"], ["5 7", "2 8"]):
        later = read_rows(written(*rows), user.layout, labelled=False)
        assert (later.tasks.tolist(), later.inputs.numbers.tolist()) == ([5, 2], [[7], [8]])
    with pytest.raises(InputError, match="4 columns and no header, so it needs the 3"):
        read_rows(written("1 2 3 4"), user.layout, labelled=False)


def test_text_with_commas_and_no_header(files):
    text = 'good , very good , buy it\t1\n"bad" , sad , no\t-1\nok , fine , so so\t1\n'
    files({"a.tsv": text, "b.tsv": text})
    assert read_task_data("*.tsv", header=False, targets="2", text="1").data.n_rows == 6


@pytest.mark.parametrize(
    ("content", "task", "target"),
    [
        ("1,2,0.5\n1,3,0.7\n2,2,0.1\n2,3,0.2\n", "1", "2"),
        ("7,8,0.5\n1,3,0.7\n2,3,0.1\n2,4,0.2\n2,3,0.4\n", "1", "3"),
        ("a,1,0.5\na,0,0.7\nb,1,0.1\n", "a", "1"),
    ],
)
def test_a_first_row_of_data_is_not_taken_for_a_header(write, content, task, target):
    with pytest.raises(InputError, match=r"looks like data; pass --no-header"):
        read_task_data(write(content), task=task, targets=target)


@pytest.mark.parametrize(
    ("header", "option"), [("0,1,2", None), ("0,1,0.5", True), ("0,1,x", None)]
)
def test_numbers_can_name_columns(write, header, option):
    content = f"{header}\n7,0,0.5\n7,1,0.7\n8,1,0.1\n"
    assert read_task_data(write(content), task="0", targets="1", header=option).data.n_rows == 3


def test_labels_and_features_in_files_of_their_own(files):
    files({"x.csv": "name,x\nc,3.5\na,1.5\nd,9\n", "y.csv": ",p,q\na,0,1\nb,1,\nc,1,0\n"})
    pd.DataFrame({"Name": ["b", "a"], "z": [20, 10]}).to_parquet("z.parquet")
    user = read_task_data(["y.csv", "x.csv", "z.parquet"], targets=["p", "q"], drop="name")
    expected = [[1.5, 10], [np.nan, 20], [3.5, np.nan]]
    assert np.array_equal(user.data.inputs.numbers, expected, equal_nan=True)
    assert user.data.y[:, 0].tolist() == [0, 1, 1]
    files({"x.csv": "name,x\nc,3.5\na,oops\n"})
    with pytest.raises(InputError, match=r"x.csv, the row of 'a', column 'x': 'oops'"):
        read_rows(["z.parquet", "x.csv"], user.layout, labelled=False)
    files({"x.csv": "name,x\na,3.5\na,1\n"})
    with pytest.raises(InputError, match=r"x.csv, row 3: .* 'a' comes twice"):
        read_task_data("*.csv", targets=["p", "q"])


@pytest.mark.parametrize("name", ["trial.rda", "trial.rds"])
def test_a_data_frame_of_r(tmp_path, name):
    frame = pd.DataFrame({"t": pd.Categorical(["a", "b"]), "x": [0.5, np.nan], "y": [0, 1]})
    if name.endswith("rda"):
        rdata.write_rda(tmp_path / name, {"trial": frame, "n": 2})
    else:
        rdata.write_rds(tmp_path / name, frame)
    data = read_task_data(tmp_path / name, task="t", targets="y").data
    assert (data.tasks.tolist(), data.y.tolist(), data.inputs.numbers[0]) == (
        ["a", "b"],
        [0, 1],
        0.5,
    )


def test_row_numbers_that_start_again_in_each_file_are_no_feature(files):
    content = "n,x,y\n" + "".join(f"{row},{row % 3},{row // 15}\n" for row in range(30))
    files({"a.csv": content, "b.csv": content})
    assert read_task_data("*.csv", targets="y").layout.features == {"x": "number"}
