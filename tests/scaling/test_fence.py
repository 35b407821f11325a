import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lmtl.arrays import as_dense
from lmtl.scaling import Scaling

N = 600
RNG = np.random.default_rng(0)
NORMAL, BEDROOMS = RNG.normal(size=N), RNG.integers(1, 6, N).astype(float)
YEARS, FLAG = RNG.integers(2000, 2021, N).astype(float), (RNG.random(N) < 0.03).astype(float)


def fence_of(column):
    return Scaling.learn(column[:, None], "auto", centre=True).fence


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("clean", "wild"),
    [
        (NORMAL, [999]),
        (NORMAL, [-40]),
        (NORMAL, [1e140]),
        (NORMAL, [999, -999, 9999, 998, 1e9]),
        (NORMAL, [-999] * 120),
        (BEDROOMS, [99] * 6),
        (FLAG, [999]),
        (YEARS, [0] * 20),
        (NORMAL[:12], [999]),
    ],
)
def test_wild_cells_change_no_unit_and_become_the_mean(clean, wild, layout):
    X = layout(np.append(clean, wild)[:, None])
    expected, found = (Scaling.learn(each, "auto", centre=True) for each in (clean[:, None], X))
    assert_allclose([found.shift, found.divisor], [expected.shift, expected.divisor])
    assert_allclose(as_dense(found.tamed(X))[:, 0], np.append(clean, [clean.mean()] * len(wild)))


@pytest.mark.parametrize(
    "column",
    [
        FLAG,
        400 * np.eye(N)[0],
        np.resize([0.1, 1, 10, 100, 1000], N),
        np.append(NORMAL, 5000 + 100 * NORMAL[:30]),  # one task on a scale of its own
        np.append(np.zeros(N), [0.001, 5, 6, 7]),
        *np.exp(2 * RNG.normal(size=(20, N))),
    ],
)
def test_rare_values_heavy_tails_and_populations_are_believed(column):
    X = column[:, None]
    assert fence_of(column).tamed(X) is X


def test_a_trend_extrapolates_and_a_code_does_not():
    later = np.array([[2030.0], [2090], [1950], [0], [9999]])
    assert_allclose(fence_of(YEARS).tamed(later)[:, 0], [2030, 2090, 1950, *[YEARS.mean()] * 2])
    area = RNG.uniform(30, 300, N)
    assert_allclose(fence_of(area).tamed(np.array([[-999.0], [999]]))[:, 0], [area.mean(), 999])


def test_taming_has_no_jump():
    later = np.arange(-100, 100, 0.01)[:, None]
    assert np.abs(np.diff(fence_of(NORMAL).tamed(later)[:, 0])).max() < 0.0101


@pytest.mark.parametrize(
    ("later", "gives_way"),
    [
        (np.arange(500.0), True),
        (1000 * NORMAL[:200], True),
        (np.where(np.arange(N) % 10, NORMAL, 5000 + NORMAL), True),
        (np.where(np.arange(N) % 10, NORMAL, -999), False),
        (np.where(np.arange(N) % 200, NORMAL, 1e6 * NORMAL), False),
    ],
)
def test_a_stream_moves_the_fence_only_for_a_real_change(later, gives_way):
    later, first = later[:, None], fence_of(NORMAL)
    at_once, singly = first.followed(later), first
    for row in later:
        singly = singly.followed(row[None])
    assert_array_equal([singly.low, singly.high], [at_once.low, at_once.high])
    assert_array_equal(at_once.tamed(later), later if gives_way else first.tamed(later))
