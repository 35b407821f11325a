"""An update may repeat the options of the first fit, but not change them."""

from collections.abc import Mapping
from typing import Any

from lmtl.data_loaders.user_files import FileLayout
from lmtl.data_loaders.user_files.cells.spelling import as_names, matching
from lmtl.errors import InputError, unknown_name
from lmtl.labels import PLAIN_PROBLEM
from lmtl.learners.base import Learner
from lmtl.registry import make_learner

_ROLES = {"text": "text", "categorical": "category", "numeric": "number"}


def check_same_learner(saved: Learner, name: str | None, params: Mapping[str, Any]) -> None:
    is_same = name is None or type(make_learner(name, **params)) is type(saved)
    if not is_same or any(pair not in saved.get_params().items() for pair in params.items()):
        given = " ".join([name or "one", *(f"with {k}={value!r}" for k, value in params.items())])
        raise InputError(f"the model is {saved}; --update cannot make it {given}")


def check_same_columns(layout: FileLayout, options: Mapping[str, Any]) -> None:
    has_trend = not layout.features.keys().isdisjoint([layout.time or "", f"{layout.time} (trend)"])
    problem = "multiclass" if layout.form == "one-against-rest" else layout.problem
    fixed: dict[str, list[object]] = {
        "task": [layout.task],
        "time": [layout.time],
        "trend": [has_trend],
        "lags": [layout.lags and layout.lags.n_lags],
        "horizon": [layout.lags and layout.lags.horizon],
        "positive": [layout.targets[0].positive],
        "problem": [problem, PLAIN_PROBLEM[problem], "auto"],
        "missing": list(layout.missing),
        "keep_case": list(layout.keep_case),
        "drop": [],
    }
    for option, role in _ROLES.items():
        fixed[option] = [column for column, each in layout.features.items() if each == role]
    used = {name.casefold() for name in layout.used_columns}
    for option, given in options.items():
        if option not in fixed:
            raise unknown_name("option", option, fixed)
        known = {str(each).casefold() for each in fixed[option]}
        for value in as_names(str(given) if isinstance(given, int) else given):
            word = value.strip().casefold()
            if option in _ROLES and word not in known and matching(word, known):
                continue
            if word in used if option == "drop" else word not in known:
                flag = f"--{option.replace('_', '-')} {value}"
                raise InputError(f"the model was fitted without {flag}; --update cannot change it")


def check_same_group(saved: str | None, given: str | None) -> None:
    if given is not None and given.strip().casefold() != (saved or "").casefold():
        raise InputError(f"the model was fitted without --group {given}; --update cannot change it")
