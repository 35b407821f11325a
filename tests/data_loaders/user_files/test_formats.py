"""One table, saved in every way that people save it, gives one result."""

import bz2
import gzip
import hashlib
import lzma
import re
import unicodedata
from decimal import Decimal
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook
from scipy import sparse
from scipy.io import savemat

from lmtl import InputError
from lmtl.data_loaders.user_files import read_rows, read_task_data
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


def zipped(files):
    with ZipFile(buffer := BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_r_writes(separator):
    """write.table's header has no cell for the row names."""
    header, *rows = (
        [f'"{c}"' if isinstance(c, str) else str(c or "NA") for c in row] for row in ROWS
    )
    named = [[f'"{number}"', *row] for number, row in enumerate(rows, 1)]
    return "".join(separator.join(row) + "\n" for row in [header, *named])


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
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"a/": "", "a/data.csv": CLEAN, "__MACOSX/a/._data.csv": "x"}),
    "zipped xlsx": zipped({"data.xlsx": xlsx(data=ROWS)}),
    "R with spaces": as_r_writes(" "),
    "R with tabs": as_r_writes("\t"),
    "R with commas": as_r_writes(","),
    "R with no quotes": as_r_writes(" ").replace('"', ""),
    "aligned": as_r_writes("   ").replace("\n", "  \n"),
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
    assert "Read the text as Windows-1252; to name another" in read(content).notes[0]


def test_tsv_may_hold_bare_quotes(read):
    user = read('t\ts\ty\na\t"Great" film\t1\na\t"dull\t0\n', text=["s"])
    assert user.data.inputs.words[0].sum(axis=1).tolist() == [3, 1]


def test_a_task_named_total_is_no_totals_row(read):
    assert read("t,x,y\ngood,1,0\npoor,2,1\naverage,3,1\n").data.n_rows == 3
    assert read("t,x,y\nTotal,1,0\nShell,2,1\nTotal,3,1\n").data.n_rows == 3


@pytest.mark.parametrize(
    ("last", "n_rows"),
    [
        ("Total,5,1", 4),
        ("Total,7,2", 3),
        ("Total,2.33,0.67", 3),
        ("Total,,2", 3),
        ("Mean,2.33,1", 3),
    ],
)
def test_a_last_row_called_total_is_skipped_only_if_it_sums_up(read, last, n_rows):
    assert read(f"t,x,y\nShell,1,0\nEsso,2,1\nBP,4,1\n{last}\n").data.n_rows == n_rows


def test_r_escapes_quotes_with_a_backslash(read):
    user = read('"t" "x" "y"\n"1" "the \\"A\\" team" 1 0\n"2" "b" 2 1\n')
    assert user.data.tasks.tolist() == ['the "A" team', "b"]


def test_parquet_decimals_have_a_decimal_point(read):
    pytest.importorskip("pyarrow")
    columns = {"t": [1, 1], "x": [Decimal("1.100"), Decimal("2.250")], "z": ["0,5", "1,5"]}
    user = read(pd.DataFrame(columns | {"y": [0, 1]}).to_parquet())
    assert user.data.inputs.numbers.tolist() == [[1.1, 0.5], [2.25, 1.5]]


def test_binary_parquet_ids_stay_apart(read):
    pytest.importorskip("pyarrow")
    ids = [b"\xff\x01", b"\xfe\x01", b"\0\1", b"\1\0", b" ", b"A", b"a", "Zürich".encode()]
    user = read(pd.DataFrame({"t": ids, "x": [1, 2] * 4, "y": [0, 1] * 4}).to_parquet())
    expected = ["0xff01", "0xfe01", "0x0001", "0x0100", "0x20", "A", "a", "Zürich"]
    assert user.data.tasks.tolist() == expected


def with_formulas(*values):
    """A workbook whose column x has formulas, saved with these values."""
    rows = [["t", "z", "x", "y"], ["a", 1, "=B2*2", 0], ["a", 2, "=B3*2", 1]]
    with ZipFile(BytesIO(xlsx(data=rows))) as book:
        files = {name: book.read(name).decode() for name in book.namelist()}
    sheet = "xl/worksheets/sheet2.xml"
    for row, value in enumerate(values, 2):
        kind = "" if value != "" else ' t="str"'
        cell = f'<c r="C{row}"{kind}><f>B{row}*2</f><v>{value}</v></c>'
        files[sheet] = re.sub(f'<c r="C{row}">.*?</c>', cell, files[sheet])
    return zipped(files)


@pytest.mark.parametrize("values", [(), (0, 0)])
def test_formulas_that_were_never_calculated_are_named(read, values):
    with pytest.raises(InputError, match=r"row 2, column 'x': '=B2\*2' is a formula with no saved"):
        read(with_formulas(*values))
    assert read(with_formulas(*values), drop=["x"]).layout.features == {"z": "number"}


def test_formulas_give_their_saved_values(read, write):
    user = read(with_formulas(0, 4))
    assert user.data.inputs.numbers[:, 1].tolist() == [0, 4]
    assert np.isnan(read(with_formulas(2, "")).data.inputs.numbers[1, 1])
    with pytest.raises(InputError, match="is a formula with no saved value"):
        read_rows(write(with_formulas()), user.layout, labelled=False)


def test_a_workbooks_percentages_are_those_of_its_csv(read, write):
    book = load_workbook(BytesIO(xlsx(data=[["t", "x", "y"], ["a", 0.005, 0], ["a", 0.6, 1]])))
    for cell in book["data"]["B"]:
        cell.number_format = "0.0%"
    book.save(buffer := BytesIO())
    typed, stored = read("t,x,y\na,0.5%,0\na,60%,1\n"), read(buffer.getvalue())
    assert stored.layout == typed.layout
    rows = read_rows(write(buffer.getvalue()), typed.layout, labelled=False)
    assert rows.inputs.numbers.tolist() == [[0.005], [0.6]]


def test_svmlight_may_start_with_rows_that_have_no_features(write):
    data = read_task_data(write("3\n1 # none\n" + "1 1:2\n2 2:1\n3 1:1\n" * 3)).data
    assert data.task_names == ("1", "2", "3")
    assert data.inputs.numbers.toarray()[:3].tolist() == [[0, 0], [0, 0], [2, 0]]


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
        ("t,y,x\na,0,1,5\nb,1,2,5\n", {}, "row 2: found 4 cells"),
        ("a,1.5,0\nb,2.5,1\n", {}, "no header that names 't', 'y': row 1 .* looks like data"),
        ("a;1,5;2;0\nb;2,5;3,5;1\nc;2;3;1\n", {}, "has no header"),
        ("a,1,1\nb,,0\n", {}, "has no header"),
        ("a,red,yes\nb,blue,no\n", {}, "unknown column 't'"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), {}, "zip archive of 'a.csv', 'b.csv'; unpack"),
        (zipped({"mimetype": "", "content.xml": ""}), {}, "no xlsx workbook"),
        ('"t" "x" "yy"\n"1" "a" 1 0\n', {}, "did you mean 'yy'"),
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
        with pytest.raises(InputError, match=r"cannot read|no data file"):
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
    assert data.X.toarray().tolist() == [[1, 0, 1], [0, 0, 0]]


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
