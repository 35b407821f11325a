import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from lmtl.experiments import read_run
from lmtl_cli.main import lmtl as group
from tests.experiments.samples import frame_of, task_data, write


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rnu", "Did you mean 'run'"),
        ("run", "name an experiment"),
        ("run tabel-4.1", "did you mean 'table-4.1'"),
        ("run table-4.1 --split 3", "--splits"),
        ("run table-4.1 --splits 0", "--splits"),
        ("run table-4.1 --splits 99999999", "splits"),
        ("run table-4.1 --profile bets", "did you mean 'best'"),
        ("run table-4.1 --learner mtlco", "did you mean 'mtlc"),
        ("run table-4.1 --learner mtlc0:n_group=2", "did you mean 'n_groups'"),
        ("run table-4.1 --learner mtlc0:n_groups", "should read key=value"),
        (
            "run table-4.1 --learner mtlf:inclusion_prior=2",
            "inclusion_prior must be a number in (0, 1)",
        ),
        ("run table-4.1 --learner mtlf:slab_variance=[1,nan]", "slab_variance must be"),
        ("run table-4.1 --learner mtlc0:assignment=hrad", "did you mean 'hard'"),
        ("run table-4.1 --learner mtlc0:n_groups=99 -j 1", "n_groups"),
        ("run table-4.1 --learner none.py::X", "cannot read none.py"),
        ("run table-4.1 --learner sklearn.svm::SVM", "did you mean 'SV"),
        ("run table-4.1 --learner last-value", "regression only"),
        ("run table-4.1 --task site", "--task needs --data"),
        ("run --dataset digit", "did you mean 'digits'"),
        ("run --dataset digits --train-size 1.5", "--train-size"),
        ("run --dataset synthetic-groups:n_sample=9", "did you mean 'n_samples'"),
        ("run --data none.csv --target y", "none.csv"),
        ("run --data infinite.csv --task site --target outcome", "inf"),
        ("run table-4.1 --learner mine.py", "mine.py::Class"),
        ("run table-4.1 --learner mine.py:Mine", "mine.py::Mine"),
        ("run table-4.1 --learner code.mine::Mine", "write code/mine.py::Mine"),
        ("run table-4.1 --learner sklearn.svm.SVC", "sklearn.svm::SVC"),
        ("run table-4.1 --learner mtlf,mtlc0", "repeat the option"),
        ("run --dataset digits --learner mtlf mtlc0", "write --learner mtlc0"),
        ("run table-4.1 --learner mtlc0:n_groups=2,3", "key=[a,b]"),
        ("run landmine", "write --dataset landmine"),
        ("tune infinite.csv", "write --data infinite.csv"),
        ("run --data landmine", "write --dataset landmine"),
        ("run --dataset infinite.csv --task site --target outcome", "write --data infinite.csv"),
        ("run --data infinite.csv --task site --task a", "--task takes one value"),
        ("predict --model m", "Missing option '--data'"),
        ("fetch all", "pass --all"),
        ("run table-4.3 --dataset animal", "no copy of"),
        ("run --dataset synthetic-groups --train-size 30", "the largest has 30"),
        ("run none.toml", "cannot read none.toml"),
        ("tune table-4.1 --learner trivial", "no learner here has a parameter"),
        ("plot .", "not a run's folder"),
        ("fetch", "name a dataset"),
        ("fetch mnsit", "did you mean 'mnist'"),
        ("list learner", "did you mean 'learners'"),
        ("check", "holds no results"),
    ],
)
def test_bad_input_gets_one_line_and_exit_code_2(lmtl, line, message):
    frame = frame_of(task_data())
    frame.loc[3, "b"] = float("inf")
    frame.to_csv("infinite.csv", index=False)
    write("code/mine.py", "")
    done = lmtl(line)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


def test_a_dataset_that_cannot_be_had_says_how_to_supply_it(lmtl, workspace, monkeypatch):
    (workspace / "empty").mkdir()
    monkeypatch.setenv("LMTL_MIRROR", "empty")
    monkeypatch.setenv("LMTL_DATA", "data")
    for line in ("fetch usps", "run table-4.3"):
        done = lmtl(line)
        assert (done.code, done.err.count("\n")) == (2, 1)
        assert "by hand" in done.err


