"""Options that pick some of a dataset's tasks by name."""

from collections.abc import Sequence

from lmtl.errors import InputError, unknown_name


def positions_of(option: str, chosen: object, names: Sequence[str]) -> list[int]:
    """Where each chosen name stands among `names`, in the order chosen."""
    if not isinstance(chosen, list | tuple) or not chosen:
        raise InputError(f"{option} must be a list of names such as {names[0]!r}, not {chosen!r}")
    for name in chosen:
        if name not in names:
            raise unknown_name(f"name in {option}", name, names)
        if chosen.count(name) > 1:
            raise InputError(f"{option} names {name!r} more than once")
    return [names.index(name) for name in chosen]
