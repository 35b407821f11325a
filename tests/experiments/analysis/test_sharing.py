from dataclasses import replace

import numpy as np
import pytest

from lmtl.experiments import run
from lmtl.experiments.analysis.report import Report
from tests.experiments.samples import frame_of, task_data

pytestmark = pytest.mark.usefixtures("workspace")

LINEAR = ["trivial", "independent:alpha=1", "pooled:alpha=1"]


def advice_for(data, learners=LINEAR, **options):
    [advice] = Report.of(run(data=data, learners=learners, n_jobs=1, **options)).advice
    return advice


def test_alike_tasks_gain_and_the_odd_one_loses():
    data = task_data(30, 30, problem="regression", spread=0)
    data.y[data.tasks == "t7"] *= -0.5
    advice = advice_for(data, train_size=6)
    assert advice.headline == "Sharing between tasks helps."
    assert advice.task_gains["task"].iloc[-1] == "t7"
    assert "Most: t7 (-" in advice.details[-1]


def test_unrelated_tasks_lose():
    assert (
        advice_for(task_data(8, 60, problem="regression", spread=3)).headline
        == "Sharing between tasks hurts."
    )


@pytest.mark.parametrize("problem", ["classification", "regression"])
@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_teach_nothing(problem, seed):
    data = task_data(6, 60, problem=problem, seed=seed)
    noise = replace(data, y=np.random.default_rng(seed).permutation(data.y))
    assert advice_for(noise).headline.startswith("Nothing was learned")


def test_a_better_kind_of_model_is_not_mistaken_for_sharing():
    data = task_data(2, 150, problem="regression")
    y = np.where(data.tasks == "t0", data.X[:, 0] ** 2, np.cos(2 * data.X[:, 1]))
    advice = advice_for(replace(data, y=y), [*LINEAR, "auto", "auto-alone"], splits=5)
    assert advice.headline == "No clear gain from sharing between tasks."
    assert any("its kind of model" in line for line in advice.details)


def test_a_learner_that_does_not_share_is_no_evidence_for_sharing():
    advice = advice_for(task_data(), ["trivial", "independent:alpha=1e6", "stl:alpha=1"])
    assert advice.headline.startswith("No verdict")


def noise_frame(seed, n_each=60):
    rng = np.random.default_rng(seed)
    frame = frame_of(task_data(4, n_each, seed=seed))
    return frame.assign(outcome=rng.permutation(frame["outcome"].to_numpy()))


def test_noise_in_time_order_seldom_gets_a_verdict():
    def headline(seed):
        data = task_data(4, 100, seed=seed, time=np.tile(np.arange(100), 4))
        noise = replace(data, y=np.random.default_rng(seed).permutation(data.y))
        frame_of(noise).assign(day=data.time).to_csv("noise.csv", index=False)
        return advice_for("noise.csv", task="site", target="outcome", time="day").headline

    assert sum(not headline(seed).startswith("Nothing") for seed in range(10)) <= 1


def test_tasks_too_small_for_an_auc_of_their_own_still_count():
    data = task_data(61, 12, spread=0)
    tiny = data.take(np.flatnonzero((np.arange(data.n_rows) % 12 < 4) | (data.tasks == "t0")))
    report = Report.of(run(data=tiny, learners=LINEAR, n_jobs=1))
    assert report.advice[0].headline == "Sharing between tasks helps."
    assert "Pooled AUC" in report.advice[0].details[0]
    assert any("AUC needs both classes" in note for note in report.notes)


def test_a_lead_on_every_one_of_too_few_splits_is_not_dismissed():
    advice = advice_for(task_data(8, 60, spread=0), splits=3)
    assert advice.headline.endswith("as far as these splits can show.")
    assert any("pooled leads on every split" in line for line in advice.details)
