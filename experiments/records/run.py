"""A run's results: tidy frames of scores, and what `run.json` says about them."""

from dataclasses import dataclass

import pandas as pd
from msgspec import Struct, field

from lmtl.experiments.evaluate.metric_names import METRICS, Metric
from lmtl.experiments.evaluate.outcomes import Structure
from lmtl.experiments.spec.schema import Params, Spec
from lmtl.experiments.spec.titles import Title

SCORE_COLUMNS = ["dataset", "learner", "split", "metric", "value"]
PAIR_COLUMNS = ["dataset", "learner", "rival", "metric", "variance", "df"]
FRAME_COLUMNS = {
    "scores": SCORE_COLUMNS,
    "task_scores": [*SCORE_COLUMNS, "task"],
    "curves": [*SCORE_COLUMNS, "x_name", "x"],
    "row_variances": PAIR_COLUMNS,
    "task_row_variances": [*PAIR_COLUMNS, "task"],
}
#: The learner column of records that describe the data, and the key of what was planted in it.
DATA = "(data)"


class DatasetInfo(Struct, kw_only=True, omit_defaults=True):
    #: The `dataset` column of the records: the spec's key, and the value of its sweep.
    label: str
    #: The spec's key alone.
    entry: str = field(name="dataset")
    x: int | float | None = None
    problem: str = ""
    n_tasks: int = 0
    #: What is drawn independently: rows, groups, tasks or periods.
    unit: str = "rows"
    #: Test rows as a share of the first split's rows; 0 if each split is a fresh dataset.
    test_share: float = 0.0
    #: Whether the user chose them, so that no split trains on another's test rows.
    has_own_test_rows: bool = False
    #: Whether its rows stand for new cases, so that comparisons allow for which rows they are.
    is_sample: bool = False
    #: Each task's labelled rows, where there is a verdict on sharing.
    task_sizes: dict[str, int] = {}
    sources: dict[str, str] = {}
    #: Changes with its content, and with the code that preprocesses or redraws it.
    data_digest: str = ""
    #: Of the first split's rows and targets. Older runs have none.
    split_digest: str = ""
    substitute: str = ""
    description: list[str] = []
    #: Notes on what was done to the data.
    caveats: list[str] = []
    unavailable: str = ""


class Failure(Struct):
    dataset: str
    learner: str
    split: int
    reason: str
    #: The parameters of a tuning candidate that failed. The fit then used the best of the others.
    candidate: str = ""

    def __str__(self) -> str:
        tuning = f", tuning with {self.candidate}" if self.candidate else ""
        return f"{self.learner} on {self.dataset}{tuning}: {self.reason}"


class ColumnInfo(Struct, kw_only=True, omit_defaults=True):
    """One column's learner on one dataset."""

    params: Params = {}
    #: False if the learner fits each task alone.
    shares: bool = True
    #: Whether its name is enough to make it, as `lmtl fit` does.
    is_savable: bool = True
    #: The metrics that it cannot have, since it gives no probabilities.
    lacks: list[str] = []
    #: Changes with the code that the learner runs.
    code_digest: str = ""
    #: What tuning chose: one entry for all splits, or one for each.
    chosen: list[Params] = []
    #: The number of fits that stopped at an iteration cap.
    capped: int = 0
    warnings: list[str] = []


class RunInfo(Struct, kw_only=True):
    format_version: int
    #: The format that it was computed under. Runs of format 1 drew some splits differently.
    first_format: int = 2
    name: str
    profile: str
    command: str
    spec: Spec
    datasets: list[DatasetInfo] = field(name="rows")
    #: By dataset and column.
    columns: dict[str, dict[str, ColumnInfo]] = field(default_factory=dict, name="pairs")
    #: The user's own, so that the folder plots without their code.
    own_metrics: dict[str, Metric] = {}
    #: Each changes with the code of one of those.
    metric_digests: dict[str, str] = {}
    failures: list[Failure] = []
    is_complete: bool = True
    packages: dict[str, str] = {}
    hardware: dict[str, str] = {}
    #: The files of the run's folder that are lmtl's to replace.
    files: list[str] = []


@dataclass(frozen=True, repr=False)
class Run:
    info: RunInfo
    #: One row for each dataset, learner, split and metric.
    scores: pd.DataFrame
    task_scores: pd.DataFrame
    curves: pd.DataFrame
    #: For each pair of learners and metric: the variance that the difference owes to the rows.
    row_variances: pd.DataFrame
    task_row_variances: pd.DataFrame
    #: By dataset and learner: what the first split's model learned about its tasks.
    structures: dict[str, dict[str, Structure]]

    def __repr__(self) -> str:
        info = self.info
        return f"<Run of {info.name}: {len(self.scores)} scores, {len(info.failures)} failed fits>"

    @property
    def metrics(self) -> dict[str, Metric]:
        """The built-in metrics and the user's own, by the names that the records use."""
        return METRICS | self.info.own_metrics

    def dataset_title(self, dataset: DatasetInfo) -> str:
        entry = self.info.spec.datasets[dataset.entry]
        title = Title.of(entry.title, entry.latex, dataset.entry)
        if entry.sweep is None:
            return title
        setting = Title.joined(Title.of("", entry.sweep.latex, entry.sweep.name), f"={dataset.x}")
        return setting if len(self.info.spec.datasets) == 1 else Title.joined(title, ", ", setting)

    def column_title(self, label: str) -> str:
        column = self.info.spec.learners[label]
        return Title.of(column.title, column.latex, label)
