"""The shape of an experiment's TOML file. docs/experiments.md describes each key."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

MOST_SPLITS = 10_000

type Params = dict[str, Any]
type Share = Annotated[float, Meta(gt=0, lt=1)]
type Count = Annotated[int, Meta(ge=1)]
#: A mean, or a mean and a standard deviation.
type Published = float | tuple[float, float]
#: A row shows the first of these metrics that suits its problem.
type Metrics = Annotated[list[str], Meta(min_length=1)]
type Digits = Annotated[int, Meta(ge=0, le=12)]
type Inches = Annotated[float, Meta(ge=1, le=20)]
type Label = Annotated[str, Meta(pattern=r"^[A-Za-z0-9:./_+-]*$")]
type Search = Literal["grid", "greedy"]
type ProtocolName = Literal["holdout", "task-sequence", "sample-stream", "sizes"]


class Section(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Sweep(Section):
    """Repeats a dataset's row for each value of one setting."""

    name: str
    values: Annotated[list[int | float], Meta(min_length=1)]
    of: Literal["learner", "dataset", "split"] = "learner"
    title: str = ""
    latex: str = ""


class DatasetSpec(Section):
    name: str = ""
    #: A path, a glob or a folder, or a list of those.
    file: str | list[str] = ""
    title: str = ""
    latex: str = ""
    options: Params = {}
    train_size: Count | Share | None = None
    test_size: Count | None = None
    stratify: bool = False
    chronological: bool = False
    #: Whether subjects and copies stay together. By default, in all but built-in datasets.
    grouped: bool | None = None
    new_tasks: bool = False
    sweep: Sweep | None = None
    unavailable: str = ""
    #: Datasets of one regime, such as a training size, are ranked together and apart from others.
    regime: str = ""
    #: Whether `lmtl check` runs it again.
    checked: bool = True


class Found(Section):
    """How a column's setting was found by looking at published figures."""

    #: The datasets whose figures it was chosen on. Its cells on the others confirm it, or not.
    chosen_on: list[str] = []
    #: About how many settings were tried, and what they varied.
    tried: Annotated[int, Meta(ge=0)] = 0
    varied: str = ""

    def is_chosen_on(self, dataset: str) -> bool:
        """A sweep's name stands for all its values."""
        return dataset in self.chosen_on or dataset.partition(":")[0] in self.chosen_on


class ColumnSpec(Section):
    name: str = ""
    title: str = ""
    latex: str = ""
    params: Params = {}
    grid: dict[str, Annotated[list[Any], Meta(min_length=1)]] = {}
    tune: bool = True
    params_from: str = ""
    published_as: str = ""
    takes_shared_params: bool = True
    alone: bool = False
    #: It gives a table its scale, and does not compete for a mark.
    reference: bool = False
    #: Left out, and not refused, if it suits no row.
    optional: bool = False
    min_features: Count = 1
    max_features: Count | None = None
    max_tasks: Count | None = None
    found: Found | None = None


class Tuning(Section):
    when: Literal["never", "once", "each-split"] = "each-split"
    search: Search = "greedy"
    folds: Annotated[int, Meta(ge=2, le=100)] = 5
    metric: str = "auto"


class Presentation(Section, kw_only=True):
    """For all tables and figures, or for one. `analysis.look.Look` holds the defaults."""

    #: Decimal places, for all metrics or by metric.
    digits: Digits | dict[str, Digits] | None = None
    arrows: bool | None = None
    spread: bool | None = None
    show_published: bool | None = None
    notes: Literal["inside", "after", "none"] | None = None
    width: Literal["one-column", "two-column"] | Inches | None = None


class FloatSpec(Presentation, kw_only=True):
    """What tables and figures have in common."""

    title: str = ""
    #: LaTeX.
    caption: str = ""
    label: Label = ""
    #: The datasets to show, in order; by default, all.
    rows: list[str] = []


class TableSpec(FloatSpec, kw_only=True):
    metrics: Metrics
    #: The columns to show, in order; by default, all.
    columns: list[str] = []
    #: Show each of the metrics, and not the first that a dataset has.
    all_metrics: bool = False
    transpose: bool = False
    speed_up_over: str = ""
    published: dict[str, dict[str, Published]] = {}


class FigureSpec(FloatSpec, kw_only=True):
    kind: Literal["scores", "lines", "walk", "weights", "groups", "relations", "tree"]
    metrics: list[str] = []
    learners: list[str] = []
    exponential_fit: list[str] = []
    #: Lines then show each learner's score less this column's, split by split.
    against: str = ""
    log_scale: bool = False
    xlabel: str = ""
    ylabel: str = ""
    height: Inches | None = None
    #: Left out, and not reported, if there is nothing to draw.
    optional: bool = False


class RanksSpec(FloatSpec, kw_only=True):
    metrics: Metrics
    #: The column that wins and losses are counted against; by default, the first in rank.
    against: str = ""
    #: The columns to rank; by default, all.
    columns: list[str] = []
    #: The front page of results/ counts how many subjects rank ahead of each rival.
    subjects: list[str] = []
    rivals: list[str] = []


class Claim(Section):
    text: str
    learner: str
    metrics: Metrics
    kind: Literal["beats", "closest", "trend"] = "beats"
    rivals: list[str] = []
    margin: Annotated[float, Meta(ge=0)] = 0.0
    #: The column that a "closest" claim measures from.
    to: str = ""
    #: The rows that it is made for; by default, all.
    datasets: list[str] = []
    #: Where the document makes it.
    section: str = ""
    #: Set if it tests the claim under another reading than the plainest.
    reading: str = ""

    @property
    def title(self) -> str:
        return f"{self.text} ({self.reading})" if self.reading else self.text


class Sharing(Section):
    """The columns that the verdict on sharing is judged against."""

    floor: str
    baseline: str
    #: The column that is one model for all tasks.
    pooled: str = "pooled"
    #: The column that repeats a series' last value. Where it beats `floor`, it is the floor.
    last_value: str = "last-value"
    #: Columns that run whatever else does; by default, those of a user's own data.
    controls: list[str] | None = None


class Spec(Section):
    title: str = ""
    source: str = ""
    protocol: ProtocolName = "holdout"
    splits: Annotated[int, Meta(ge=1, le=MOST_SPLITS)] = 10
    published_splits: Count = 1
    #: False for a side study, whose cells and claims repeat those of a document's table.
    counted: bool = True
    seed: Annotated[int, Meta(ge=0)] = 0
    rows: list[str] = []
    columns: list[str] = []
    extra_columns: list[str] = []
    datasets: dict[str, DatasetSpec] = {}
    learners: dict[str, ColumnSpec] = {}
    shared_params: Params = {}
    #: The first that suits a dataset is what tuning, transfer and the verdict go by there.
    metrics: list[str] = []
    #: Each label's `file.py::function`.
    own_metrics: dict[str, str] = {}
    tuning: Tuning = field(default_factory=Tuning)
    presentation: Presentation | None = None
    tables: list[TableSpec] = []
    figures: list[FigureSpec] = []
    claims: list[Claim] = []
    ranks: list[RanksSpec] = []
    sharing: Sharing | None = None
    notes: dict[str, str] = {}
    #: The datasets or columns that a note is about, where its words do not say.
    note_subjects: dict[str, list[str]] = {}

    @property
    def has_forecasts(self) -> bool:
        return any("lags" in entry.options for entry in self.datasets.values())
