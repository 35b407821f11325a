from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmtl.data_loaders import load
from lmtl.experiments.evaluate.sampling import SplitRule, draw_folds
from lmtl.experiments.evaluate.splits import Split, SplitId
from lmtl.task_data import TaskData
from tests.experiments.samples import task_data


def split_of(data, index=0, *, seed=0, stream=False, **rule):
    return Split(data, SplitId("", "name", SplitRule(**rule), seed, index, stream))


@given(st.integers(0, 99), st.sampled_from([None, 1, 5, 1000, 0.01, 0.5, 0.99]), st.booleans())
def test_parts_are_disjoint_and_every_tested_task_is_trained(seed, size, stratify):
    rng = np.random.default_rng(seed)
    tasks = np.repeat(np.arange(5), [1, 2, 3, 20, 40])
    data = TaskData(rng.normal(size=(66, 2)), rng.integers(2, size=66).astype(float), tasks)
    split = split_of(data, seed=seed, train_size=size, stratify=stratify)
    assert sorted([*split.train_rows, *split.test_rows]) == list(range(66))
    assert set(tasks[split.train_rows]) == {0, 1, 2, 3, 4}
    assert set(tasks[split.test_rows]) == {1, 2, 3, 4}


def test_sizes_count_for_each_task():
    split = split_of(task_data(), train_size=10, test_size=7)
    assert np.bincount(split.train.tasks).tolist() == [10] * 4
    assert np.bincount(split.test_tasks).tolist() == [7] * 4


def test_a_split_depends_on_its_seed_and_index_alone():
    data = task_data()
    rows = [
        split_of(data, index, seed=seed).train_rows
        for index, seed in [(0, 0)] * 2 + [(1, 0), (0, 1)]
    ]
    assert [np.array_equal(rows[0], other) for other in rows[1:]] == [True, False, False]


def test_stratified_splits_keep_a_rare_class_on_both_sides():
    data = replace(task_data(n_each=40), y=np.tile(np.arange(40) < 4, 4).astype(float))
    for index in range(20):
        train = split_of(data, index, train_size=0.5, stratify=True).train
        assert np.bincount(train.tasks, train.y).tolist() == [2] * 4


def test_tasks_arrive_in_a_uniformly_random_order_whatever_their_size():
    tasks = np.repeat([0, 1], [4, 400])
    data = TaskData(np.zeros((404, 1)), np.zeros(404), tasks)
    splits = [split_of(data, index) for index in range(200)]
    assert all(split.train.tasks[:2].tolist() == [0, 1] for split in splits)
    assert 70 < sum(split.task_names[0] == 0 for split in splits) < 130


@pytest.mark.parametrize("n_times", [2, 40])
def test_chronological_splits_train_on_the_past_and_share_no_test_row(n_times):
    time = np.random.default_rng(0).integers(n_times, size=240)
    data, tested = task_data(n_each=60, time=time), []
    for index in range(10):
        split = split_of(data, index, n_periods=10, train_size=8)
        assert time[split.train_rows].max() < time[split.test_rows].min()
        assert np.bincount(split.train.tasks).tolist() == [8] * 4
        tested += split.test_rows.tolist()
    assert len(set(tested)) == len(tested) > 100


def test_a_size_is_met_exactly_if_it_leaves_a_test_row():
    sizes = [len(split_of(task_data(1, 40), train_size=size).train_rows) for size in (35, 39, 40)]
    assert sizes == [35, 39, 30]


def test_shared_rows_are_kept_once_and_a_large_test_part_is_not_copied():
    data = load("digits")
    split = split_of(data, train_size=100)
    assert split.train.X.shape == (100, 64)
    assert np.shares_memory(split.test_X, data.X)
    scored_rows = split.answers.positions // 10
    assert set(scored_rows) == set(split.test_rows)
    tasks = split.task_order[split.answers.positions % 10]
    np.testing.assert_array_equal(split.answers.y, data.y[scored_rows, tasks])


