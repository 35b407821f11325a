"""A linear learner's weights, under the user's names and in the user's units."""

import numpy as np
import pandas as pd

from lmtl.experiments.explanation.subject import Subject

INTERCEPT = "(intercept)"
_MOST_LINES = 300_000


def named_weights(subject: Subject) -> pd.DataFrame:
    """A line for each task and term. Empty for a learner that is not linear."""
    learner, terms = subject.learner, subject.terms
    models = getattr(learner, "class_models_", [learner])
    if not hasattr(models[0], "coef_"):
        return pd.DataFrame()
    n_tasks, n_outputs = (
        len(learner.tasks_),
        len(subject.classes) if subject.has_many_classes else 1,
    )
    # One array a class, or one for all: tasks by classes by features.
    coefs = [model.coef_.reshape(n_tasks, -1, len(terms)) for model in models]
    sizes = sum(np.einsum("tkf,tkf->f", coef, coef) for coef in coefs)
    named = np.flatnonzero(terms.term.notna())
    most = max(_MOST_LINES // (n_tasks * n_outputs), 1)
    kept = np.sort(named[np.argsort(-np.asarray(sizes)[named], kind="stable")[:most]])
    kept = kept[np.argsort(pd.factorize(terms.column[kept])[0], kind="stable")]
    if len(kept) < len(terms):
        subject.notes.append(
            f"The weights are listed for {len(kept):,} of {len(terms):,} terms: the largest, of "
            "those that these rows give a name to."
        )
    offsets = (terms["shift"] / terms.divisor).to_numpy()
    intercepts = np.hstack(
        [
            m.intercept_.reshape(n_tasks, -1) - coef @ offsets
            for m, coef in zip(models, coefs, strict=True)
        ]
    )
    slopes = np.hstack([coef[:, :, kept] for coef in coefs]) / terms.divisor.to_numpy()[kept]
    names = pd.DataFrame(
        {"column": [INTERCEPT, *terms.column[kept]], "term": ["", *terms.term[kept]]}
    )
    table = pd.DataFrame({"task": subject.task_ids[:n_tasks]}).merge(names, how="cross")
    weights = np.concatenate([intercepts[:, :, None], slopes], axis=2)
    return subject.by_output(table, weight=weights.transpose(0, 2, 1))
