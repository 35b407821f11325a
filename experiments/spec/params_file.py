"""params.toml: the parameters that `lmtl tune` chose, as a table for each dataset and learner."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import tomli_w

from lmtl.atomic import replacing
from lmtl.errors import InputError, unknown_name
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.spec.data_names import label_of
from lmtl.experiments.spec.files import read_toml
from lmtl.experiments.spec.schema import Params
from lmtl.experiments.spec.settings import parse, plain, revive
from lmtl.experiments.spec.validation import convert
from lmtl.experiments.study.study import Study
from lmtl.registry import learner_class

NAME = "params.toml"


def write(path: Path, chosen: Mapping[tuple[str, str], Params]) -> None:
    """Entries for other datasets and learners stay as they are."""
    earlier = read_toml(path) if path.exists() else {}
    document = convert(earlier, dict[str, dict[str, Params]], str(path))
    for (dataset, column), params in chosen.items():
        document.setdefault(dataset, {})[column] = plain(params)
    with replacing(path) as temporary:
        temporary.write_text(tomli_w.dumps(document), encoding="utf-8")


def read(path: Path, study: Study, reporter: Reporter) -> dict[tuple[str, str], list[Params]]:
    """The entries that this study can use. Parameters that it fixes itself stay as they are."""
    given, document = {}, read_toml(path)
    try:
        for dataset, columns in convert(document, dict[str, dict[str, Params]]).items():
            for column, params in columns.items():
                if (dataset, column) in study.searches:
                    learner, fixed = study.columns[column], study.spec.learners[column].params
                    params = learner.named(params) | learner.named(fixed)
                    learner.factory.build(
                        study.searches[dataset, column].params | params
                    ).check_params()
                    given[dataset, column] = [params]
                else:
                    reporter.note(
                        f"{path}: this run has no {column} on {dataset}, so that is unused"
                    )
        if not given:
            pairs = [
                f"{dataset}.{column}" for dataset, columns in document.items() for column in columns
            ]
            raise unknown_name("entry", "".join(pairs[:1]), map(".".join, study.searches))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return given


def read_learner(path: Path, learner: str | None, data: Sequence[str]) -> tuple[str, Params]:
    """The name and parameters to fit `data` with. Settings in `learner` overrule the file's.

    The learner may be left out if the file has one. Of several datasets, `data`'s is read.
    """
    document = convert(read_toml(path), dict[str, dict[str, Params]], str(path))
    label = label_of(data)
    if label not in document and len(document) != 1:
        raise InputError(f"{path}: {unknown_name('dataset', label, document)}")
    columns = document[label if label in document else next(iter(document))]
    if learner is None:
        if len(columns) != 1:
            raise InputError(f"{path} has several learners; pass --learner: {', '.join(columns)}")
        (learner,) = columns
    name, settings = parse(learner)
    chosen = columns.get(learner, columns.get(name))
    if chosen is None and learner_class(name).grid:
        raise InputError(f"{path} has no parameters for {name}, only for {', '.join(columns)}")
    return name, {key: revive(value) for key, value in (chosen or {}).items()} | settings
