"""What scikit-learn's tools ask of a learner: a score, tags, and which arguments to pass on."""

import sys
from traceback import walk_stack
from typing import Any

import numpy as np
from sklearn.utils import ClassifierTags, RegressorTags, Tags
lazy from sklearn.metrics import r2_score

from lmtl.arrays import as_array
from lmtl.errors import InputError
from lmtl.labels import PLAIN_PROBLEM, encode_labels
from lmtl.weights import counted

_REMEDY = (
    "use lmtl.MultitaskClassifier or lmtl.MultitaskRegressor, which read the task from a column "
    "of X. A learner itself gets tasks only with the default scorer, under "
    "sklearn.set_config(enable_metadata_routing=True)"
)
#: scikit-learn's functions that fit an `estimator` and then ask it about other rows.
_TRIALS = ("_fit_and_score", "_fit_and_predict", "_fit_classifier_calibrator_pair")


class ModelSelectionMixin:
    # With metadata routing, a search passes the tasks on without being asked to.
    __metadata_request__fit = __metadata_request__partial_fit = frozendict(tasks=True)
    __metadata_request__score = __metadata_request__predict = frozendict(tasks=True)
    __metadata_request__predict_proba = frozendict(tasks=True)
    __metadata_request__decision_function = frozendict(tasks=True)

    def score(self: Any, X: Any, y: Any, tasks: Any = None, sample_weight: Any = None) -> float:
        """Accuracy, or R², over the labels that there are. A wide y gives its columns' mean R²."""
        self._check_fitted()
        labels = as_array(y, "y")
        if labels.shape[1:] == (1,) and as_array(tasks, "tasks").size == len(labels) > 1:
            labels = labels[:, 0]
        if labels.ndim == 2:
            ids = self._column_tasks(y, tasks, labels.shape[1]).tolist()
            predicted = np.column_stack([self.predict(X, task) for task in ids])
        elif tasks is None and len(self.tasks_) > 1:
            raise InputError(f"score needs each row's task. In scikit-learn's tools, {_REMEDY}")
        else:
            predicted = self.predict(X, self.tasks_[0] if tasks is None else tasks)
        if predicted.shape != labels.shape:
            raise InputError(f"X has {len(predicted)} rows, but y has shape {labels.shape}")
        present, weights = counted(labels, sample_weight)
        if not present.any():
            raise InputError("y holds no label")
        labels, predicted = labels[present], predicted[present]
        weights = np.ones(len(labels)) if weights is None else weights
        if self.classes_ is not None:
            return float(np.average(labels == predicted, weights=weights))
        targets = encode_labels(labels, "regression", None)
        columns = np.nonzero(present.reshape(len(present), -1))[1]
        each = (columns == column for column in np.unique(columns))
        scores = [r2_score(targets[i], predicted[i], sample_weight=weights[i]) for i in each]
        return float(np.mean(scores))

    def __sklearn_tags__(self: Any) -> Tags:
        """One that does both jobs is neither until `problem` or a fit says which."""
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        chosen = getattr(self, "problem", "auto")
        problem = vars(self).get("problem_") if chosen == "auto" else chosen
        kinds = [plain for name, plain in PLAIN_PROBLEM.items() if name == problem]
        match kinds or list(self.problems):
            case ["classification"]:
                tags.estimator_type = "classifier"
                tags.classifier_tags = ClassifierTags(multi_label=True)
            case ["regression"]:
                tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.input_tags.sparse = self.accepts_sparse
        return tags


def refuse_trial_without_tasks(learner: Any) -> None:
    """Stop a fit that scikit-learn will go on to score without the rows' tasks.

    A search turns an error in scoring into NaN, and returns its first candidate as the best. Only
    if the fits fail does it stop, and only its own frame shows what it is going to do.
    """
    for frame, _ in walk_stack(sys._getframe()):
        if frame.f_code.co_name not in _TRIALS:
            continue
        trial = frame.f_locals
        tried = trial.get("estimator")
        if getattr(tried, "steps", [("", tried)])[-1][1] is not learner:
            return
        scorer = trial.get("scorer")
        scorers = getattr(scorer, "_scorers", {"": scorer}).values()
        # A scorer of the user's own may know the tasks in some other way.
        is_blind = scorer is None or any(type(s).__module__.startswith("sklearn") for s in scorers)
        if is_blind and not set(trial.get("score_params") or ()) - {"sample_weight"}:
            raise InputError(f"scikit-learn would predict without the rows' tasks here; {_REMEDY}")
        return
