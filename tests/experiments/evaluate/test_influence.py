from dataclasses import replace

import numpy as np
import pytest

from lmtl.experiments.evaluate import influence
from lmtl.experiments.evaluate.metrics import Answers, mean_of_defined
from lmtl.experiments.evaluate.outcomes import Tested as Examples
from lmtl.experiments.evaluate.spreads import target_spreads
from lmtl.experiments.records.row_variances import row_variances
from tests.experiments.samples import task_data

SPREADS = np.array([1.0, 2.0, 0.5])
CLASS_METRICS = ["accuracy", "f1", "auc", "pooled_auc"]
NUMBER_METRICS = ["rmse", "1-nrmse", "scaled_rmse", "relative_rmse"]


def score(metric, y, tasks, outputs):
    answers = Answers.of(y, tasks, 3, metric in NUMBER_METRICS)
    picked = answers.pick(outputs)
    if metric == "pooled_auc":
        return answers.pooled_auc(picked)
    if metric in CLASS_METRICS:
        return mean_of_defined(answers.classification(picked, picked > 0)[metric])
    by_task = answers.regression(picked)
    means = {"scaled_rmse": by_task["rmse"] / SPREADS, "relative_rmse": by_task["relative_rmse"]}
    return means[metric].mean() if metric in means else answers.pooled(picked)[metric]


def examples(metric, y, tasks, outputs, units):
    answers = Answers.of(y, tasks, 3, metric in NUMBER_METRICS)
    picked = answers.pick(outputs)
    if answers.is_regression:
        found = influence.of_numbers(answers, picked, SPREADS)
    else:
        found = influence.of_classes(answers, picked, picked > 0)
    units = units[answers.positions].astype(np.int32).tobytes()
    return Examples(list("abc"), np.diff(answers.bounds).tolist(), units, {metric: found[metric]})


@pytest.mark.parametrize("rows_a_unit", [1, 4])
@pytest.mark.parametrize("metric", CLASS_METRICS + NUMBER_METRICS)
def test_the_row_variance_is_the_jackknife_s(metric, rows_a_unit):
    rng = np.random.default_rng(0)
    units = np.arange(480) // rows_a_unit
    tasks, y = np.repeat([0, 1, 2], [120, 160, 200]), rng.normal(size=480)[units]
    first, second = (y + rng.normal(size=(2, 480))[:, units]).round(1)  # with ties
    y = y if metric in NUMBER_METRICS else (y > 0).astype(float)

    def lead(kept):
        own, other = (score(metric, y[kept], tasks[kept], each[kept]) for each in (first, second))
        return own - other

    leads = [lead(units != unit) for unit in np.unique(units)]
    found = {n: [examples(metric, y, tasks, each, units)] for n, each in enumerate((first, second))}
    [(*_, variance, df)] = row_variances(found)
    assert variance == pytest.approx((len(leads) - 1) * np.var(leads), rel=0.15)
    assert 10 < df < len(leads)


def test_a_row_tested_again_is_no_new_evidence():
    rng = np.random.default_rng(0)
    y, *outputs = rng.normal(size=(3, 90))
    once = {
        n: [examples("rmse", y, np.arange(90) % 3, each, np.arange(90))]
        for n, each in enumerate(outputs)
    }
    [(*_, variance, _)] = row_variances(once)
    [(*_, again, _)] = row_variances({n: each * 5 for n, each in once.items()})
    assert again == pytest.approx(variance)


def test_a_task_in_another_unit_keeps_its_own_spread():
    data = task_data(20, 15, problem="regression")
    scaled = replace(data, y=data.y * np.where(data.task_codes == 3, 1000, 1))
    ratios = target_spreads(scaled) / target_spreads(data)
    assert ratios == pytest.approx(np.where(np.arange(20) == 3, 1000, 1), rel=0.5)


def test_tiny_and_constant_tasks_take_the_spread_of_the_rest():
    data = task_data(100, 3, problem="regression", spread=0)
    data.y[data.task_codes == 0] = 0.3
    spreads = target_spreads(data)
    assert spreads[0] == pytest.approx(data.y.std(), rel=0.2)
    assert np.quantile(spreads, 0.05) > 0.5 * data.y.std()
