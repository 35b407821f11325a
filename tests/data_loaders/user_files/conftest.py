import pytest

from lmtl.data_loaders.user_files import read_rows, read_task_data


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Reads a file's content, by default with the task column "t" and the target "y"."""
    return lambda content, **options: read_task_data(
        write(content), **{"task": "t", "targets": ["y"]} | options
    )


def as_text(columns, separator):
    """A table given as lists of cells, with the usual columns that it lacks."""
    n_rows = len(next(iter(columns.values())))
    usual = {
        "t": ["a"] * n_rows,
        "y": [row % 2 for row in range(n_rows)],
        "z": [row % 3 for row in range(n_rows)],
    }
    columns = usual | columns
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def read_columns(read):
    return lambda columns, separator="\t", **options: read(as_text(columns, separator), **options)


@pytest.fixture
def read_later(write):
    """Reads such a table as a further file, after the one that gave `first`."""

    def read_later(first, columns, separator="\t", labelled=False, **options):
        path = write(as_text(columns, separator))
        return read_rows(path, first.layout, labelled=labelled, **options)

    return read_later
