"""One table, saved in every way that people save it, gives one result."""

import gzip
import hashlib
import unicodedata
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from scipy import sparse
from scipy.io import savemat

from lmtl import InputError
from lmtl.data_loaders.user_files import read_task_data
from lmtl.data_loaders.user_files.formats import limits
from lmtl.saving.encoding import can_save

ROWS = [
    ["t", "dose", "colour", "y"],
    ["Zürich", 1.5, "red", "yes"],
    ["007", -0.25, "blue", "no"],
    ["NA", 1234.5, "red", "no"],
    [3, None, "blue", "yes"],
]


def csv(separator=",", end="\n", cell="{}"):
    rows = (separator.join(cell.format("" if c is None else c) for c in row) for row in ROWS)
    return "".join(row + end for row in rows)


def xlsx(**sheets):
    book = Workbook()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(buffer := BytesIO())
    return buffer.getvalue()


def parquet():
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0], index=[9, 4, 7, 1]).astype({"t": str})
    return frame.assign(embedding=[[1, 2]] * 4).to_parquet()


CLEAN = csv()
SAVED = {
    "clean": CLEAN,
    "tabs": csv("\t"),
    "bars": csv("|"),
    "decimal commas": csv(";").replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quotes": csv(cell='"{}"'),
    "spaces": csv(cell=" {} "),
    "spaces around quotes": csv(cell=' "{}" '),
    "no-break spaces": csv(cell="{}\u00a0"),
    "crlf": csv(end="\r\n"),
    "cr": csv(end="\r"),
    "no last line end": CLEAN.rstrip(),
    "last separator": csv(end=",\n"),
    "empty rows": csv(end="\n\n  \n,,,\n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": csv("\t", "\r\n").encode("utf-16"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "gzip": gzip.compress(csv("\t").encode()),
    "title": "Results, by site; 2024\nTarget,y\n\n" + CLEAN,
    "time in the title": "Exported 10:30\n" + CLEAN,
    "averages": CLEAN + "Average,411.9,,\n",
    "sep line": "sep=;\n" + csv(";"),
    "header case": CLEAN.replace("t,dose,colour,y", "T,Dose,COLOUR,Y"),
    "value case": CLEAN.replace("red,no", "Red.,NO").replace("3,,", "3.0,n/a,"),
    "units row": CLEAN.replace("y\n", "y\n,mg,,\n", 1),
    "repeated header": CLEAN.replace("NA,", "t,dose,colour,y\nNA,"),
    "totals and a note": CLEAN + "Total,1235.75,,4\n\nSource: our lab,,,\n",
    "xlsx": xlsx(notes=[["About this file"]], data=[["Title"], [], *ROWS]),
    "parquet": parquet,
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_data(read, way):
    data = read(SAVED[way]() if callable(SAVED[way]) else SAVED[way]).data
    assert data.tasks.tolist() == ["Zürich", "007", "NA", 3]
    assert data.y.tolist() == [1, 0, 0, 1]
    np.testing.assert_array_equal(data.inputs.numbers, [[1.5], [-0.25], [1234.5], [np.nan]])
    assert [each.tolist() for each in data.inputs.categories] == [["red", "blue", "red", "blue"]]


def test_the_account_of_a_file(read):
    content = (
        "Title\nid,t,dose,colour,when,y\n1,a,1,red,5,no\n2,a,,blue,6,yes\n3,b,2,red,7,no\n4,b,,,,\n"
    )
    user = read(content, time="when")
    assert user.describe() == [
        "3 rows, 2 tasks, classification.",
        "Tasks: the column 't' ('a', 'b'), with 1 to 2 rows each.",
        "Target: 'y'; the positive class is 'yes' (33.3% of labels), against 'no'.",
        "Numbers, scaled: 'dose'; 1 gap to fill.",
        "Categories, one-hot coded: 'colour' ('blue', 'red').",
        "Time: 'when', which orders the rows.",
        "Skipped 1 row above the header.",
        "Skipped 1 row with no label: 6.",
        "Skipped the column 'id', which is named like an id; to use it, pass --categorical or "
        "--numeric.",
    ]
    assert user.row_numbers == (3, 4, 5)
    assert user.data.sources == {"data.csv": hashlib.sha256(content.encode()).hexdigest()}


def test_control_codes_are_escaped_in_the_account(read):
    lines = read('t,"x\n\x1b[31m",y\n"a\nb",1,0\nc,2,1\n').describe()
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize(
    ("name", "encoding"), [("α", "utf-8"), ("São Paulo", "cp1252"), ("café €", "cp1252")]
)
def test_short_files_keep_their_letters(read, name, encoding):
    assert read(f"t;x;y\nk;0.72;0\n{name};0.29;1\n".encode(encoding)).data.tasks[1] == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_the_only_accent_may_come_late_in_a_long_file(read, encoding):
    content = "t,x,y\n" + f"{'k' * 100},1,0\n" * 3000 + "Århus,2,1\n"
    assert read(content.encode(encoding)).data.tasks[-1] == "Århus"


def test_another_encoding_can_be_named(read):
    content = "t,x,y\nОмск,1,0\nОмск,2,1\n".encode("cp1251")
    assert read(content, encoding="cp1251").data.task_names == ("Омск",)


def test_tsv_may_hold_bare_quotes(read):
    user = read('t\ts\ty\na\t"Great" film\t1\na\t"dull\t0\n', text=["s"])
    assert user.data.inputs.words[0].sum(axis=1).tolist() == [3, 1]


def test_a_task_named_total_is_no_totals_row(read):
    assert read("t,x,y\ngood,1,0\npoor,2,1\naverage,3,1\n").data.n_rows == 3
    assert read("t,x,y\nTotal,1,0\nShell,2,1\nTotal,3,1\n").data.n_rows == 3


def test_typed_and_stored_numbers_mix_in_a_workbook(read):
    rows = [["t", "a", "b", "y"], [1, 1.234, "1.200", 0], [1, "2,5", "15", 1]]
    assert read(xlsx(data=rows)).data.inputs.numbers.tolist() == [[1.234, 1200], [2.5, 15]]


def test_stored_numbers_as_names_and_labels_can_be_saved(read):
    layout = read(xlsx(data=[["t", 0.5, "y"], [1.5, 1, -0.5], [2.5, 2, 0.5]])).layout
    assert (layout.task_names, layout.features) == (("1.5", "2.5"), {"0.5": "number"})
    assert can_save(layout)


def test_sheets_alike_need_a_choice(read):
    content = xlsx(old=ROWS[:3], new=ROWS)
    with pytest.raises(InputError, match=r"'old', 'new'.*--sheet"):
        read(content)
    assert read(content, sheet="New").data.n_rows == 4
    with pytest.raises(InputError, match="did you mean 'new'"):
        read(content, sheet="neu")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("t,x,y\n", {}, "no rows below its header"),
        ("t,x,y\na,1,0\na,1,5,1\na,2,0\n", {}, "row 3: found 4 cells, but the header has 3"),
        ("t,y,x\na,0,1,5\na,1,2,5\n", {}, "row 2: found 4 cells"),
        ("t,x,y\na,1,0\na,2,1\na,3", {}, "row 4: found 2 cells"),
        ('t,x,y\na,"1\n2",0\na,"2,1\na,3,0\n', {}, "row 4: a quoted value is not closed"),
        ("t,x,x,y\na,1,2,0\n", {}, "two columns are named 'x'"),
        ("t,ab,AB,y\na,1,2,0\n", {"drop": ["Ab"]}, "could mean the columns 'ab', 'AB'"),
        (CLEAN, {"drop": ["color"]}, "did you mean 'colour'"),
        (CLEAN, {"targets": []}, "--target; .* has 't', 'dose'"),
        (CLEAN, {"text": ["Y"]}, "'y' is both --target and --text"),
        (CLEAN, {"drop": ["dose", "colour"]}, "no column to learn from"),
        (CLEAN, {"problem": "regresion"}, "did you mean 'regression'"),
        (CLEAN, {"sheet": "a"}, "not an xlsx workbook"),
        (CLEAN.replace("007", ""), {}, "row 3, column 't': a blank names no task"),
        (SAVED["gzip"][:30], {}, "cut, damaged or not a gzip file"),
        (SAVED["xlsx"][:300], {}, "cut, damaged or not an xlsx workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", {}, "save it as .xlsx"),
        (bytes(range(256)), {}, "is not text in UTF-8"),
        (CLEAN, {"encoding": "utf-9"}, "is not text in utf-9"),
        (b"MATLAB 7.3 MAT-file", {}, "-v7"),
        (b"MATLAB 5.0 MAT-file", {}, "cut, damaged or not a MATLAB file"),
        ("1 qid:1 1:2\n0 qid:1 2:x\n", {}, "row 2: '2:x' is not index:value"),
        ("1 qid:1 1:2\n0 qid:1 99999999999:1\n", {}, "row 2: .* from 0 to 49,999,999"),
        ("1 qid:1 1:2 1:3\n", {}, "row 1: an index appears twice"),
        ("1 qid:1 1:2\n0 qid:1 2:inf\n", {}, "row 2, feature 2.*finite"),
        ("1 qid:1 1:2\n0 2:1\n", {}, "row 2.*names no task"),
        ("1 1:2\n0 2:1\n", {}, "qid:N"),
        ("1 qid:1 1:2\n", {"drop": ["1"]}, "--drop does not apply"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_that_names_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=message) as caught:
        read(content, **options)
    assert "\n" not in str(caught.value)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="cannot read"):
            read_task_data(path, targets=["y"])


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda _: xlsx(data=ROWS * 200)])
def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "MOST_BYTES", 50_000)
    with pytest.raises(InputError, match=r"over the limit .* would need about"):
        read(pack(CLEAN.encode() * 1000))


