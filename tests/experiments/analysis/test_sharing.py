from dataclasses import replace

import numpy as np
import pytest

from lmtl.experiments import run
from lmtl.experiments.analysis.report import Report
from tests.experiments.samples import task_data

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
    assert advice_for(noise).headline == "Nothing was learned."


def test_a_better_kind_of_model_is_not_mistaken_for_sharing():
    data = task_data(2, 150, problem="regression")
    y = np.where(data.tasks == "t0", data.X[:, 0] ** 2, np.cos(2 * data.X[:, 1]))
    advice = advice_for(replace(data, y=y), [*LINEAR, "auto", "auto-alone"], splits=5)
    assert advice.headline == "No clear gain from sharing between tasks."
    assert any("its kind of model" in line for line in advice.details)


def test_a_learner_that_does_not_share_is_no_evidence_for_sharing():
    advice = advice_for(task_data(), ["trivial", "independent:alpha=1e6", "stl:alpha=1"])
    assert advice.headline.startswith("No verdict")
