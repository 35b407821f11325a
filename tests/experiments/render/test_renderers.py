import csv
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

from lmtl.experiments import read_run, run
from lmtl.experiments.render.figures.lines import exponential_fit
from tests.experiments.latex import compile_latex, needs_latex
from tests.experiments.samples import frame_of, task_data

RESULTS = Path(__file__).parents[3] / "results"
NAMES = [
    "<b>bold</b>",
    "$x_1$ $\\nope{",
    "[red]",
    "=1+1",
    "a_b & 5% #~^|*c*",
    "../../up",
    "Zürich 東京",
]
TITLE = "<i>$a_b$ & 5% [blue] =x"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run whose file, tasks and one learner have names that mean something in some format."""
    from lmtl import make_learner

    place = tmp_path_factory.mktemp("names")
    data = task_data(len(NAMES), 30)
    frame_of(replace(data, tasks=np.repeat(NAMES, 30))).to_csv(place / f"{TITLE}.csv", index=False)
    learners = {
        "trivial": "trivial",
        "independent": "independent:alpha=1",
        "auto": "auto",
        "=2+2": make_learner("lilelopam", alpha=2.0),
    }
    run(
        data=place / f"{TITLE}.csv",
        task="site",
        target="outcome",
        learners=learners,
        splits=4,
        n_jobs=1,
        out=place / "out",
    )
    return place / "out"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.links = "", set(), []
        self.feed(html)

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]


def test_the_report_shows_names_as_text_and_needs_no_other_file(folder):
    page = Page((folder / "report.html").read_text())
    assert all(name in page.text for name in [*NAMES, TITLE, "=2+2"])
    assert not page.tags & {"b", "i", "script", "link"}
    assert len(page.links) >= 3
    assert all(link.startswith("data:image/png") for link in page.links)


def test_markdown_shows_names_as_text(folder):
    page = Page(MarkdownIt("commonmark").enable("table").render((folder / "table.md").read_text()))
    assert sum(name in page.text for name in NAMES) >= 5
    assert TITLE in page.text
    assert "table" in page.tags
    assert not page.tags & {"b", "i", "em", "a"}


def test_the_terminal_shows_names_as_text(folder, lmtl):
    out = lmtl("plot", folder).out
    assert sum(name in out for name in NAMES) >= 5
    assert TITLE in out


def test_no_csv_cell_is_a_formula_and_names_read_back(folder):
    for path in folder.glob("*.csv"):
        with path.open() as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]
    read = read_run(folder)
    assert set(read.task_scores["task"]) == set(NAMES)
    assert "=2+2" in set(read.scores["learner"])


def test_names_never_become_paths(folder):
    assert {path.name for path in folder.parent.iterdir()} == {"out", f"{TITLE}.csv"}
    assert {path.name for path in folder.iterdir()} == {".lmtl", *read_run(folder).info.files}


@needs_latex
def test_latex_compiles_alone_with_any_name(folder, tmp_path):
    shutil.copy(folder / "table.tex", tmp_path)
    compile_latex("table.tex", tmp_path)


@needs_latex
def test_every_published_table_compiles_inside_a_paper(tmp_path):
    tables = sorted(RESULTS.glob("*/*/table.tex"))
    assert len(tables) > 20
    for number, table in enumerate(tables):
        shutil.copy(table, tmp_path / f"{number}.tex")
    inputs = "".join(rf"\input{{{number}}}\clearpage" for number in range(len(tables)))
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(paper + inputs + r"\typeout{reached the end}\end{document}")
    compile_latex("paper.tex", tmp_path)
    assert "reached the end" in (tmp_path / "paper.log").read_text(errors="replace")


def test_the_exponential_fit_recovers_an_exponential():
    x = np.arange(1.0, 30)
    y = 0.1 + 0.05 * np.exp(-x / 6)
    np.testing.assert_allclose(exponential_fit(x, y), y, atol=3e-4)
