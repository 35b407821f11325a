"""The error that users can fix, and its common wordings."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 12


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the cause."""


def unknown_name(kind: str, name: object, valid: Iterable[object]) -> InputError:
    """The error for a name that is not among `valid`, with the nearest one that is."""
    names = [str(each) for each in valid]
    by_folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f"; did you mean {by_folded[nearest[0]]!r}?" if nearest else "."
    if names and len(names) <= _MOST_LISTED:
        hint += f" Choose from: {', '.join(names)}."
    return InputError(f"unknown {kind} {name!r}{hint}")
