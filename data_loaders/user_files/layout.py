"""What was learned about a file's columns. A saved model keeps it, to read further files."""

from dataclasses import dataclass, field
from typing import Literal

from lmtl.data_loaders.user_files.cells.number_style import NumberStyle
from lmtl.data_loaders.user_files.cells.words import TOKENS, Tokens
from lmtl.data_loaders.user_files.formats.finding import PathPart
from lmtl.labels import Problem
from lmtl.task_ids import TaskId

type Role = Literal["number", "category", "text"]
type DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class Target:
    name: str
    #: The classes as the user spells them; none for regression.
    labels: tuple[str, ...] = ()
    #: The class coded 1. None for regression, and for many classes.
    positive: str | None = None

    @property
    def spellings(self) -> tuple[str, str]:
        """The user's words for the classes coded 0 and 1."""
        assert self.positive is not None
        others = [label for label in self.labels if label != self.positive]
        return others[0] if len(others) == 1 else f"not {self.positive}", self.positive


@dataclass(frozen=True)
class DateStyle:
    order: DateOrder | None
    #: Those of trend, season, weekday, hour and half-day that the column shows.
    parts: tuple[str, ...]
    #: The first and the last that have been learned from, in days since 1970.
    days: tuple[float, float]

    def features(self, column: str) -> dict[str, Role]:
        """A cycle other than the week is a sine and a cosine."""
        return {
            f"{column} ({part}{wave})": "category" if part == "weekday" else "number"
            for part in self.parts
            for wave in ([""] if part in ("trend", "weekday") else [" sin", " cos"])
        }


@dataclass(frozen=True)
class Lags:
    """How a file of time series becomes rows to learn from. The names are the file's own."""

    n_lags: int
    horizon: int
    #: The columns of values, and how each was written.
    series: dict[str, NumberStyle]
    #: None if each series has a column of its own.
    task: str | None
    #: None if the rows are in time order.
    time: str | None

    @property
    def features(self) -> list[str]:
        """The first is the latest value."""
        return [f"lag {number}" for number in range(1, self.n_lags + 1)]


@dataclass(frozen=True)
class FileLayout:
    problem: Problem
    #: The column of task ids; None if the targets, or the one target's classes, are the tasks.
    task: str | None
    targets: tuple[Target, ...]
    #: The tasks met so far. With no task column, they name the columns of `y`.
    task_names: tuple[TaskId, ...]
    #: The role of each column that gives features.
    features: dict[str, Role]
    #: For an svmlight or MATLAB file: the range of its matrix's columns that are features.
    matrix_columns: tuple[int, int] | None
    #: Columns whose values differ if their letter case does.
    keep_case: tuple[str, ...]
    #: Further words that mark a gap.
    missing: tuple[str, ...]
    #: The decimal mark, if the user named it.
    decimal: str | None
    #: The column that orders the rows, and the order of day and month in it, if any is known.
    time: str | None
    date_order: DateOrder | None
    #: How each number column and each measured target was written.
    number_styles: dict[str, NumberStyle] = field(default_factory=dict)
    #: The values of each category column that have been learned from, folded.
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    #: Columns that have so far held one word, or nothing (""). An update may make them features.
    idle: dict[str, str] = field(default_factory=dict)
    #: What text is split into.
    tokens: Tokens = TOKENS
    #: The column that says how many times each row counts.
    weight: str | None = None
    #: All the first file's columns, in order, and the user's word on whether a row named them.
    columns: tuple[str, ...] = ()
    header: bool | None = None
    #: Columns that a further file may lack.
    optional: tuple[str, ...] = ()
    #: What in a file's path names its task, if the first files had no column for that.
    task_from: PathPart | None = None
    #: The columns of dates. What they give is among `features`.
    dates: dict[str, DateStyle] = field(default_factory=dict)
    lags: Lags | None = None

    @property
    def used_columns(self) -> list[str]:
        """The user's columns that give features."""
        return list(dict.fromkeys(map(self.column_of, self.features)))

    def column_of(self, feature: str) -> str:
        """The user's column that a feature comes from: "seen" for "seen (weekday)"."""
        name = feature.rpartition(" (")[0]
        return (
            name if name in self.dates and feature in self.dates[name].features(name) else feature
        )

    @property
    def classes(self) -> tuple[int, ...] | None:
        """The codes that `y` may hold; None for numbers."""
        if self.problem == "multiclass":
            return tuple(range(len(self.targets[0].labels)))
        return (0, 1) if self.problem == "classification" else None

    @property
    def form(self) -> Literal["long", "wide", "one-against-rest"]:
        if self.task is not None:
            return "long"
        are_tasks_classes = self.problem == "classification" and self.targets[0].positive is None
        return "one-against-rest" if are_tasks_classes else "wide"
