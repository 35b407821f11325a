"""An explanation's tables and its page."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from lmtl.data_loaders.user_files.cells.spelling import show
from lmtl.experiments.explanation import effects, folder, page
from lmtl.experiments.explanation.importance import importance
from lmtl.experiments.explanation.subject import Subject
from lmtl.experiments.explanation.tasks import compare_tasks
from lmtl.experiments.explanation.weights import named_weights
from lmtl.experiments.explanation.words import top_words


@dataclass(frozen=True, repr=False)
class Explanation:
    """Each table is saved as NAME.csv, unless it is empty. docs/explain.md gives their columns."""

    columns: pd.DataFrame
    effects: pd.DataFrame
    task_effects: pd.DataFrame
    words: pd.DataFrame
    tasks: pd.DataFrame
    differences: pd.DataFrame
    weights: pd.DataFrame
    #: The findings in a few sentences, and what was skipped or assumed.
    summary: list[str]
    notes: list[str]
    _page: page.Page = field(compare=False)

    @classmethod
    def of(cls, subject: Subject) -> Self:
        if own := subject.task_ids[list(subject.units.own)].tolist():
            subject.notes.append(
                "Where tasks are averaged or drawn together, those with a target unit of their own "
                f"are rescaled to that of the rest: {show(own)}."
            )
        ranking = importance(subject)
        ranked = [subject.columns[place] for place in ranking.index[: effects.MOST_CURVES]]
        if len(ranking) > len(ranked):
            subject.notes.append(f"Effects are given for the first {len(ranked)} columns.")
        curves, words = effects.curves(subject, ranked), top_words(subject)
        comparison = None
        if len(subject.learner.tasks_) > 1:
            comparison = compare_tasks(subject, ranked, np.asarray(words.index.unique(), np.intp))
        weights, ranking = named_weights(subject), ranking.reset_index(drop=True)
        shown = page.Page(subject, ranking, curves, words, comparison, weights)
        return cls(
            ranking,
            effects.effects_table(subject, curves),
            effects.task_effects_table(subject, curves),
            words.reset_index(drop=True),
            comparison.tasks if comparison else pd.DataFrame(),
            comparison.differences if comparison else pd.DataFrame(),
            weights,
            shown.summary(),
            subject.notes,
            shown,
        )

    @property
    def importance(self) -> pd.DataFrame:
        return self.columns[["column", "importance"]]

    def save(self, path: str | os.PathLike[str]) -> None:
        """report.html and the tables. Only an explanation's untouched files are replaced."""
        tables = {"importance": self.importance, **vars(self)}
        folder.write(
            Path(path),
            self._page.html(is_whole=True),
            {n: t for n, t in tables.items() if isinstance(t, pd.DataFrame) and len(t)},
        )

    def __repr__(self) -> str:
        return "\n".join(self.summary)

    def _repr_html_(self) -> str:
        return self._page.html(is_whole=False)
