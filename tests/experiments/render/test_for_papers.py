"""The spec's presentation, which `lmtl plot` applies with no fit."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import matplotlib.text
import pytest

from lmtl.experiments import read_run, run
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render.figures import files as figures
from lmtl.experiments.render.figures import style
from lmtl.experiments.spec.titles import Title
from tests.experiments.latex import compile_paper, needs_latex
from tests.experiments.samples import frame_of, task_data, write

RESULTS = Path(__file__).parents[3] / "results"
FILE = "$a_b$ & 5%.csv"
SPEC = f"""
splits = 3
tuning.when = "never"
rows = ["{FILE}", "synthetic-groups"]
columns = ["stl", "pooled", "trivial"]
datasets."{FILE}" = {{ file = "{FILE}", options = {{ task = "site", targets = ["outcome"] }} }}
"""
TABLE = """
[[tables]]
metrics = ["auc"]
published.synthetic-groups.stl = 0.5
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("LMTL_CACHE", str(folder / "cache"))
        frame_of(task_data()).to_csv(FILE, index=False)
        run(write("mine.toml", SPEC + TABLE), n_jobs=1, out="out")
    return folder


@pytest.fixture
def plot(finished, workspace, lmtl, no_figures):
    """Plots a moved copy of the project after an edit. Figures have tests of their own."""
    shutil.copytree(finished, workspace, dirs_exist_ok=True)

    def after(top="", table="", spec=SPEC, options=""):
        write("mine.toml", spec + top + TABLE + table)
        return lmtl(f"plot out {options}")

    return after


def text(name):
    return Path("out", name).read_text()


def test_digits_spread_arrows_and_published_figures_reach_every_format(plot):
    assert re.search(r"0\.\d{4} ± 0\.\d{4}.*pub\.", text("table.md"))
    look = "presentation = { digits = 2, spread = false, arrows = true, show_published = false }"
    shown = plot(look)
    mean = read_run("out").scores.query("metric == 'auc' and learner == 'pooled'")
    mean = mean.query("dataset == 'synthetic-groups'")["value"].mean()
    for page in (shown.out, text("table.md"), text("table.tex"), text("report.html")):
        assert re.search(rf"(?<![\d.]){mean:.2f}(?!\d)", page)
        assert not re.search(r"±|\\pm|pub\.", page)
        assert "AUC ↑" in page or r"AUC $\uparrow$" in page
    assert f"{mean:.6g}" in text("table.csv")


def test_a_table_s_own_keys_win_and_choose_its_rows_and_columns(plot):
    own = 'digits = { auc = 1 }\nrows = ["synthetic-groups"]\ncolumns = ["trivial", "stl"]'
    plot("presentation.digits = 3", own)
    lines = re.findall(r"^\| (?:Dataset|synthetic).*", text("table.md"), re.M)
    assert lines[0] == "| Dataset | trivial | stl |"
    assert lines[1].startswith("| synthetic-groups | 0.5 ± 0.0 |")
    assert "a\\_b" not in text("table.csv") + lines[1]


def test_a_new_order_is_plotted_and_is_the_same_run(plot, lmtl):
    reordered = SPEC.replace('"stl", "pooled", "trivial"', '"trivial", "stl", "pooled"')
    reordered = reordered.replace(
        f'["{FILE}", "synthetic-groups"]', f'["synthetic-groups", "{FILE}"]'
    )
    assert plot("learners.stl.title = 'Alone'", "label = 'tab:x'", reordered).code == 0
    plotted = text("table-1.tex")
    assert r"Dataset & trivial & Alone & pooled \\" in plotted
    assert plotted.index("synthetic-groups") < plotted.index(r"\$a\_b\$")
    write("mine.toml", reordered + "learners.stl.title = 'Own'" + TABLE + "label = 'tab:x'")
    again = lmtl("run mine.toml --out out -j 1")
    assert "Computed 0 cells" in again.err
    assert not Path("out/earlier").exists()
    assert text("table-1.tex") == plotted.replace("Alone", "Own")
    plot()
    assert not Path("out/table-1.tex").exists()


def test_earlier_fits_never_get_the_title_of_new_settings(plot):
    before = text("table.md")
    shown = plot("learners.stl = { title = 'alpha 9', params.alpha = 9 }")
    assert (shown.code, text("table.md")) == (0, before)
    assert "asks for other fits (learners.stl.params.alpha)" in shown.err


def test_a_spec_that_is_gone_is_reported_and_another_can_be_named(plot, lmtl):
    shutil.copytree("out", "elsewhere/out")
    origin = Path("elsewhere/out/origin.json")
    origin.write_text(origin.read_text().replace("mine.toml", "gone.toml"))
    assert "gone.toml is no longer where it was" in lmtl("plot elsewhere/out").err
    write("look.toml", 'columns = ["trivial"]\npresentation.digits = 1')
    shown = lmtl("plot elsewhere/out --spec look.toml")
    assert re.search(r"Dataset +trivial +stl +pooled\n.*\n.* 0\.5 ± 0\.0 ", shown.out)


def test_a_metric_that_was_not_measured_is_reported(plot):
    shown = plot(table='[[tables]]\nmetrics = ["log_loss"]')
    assert "has not measured log_loss" in shown.err


