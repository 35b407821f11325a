from itertools import groupby, pairwise

import pytest

from lmtl import InputError
from lmtl.experiments.spec import files as spec_files
from lmtl.experiments.spec.options import Options
from lmtl.experiments.spec.settings import parse
from lmtl.experiments.study.columns import Column
from tests.experiments.samples import write

BUILT_IN = [
    (name, profile)
    for name in spec_files.experiment_names()
    for profile in spec_files.profile_names(spec_files.read_document(spec_files.find_spec(name)))
]


@pytest.mark.parametrize(("name", "profile"), BUILT_IN)
def test_built_in_specs_name_only_what_exists(name, profile):
    spec = Options(experiment=name, profile=profile).spec()
    for label, column in spec.learners.items():
        Column(label, column, spec)
    rows = {
        f"{label}:{entry.sweep.name}={value}" if entry.sweep else label
        for label, entry in spec.datasets.items()
        for value in (entry.sweep.values if entry.sweep else [None])
    }
    shown = {column.published_as or label for label, column in spec.learners.items()}
    for table in spec.tables:
        assert table.published.keys() <= rows or not spec.counted
        for figures in table.published.values():
            assert figures.keys() <= {*shown, *table.metrics} or not spec.counted
    if profile != "inferred":  # it has one column for each published one
        assert all({claim.learner, *claim.rivals} <= set(spec.columns) for claim in spec.claims)
        assert not any(column.found for column in spec.learners.values())
    if "table" in name and spec.protocol != "sizes" and profile != "inferred":
        assert {"trivial", "independent", "pooled"} <= set(spec.columns)
        assert ("auto" in spec.columns) == (profile == "best")


@pytest.mark.parametrize(
    ("name", "profile"),
    [
        each
        for each in BUILT_IN
        if each[0] in ("table-4.3", "table-6.2", "ookla-table-1", "ookla-table-2")
    ],
)
def test_shared_parameters_reach_a_learner(name, profile):
    spec = Options(experiment=name, profile=profile).spec()
    columns = [Column(label, column, spec) for label, column in spec.learners.items()]
    reached = {key for column in columns for key in column.accepted(spec.shared_params)}
    assert spec.shared_params.keys() - reached <= {"refresh", "floor"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("split = 3", "unknown key 'split'; did you mean 'splits'"),
        ("splits = 0", "splits: Expected `int` >= 1"),
        ("protocol = 'hold-out'", "unknown protocol 'hold-out'; did you mean 'holdout'"),
        ("[datasets.digits]\ntrain_size = 'ten'", "datasets.digits.train_size: Expected"),
        ("[learners.stl]\nparam = {}", "did you mean 'learners.stl.params'"),
        ("[tuning]\nfolds = 1", "tuning.folds"),
        ("[[tables]]\nmetrics = ['acuracy']", "tables[0].metrics entry 'acuracy'"),
        ("[[tables]]\ntitle = 'x'", "tables[0]: Object missing required field `metrics`"),
        ("[[tables]]\nmetrics = ['auc']\npublished.digit.stl = 1", "did you mean 'digits'"),
        ("[[claims]]\ntext = ''\nmetrics = ['auc']\nlearner = 'sttl'", "claims[0]: 'sttl'"),
        ("[learners.stll]", "did you mean 'stl'"),
        ("datasets.digits.sweep = {name = 'train_size', of = 'split', values = [0]}", "train_size"),
        ("extends = 'mine.toml'", "extends itself"),
        ("splits = ", "not valid TOML"),
    ],
)
def test_a_wrong_spec_names_its_key(workspace, text, message):
    write("mine.toml", f"rows = ['digits']\ncolumns = ['stl']\n{text}")
    with pytest.raises(InputError) as error:
        Options(experiment="mine.toml").spec()
    assert message in str(error.value)
    assert "mine.toml" in str(error.value)


