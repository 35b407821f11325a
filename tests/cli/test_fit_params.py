import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lmtl import load, make_learner
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.user_files import read_task_data

COLUMNS = "--data sites.csv --task site --target y"
FIT = f"fit {COLUMNS} --model m.lmtl"
TWO_LEARNERS = "['sites.csv'.lasso]\nalpha = 0.25\n['sites.csv'.ella]\ntask_penalty = 'inf'\n"


@pytest.fixture(autouse=True)
def sites(workspace):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 3)), columns=list("abc"))
    frame.assign(site=list("pqr") * 30, y=frame.a + rng.normal(size=90)).to_csv(
        "sites.csv", index=False
    )


def test_the_model_has_what_tuning_chose_and_what_it_held_fixed(lmtl):
    learner = "independent:fit_intercept=false,alpha=[3,7]"
    assert lmtl(f"tune {COLUMNS} --learner {learner} -j 1 --out tuned").code == 0
    chosen = tomllib.loads(Path("tuned/params.toml").read_text())["sites.csv"]["independent"]
    assert lmtl(f"{FIT} --params tuned/params.toml").code == 0
    assert chosen["alpha"] in (3, 7)
    expected = make_learner("independent", alpha=chosen["alpha"], fit_intercept=False)
    assert repr(load("m.lmtl")) == repr(expected.set_params(problem="regression"))


@pytest.mark.parametrize(
    ("text", "learner", "name", "value"),
    [
        (TWO_LEARNERS, "lasso", "alpha", 0.25),
        (TWO_LEARNERS, "lasso:alpha=2", "alpha", 2),
        (TWO_LEARNERS, "ella", "task_penalty", np.inf),
        (TWO_LEARNERS, "boosted", "random_state", 0),
        ("[other.lasso]\nalpha = 9\n" + TWO_LEARNERS, "lasso", "alpha", 0.25),
        ("[other.lasso]\nalpha = 9\n", "lasso", "alpha", 9),
    ],
)
def test_the_entry_for_the_data_and_the_learner_is_read(lmtl, text, learner, name, value):
    Path("p.toml").write_text(text)
    assert lmtl(f"{FIT} --params p.toml --learner {learner}").code == 0
    assert load("m.lmtl").get_params()[name] == value


@pytest.mark.parametrize(
    ("text", "more", "words"),
    [
        (TWO_LEARNERS, "", "pass --learner: lasso, ella"),
        (TWO_LEARNERS, "--learner pooled", "no parameters for pooled"),
        ("[a.lasso]\n[b.lasso]\n", "", "unknown dataset 'sites.csv'"),
        ("['sites.csv'.lasso]\nalpha = -1\n", "", "alpha must be"),
        ("['sites.csv'.lasso]\nalfa = 1\n", "", "did you mean 'alpha'"),
        ("alpha = 1\n", "", "p.toml"),
    ],
)
def test_a_file_that_does_not_settle_the_parameters_is_refused(lmtl, text, more, words):
    Path("p.toml").write_text(text)
    done = lmtl(f"{FIT} --params p.toml {more}")
    assert done.code == 2
    assert words in " ".join(done.err.split())
    assert not Path("m.lmtl").exists()


@pytest.mark.parametrize("name", ["lasso", "boosted", "boosted-alone", "auto-alone"])
def test_each_control_is_saved_and_predicts_as_in_python(lmtl, name):
    assert lmtl(f"{FIT} --learner {name}").code == 0
    assert lmtl("predict --model m.lmtl --data sites.csv --out out.csv").code == 0
    read = read_task_data("sites.csv", task="site", targets=["y"])
    expected = FileModel.fit(make_learner(name), read).predict("sites.csv").prediction
    np.testing.assert_allclose(pd.read_csv("out.csv").prediction, expected, atol=1e-5)
