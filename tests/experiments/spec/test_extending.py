import pytest

from lmtl import InputError
from lmtl.experiments import run
from lmtl.experiments.spec.options import Options
from tests.experiments.samples import write
from tests.experiments.spec.test_specs import BUILT_IN

pytestmark = pytest.mark.usefixtures("workspace")


def extended(name, text, profile="paper"):
    write("mine.toml", f"extends = {name!r}\n{text}")
    return Options(experiment="mine.toml", profile=profile).spec()


def mentioned(spec):
    """The datasets and the columns that claims, figures and published figures speak of."""
    datasets = {name for claim in spec.claims for name in claim.datasets}
    columns = {name for c in spec.claims for name in (c.learner, c.to, *c.rivals)}
    columns |= {name for f in spec.figures for name in (*f.learners, *f.exponential_fit, f.against)}
    for table in spec.tables:
        datasets |= {label.partition(":")[0] for label in table.published}
        columns |= {c for each in table.published.values() for c in each} - set(table.metrics)
        columns.add(table.speed_up_over)
    return datasets, columns - {""}


@pytest.mark.parametrize(("name", "profile"), BUILT_IN)
def test_every_built_in_experiment_extends_cleanly(name, profile):
    whole = Options(experiment=name, profile=profile).spec()
    has_columns = whole.protocol != "sizes"

    more = extended(name, "[learners.mine]\nname = 'stl'", profile)
    assert (more.rows, more.columns) == (whole.rows, whole.columns + ["mine"] * has_columns)
    assert Options(experiment="mine.toml", profile=profile).stated_settings() == []

    rows, columns = whole.rows[-1:], whole.columns[:1]
    less = extended(name, f"rows = {rows}\ncolumns = {columns}\nsplits = 2", profile)
    controls = less.columns[1:] if whole.sharing else []
    assert (less.rows, less.columns, less.splits) == (rows, columns + controls, 2)
    stand_for = {column.published_as for column in less.learners.values()}
    datasets, learners = mentioned(less)
    assert datasets <= set(rows) and learners <= {*less.columns, *stand_for}

    first = extended(name, f"rows = {whole.rows[:1]}", profile)
    assert first.columns == whole.columns
    notes = " ".join(first.notes.values()).lower()
    assert not any(word in notes for word in whole.rows[1:] if word in ("stock", "landmine"))


def test_notes_lose_what_is_about_removed_rows_and_columns_and_no_more():
    notes = extended("table-6.2", "rows = ['usps']\nnotes.why = 'No Stock.'", "best").notes
    assert notes["settings"] == "Unlike the thesis, this profile scales the features."
    assert notes["why"] == "No Stock." and "stock" not in notes and "arrival" in notes
    assert "pooled over" in extended("table-6.2", "columns = ['stl']").notes["stock"]

    notes = extended("ookla-table-1", "rows = ['sentiment']\ncolumns = ['pa']", "inferred").notes
    assert notes["settings"].startswith("These settings are not the paper's: they were found after")
    assert not any(word in " ".join(notes.values()) for word in ("spam", "newsgroups", "FOML"))
    assert "data" not in extended("table-4.1", "rows = ['digits']").notes


def test_what_stays_keeps_its_published_figures_and_claims():
    whole = Options(experiment="table-4.1").spec()
    spec = extended("table-4.1", "columns = ['mtlf', 'kang', 'mtlc', 'mtlc0']")
    assert (spec.claims, spec.tables) == (whole.claims, whole.tables)


def test_extra_columns_join_those_of_the_profile():
    spec = extended("table-4.1", "extra_columns = ['stl']", "best")
    assert {"auto", "stl"} <= set(spec.columns)


def test_only_a_spec_s_own_unused_parameter_is_a_misspelling():
    text = "extends = 'ookla-table-2'\nrows = ['digits']\ncolumns = ['trivial']\nsplits = 1\n"
    assert len(run(write("mine.toml", text), n_jobs=1).scores)
    with pytest.raises(InputError, match="'budgit'"):
        run(write("mine.toml", text + "shared_params.budgit = 3"), n_jobs=1)


def test_inherited_columns_that_suit_no_remaining_row_are_left_out():
    write("base.toml", "rows = ['digits']\ncolumns = ['pa', 'trivial']\nsplits = 1")
    done = run(write("mine.toml", "extends = 'base.toml'\nrows = ['grouped-stream']"), n_jobs=1)
    assert set(done.scores["learner"]) == {"trivial"}
