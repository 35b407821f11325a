"""`lmtl fit --update` may repeat the options of the first `fit`, but not change them."""

from typing import Any

from lmtl import InputError, make_learner
from lmtl.data_loaders.user_files import Layout
from lmtl.experiments.spec import settings as named_settings
from lmtl.learners.base import Learner

_ROLES = {"text": "text", "categorical": "category", "numeric": "number"}


def check_same_learner(saved: Learner, given: str) -> None:
    name, params = named_settings.parse(given)
    is_same = type(make_learner(name, **params)) is type(saved)
    if not is_same or any(saved.get_params()[key] != value for key, value in params.items()):
        raise InputError(f"the model is {saved}; --update cannot make it {given}")


def check_same_columns(layout: Layout, options: dict[str, Any]) -> None:
    fixed: dict[str, list[object]] = {
        "task": [layout.task],
        "time": [layout.time],
        "positive": [layout.targets[0].positive],
        "problem": [layout.problem],
        "missing": list(layout.missing),
        "keep_case": list(layout.keep_case),
    }
    for option, role in _ROLES.items():
        fixed[option] = [column for column, each in layout.features.items() if each == role]
    used = {name.casefold() for name in layout.features}
    for option, given in options.items():
        for value in given if isinstance(given, tuple) else [given]:
            word = value.strip().casefold()
            known = {str(each).casefold() for each in fixed.get(option, [word])}
            if word not in known or (option == "drop" and word in used):
                flag = f"--{option.replace('_', '-')} {value}"
                raise InputError(f"the model was fitted without {flag}; --update cannot change it")
