import os
import runpy
import shlex
import shutil
import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    if not os.environ.get("LMTL_MIRROR"):
        for item in items:
            if "real_data" in item.keywords:
                item.add_marker(pytest.mark.skip(reason="LMTL_MIRROR is not set"))


@pytest.fixture(scope="session", autouse=True)
def scratch_folders(tmp_path_factory):
    """Keep the tests out of the user's datasets and stored cells."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LMTL_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("LMTL_CACHE", str(tmp_path_factory.mktemp("cache")))
        if mirror := os.environ.get("LMTL_MIRROR"):
            patch.setenv("LMTL_MIRROR", mirror if "://" in mirror else os.path.realpath(mirror))
        else:
            # An empty mirror is the only source tried, so no test can reach the internet.
            patch.setenv("LMTL_MIRROR", str(tmp_path_factory.mktemp("empty-mirror")))
        yield


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty working folder, and no stored cells."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LMTL_CACHE", str(tmp_path / "cache"))
    return tmp_path


@pytest.fixture
def leave_memory(monkeypatch):
    """Call it with the number of bytes that are to seem available."""

    def leave(n_bytes):
        monkeypatch.setattr("lmtl.memory.available_memory", lambda: n_bytes)
        monkeypatch.setattr("lmtl.memory._NEGLIGIBLE", 0)

    return leave


@pytest.fixture
def examples(workspace, pytestconfig):
    """The workspace holds the examples, and the files that they make."""
    shutil.copytree(pytestconfig.rootpath / "examples", "examples")
    runpy.run_path("examples/make_clinics.py", run_name="__main__")


@pytest.fixture
def lmtl(workspace, monkeypatch, capsys):
    """Runs a command line in this process, and returns its code, stdout and stderr."""
    from lmtl_cli.main import main

    def command(line, *more):
        monkeypatch.setattr(sys, "argv", ["lmtl", *shlex.split(line), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return command
