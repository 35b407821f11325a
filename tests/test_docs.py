"""Every block of commands or Python in the docs runs as written, but on two splits."""

import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from lmtl.experiments.publish.front_page import findings
from lmtl.experiments.publish.index import read_ledger
from lmtl.experiments.spec.options import Options
from tests.processes import started

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.M | re.S)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture
def two_splits(monkeypatch):
    whole = Options.of
    monkeypatch.setattr(Options, "of", lambda **inputs: whole(**inputs | {"splits": 2}))


def with_free_ports(commands):
    with ExitStack() as held:
        for usual in ("8786", "8787"):
            free = held.enter_context(socket.create_server(("127.0.0.1", 0)))
            commands = commands.replace(usual, str(free.getsockname()[1]))
    return commands


def factory(target):
    """The commands of a make target, less the install."""
    command = ["make", "--dry-run", "--silent", "--old-file=install", "LMTL=lmtl", target]
    printed = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    return printed.replace("\\\n", " ").splitlines()


@pytest.mark.real_data
@pytest.mark.parametrize("page", pages_with("sh"))
def test_commands_run(page, lmtl, examples, two_splits, monkeypatch, tmp_path_factory):
    if page.name == "papers.md":
        pytest.skip("test_examples.py runs these commands, and looks at what they make")
    if page.name != "clusters.md":  # pages share their fits, but a cluster must have work to do
        monkeypatch.setenv("LMTL_CACHE", str(tmp_path_factory.getbasetemp() / "docs"))
    Path("results").symlink_to(ROOT / "results")

    def run(line):
        match shlex.split(line, comments=True):
            case ["lmtl", "check", *words]:
                assert lmtl("check --splits 1 -j 1", *words).code == 0
            case ["lmtl", *words]:
                done = lmtl("", *words)
                assert done.code == 0, f"{line}\n{done.err}"
            case ["python", "-m", "benchmarks.auto_accuracy" as module, *_, last_dataset]:
                command = [sys.executable, "-m", module, last_dataset, "--splits", "1"]
                subprocess.run(command, cwd=ROOT, check=True)
            case ["python", *words]:
                subprocess.run([sys.executable, *words], check=True)
            case ["dask", *words, "&"]:
                background.enter_context(started("dask", *words))
            case ["make", "test" | "check-results" as target]:
                assert f"\nmake {target}\n" in text_of(ROOT / ".ci/run")
            case ["make", target]:
                assert [run(each) for each in factory(target)]
            case _:
                pytest.fail(f"this test cannot run {line!r}")

    with ExitStack() as background:
        for line in with_free_ports("".join(blocks(page, "sh"))).replace("\\\n", "").splitlines():
            run(line)


def local_cluster(**slurm_options):
    from distributed import LocalCluster

    class Cluster(LocalCluster):
        def scale(self, n=0, *, jobs=None):
            super().scale(n if jobs is None else 1)

    return Cluster(n_workers=0, threads_per_worker=1, dashboard_address="127.0.0.1:0")


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_blocks_run(page, examples, two_splits, monkeypatch):
    monkeypatch.setitem(sys.modules, "dask_jobqueue", SimpleNamespace(SLURMCluster=local_cluster))
    names = {"__name__": "docs"}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    assert len(names) > 2


def test_no_block_is_in_a_language_that_is_not_run():
    fences = [re.findall(r"^ *```.*", text_of(page), re.M)[::2] for page in PAGES]
    assert set().union(*fences) == {"```sh", "```python", "```text", "```mermaid"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    named = re.findall(r'<a (?:id|name)="(.*?)"', text_of(page))
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings] + named


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_shows_the_findings_of_the_published_results():
    found = findings(read_ledger(ROOT / "results"))
    assert len(found.splitlines()) == 5
    assert found in text_of(ROOT / "README.md")