@pytest.mark.parametrize(
    ("top", "table", "message"),
    [
        ('learners.stl.latex = "$\\beta$"', "", "put LaTeX in single quotes"),
        (
            "learners.stl.latex = '\\cite{a'",
            "",
            "learners.stl.latex is LaTeX, and has a stray brace",
        ),
        ("", "caption = 'In $'", "tables[0].caption is LaTeX, and has a stray $"),
        ("", "label = 'a}b'", "tables[0].label"),
        ("", "label = 'a'\n[[tables]]\nmetrics = ['f1']\nlabel = 'a'", "have the label a"),
        ("", "columns = ['poled']", "did you mean 'pooled'"),
        ("", "rows = ['synthetic']", "tables[0].rows"),
        ("presentation.digits.aucc = 2", "", "did you mean 'auc'"),
        ("presentation.digits = -1", "", "presentation.digits"),
        ("presentation.width = 'one-colum'", "", "did you mean 'one-column'"),
    ],
)
def test_a_slip_is_refused_by_name_and_changes_nothing(plot, top, table, message):
    before = text("table.tex")
    refused = plot(top, table)
    assert (refused.code, text("table.tex")) == (2, before)
    assert message in refused.err


@needs_latex
def test_the_author_s_latex_is_set_and_data_stays_text(plot):
    top = r"learners.stl = { title = '$x$', latex = 'STL~\cite{a}, $\ell_2$' }"
    top += "\nlearners.pooled.title = '\\bad $'\nnotes.own = '100% own'"
    plot(top, "width = 'one-column'\ncaption = '95% of $n$'\nlabel = 'tab:x'")
    source = text("table-1.tex")
    inside = source[source.index(r"\begin{table}") : source.index(r"\end{table}")]
    for part in (
        r"STL~\cite{a}",
        r"$\ell_2$",
        r"\$a\_b\$",
        r"\textbackslash{}bad \$",
        r"100\% own",
    ):
        assert part in inside
    assert "\\caption{95\\% of $n$}\n\\label{tab:x}" in inside
    assert r"\noindent" not in text("table.tex")
    assert "Overfull" not in compile_paper(r"\input{out/table-1}")


@needs_latex
@pytest.mark.parametrize("width", ["one-column", "two-column"])
def test_a_wide_table_fits_with_type_of_over_seven_points(workspace, lmtl, no_figures, width):
    shutil.copytree(RESULTS / "paper/table-4.3", "out")
    write(
        "look.toml", f"presentation = {{ width = '{width}', digits = 3, show_published = false }}"
    )
    assert lmtl("plot out --spec look.toml").code == 0
    spy = r"""\let\scaled\resizebox \newbox\natural
    \renewcommand\resizebox[3]{\sbox\natural{#3}\typeout{widths \the\wd\natural/\the\linewidth}%
    \scaled{#1}{#2}{#3}}"""
    log = compile_paper(spy + r"\input{out/table}")
    widths = re.findall(r"widths ([\d.]+)pt/([\d.]+)pt", log)
    assert widths
    assert all(9 * float(room) / float(natural) > 7 for natural, room in widths)
    assert not re.search("Overfull|too large", log)


@pytest.mark.parametrize(
    ("title", "drawn"),
    [
        ("$a_b$ of data", r"\$a_b\$ of data"),
        (Title("rate $\\eta$"), r"rate $\eta$"),
        (Title("$5 to $10"), r"\$5 to \$10"),
        (Title("$\\nope{$"), r"\$\nope{\$"),
        (Title.of("A", r"\textsc{Ella}~\citep[p.~3]{x} \& $\ell_{2,1}$"), r"Ella & $\ell_{2,1}$"),
        (Title.of("Plain", r"\ourmethod"), "Plain"),
        (Title.joined("$1$", ": ", Title.of("", "$x$", "x")), r"\$1\$: $x$"),
    ],
)
def test_only_an_author_s_maths_is_maths_in_a_figure(title, drawn):
    with style.house_style(maths=True):
        assert style.label(title) == drawn


@pytest.mark.parametrize(
    ("name", "inches"),
    [("table-4.3", 3.25), ("table-4.3", 6.75), ("figure-6.2", 3.25), ("figure-4.2", 3.25)],
)
def test_a_figure_has_its_width_and_legible_type_inside_it(tmp_path, name, inches):
    report = Report.of(read_run(RESULTS / "paper" / name))
    exhibit = report.exhibits[0]
    exhibit.look = replace(exhibit.look, width=inches, show_published=False)
    with style.house_style(inches, maths=True):
        figure = figures.draw(report.lookup, exhibit)
        figure.savefig(tmp_path / "figure.pdf")
        box, texts = figure.get_tightbbox(), figure.findobj(matplotlib.text.Text)
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert f"/MediaBox [ 0 0 {72 * inches:g} ".encode() in pdf
    assert (b"/FontFile2" in pdf, b"/Type3" in pdf) == (True, False)
    assert -0.01 < box.x0 < box.x1 < inches + 0.01
    assert min(each.get_fontsize() for each in texts if each.get_text()) >= 7
    assert not [each for each in texts if re.search(r"\bours?\b|publ", each.get_text())]
