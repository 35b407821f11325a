import os
import stat

import pytest

from lmtl import InputError
from lmtl.atomic import replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def write(path, text="new"):
    with replacing(path) as temporary:
        temporary.write_text(text)


def test_the_old_file_stays_until_the_block_ends(tmp_path):
    path = tmp_path / "table.csv.gz"
    path.write_text("old")
    with replacing(path) as temporary:
        temporary.write_text("new")
        assert temporary.name.endswith(".csv.gz")
        assert path.read_text() == "old"
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]


def test_an_interruption_leaves_the_old_file_and_no_other(tmp_path):
    write(tmp_path / "file", "old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "file") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@posix_only
def test_permissions_are_ordinary_or_kept(tmp_path):
    path, ordinary = tmp_path / ("long" * 63), tmp_path / "ordinary"
    ordinary.touch()
    write(path)
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o600)
    write(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@posix_only
def test_links_and_pipes_are_not_replaced(tmp_path):
    (link := tmp_path / "link").symlink_to("target")
    write(link)
    assert (tmp_path / "target").read_text() == "new"
    os.mkfifo(pipe := tmp_path / "pipe")
    with replacing(pipe) as temporary:
        assert temporary == pipe
    assert pipe.is_fifo()


@pytest.mark.parametrize(("name", "cause"), [("absent/file", "No such file"), ("", "a folder")])
def test_a_bad_destination_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=f"cannot write .*{name}: .*{cause}"):
        write(tmp_path / name)
