import pytest

from lmtl.experiments import run
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render.figures import walk
from tests.experiments.samples import write

SPEC = """
rows = ['synthetic-groups']
splits = 2
tuning.when = 'never'
learners.stl = {}
learners.ridge = { extends = 'stl', params.alpha = 1e4 }
learners.trivial = {}
tables = [{ metrics = ['error'], published.synthetic-groups.stl = [0.3, 0.01] }]
figures = [{ kind = 'walk', metrics = ['error'] }]
"""


def test_a_step_is_measured_from_the_line_above_in_its_own_walk(workspace):
    write("mine.toml", SPEC)
    result = run("mine.toml", n_jobs=1)
    report = Report.of(result)
    (axes,) = walk.draw(report.lookup, report.exhibits[0]).axes
    means = result.scores.query("metric == 'error'").groupby("learner")["value"].mean()
    (bar,), (text,) = axes.patches, axes.texts
    assert bar.get_x() == pytest.approx(means["stl"])
    assert bar.get_width() == pytest.approx(means["ridge"] - means["stl"])
    assert float(text.get_text()) == pytest.approx(bar.get_width(), abs=5e-4)
    (published,) = [line for line in axes.lines if "published" in str(line.get_gid())]
    assert published.get_xydata().tolist() == [[0.3, -0.4], [0.3, 1.4]]
