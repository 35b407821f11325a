"""The harness from Python."""

import os
from collections.abc import Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from lmtl.data_loaders.user_files import read_task_data
from lmtl.errors import InputError, unknown_name
from lmtl.experiments.records.run import Run
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.runner import run_request, start_engine
from lmtl.experiments.searches import Tuned, tune_request
from lmtl.experiments.spec.files import DEFAULT_PROFILE
from lmtl.experiments.spec.request import Request
from lmtl.experiments.study.given_data import checked
from lmtl.task_data import TaskData

StrPath = str | os.PathLike[str]
#: Names as on the command line, or estimators; in a mapping, the keys label the columns.
Learners = Sequence[Any] | Mapping[str, Any]


def run(
    experiment: StrPath | None = None,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    out: StrPath | None = None,
    export: bool = False,
    **inputs: Any,
) -> Run:
    """`lmtl run`; see `make_request` for the inputs. No folder is written without `out`.

    A fit that fails is listed in `.info.failures` and has no scores.
    """
    if export and out is None:
        raise InputError("export=True needs out=, the folder to write to")
    request = make_request(experiment, **inputs)
    with start_engine(Reporter(), n_jobs=n_jobs, scheduler=scheduler, force=force) as engine:
        return run_request(request, engine, None if out is None else Path(out), export=export)


def tune(
    experiment: StrPath | None = None,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    out: StrPath | None = None,
    **inputs: Any,
) -> Tuned:
    """`lmtl tune`; see `make_request` for the inputs. With `out`, params.toml is written there."""
    request = make_request(experiment, **inputs)
    with start_engine(Reporter(), n_jobs=n_jobs, scheduler=scheduler, force=force) as engine:
        return tune_request(request, engine, None if out is None else Path(out))


def make_request(
    experiment: StrPath | None = None,
    *,
    dataset: str | Sequence[str] = (),
    data: StrPath | TaskData | None = None,
    learners: Learners = (),
    add_learners: Learners = (),
    profile: str = DEFAULT_PROFILE,
    splits: int | None = None,
    seed: int | None = None,
    train_size: float | Sequence[float] = (),
    search: str | None = None,
    folds: int | None = None,
    params: StrPath | None = None,
    target: str | Sequence[str] = (),
    **file_options: Any,
) -> Request:
    """The inputs of `lmtl run`, under its options' names. `data` is a file or a TaskData."""
    objects: dict[str, Any] = {}
    labels: dict[str, str] = {}

    def names(given: Learners) -> list[str]:
        found = []
        for label, learner in _labelled(given):
            if isinstance(learner, str):
                if label and learner in labels:
                    raise InputError(f"{labels[learner]} and {label} are both {learner}")
                found.append(learner)
                labels.update({learner: label} if label else {})
                continue
            label = label or getattr(learner, "__name__", type(learner).__name__)
            if label in objects:
                raise InputError(f"two learners are called {label}: pass a dict to label them")
            objects[label] = learner
            found.append(label)
        return found

    known = [*signature(make_request).parameters, *signature(read_task_data).parameters]
    for name in file_options.keys() - set(known):
        raise unknown_name("option", name, known)
    datasets = _listed(dataset)
    if isinstance(data, TaskData):
        objects["data"], datasets, data = checked(data), [*datasets, "data"], None
    if not all(isinstance(name, str) for name in datasets):
        raise InputError("dataset takes a built-in dataset's name; pass your own as data=")
    file_options = {"targets": _listed(target), **file_options}
    return Request(
        experiment=_path(experiment, "experiment takes a name or a spec file"),
        datasets=datasets,
        file=_path(data, "data takes a file, or lmtl.task_data.TaskData(X, y, tasks)"),
        file_options={k: v for k, v in file_options.items() if v not in (None, (), [])},
        learners=names(learners),
        add_learners=names(add_learners),
        profile=profile,
        splits=_native(splits),
        seed=_native(seed),
        train_sizes=_listed(train_size),
        search=search,
        folds=_native(folds),
        params=_path(params, "params takes the file that tune wrote"),
        objects=objects,
        labels=labels,
    )


def _path(value: object, needed: str) -> str | None:
    if not isinstance(value, str | os.PathLike | None):
        raise InputError(f"{needed}, not a {type(value).__name__}")
    return None if value is None else os.fspath(value)


def _listed(value: Any) -> list[Any]:
    value = _native(value)
    return list(map(_native, value)) if isinstance(value, list | tuple | range) else [value]


def _native(value: Any) -> Any:
    """Python's own numbers and lists for NumPy's, which a spec cannot hold."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _labelled(learners: Learners) -> list[tuple[str, Any]]:
    if isinstance(learners, Mapping):
        return list(learners.items())
    return [("", learner) for learner in _listed(learners)]
