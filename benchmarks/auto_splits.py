"""The seeded training and test parts on which `auto` is timed and scored."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from lmtl.data_loaders import load
from lmtl.samples import group_by
from lmtl.task_data import TaskData

Split = tuple[TaskData, TaskData]

_TEXT = {"features": "log-tf-idf"}
_load = cache(load)


def _newsgroups(seed: int) -> Split:
    data = load("newsgroups", seed=seed, **_TEXT)
    return data.split(np.flatnonzero(~data.held_out), np.flatnonzero(data.held_out))


def _by_task(name: str, n_train: int | None, n_test: int | None, seed: int, **options) -> Split:
    """`n_train` rows of each task, or half. Tasks with under twice as many are left out."""
    data, rng = _load(name, **options), np.random.default_rng(seed)
    train, test = [], []
    for rows in map(rng.permutation, group_by(data.task_codes)):
        size = n_train or len(rows) // 2
        if name != "sentiment" or len(rows) >= 2 * size:
            train.append(rows[:size])
            test.append(rows[size:][:n_test])
    return data.split(np.concatenate(train), np.concatenate(test))


def _shared_rows(name: str, n_train: int, n_test: int | None, seed: int) -> Split:
    data = _load(name)
    rows = np.random.default_rng(seed).permutation(data.n_rows)
    return data.split(rows[:n_train], rows[n_train:][:n_test])


def _stock(seed: int) -> Split:
    """100 weeks from a random start, and the 100 after them."""
    data = _load("stock")
    week = np.unique(data.time, return_inverse=True)[1]
    age = week - np.random.default_rng(seed).integers(week.max() - 200)
    return data.split(np.flatnonzero(age // 100 == 0), np.flatnonzero(age // 100 == 1))


def _synthetic_groups(seed: int) -> Split:
    data = load("synthetic-groups", seed=seed)
    is_even = np.arange(data.n_rows) % 2 == 0
    return data.split(np.flatnonzero(is_even), np.flatnonzero(~is_even))


SPLITS: dict[str, Callable[[int], Split]] = {
    "newsgroups": _newsgroups,
    "spam": partial(_by_task, "spam", 100, 300, **_TEXT),
    "sentiment": partial(_by_task, "sentiment", 100, 300, **_TEXT),
    "landmine-40": partial(_by_task, "landmine", 40, None),
    "landmine-300": partial(_by_task, "landmine", 300, None),
    "school": partial(_by_task, "school", None, None),
    "small-mnist": partial(_shared_rows, "small-mnist", 1000, None),
    "usps": partial(_shared_rows, "usps", 1400, None),
    "mnist": partial(_shared_rows, "mnist", 600, 3000),
    "toxcast": partial(_shared_rows, "toxcast", 475, None),
    "stock": _stock,
    "synthetic-groups": _synthetic_groups,
}
