"""Users' task ids (any strings or integers) to codes 0, 1, 2, ..."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, IndexArray, as_array
from lmtl.errors import InputError

type TaskId = str | int

#: The code of a task that the learner has not met.
UNSEEN = -1

_WIDEST = 20
_DIGITS = re.compile(rf"-?[0-9]{{1,{_WIDEST}}}")
_FEW_ROWS = 64  # below this, a dictionary look-up for each row beats pandas' set-up time


def as_task_ids(tasks: Any, n_rows: int) -> AnyArray:
    """One id for each row. A single id stands for every row."""
    ids = as_array(tasks, "tasks")
    if ids.ndim == 0 and n_rows != 1:
        return np.broadcast_to(ids, n_rows)
    if ids.shape not in ((n_rows,), (n_rows, 1), ()):
        raise InputError(f"tasks must hold {n_rows} ids, not an array of shape {ids.shape}")
    return ids.reshape(n_rows)


def sort_key(task: TaskId) -> tuple[bool, TaskId]:
    """Orders ids of mixed kinds: numbers first."""
    return isinstance(task, str), task


@dataclass
class TaskIndex:
    """The tasks met so far. A task's code is its position in `ids`."""

    codes: dict[TaskId, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def ids(self) -> list[TaskId]:
        return list(self.codes)

    def look_up(self, ids: AnyArray) -> IndexArray:
        """Each row's code, or UNSEEN."""
        positions, found = _factorize(ids)
        codes = [self.codes.get(task, UNSEEN) for task in self._as_known(found)]
        return np.array(codes, np.intp)[positions]

    def add(self, ids: AnyArray, *, sort: bool = False) -> IndexArray:
        """Each row's code. New tasks are appended in order of arrival, or sorted."""
        positions, found = _factorize(ids)
        known = self._as_known(found)
        if known != found:  # a call that spells a task both ways means two tasks
            given = set(found)
            found = [old if new in given else new for old, new in zip(found, known, strict=True)]
        for task in sorted(found, key=sort_key) if sort else found:
            self.codes.setdefault(task, len(self.codes))
        return np.array([self.codes[task] for task in found], np.intp)[positions]

    def truncate(self, n_tasks: int) -> None:
        """Forget all but the first `n_tasks`."""
        while len(self.codes) > n_tasks:
            self.codes.popitem()

    def _as_known(self, tasks: list[TaskId]) -> list[TaskId]:
        if not self.codes:
            return tasks
        return [task if task in self.codes else self._respelled(task) for task in tasks]

    def _respelled(self, task: TaskId) -> TaskId:
        """The known task that is this one as a number or as text: 7 for "7", or "007" for 7."""
        if isinstance(task, str):
            return int(task) if _DIGITS.fullmatch(task) and int(task) in self.codes else task
        fits = [text for text in map(str(task).zfill, range(_WIDEST)) if text in self.codes]
        if len(set(fits)) > 1 and str(task) not in fits:
            raise InputError(f"the task {task} could be {fits[0]!r} or {fits[-1]!r}; pass the text")
        return fits[0] if fits else task


def _factorize(ids: AnyArray) -> tuple[IndexArray | slice, list[TaskId]]:
    if len(ids) <= _FEW_ROWS:
        return slice(None), [_checked(task) for task in ids.tolist()]
    if ids.strides == (0,):  # one id that stands for every row
        return np.zeros(len(ids), np.intp), [_checked(ids.item(0))]
    positions, found = pd.factorize(ids, use_na_sentinel=False)
    return positions, [_checked(task) for task in found.tolist()]


def _checked(task: Any) -> TaskId:
    if isinstance(task, str):
        return str(task)
    if isinstance(task, int | np.integer):
        return int(task)
    if isinstance(task, float | np.floating) and float(task).is_integer():
        return int(task)
    raise InputError(f"tasks holds {task!r}; every row needs a task id, a string or an integer")
