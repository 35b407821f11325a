import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from lmtl import make_learner
from lmtl.experiments.evaluate import influence
from lmtl.experiments.evaluate.class_answers import answers_of
from lmtl.experiments.evaluate.measures import Measure
from lmtl.task_data import TaskData

RNG = np.random.default_rng(0)
N = 200
CODES, TASKS, WEIGHTS = RNG.integers(0, 3, N), np.arange(N) % 2, RNG.uniform(0.1, 3, N)
SHARES = softmax(np.eye(3)[CODES] + RNG.normal(size=(N, 3)), axis=1)
SIGNS, NUMBERS = 1.0 * (CODES == 0), CODES + RNG.normal(size=N)
LEARNER = make_learner("trivial")


def answers(problem, y, weights, **more):
    data = TaskData(np.zeros((N, 1)), y, TASKS if y.ndim == 1 else None, problem=problem, **more)
    return answers_of(data, y, TASKS if y.ndim == 1 else np.arange(3), data.n_tasks, weights)


def score(name, found, outputs):
    measure = Measure.built_in(name)
    return measure.overall(found, measure.values(LEARNER, found, found.pick(outputs)))


def over_tasks(reference, y, outputs, weights, **options):
    weights = np.ones(N) if weights is None else weights
    parts = (TASKS == 0, TASKS == 1)
    return np.mean(
        [reference(y[p], outputs[p], sample_weight=weights[p], **options) for p in parts]
    )


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    ("name", "reference", "options"),
    [
        ("accuracy", metrics.accuracy_score, {}),
        ("balanced_accuracy", metrics.balanced_accuracy_score, {}),
        ("f1", metrics.f1_score, {"average": "macro"}),
        ("log_loss", metrics.log_loss, {}),
        ("auc", metrics.roc_auc_score, {"multi_class": "ovr"}),
        ("average_precision", metrics.average_precision_score, {}),
    ],
)
def test_many_classes_score_as_in_scikit_learn(name, reference, options, weights):
    needs_labels = Measure.built_in(name).metric.needs == "predictions"
    outputs = SHARES.argmax(axis=1) if needs_labels else SHARES
    expected = over_tasks(reference, CODES, outputs, weights, **options)
    assert score(name, answers("multiclass", 1.0 * CODES, weights), SHARES) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("accuracy", metrics.accuracy_score),
        ("f1", metrics.f1_score),
        ("auc", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
    ],
)
def test_weights_count_in_scores_of_two_classes(name, reference):
    scores = SHARES[:, 0].round(1) - 0.35
    outputs = scores > 0 if name in ("accuracy", "f1") else scores
    expected = over_tasks(reference, SIGNS, outputs, WEIGHTS)
    assert score(name, answers("classification", SIGNS, WEIGHTS), scores) == pytest.approx(expected)


def test_weights_count_in_scores_of_numbers():
    found = answers("regression", NUMBERS, WEIGHTS)
    expected = metrics.root_mean_squared_error(NUMBERS, CODES, sample_weight=WEIGHTS)
    assert found.pooled(found.pick(1.0 * CODES))["rmse"] == pytest.approx(expected)
    expected = over_tasks(metrics.r2_score, NUMBERS, CODES, WEIGHTS)
    assert 1 - score("nmse", found, 1.0 * CODES) == pytest.approx(expected)


@pytest.mark.parametrize("prefix", ["", "pooled_"])
def test_classes_that_are_tasks_get_the_accuracy_and_log_loss_of_whole_rows(prefix):
    found = answers("classification", np.eye(3)[CODES], None, class_names=tuple("abc"))
    assert score("accuracy", found, SHARES) == pytest.approx(np.mean(SHARES.argmax(1) == CODES))
    expected = metrics.log_loss(CODES, SHARES)
    assert score(f"{prefix}log_loss", found, SHARES / 2) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["accuracy", "auc", "pooled_auc"])
def test_an_influence_is_what_a_little_more_of_the_row_does_to_the_score(name):
    found = answers("multiclass", 1.0 * CODES, WEIGHTS)
    picked = found.pick(SHARES)
    each = influence.of_many_classes(found, picked, picked.argmax(axis=1), found.positions)[name]
    values, base = np.frombuffer(each.values, np.float32), score(name, found, SHARES)
    assert values.mean() == pytest.approx(base, 1e-5)
    centre = values.mean() if name == "pooled_auc" else values[: N // 2].mean()
    for place in range(3):
        more = WEIGHTS * (1 + 1e-5 * (np.arange(N) == found.positions[place]))
        change = (score(name, answers("multiclass", 1.0 * CODES, more), SHARES) - base) / 1e-5
        assert (values[place] - centre) / N == pytest.approx(change, rel=1e-3)
