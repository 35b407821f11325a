"""Chunks, budgets, long streams and large problems."""

import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lmtl import InputError, make_learner
from lmtl.learners.kernel._blocks import BlockTable
from lmtl.learners.kernel.features import FeatureMap
from tests.learners.kernel.streams import BUDGETED, NAMES, related_stream, small, thin_rows


def assert_chunks_equal_one_fit(make, X, y, tasks, cuts):
    whole, model, scores = make().fit(X, y, tasks), make(), []
    for start, stop in pairwise([0, *cuts, len(y)]):
        model.partial_fit(X[start:stop], y[start:stop], tasks[start:stop], classes=[0, 1])
        scores.append(model.round_scores_)
        model = pickle.loads(pickle.dumps(model))
    assert_array_equal(np.concatenate(scores), whole.round_scores_)
    assert_array_equal(model.decision_function(X), whole.decision_function(X))
    assert_array_equal(model.task_relations_, whole.task_relations_)


@pytest.mark.parametrize("is_thin", [False, True])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("name", NAMES)
def test_any_chunks_with_pickling_between_equal_one_fit(name, kernel, is_thin):
    rng = np.random.default_rng(0)
    X, y, _, _ = related_stream(0, 400, wrong=0.2)
    X = thin_rows(rng, 400, 300, 8) if is_thin else X
    tasks = rng.integers(1 + np.arange(400) // 10)
    cuts = [1, 2, 3, 20, 21, 150, 399]
    params = {"kernel": kernel, "gamma": 0.05, "scale": False, "fit_intercept": not is_thin}
    params["average"] = not is_thin
    assert_chunks_equal_one_fit(lambda: small(name, **params), X, y, tasks, cuts)


@pytest.mark.parametrize("name", ["pa", "ookla-sum", "aligned-pa"])
def test_task_sums_that_turn_into_lists_midway_lose_nothing(name):
    rng = np.random.default_rng(0)
    X, y = thin_rows(rng, 600, 70_000, 10, skew=10), rng.integers(2, size=600)
    tasks = rng.integers(1 + np.arange(600) // 5)
    assert_chunks_equal_one_fit(
        lambda: make_learner(name, fit_intercept=False), X, y, tasks, [100, 250, 500]
    )


@pytest.mark.parametrize(("n_features", "n_words"), [(3000, 10), (40_000, 120)])
@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        *((name, "linear") for name in ["perceptron", "pa", "foml", "omtrl", "osmtl", "rbp"]),
        ("pa", "rbf"),
        ("foml", "rbf"),
    ],
)
def test_the_layouts_for_thin_rows_give_the_bits_of_a_plain_block(
    name, kernel, n_features, n_words, monkeypatch
):
    """The common features change midway, so lists that were unpacked empty out or fall behind."""
    rng = np.random.default_rng(0)
    X, y = thin_rows(rng, 600, n_features, n_words, skew=8), rng.integers(2, size=600)
    X = sparse.vstack([X[:250], X[250:550, ::-1], X[550:]], format="csr")
    X.data[::7] = 0
    tasks = rng.integers(1 + np.arange(600) // 4)
    make = partial(make_learner, name, kernel=kernel, gamma=0.1, scale=False, fit_intercept=False)
    assert_chunks_equal_one_fit(make, X, y, tasks, [100, 400, 500])
    model = make().fit(X[:300], y[:300], tasks[:300]).partial_fit(X[300:], y[300:], tasks[300:])
    monkeypatch.setattr(FeatureMap, "table", lambda self, use: BlockTable(self.n_features))
    plain = make().fit(X, y, tasks)
    assert_array_equal(model.round_scores_, plain.round_scores_[300:])
    assert_array_equal(model.decision_function(X), plain.decision_function(X))


def test_all_tasks_scores_do_not_depend_on_how_many_rows_are_asked_for():
    rng = np.random.default_rng(0)
    X, y, tasks = thin_rows(rng, 300, 3000, 10), rng.integers(2, size=300), np.arange(300) % 5
    model = make_learner("pa").fit(X, y, tasks)
    saved = pickle.dumps(model)
    assert_array_equal(model.decision_function(X)[:3], model.decision_function(X[:3]))
    assert pickle.dumps(model) == saved


@pytest.mark.parametrize("name", NAMES)
def test_a_task_counts_only_from_its_first_label(name):
    X, y, tasks, _ = related_stream(0, 200, n_tasks=4)
    early = small(name, scale=False).fit(X[:2], [[np.nan, 1], [np.nan, 0]], [3, 0])
    late = small(name, scale=False).fit(X[:2], [1, 0], 0)
    assert_array_equal(early.decision_function(X, 3), late.decision_function(X, 3))
    for model in (early, late):
        model.partial_fit(X, y, tasks)
    assert_array_equal(early.round_scores_, late.round_scores_)
    order = [early.tasks_.index(task) for task in late.tasks_]
    assert_array_equal(early.task_relations_[np.ix_(order, order)], late.task_relations_)


@pytest.mark.parametrize("name", BUDGETED)
def test_the_budget_is_reached_and_never_passed(name):
    X, y, tasks, _ = related_stream(0, 300, wrong=0.3)
    model = small(name, scale=False)
    sizes = [
        model.partial_fit(X[[row]], y[[row]], tasks[row], classes=[0, 1]).n_support_
        for row in range(300)
    ]
    assert max(sizes) == sizes[-1] == 7


@pytest.mark.parametrize("name", BUDGETED)
def test_a_budgeted_model_stays_the_same_size(name):
    rng, model, sizes = np.random.default_rng(0), make_learner(name), []
    for _ in range(5):
        X = thin_rows(rng, 2000, 5000, 10)
        model.partial_fit(X, rng.integers(2, size=2000), np.arange(2000) % 5)
        sizes.append(len(pickle.dumps(model)))
    assert max(sizes) < 1.02 * sizes[0]


def test_two_stage_with_a_loose_task_budget_is_budget_ookla():
    X, y, tasks, _ = related_stream(0, 1000, wrong=0.1)
    two_stage = make_learner("two-stage-ookla", budget=20, task_budget=21).fit(X, y, tasks)
    one_stage = make_learner("budget-ookla", budget=20).fit(X, y, tasks)
    assert_allclose(two_stage.round_scores_, one_stage.round_scores_, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", ["ookla-sum", "ookla-exp", "aligned-pa", "omtrl"])
def test_relations_stay_positive_semidefinite(name):
    X, y, tasks, _ = related_stream(0, 2000, wrong=0.1)
    eigenvalues = np.linalg.eigvalsh(make_learner(name).fit(X, y, tasks).task_relations_)
    assert eigenvalues[0] >= -1e-10 * eigenvalues[-1]


def test_ookla_exp_does_not_overflow():
    X, y, tasks, _ = related_stream(0, 2000, wrong=0.1)
    model = make_learner("ookla-exp", regularization=1e-4).fit(X, y, tasks)
    assert np.isfinite(model.decision_function(X)).all()
    assert 1e100 < model.task_relations_.max() < np.inf


def late_accuracy(name, **params):
    X, y, tasks, clean = related_stream(0, 60_000, wrong=0.1)
    predicted = make_learner(name, **params).fit(X, y, tasks).round_predictions_
    return np.mean(predicted[-15_000:] == clean[-15_000:])


@pytest.mark.parametrize("name", [*BUDGETED, "omtrl"])
def test_defaults_do_not_decay_to_chance_under_wrong_labels(name):
    assert late_accuracy(name) > (0.58 if name == "two-stage-ookla" else 0.62)


@pytest.mark.parametrize("name", ["budget-okl", "budget-ookla", "two-stage-ookla"])
def test_the_papers_eviction_rules_do_decay(name):
    assert late_accuracy(name, refresh=False, scale=False) < late_accuracy(name, scale=False) - 0.05


WIDE_FIT = """
import resource, sys
import numpy as np
from lmtl import make_learner
from tests.learners.kernel.streams import NAMES, thin_rows

rng = np.random.default_rng(0)
X, y = thin_rows(rng, 1000, 100_000, 500, skew=1), rng.integers(2, size=1000)
for name in NAMES:
    assert np.isfinite(make_learner(name).fit(X, y, np.arange(1000)).decision_function(X[:5])).all()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (sys.platform == "darwin" or 1024))
"""


def test_a_thousand_tasks_over_a_hundred_thousand_features_fit_in_half_a_gigabyte(pytestconfig):
    # A child's peak starts at its parent's, so a small process must stand between.
    relay = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
    command = [sys.executable, "-c", relay, sys.executable, "-c", WIDE_FIT]
    assert int(subprocess.check_output(command, cwd=pytestconfig.rootpath)) < 5 * 10**8


def test_threads_can_share_a_model():
    X, y, tasks, _ = related_stream(0, 3000)
    model = make_learner("ookla-exp").fit(X, y, tasks)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.decision_function, [X] * 16))
    assert_array_equal(results, [model.decision_function(X)] * 16)


