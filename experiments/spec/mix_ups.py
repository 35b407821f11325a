"""A right name in the wrong place gets the place, and not the nearest name of another kind."""

from collections.abc import Sequence
from pathlib import Path

from lmtl.data_loaders.catalog import DATASETS
from lmtl.errors import InputError
from lmtl.experiments.spec.files import experiment_names
from lmtl.registry import LEARNERS


def check_places(experiment: str | None, datasets: Sequence[str], file: object) -> None:
    if isinstance(file, str) and file in DATASETS and not Path(file).exists():
        raise InputError(f"{file} is a built-in dataset, not a file: write --dataset {file}")
    for name in datasets:
        if ".py" in name and "::" not in name:
            place = name.partition(".py")[0]
            raise InputError(f"name the function in the file too, as {place}.py::function")
    if isinstance(file, str) and ".py::" in file:
        raise InputError(f"{file} is a function, not a file: write --dataset {file}")
    if experiment is None:  # a spec may give its datasets any name
        for name in datasets:
            if name not in DATASETS and Path(name).is_file():
                raise InputError(f"{name} is a file, not a built-in dataset: write --data {name}")
    elif experiment not in experiment_names() and not experiment.lower().endswith(".toml"):
        name = experiment.partition(":")[0]
        for kind, option, is_one in [
            ("dataset", "--dataset", name in DATASETS),
            ("learner", "--learner", name in LEARNERS or name.endswith(".py")),
            ("file", "--data", Path(experiment).is_file()),
        ]:
            if is_one:
                raise InputError(
                    f"{experiment} is a {kind}, not an experiment: write {option} {experiment}"
                )