@pytest.mark.real_data
def test_fetch_says_where_the_files_are(lmtl):
    done = lmtl("fetch usps digits")
    assert done.code == 0
    assert "usps: 1 checked in" in done.out
    assert "digits: needs no download" in done.out


def test_run_prints_results_to_stdout_and_plot_draws_the_same_files(lmtl):
    done = lmtl("run table-4.1 --learner mtlf --learner mtlc0 --splits 3 -j 1")
    assert done.code == 0
    assert "pub. 0.1890" in done.out
    assert "runs/table-4.1" in done.err
    files = {path: path.read_bytes() for path in Path("runs/table-4.1").glob("[!.]*")}
    for name in ("table.md", "figure.png", "report.html"):
        Path("runs/table-4.1", name).unlink()
    assert lmtl("plot runs/table-4.1").out == done.out
    assert {path: path.read_bytes() for path in files} == files
    assert (
        read_run("runs/table-4.1").info.command
        == "lmtl run table-4.1 --learner mtlf --learner mtlc0 --splits 3"
    )


def test_tune_shows_every_candidate_and_run_takes_its_choice(lmtl):
    inputs = "--dataset synthetic-groups --learner ep-stlf -j 1 --out out"
    tuned = lmtl(f"tune {inputs} --search grid --folds 3")
    scores = [line.split() for line in tuned.out.splitlines() if line.strip()[-1:].isdigit()]
    assert len(scores) == 16
    chosen = tomllib.loads(Path("out/params.toml").read_text())["synthetic-groups"]["ep-stlf"]
    best = min(scores, key=lambda words: float(words[-1]))
    assert best[:3] == ["*", *(f"{value:g}" for value in chosen.values())]
    lmtl("tune --dataset synthetic-groups --learner ep-stl -j 1 --out out")
    assert lmtl(f"run {inputs} --no-verdict --params out/params.toml --splits 2").code == 0
    assert read_run("out").info.columns["synthetic-groups"]["ep-stlf"].chosen == [chosen]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[digits.stl]\nalfa = 1", "did you mean 'alpha'"),
        ("[digits.stl]\nalpha = -1", "alpha must be"),
        ("[digit.stl]\nalpha = 1", "did you mean 'digits.stl'"),
        ("alpha = 1", "alpha: Expected"),
    ],
)
def test_a_wrong_params_file_is_refused(lmtl, text, message):
    done = lmtl("run --dataset digits --learner stl --params", write("params.toml", text))
    assert (done.code, message in done.err) == (2, True)


def test_a_file_goes_to_a_verdict_in_one_command(lmtl):
    frame_of(task_data(8, 40, spread=0)).to_csv("sites.csv", index=False)
    done = lmtl(
        "run --data sites.csv --task site --target outcome --train-size 5,10 -j 1 --splits 6"
    )
    assert done.code == 0
    assert "320 rows, 8 tasks, classification" in done.err
    assert "the positive class is 'yes'" in done.err
    assert "train_size=10: Sharing between tasks helps." in done.out
    assert set(read_run("runs/sites").curves["x"]) == {5, 10}


def test_a_repeated_train_size_adds_to_the_curve(lmtl):
    inputs = "--dataset synthetic-groups --no-verdict --learner trivial --splits 1 -j 1 --out out"
    assert lmtl(f"run {inputs} --train-size 5 --train-size 10,15").code == 0
    assert set(read_run("out").curves["x"]) == {5, 10, 15}


def test_help_and_list_load_no_numerical_library():
    script = (
        "import sys; from lmtl_cli.main import lmtl; lmtl(['--help'], standalone_mode=False);"
        "lmtl(['list'], standalone_mode=False); assert 'numpy' not in sys.modules"
    )
    out = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert all(name in out for name in ("mtlc0", "landmine", "ookla-table-2", "predict"))


def test_every_option_has_help():
    options = [p for c in group.commands.values() for p in c.params if isinstance(p, click.Option)]
    assert options
    assert all(option.help for option in options)


def test_the_shell_completes_experiments(lmtl, monkeypatch):
    monkeypatch.setenv("_LMTL_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "lmtl run ookla-t")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert lmtl("").out.split() == ["plain,ookla-table-1", "plain,ookla-table-2"]
