import numpy as np
import pandas as pd
import polars as pl
import pytest

from lmtl.data_loaders.user_files import read_rows, read_task_data
from lmtl.data_loaders.user_files.cells import number_column
from lmtl.errors import InputError

ROLES = {"task": "site", "targets": ["cured"]}


@pytest.fixture
def frame():
    rng, n = np.random.default_rng(0), 60

    def gapped(values, dtype):
        return pd.Series(values, dtype=dtype).mask(rng.random(n) < 0.2)

    return pd.DataFrame(
        {
            "site": pd.Categorical(rng.choice(["Bern", "007", "NA"], n)),
            "cured": gapped(rng.random(n) < 0.5, "boolean"),
            "dose": gapped(rng.normal(size=n), "float64"),
            "single": (rng.normal(size=n) * 10.0 ** rng.integers(-9, 12, n)).astype("f4"),
            "visits": gapped(rng.integers(0, 9, n), "Int64"),
            "level": gapped(rng.normal(size=n), "Float64"),
            "smokes": rng.random(n) < 0.5,
            "drug": gapped(rng.choice(["a", " B", "b"], n), "category"),
            "ward": gapped(rng.choice(["x", "y"], n), "string"),
            "boxed": pd.Series([None, *rng.normal(size=n - 1)], dtype=object),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 9**8, n), "s"),
            "note": [f"felt {word} on day {day}" for day, word in enumerate(["ill", "well"] * 30)],
        }
    )


def assert_same(found, expected):
    assert found.layout == expected.layout
    assert (found.data.X != expected.data.X).sum() == 0
    assert found.data.y.tolist() == expected.data.y.tolist()
    assert found.data.tasks.tolist() == expected.data.tasks.tolist()


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.set_index("site"),
        lambda frame: frame.set_axis(["same"] * len(frame)),
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
    ],
)
def test_a_frame_reads_as_its_csv_does(frame, write, convert):
    before = frame.copy()
    expected = read_task_data(write(frame.to_csv(index=False)), **ROLES)
    assert_same(read_task_data(convert(frame), **ROLES), expected)
    rows = read_rows(convert(frame), expected.layout, labelled=True)
    assert np.array_equal(rows.inputs.numbers, expected.data.inputs.numbers, equal_nan=True)
    assert rows.row_numbers == tuple(np.flatnonzero(frame.cured.notna()))
    pd.testing.assert_frame_equal(frame, before)


def test_number_columns_never_become_text(monkeypatch):
    made = []
    monkeypatch.setattr(number_column, "as_cell", lambda v: made.append(v) or str(v))
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 8)))
    frame[0], frame[1] = np.arange(500) % 3, np.arange(500) % 2
    user = read_task_data(frame, task=0, targets=1, missing="-999")
    read_rows(frame, user.layout, labelled=True)
    assert list(user.layout.features) == list("234567")
    assert len(made) < 100


def test_types_that_no_csv_has(frame):
    odd = frame[["site", "cured"]].assign(
        code=pd.Categorical([10, 20, 30] * 20),
        grade=pd.Categorical([1, 2, 3] * 20, ordered=True),
        stay=pd.to_timedelta([12, 36, 48] * 20, "h"),
        tags=[["a"]] * 60,
    )
    user = read_task_data(odd.assign(cured=[0, 1] * 30), **ROLES)
    assert user.layout.features == {"code": "category", "grade": "number", "stay": "number"}
    assert user.data.inputs.numbers[:3, 1].tolist() == [0.5, 1.5, 2]
    assert "Skipped the columns of lists or records: 'tags'." in user.notes


@pytest.mark.parametrize("library", [pd, pl])
def test_long_ids_beside_a_gap_keep_their_digits(library):
    ids = [2**55, 2**55 + 1, None]
    columns = {"t": pd.array(ids) if library is pd else ids, "y": [0, 1, None], "x": [1.5, 2, 4]}
    frame = pd.DataFrame(columns) if library is pd else pl.DataFrame(columns, strict=False)
    assert read_task_data(frame, task="t", targets="y").data.task_names == tuple(ids[:2])


def test_the_digest_follows_the_content(frame):
    def digest(frame):
        return read_task_data(frame, **ROLES).data.sources["frame"]

    assert digest(frame) == digest(frame.copy()) != digest(frame.assign(dose=frame.dose + 1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.rename(columns={"dose": "ward"}), "two columns named 'ward'"),
        (lambda frame: frame[:0], "the frame has no rows"),
        (lambda frame: frame.assign(dose=[1.5, np.inf] * 30, cured=[0, 1] * 30), "row 1, column"),
        (lambda frame: frame.to_numpy(), "one pandas or Polars frame"),
    ],
)
def test_refusals(frame, change, message):
    with pytest.raises(InputError, match=message):
        read_task_data(change(frame), **ROLES)


def test_many_empty_columns_take_one_line(frame):
    lines = read_task_data(frame.reindex(columns=[*frame, *range(20)]), **ROLES).describe()
    assert [line for line in lines if "empty" in line] == [
        "Skipped the column '0', which is empty. So were 19 more columns like it."
    ]