def test_a_spec_saved_by_notepad_reads_the_same(workspace):
    text = "rows = ['digits']\ncolumns = ['stl']\ntitle = 'Zürich'\n"
    (workspace / "mine.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Options(experiment="mine.toml").spec().title == "Zürich"


def test_profiles_and_options_override_in_turn():
    spec = Options(
        experiment="table-4.3", profile="best", splits=3, learners=["mtlc0:n_groups=2"]
    ).spec()
    assert (spec.splits, spec.tuning.when, spec.columns) == (3, "each-split", ["mtlc0"])
    assert spec.shared_params == {"fit_intercept": True, "scale": "auto", "n_groups": 3}
    assert spec.learners["mtlc0"].params == {"n_groups": 2}


def settings_of(spec, label):
    column = Column(label, spec.learners[label], spec)
    params = column.accepted(spec.shared_params) | column.named(spec.learners[label].params)
    return column.factory.build(params).get_params(), spec.learners[label].tune


@pytest.mark.parametrize(
    ("name", "table"),
    [("walk-3", "3.2"), ("walk-4", "4.3"), ("walk-6", "6.2"), ("walk-7", "7.3")],
)
def test_a_walk_leads_from_paper_to_inferred_a_change_at_a_time(name, table):
    spec = Options(experiment=name, profile="inferred").spec()
    paper, inferred = (
        Options(experiment=f"table-{table}", profile=each).spec() for each in ("paper", "inferred")
    )
    for _, walk in groupby(spec.columns, lambda c: spec.learners[c].published_as or c):
        labels = list(walk)
        steps = [settings_of(spec, label) for label in labels]
        assert steps[0] == settings_of(paper, labels[0])
        assert steps[-1] == settings_of(inferred, labels[0])
        for (before, _), (after, _) in pairwise(steps):
            assert sum(before[key] != after[key] for key in before) <= 1
    for row, figures in spec.tables[0].published.items():
        assert figures.items() <= paper.tables[0].published.get(row, figures).items()


STEPS = """
rows = ['digits']
only_profile = 'inferred'
learners.stl = { title = 'STL', params = { alpha = 2, scale = false } }
learners.second = { extends = 'stl', params.alpha = 3 }
[learners.third]
extends = 'second'
params.fit_intercept = false
found.chosen_on = ['a', 'b:n=1']
"""


def test_a_column_extends_another(workspace):
    write("mine.toml", STEPS)
    first, _, third = Options(experiment="mine.toml", profile="inferred").spec().learners.values()
    assert first.params == {"alpha": 2, "scale": False}
    assert third.params == {"alpha": 3, "scale": False, "fit_intercept": False}
    assert (third.name, third.published_as, third.title) == ("stl", "stl", "")
    asked = ["a", "a:n=2", "b:n=1", "b:n=2", "c"]
    assert list(filter(third.found.is_chosen_on, asked)) == asked[:3]


@pytest.mark.parametrize(
    ("parent", "profile", "message"),
    [
        ("stl", "paper", "pass --profile inferred"),
        ("sttl", "inferred", "did you mean 'stl'"),
        ("third", "inferred", "extends itself"),
    ],
)
def test_a_wrong_parent_or_profile_is_refused(workspace, parent, profile, message):
    write("mine.toml", STEPS.replace("extends = 'stl'", f"extends = '{parent}'"))
    with pytest.raises(InputError, match=message):
        Options(experiment="mine.toml", profile=profile).spec()


def test_a_second_variant_of_a_learner_gets_its_own_label():
    spec = Options(experiment="table-4.1", add_learners=["mtlc0:assignment=hard", "caso"]).spec()
    assert spec.columns[3] == "mtlc0"
    assert spec.columns[-2:] == ["mtlc0:assignment=hard", "caso"]


def test_settings_are_typed_as_written():
    text = r"C:\a.py::B:x=1,y=1e-3,z=[1,inf,auto],scale=false,rule=thesis,sizes=(3,4),k=None"
    settings = {"x": 1, "y": 0.001, "z": [1, float("inf"), "auto"], "scale": False}
    assert parse(text) == (r"C:\a.py::B", settings | {"rule": "thesis", "sizes": (3, 4), "k": None})
