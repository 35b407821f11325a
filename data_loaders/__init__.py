"""Files to task data. Importing this package loads no numerical library."""

from inspect import signature
from pkgutil import resolve_name
from typing import Any

from lmtl.data_loaders.catalog import find_dataset
from lmtl.errors import InputError, unknown_name
lazy from lmtl.parameters import check_parameters
lazy from lmtl.task_data import TaskData

__all__ = ["load"]


def load(name: str, /, **options: Any) -> TaskData:
    """A dataset of `catalog.DATASETS`. Its files are fetched if they are missing.

    >>> load("synthetic-groups", seed=1)
    <TaskData: classification, 480 rows, 16 tasks>
    """
    dataset = find_dataset(name)
    loader = resolve_name(f"{__name__}.{dataset.loader}")
    valid = list(signature(loader).parameters)[len(dataset.arguments) :]
    for option in options:
        if not valid:
            raise InputError(f"{name} takes no options, but {option!r} was given")
        if option not in valid:
            raise unknown_name(f"{name} option", option, valid)
    check_parameters(loader, options)
    data: TaskData = loader(*dataset.arguments, **options)
    return data