def test_a_signal_stops_a_long_fit():
    """Uninterrupted, this fit would take minutes."""
    X, y, tasks, _ = related_stream(0, 400_000, n_features=4, wrong=0.5)
    earlier = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    start = time.process_time()
    try:
        with pytest.raises(KeyboardInterrupt):
            make_learner("perceptron", kernel="rbf").fit(X, y, tasks)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
    assert time.process_time() - start < 10


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_stream_of_single_rows_in_raw_units_reads_them_from_its_first_ten(kernel):
    rng = np.random.default_rng(0)
    plain, tasks = rng.normal(size=(600, 3)), np.arange(600) % 2
    X, y = plain * [1e-4, 1e3, 1] + [0, 1e5, 50], np.sign(plain[:, 0] + plain[:, 1])
    singly, at_once = (make_learner("ookla-sum", kernel=kernel) for _ in range(2))
    for row in range(400):
        singly.partial_fit(X[[row]], y[[row]], tasks[[row]], classes=[-1, 1])
        assert singly.round_scores_.shape == (1,)
    at_once.fit(X[:10], y[:10], tasks[:10]).partial_fit(X[10:400], y[10:400], tasks[10:400])
    assert (singly.decision_function(X, tasks) == at_once.decision_function(X, tasks)).all()
    assert np.mean(singly.predict(X[400:], tasks[400:]) == y[400:]) > 0.85


@pytest.mark.parametrize("n_rows", [4, 12])
def test_a_parameter_cannot_change_in_mid_stream(n_rows):
    X, y = np.eye(12)[:n_rows], np.arange(n_rows) % 2
    model = make_learner("rbp").fit(X, y).set_params(budget=5)
    with pytest.raises(InputError, match="budget was 100 when learning began"):
        model.partial_fit(X, y)
    assert model.fit(X, y).partial_fit(X, y).n_support_ <= 5
