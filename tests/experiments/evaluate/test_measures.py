import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.base import clone

from lmtl import make_learner
from lmtl.experiments.evaluate import influence
from lmtl.experiments.evaluate.measures import Measure
from lmtl.experiments.evaluate.metric_names import METRICS, POOLED
from lmtl.experiments.evaluate.metrics import Answers
from lmtl.experiments.evaluate.outcomes import Tested as Examples
from lmtl.experiments.evaluate.transfer import transfers
from lmtl.experiments.evaluate.tuning import search
from lmtl.experiments.records.row_variances import row_variances
from lmtl.folds import Folds
from tests.experiments.samples import task_data

REFERENCES = {
    "log_loss": metrics.log_loss,
    "average_precision": metrics.average_precision_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "auc": metrics.roc_auc_score,
    "f1": metrics.f1_score,
    "mae": metrics.mean_absolute_error,
    "nmse": lambda y, predicted: 1 - metrics.r2_score(y, predicted),
    "explained_variance": metrics.explained_variance_score,
}


def drawn(name, rng, shape):
    """Targets, and two learners' outputs of the kind that the metric needs, with ties."""
    metric, y = METRICS[name], rng.normal(size=shape)
    outputs = (0.3 + y + rng.normal(size=(2, *shape))).round(1)
    if metric.problem == "regression":
        return y, outputs
    kinds = {"scores": outputs, "predictions": 1.0 * (outputs > 0), "probabilities": expit(outputs)}
    return 1.0 * (y > 0.4), kinds[metric.needs]


def scored(name, y, tasks, outputs):
    answers = Answers.of(y, tasks, 3, METRICS[name].problem == "regression")
    return Measure.built_in(name).overall(answers, answers.pick(outputs))


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("name", [*REFERENCES, *POOLED])
def test_each_metric_equals_scikit_learn_s(name, wide):
    rng = np.random.default_rng(0)
    y, (outputs, _) = drawn(name, rng, (50, 3) if wide else (150,))
    y[rng.random(y.shape) < 0.1] = np.nan
    tasks = np.arange(3) if wide else rng.integers(3, size=150)
    parts = [True] if METRICS[name].is_pooled else [tasks == task for task in range(3)]
    reference = REFERENCES[POOLED.get(name, name)]
    expected = [reference(y[at := part & ~np.isnan(y)], outputs[at]) for part in parts]
    assert scored(name, y, tasks, outputs) == pytest.approx(np.mean(expected))


@pytest.mark.parametrize(
    "name", ["log_loss", "mae", "average_precision", "pooled_balanced_accuracy", "nmse"]
)
def test_the_row_variance_is_that_of_a_lead_over_fresh_samples(name):
    rng, tasks = np.random.default_rng(0), np.repeat([0, 1, 2], [60, 90, 120])
    leads, variances = [], []
    for trial in range(300):
        y, outputs = drawn(name, rng, (270,))
        leads.append(np.subtract(*(scored(name, y, tasks, each) for each in outputs)))
        if trial < 20:
            answers = Answers.of(y, tasks, 3, METRICS[name].problem == "regression")
            units, counts = answers.positions.astype(np.int32), np.diff(answers.bounds).tolist()
            pulls = [
                influence.of_any(Measure.built_in(name), answers, answers.pick(each), units)
                for each in outputs
            ]
            tested = {
                n: [Examples(list("abc"), counts, units.tobytes(), {name: each})]
                for n, each in enumerate(pulls)
            }
            variances += [variance for *_, variance, _ in row_variances(tested)]
    assert np.mean(variances) == pytest.approx(np.var(leads), rel=0.3)


@pytest.mark.parametrize(
    ("learner", "grid", "name"),
    [
        ("independent", {"alpha": [1.0]}, "mae"),
        ("stl", {"alpha": [1.0]}, "nmse"),
        ("stl", {"alpha": [1.0]}, "pooled_log_loss"),
        ("pa", {"scale": [False]}, "balanced_accuracy"),
    ],
)
def test_a_family_s_shortcut_tunes_by_any_metric_as_refitting_would(learner, grid, name):
    data, fold = task_data(3, problem=METRICS[name].problem), np.arange(90) % 3
    model = make_learner(learner, **{key: values[0] for key, values in grid.items()})
    outputs = np.empty(90)
    for out in (fold == k for k in range(3)):
        fitted = clone(model).fit(data.X[~out], data.y[~out], data.tasks[~out])
        asked = data.X[out], data.tasks[out]
        is_loss = name.endswith("log_loss")
        outputs[out] = fitted.predict_proba(*asked)[:, 1] if is_loss else fitted.predict(*asked)
    found = search(model, grid, Folds(data, fold), "grid", Measure.built_in(name))
    assert found.metric == name
    assert found.candidates[0].score == pytest.approx(
        scored(name, data.y, data.task_codes, outputs), rel=1e-4
    )


def test_forgetting_counts_from_a_task_s_best_moment_since_it_came():
    merits = np.array([[0.6, 0.99, 0.0], [0.9, 0.8, 0.0], [0.7, 0.9, 0.5]])
    assert transfers(merits, np.array([0.6, 0.7, 0.2])) == pytest.approx(
        {"forward_transfer": 0.2, "backward_transfer": 0.1, "forgetting": (0.2 - 0.1) / 2}
    )
    assert np.isnan(list(transfers(merits[:1, :1], np.ones(1)).values())).all()
