import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lmtl import InputError, make_learner
from lmtl.groups import _share_equal_if_shuffled, find_copies, group_codes, joined
from lmtl.learners.reference.per_task import PerTask
from lmtl.learners.reference.trivial import Trivial


def test_a_row_with_no_group_stands_alone():
    assert group_codes(["a", None, "b", "a", None], 5).tolist() == [0, 1, 2, 0, 3]


def test_groups_that_share_a_row_become_one():
    together = joined(np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 1, 2, 3, 4]))
    assert together.tolist() == [0, 0, 0, 0, 1, 2]


def test_chance_is_the_product_of_the_halves_shares_of_equal_pairs():
    X = np.array([[0, 5], [0, 5], [0, 5], [1, np.nan], [1, np.nan]])
    assert _share_equal_if_shuffled(sparse.csr_array(X)) == pytest.approx(0.4 * 0.4)


INPUTS = {
    "numbers": lambda rng, n: rng.normal(size=(n, 2)),
    "one number": lambda rng, n: rng.normal(size=(n, 1)),
    "gaps": lambda rng, n: np.where(rng.random((n, 6)) < 0.2, np.nan, rng.normal(size=(n, 6))),
    "flags": lambda rng, n: rng.integers(2, size=(n, 11)).astype(float),
    "words": lambda rng, n: sparse.csr_array(1.0 * (rng.random((n, 300)) < 0.03)),
}


@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize("n_copies", [2, 6])
def test_copies_are_found(kind, n_copies):
    rng = np.random.default_rng(0)
    X, y = INPUTS[kind](rng, 100), rng.integers(2, size=100).astype(float)
    original = rng.permutation(np.repeat(np.arange(100), n_copies))
    groups = find_copies([X[original]], y[original])
    assert pd.Series(groups).groupby(original).nunique().max() == 1
    assert groups.max() >= 90


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("labels", ["noise", "a rule"])
def test_few_values_coincide_by_chance(seed, labels):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.integers(n, size=2000) for n in (2, 3, 7, 24)]).astype(float)
    y = rng.random(2000) < 0.03 if labels == "noise" else X[:, 3] > 12
    assert find_copies([X], y.astype(float)) is None


@pytest.mark.parametrize("kind", ["numbers", "gaps", "flags", "words"])
def test_copies_of_some_rows_are_found(kind):
    rng = np.random.default_rng(0)
    X, y = INPUTS[kind](rng, 200), rng.integers(2, size=200).astype(float)
    original = rng.integers(200, size=300)
    groups = find_copies([X[original]], y[original])
    assert pd.Series(groups).groupby(original).nunique().max() == 1


def test_one_item_with_a_label_for_each_task_is_a_group():
    rng = np.random.default_rng(0)
    items = rng.integers(100, size=300)
    groups = find_copies([rng.normal(size=(100, 3))[items]], rng.normal(size=300))
    assert groups.tolist() == pd.factorize(items)[0].tolist()


def test_columns_that_follow_from_others_are_no_sign_of_copies():
    rng = np.random.default_rng(0)
    schools, pupils = rng.integers(30, size=3000), rng.integers(12, size=3000)
    X = np.hstack([rng.normal(size=(30, 3))[schools], np.eye(12)[pupils], pupils[:, None]])
    assert find_copies([X], rng.normal(size=3000)) is None


def test_a_common_value_neither_is_a_group_nor_hides_copies():
    rng = np.random.default_rng(0)
    X = np.vstack([np.zeros((200, 4)), np.tile(rng.normal(size=(50, 4)), (2, 1))])
    groups = find_copies([X], rng.integers(2, size=300).astype(float))
    assert np.bincount(groups).tolist() == [1] * 200 + [2] * 50


class Noting(Trivial):
    def _fit(self, samples):
        super()._fit(samples)
        self.groups_ = samples.groups.tolist()


def test_a_learner_gets_the_groups_of_its_labelled_rows():
    X, y, tasks = np.zeros((5, 1)), [1.5, np.nan, 2.5, 4, 8], [0, 0, 1, 0, 1]
    assert Noting().fit(X, y, tasks, groups=list("abcac")).groups_ == [0, 2, 0, 2]
    alone = PerTask(estimator=Noting()).fit(X, y, tasks, groups=list("abcad"))
    assert [each.groups_ for each in alone.estimators_] == [[0, 0], [0, 1]]
    with pytest.raises(InputError, match="5 rows, but groups"):
        make_learner("trivial").fit(X, y, tasks, groups=[1, 2])
