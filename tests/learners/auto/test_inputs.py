"""From X to encoded rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import norm, rankdata

from lmtl.learners.auto._lookups import interpolate_columns
from lmtl.learners.auto.columns import choose_encoders
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.matrices import row_squares
from lmtl.learners.auto.process._covariances import rbf_values
from lmtl.learners.auto.text_rows import TextRows
from lmtl.learners.compiled._products import paired_dots
from lmtl.samples import Samples


def test_rbf_values_are_exponentials():
    distances = np.array([[0, 1e300, np.inf, *np.geomspace(1e-12, 300, 999)]])
    expected = 2 * np.exp(-0.3 * distances)
    rbf_values(distances, 0.3, 2)
    assert_allclose(distances, expected, rtol=1e-13, atol=1e-42)


def test_interpolation_with_repeated_knots():
    rng = np.random.default_rng(0)
    knots = np.sort(rng.integers(0, 6, (4, 11)), axis=1).astype(float)
    X = np.vstack([rng.uniform(-1, 7, (50, 4)), knots.T])
    expected = [np.interp(x, each, each**2) for x, each in zip(X.T, knots, strict=True)]
    assert_allclose(interpolate_columns(X, knots, knots**2).T, expected)


def test_loops_refuse_arrays_that_do_not_fit():
    table, rows = np.ones((2, 3)), np.array([0, 2])
    with pytest.raises(IndexError):
        paired_dots(table, rows, table, rows)
    with pytest.raises(ValueError, match="knots"):
        interpolate_columns(table, table, table)


def test_normal_scores_follow_the_ranks_and_stay_flat_beyond_them():
    X = np.random.default_rng(0).lognormal(0, 2, (500, 1))
    encoder = choose_encoders(X, 1)["normal scores"]
    assert_allclose(encoder.encode(X)[:, 0], norm.ppf((rankdata(X) - 0.5) / 500), atol=0.1)
    assert encoder.encode(np.array([[1e30]])) == encoder.encode(X).max()


def test_columns_of_a_mixed_matrix_are_told_apart():
    rng = np.random.default_rng(0)
    words = rng.uniform(0.05, 0.2, (300, 400)) * (rng.random((300, 400)) < 0.02)
    words[:, 0] = rng.uniform(0.03, 0.1, 300) * (rng.random(300) < 0.9)
    amount = rng.lognormal(8, 1, 300) * (rng.random(300) < 0.3)
    categories = np.eye(5)[rng.integers(5, size=300)]
    X = np.column_stack([rng.normal(size=300), amount, np.full(300, 7), categories, words])
    encoders = choose_encoders(sparse.csr_array(X), 1)
    assert_array_equal(encoders["standardised"].columns, [0, 1])
    assert_array_equal(encoders["indicators"].columns, range(3, 8))
    assert_array_equal(encoders["amounts"].columns, 8 + np.flatnonzero(words.any(axis=0)))
    for encoder in encoders.values():
        assert row_squares(encoder.encode(X)).mean() == pytest.approx(1)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_equal_rows_are_merged_and_no_others(storage):
    X = np.array([[1, 2], [2, 1], [-1, -2], [0.0, 2], [-0.0, 2], [1, 2], [0, 0], [1, 2]])
    tasks = np.array([0, 0, 0, 0, 1, 1, 1, 1])
    samples = Samples(storage(X), np.ones(8), np.arange(8), tasks, 2, False)
    distinct, examples = Examples.gather(samples)
    assert distinct.shape == (5, 2)
    assert_array_equal(examples.rows, [0, 1, 2, 3, 3, 0, 4, 0])
    assert_array_equal(examples.cases, [0, 1, 2, 3, 3, 0, 4, 5])


def test_words_that_one_row_has_take_none_of_its_length():
    X = np.zeros((3, 50))
    X[:, :5] = [[0.6, 0.8, 0, 0, -3], [0.8, 0, 0.6, 0, 2], [0.8, 0, 0, 0.6, 1]]
    rescaled = TextRows.find(X).apply(X).toarray()[:, :5]
    assert_allclose(rescaled, [[1, 4 / 3, 0, 0, -3], [1, 0, 0.75, 0, 2], [1, 0, 0, 0.75, 1]])
    assert TextRows.find(X / 2) is None