def test_parquet_has_a_limit_in_cells(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 10)
    with pytest.raises(InputError, match="cells, over the limit of 10"):
        read(parquet())


@pytest.mark.parametrize("first", [0, 1])
def test_svmlight(write, first):
    content = f"# made by hand\n+1 qid:7 {first + 2}:4 {first}:0.5 # a note\r\n\n-1 qid:2\n"
    data = read_task_data(write(content)).data
    assert (data.y.tolist(), data.tasks.tolist()) == ([1, 0], [7, 2])
    assert data.inputs.numbers.toarray().tolist() == [[0.5, 0, 4], [0, 0, 0]]
    assert data.X.toarray().tolist() == [[0.5, 0, 1], [0, 0, 0]]


def mat(**cells):
    variables = {name: np.empty((len(blocks), 1), object) for name, blocks in cells.items()}
    for name, blocks in cells.items():
        for position, block in enumerate(blocks):
            variables[name][position, 0] = block
    savemat(buffer := BytesIO(), variables)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", [np.uint8, lambda rows: sparse.csc_array(np.float64(rows))])
def test_matlab_cells(write, kind):
    X = [kind([[200, 2], [3, 0]]), np.empty((0, 0)), kind([[5, 6]])]
    content = mat(X=X, Y=[np.array([[1.234, -1]]), np.empty((0, 0)), np.array([[8]])])
    data = read_task_data(write(content)).data
    assert (data.problem, data.y.tolist()) == ("regression", [1.234, -1, 8])
    assert data.tasks.tolist() == [1, 1, 3]
    assert sparse.csr_array(data.inputs.numbers).toarray().tolist() == [[200, 2], [3, 0], [5, 6]]
    assert data.X.shape == (3, 2)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"W": [np.eye(2)]}, "needs a cell array X .* 'W'"),
        ({"X": [np.eye(2)]}, "has no labels"),
        ({"X": ["words"]}, r"X\{1\} is not a matrix"),
        ({"X": [np.eye(2), np.eye(3)]}, r"X\{2\} has 3 columns"),
        ({"X": [np.eye(2)], "Y": [np.ones(3)]}, "each row of X needs one label"),
        ({"X": [np.eye(2)], "Y": [np.ones(2)] * 2}, "X has 1 cells, but Y has 2"),
    ],
)
def test_bad_matlab_cells(write, cells, message):
    with pytest.raises(InputError, match=message):
        read_task_data(write(mat(**cells)))


