"""What is known of a table before it is opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

#: For some columns, the values that a model has learned from. A row with one is no footer.
type Known = Mapping[str, Sequence[object]]


@dataclass(frozen=True)
class Expected:
    #: The names and patterns by which to find the header, the separator and the sheet.
    wanted: Sequence[str] = ()
    known: Known = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    #: Whether a row names the columns. None expects one, unless it looks like data.
    header: bool | None = None
    #: The names that a file with no header may have, in order. Without any, they are numbered.
    orders: Sequence[Sequence[str]] = ()
