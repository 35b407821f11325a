import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl.samples import Samples
from lmtl.targets.units import TargetUnits
from lmtl.targets.wild import without_wild_labels
from lmtl.task_ids import UNSEEN


def draw(sizes=(30,) * 8, noise=1.0, seed=0):
    rng = np.random.default_rng(seed)
    tasks = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(tasks), 3))
    return X, 70 + X @ [2, -1, 1] + noise * rng.normal(size=len(tasks)), tasks


def as_samples(X, y, tasks):
    return Samples(X, y, np.arange(len(y)), tasks, tasks.max() + 1, False)


def learn(X, y, tasks, centre=True):
    return TargetUnits.learn(as_samples(X, y, tasks), "auto", centre=centre)


@pytest.mark.parametrize("sizes", [(30,) * 8, (1, 2, 3, 4, 5) * 10, (1,) * 20, (500, 2, 2)])
def test_tasks_on_one_scale_share_one_unit(sizes):
    own = [learn(*draw(sizes, seed=seed))[0].own for seed in range(10)]
    assert sum(map(len, own)) <= len(sizes) // 10


@pytest.mark.parametrize("centre", [True, False])
@pytest.mark.parametrize("factor", [1e-9, 1e-3, 30, 1e9])
def test_a_task_in_another_unit_gets_that_unit_and_converts_back(factor, centre):
    X, y, tasks = draw()
    y[tasks == 2] *= factor
    units, scaled = learn(X, y, tasks, centre)
    assert list(units.own) == [2]
    assert units.own[2][1] / units.unit == pytest.approx(factor, rel=0.4)
    assert_allclose(units.in_user_units(scaled.y, tasks), y)
    assert units.in_user_units(np.ones(1), np.array([UNSEEN])) == pytest.approx(71, rel=0.05)


def test_no_factor_is_a_cliff():
    X, y, tasks = draw()
    factors = np.geomspace(0.02, 50, 400)
    scaled = np.array([learn(X, (y - 70) * np.where(tasks, 1, f), tasks)[1].y for f in factors])
    assert np.abs(np.diff(np.log(scaled[:, tasks == 0].std(axis=1)))).max() < 0.1


def test_wider_features_and_a_lack_of_signal_are_not_other_units():
    X, y, tasks = draw(noise=0.1)
    X[tasks == 0] *= 8
    y[tasks == 0] = 70 + 8 * (y[tasks == 0] - 70)
    y[tasks == 1] -= X[tasks == 1] @ [2, -1, 1]
    assert learn(X, y, tasks)[0].own == {}


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rows", [[5], [5, 6, 40, 200], list(range(0, 240, 5))])
def test_codes_for_a_missing_label_are_left_out(rows, layout):
    X, y, tasks = draw()
    y[rows] = X[rows, 0] = -9999
    kept = without_wild_labels(as_samples(layout(X), y, tasks))
    assert kept.y.tolist() == np.delete(y, rows).tolist()
    assert kept.X.shape[0] == len(kept.y)


@pytest.mark.parametrize("kind", ["long tail", "large claims", "fixed fee", "closed"])
def test_real_outcomes_far_from_the_rest_are_kept(kind):
    X, y, tasks = draw()
    rng = np.random.default_rng(1)
    is_rare = rng.random(len(y)) < 0.04
    y = {
        "long tail": np.exp((y - 70) / 3),
        "large claims": y + is_rare * rng.uniform(800, 1200, len(y)),
        "fixed fee": np.where(is_rare, 1000, y),
        "closed": np.where(is_rare, 0, y + 1000),
    }[kind]
    X[:, 2] = is_rare * (kind == "fixed fee")
    assert (without_wild_labels(as_samples(X, y, tasks)).y == y).all()
