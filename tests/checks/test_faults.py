"""The common checks pass a sound learner, and each of them fails on a learner with its fault."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.svm import SVC

from lmtl import InputError, check_learner
from lmtl.arrays import as_dense
from lmtl.checks import common
from lmtl.checks.case import Case
from lmtl.learners.linear import linear_scores
from lmtl.learners.online import OnlineLearner
from lmtl.parameters import Positive, parameters


@parameters
class Sound(OnlineLearner):
    """Each task's weights are the sum of its rows, signed by their labels."""

    step: Positive = 1.0
    random_state: int = 0

    def _start(self, samples):
        self.coef_ = np.zeros((0, self.n_features_in_))

    def _update(self, samples):
        self.coef_ = np.pad(self.coef_, [(0, samples.n_tasks - len(self.coef_)), (0, 0)])
        for task, X, y in samples.by_task():
            self.coef_[task] += self.step * y @ X

    def _scores(self, X, tasks):
        return linear_scores(X, tasks, self.coef_, np.zeros(len(self.coef_)))


def after_update(fault):
    def _update(self, samples):
        Sound._update(self, samples)
        fault(self, samples)

    return {"_update": _update}


def times(factor):
    """Multiplies the weights by a function of the model and the samples."""
    return after_update(lambda self, s: np.multiply(self.coef_, factor(self, s), out=self.coef_))


def scoring(change):
    return {"_scores": lambda self, X, tasks: change(self, Sound._scores(self, X, tasks))}


def values(X):
    return X.data if sparse.issparse(X) else X


def divide_by_count(self, samples):
    return np.where(np.bincount(samples.tasks, minlength=samples.n_tasks), 1, np.nan)[:, None]


def forget_on_refusal(self, *arguments):
    self.coef_ = self.coef_ / 2
    return Sound.partial_fit(self, *arguments)


def fit_gaps_as_zeros(self, X, y, tasks):
    return Sound.fit(self, np.nan_to_num(as_dense(X)), np.nan_to_num(y), tasks)


FAULTS = [
    ("check_clone", after_update(lambda self, _: setattr(self, "step", 2.0))),
    ("check_clone", after_update(lambda self, _: setattr(self, "weights", 1))),
    ("check_seeding", times(lambda *_: np.random.default_rng().random())),
    (
        "check_predict_changes_nothing",
        scoring(lambda self, scores: (self.coef_.__imul__(0.9), scores)[1]),
    ),
    ("check_rows_are_scored_alone", scoring(lambda _, scores: scores - scores.mean())),
    ("check_input_is_not_modified_or_kept", after_update(lambda _, s: values(s.X).__imul__(2))),
    (
        "check_input_is_not_modified_or_kept",
        after_update(lambda self, s: setattr(self, "X_", s.X))
        | scoring(lambda self, scores: scores + self.X_.sum()),
    ),
    ("check_read_only_input", after_update(lambda _, s: values(s.X).__imul__(1))),
    ("check_input_forms_agree", times(lambda _, s: 1 + s.shared / 100)),
    ("check_sparse_equals_dense", times(lambda _, s: 1 + sparse.issparse(s.X) / 100)),
    (
        "check_labels_come_back_as_given",
        {"predict": lambda self, *query: (self.decision_function(*query) > 0).astype(int)},
    ),
    (
        "check_task_ids_come_back_as_given",
        {"tasks_": property(lambda self: [str(task) for task in self.task_index_.ids])},
    ),
    ("check_missing_labels", {"fit": fit_gaps_as_zeros}),
    ("check_degenerate_tasks", times(divide_by_count)),
    ("check_single_task", times(lambda _, s: 1 if s.n_tasks > 1 else np.nan)),
    ("check_unseen_task", {"scores_unseen_tasks": True, **scoring(lambda _, s: s * np.nan)}),
    ("check_non_finite_input_is_refused", {"fit": fit_gaps_as_zeros}),
    ("check_learns_an_easy_problem", scoring(lambda _, scores: -scores)),
    ("check_probabilities", {"_probabilities": lambda self, *query: self._scores(*query)}),
    ("check_probabilities", {"_probabilities": lambda self, *q: expit(-self._scores(*q))}),
    ("check_many_classes", {"takes_many_classes": True}),
    (
        "check_counts_are_not_negative",
        {"problems": ("regression",), "_floored": lambda self, scores, tasks: scores},
    ),
    ("check_weights", {"takes_weights": True}),
    ("check_partial_fit_takes_new_tasks", times(divide_by_count)),
    ("check_refused_partial_fit_changes_nothing", {"partial_fit": forget_on_refusal}),
    ("check_pickle_and_copy", {"__reduce__": lambda self: (restore_rounded, (vars(self),))}),
    ("check_save_and_load", after_update(lambda self, _: setattr(self, "helper_", SVC()))),
    ("check_grid", {"grid": {"stepp": [1]}}),
    ("check_grid", {"grid": {"step": [1, -1]}}),
]


def restore_rounded(state):
    model = Sound()
    vars(model).update(state, coef_=state["coef_"].round())
    return model


def test_a_sound_learner_passes():
    check_learner(Sound)


@pytest.mark.parametrize(("name", "members"), FAULTS, ids=[name for name, _ in FAULTS])
def test_a_check_catches_its_fault(name, members):
    broken = type("Broken", (Sound,), members)
    with pytest.raises((AssertionError, ValueError)):
        getattr(common, name)(Case.draw(broken(), "classification"))


def test_every_check_has_a_fault_above():
    assert {check.__name__ for check in common.CHECKS} == {name for name, _ in FAULTS}


def test_the_error_lists_each_failed_check():
    broken = type("Broken", (Sound,), {"grid": {"stepp": [1]}, **scoring(lambda _, s: -s)})
    with pytest.raises(AssertionError, match=r"(?s)Broken failed.*easy_problem.*grid.*'stepp'"):
        check_learner(broken())


def test_a_bare_scikit_learn_estimator_is_pointed_to_the_wrapper():
    with pytest.raises(InputError, match="PerTask"):
        check_learner(SVC())
