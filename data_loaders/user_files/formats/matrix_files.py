"""svmlight and MATLAB files: a matrix of numbers, and a task and a label for each of its rows."""

import re
from array import array
from io import BytesIO
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat

from lmtl.arrays import LARGEST_VALUE, AnyArray, Matrix
from lmtl.data_loaders.user_files.cells.spelling import as_cell, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.limits import MOST_FEATURES, reading
from lmtl.errors import InputError

TASK, LABEL = "task", "label"

#: After any comments and rows with no features: a qid, or a numeric label and then a feature.
_SVMLIGHT = re.compile(
    r"(?:\s*+(?:#[^\r\n]*+|[-+.\deE]++(?=[ \t]*+[#\r\n])))*+\s*+"
    r"(?:(?:[-+.\w]++[ \t]++)?qid:\S|[-+.\deE]++[ \t]++\d+:[-+.\deE]+(?:\s|$))"
)


def is_svmlight(text: str) -> bool:
    return bool(_SVMLIGHT.match(text))


def read_svmlight(source: str, text: str) -> CellTable:
    """Feature i is column i, so that files agree whether or not they use an index 0.

    scikit-learn's reader names no line in its errors, and takes only sorted indices.
    """
    labels, tasks, row_numbers = [], [], []
    indices, values, starts = array("q"), array("d"), [0]
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        labels.append("" if ":" in words[0] else words.pop(0))
        tasks.append(words.pop(0)[4:] if words and words[0].startswith("qid:") else "")
        row_numbers.append(number)
        for word in words:
            index, _, value = word.partition(":")
            try:
                values.append(float(value))
                indices.append(int(index))
                is_valid = 0 <= indices[-1] < MOST_FEATURES
            except ValueError, OverflowError:
                is_valid = False
            if not is_valid:
                raise InputError(
                    f"{source}, row {number}: {show([word])} is not index:value with an index "
                    f"from 0 to {MOST_FEATURES - 1:,}"
                )
        if len(set(indices[starts[-1] :])) < len(words):
            raise InputError(f"{source}, row {number}: an index appears twice")
        starts.append(len(indices))
    shape = len(labels), max(indices, default=0) + 1
    matrix = sparse.csr_array((np.array(values), np.array(indices), starts), shape=shape)
    matrix.sort_indices()
    columns = {LABEL: labels} | ({TASK: tasks} if any(tasks) else {})
    return _checked(CellTable(source, columns, row_numbers, matrix=matrix))


def read_matlab(source: str, content: bytes) -> CellTable:
    """Cell arrays X and Y with one cell a task. Rows are counted through all the cells."""
    if content.startswith(b"MATLAB 7.3"):
        raise InputError(f"{source} has MATLAB's format 7.3; save it again with the flag -v7")
    with reading(source, "a MATLAB file"):
        variables = loadmat(BytesIO(content))
    inputs = _cells(source, variables, ("x", "feature", "features"))
    if not (blocks := {task: X for task, X in enumerate(inputs, 1) if 0 not in X.shape}):
        found = show(name for name in variables if not name.startswith("__"))
        raise InputError(f"{source} needs a cell array X with one matrix a task, but has {found}")
    n_features = next(iter(blocks.values())).shape[1]
    for task, X in blocks.items():
        if X.shape[1] != n_features:
            raise InputError(
                f"{source}: X{{{task}}} has {X.shape[1]} columns, but the first task has "
                f"{n_features}; each cell must be samples by features"
            )
    columns = {TASK: [str(task) for task, X in blocks.items() for _ in range(X.shape[0])]}
    if targets := _cells(source, variables, ("y", "label", "labels")):
        columns[LABEL] = _matlab_labels(source, inputs, targets)
    if any(map(sparse.issparse, blocks.values())):
        matrix = sparse.vstack([sparse.csr_array(X) for X in blocks.values()], "csr", np.float64)
    else:
        matrix = np.vstack(list(blocks.values()), dtype=np.float64)
    return _checked(CellTable(source, columns, list(range(1, matrix.shape[0] + 1)), matrix=matrix))


def _cells(source: str, variables: dict[str, Any], names: tuple[str, ...]) -> list[Matrix]:
    """The matrices in the first cell array that has one of these names."""
    for name, value in variables.items():
        if name.lower() in names and value.dtype == object:
            cells = list(value.ravel(order="F"))
            for task, cell in enumerate(cells, 1):
                if cell.ndim != 2 or cell.dtype.kind not in "biuf":
                    raise InputError(f"{source}: {name}{{{task}}} is not a matrix of real numbers")
            return cells
    return []


def _matlab_labels(source: str, inputs: list[Matrix], targets: list[Matrix]) -> list[str]:
    if len(targets) != len(inputs):
        raise InputError(f"{source}: X has {len(inputs)} cells, but Y has {len(targets)}")
    labels: list[str] = []
    for task, (X, Y) in enumerate(zip(inputs, targets, strict=True), 1):
        y: AnyArray = Y.toarray() if sparse.issparse(Y) else Y
        if y.size != (X.shape[0] if X.shape[1] else 0) or min(y.shape) > 1:
            raise InputError(
                f"{source}: X{{{task}}} has shape {X.shape}, but Y{{{task}}} has shape {y.shape}; "
                "each row of X needs one label"
            )
        labels += map(as_cell, y.astype(np.float64).ravel().tolist())
    return labels


def _checked(table: CellTable) -> CellTable:
    """Refuse infinite values. NaN is a gap."""
    assert table.matrix is not None
    rows, columns = (abs(table.matrix) > LARGEST_VALUE).nonzero()
    if len(rows):
        raise InputError(
            f"{table.source}, row {table.row_numbers[rows[0]]}, feature {columns[0]} (counted "
            f"from 0): values must be finite and at most {LARGEST_VALUE:g} in size"
        )
    return table