@pytest.mark.parametrize("missing", [[], ["-999"]])
def test_stored_numbers_are_read_as_typed_ones_are(read, missing):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(
        {
            "t": [2**55 + 1, 2**55 + 2, 2**55 + 1, 7, 7],
            "dose": [1.5, np.nan, -999.0, 1e-7, 2.0],
            "count": np.array([3, -999, 0, 1, 1], np.int16),
            "code": pd.array([2**55 + 1, None, 2**55 + 2, 2**55 + 1, 4], "Int64"),
            "y": [1.0, 2.0, 1.0, np.nan, 2.0],
        }
    )
    stored, typed = (
        read(content, categorical=["code"], missing=missing)
        for content in (frame.to_parquet(), frame.to_csv(index=False))
    )
    assert stored.data.y.tolist() == [0, 1, 0, 1]
    assert stored.data.tasks.tolist() == [2**55 + 1, 2**55 + 2, 2**55 + 1, 7]
    assert len(set(stored.data.inputs.categories[0])) == 4
    np.testing.assert_array_equal(stored.data.inputs.numbers, typed.data.inputs.numbers)


def test_a_stored_infinity_is_refused_by_row(read):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"t": [1, 1, 2], "x": [0.5, np.inf, 1], "y": [0, 1, 0]})
    with pytest.raises(InputError, match="row 2, column 'x': 'inf' is not a finite number"):
        read(frame.to_parquet())
