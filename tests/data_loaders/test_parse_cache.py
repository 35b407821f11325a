import runpy
from dataclasses import replace

import numpy as np
import pytest

from lmtl.data_loaders.fetching import FetchedFile
from lmtl.data_loaders.parse_cache import parse_once

PARSER = """
import numpy as np
def parse(paths):
    parse.calls += 1
    return {{"numbers": np.arange(4.0) * {factor}, "names": np.array([paths[0].name])}}
parse.calls = 0
"""


@pytest.fixture
def files(own_folders):
    return [FetchedFile("a/b", own_folders / "b", "0" * 64, False)]


def parser(folder, factor=1):
    (folder / "parser.py").write_text(PARSER.format(factor=factor))
    return runpy.run_path(folder / "parser.py")["parse"]


def as_lists(arrays):
    return {name: array.tolist() for name, array in arrays.items()}


def test_parses_again_only_for_other_files_or_code(own_folders, files):
    parse = parser(own_folders)
    assert as_lists(parse_once(parse, files)) == as_lists(parse_once(parse, files))
    assert parse.calls == 1
    files = [replace(files[0], sha256="1" * 64)]
    parse_once(parse, files)
    assert parse.calls == 2
    assert parse_once(parser(own_folders, factor=2), files)["numbers"].tolist() == [0, 2, 4, 6]
    assert len(list((own_folders / "cache" / "parsed").iterdir())) == 1


def test_no_damaged_byte_or_cut_changes_the_result(own_folders, files):
    parse = parser(own_folders)
    expected = as_lists(parse_once(parse, files))
    (path,) = (own_folders / "cache" / "parsed").iterdir()
    sound = path.read_bytes()
    for at in range(len(sound)):
        flipped = sound[:at] + bytes([sound[at] ^ 0x41]) + sound[at + 1 :]
        for damaged in (flipped, sound[:at]):
            path.write_bytes(damaged)
            assert as_lists(parse_once(parse, files)) == expected
    calls = parse.calls
    parse_once(parse, files)
    assert parse.calls == calls


def test_works_with_nowhere_to_write(own_folders, files):
    (own_folders / "cache").touch()
    assert np.array_equal(parse_once(parser(own_folders), files)["numbers"], [0, 1, 2, 3])