class Centre:
    def fit(self, inputs):
        self.mean = inputs.mean(axis=0)
        return self

    def transform(self, inputs):
        return inputs - self.mean


def test_preprocessing_learns_from_training_rows_alone():
    data = task_data(preprocessor=Centre())
    split = split_of(data)
    spoiled = data.inputs.copy()
    spoiled[split.test_rows] += 1000
    np.testing.assert_array_equal(split_of(replace(data, inputs=spoiled)).train.X, split.train.X)


def test_generated_data_is_fresh_in_each_split():
    data = load("synthetic-groups")
    assert not np.array_equal(split_of(data, 0).data.X, split_of(data, 1).data.X)


@pytest.mark.parametrize("data", [task_data(n_each=37), load("digits")], ids=["long", "wide"])
def test_folds_are_stratified_by_task_and_label(data):
    folds = draw_folds(data, 5, False, np.random.default_rng(0))
    strata = data.y.argmax(axis=1) if data.tasks is None else 2 * data.task_codes + data.y
    for stratum in np.unique(strata):
        assert np.ptp(np.bincount(folds[strata == stratum], minlength=5)) <= 1


def grouped(seed, *, spanning):
    """Groups of up to about ten rows, which lie within one task or across several."""
    rng = np.random.default_rng(seed)
    data, groups = task_data(4, 100, seed=seed), rng.integers(25, size=400)
    groups += 25 * (rng.integers(4, size=400) if spanning else data.task_codes)
    return replace(data, groups=groups, time=rng.integers(60, size=400))


RULES = [{}, {"stratify": True}, {"train_size": 20}, {"new_tasks": True}]
RULES += [{"chronological": True, "n_periods": 3}]


@given(st.integers(0, 99), st.booleans())
@pytest.mark.parametrize("rule", RULES, ids=str)
def test_no_split_or_fold_parts_a_group(rule, seed, spanning):
    data = grouped(seed, spanning=spanning)
    split = split_of(data, seed % 3, **rule)
    assert set(data.groups[split.train_rows]).isdisjoint(data.groups[split.test_rows])
    folds = split.folds(3, new_tasks=seed % 2 == 0)
    for fold in range(len(folds)):
        train, test = folds.parts(fold)
        assert set(train.groups).isdisjoint(test.groups)


@pytest.mark.parametrize("spanning", [False, True])
def test_whole_groups_come_near_the_size_in_every_task(spanning):
    splits = [split_of(grouped(seed, spanning=spanning), train_size=20) for seed in range(20)]
    sizes = np.array([np.bincount(split.train.tasks) for split in splits])
    assert sizes.mean() == pytest.approx(20, abs=1)
    assert np.abs(sizes - 20).max() <= (12 if spanning else 5)


def test_a_task_of_one_group_trains_and_takes_no_part_in_tuning():
    data = task_data()
    split = split_of(replace(data, groups=np.maximum(np.arange(120), 29)))
    assert set(data.tasks[split.test_rows]) == {"t1", "t2", "t3"}
    assert (len(split.train_rows), split.folds(3).data.n_rows) == (30 + 63, 63)


def test_units_are_rows_groups_tasks_or_blocks_of_time():
    data = grouped(0, spanning=False)
    plain = replace(data, groups=None)
    for split, truth in [
        (split_of(plain), np.arange(400)),
        (split_of(data), data.groups),
        (split_of(plain, new_tasks=True), data.task_codes),
    ]:
        truth = truth[split.test_rows]
        pairs = set(zip(split.test_units, truth, strict=True))
        assert len(pairs) == len(set(truth)) == len(set(split.test_units))
    timed = replace(plain, time=np.arange(400))
    blocks = [np.sort(split_of(timed, index, n_periods=2).test_units) for index in range(2)]
    assert np.unique(np.concatenate(blocks)).tolist() == list(range(30))
    assert blocks[0].max() < blocks[1].min()
