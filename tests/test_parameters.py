import math
from typing import Literal

import numpy as np
import pytest

from lmtl import InputError, make_learner
from lmtl.parameters import (
    Count,
    NonNegative,
    Positive,
    PositiveOrInfinite,
    Probability,
    Seed,
    check_parameters,
    parameters,
)
from lmtl.scaling import Scale


@parameters
class Example:
    rate: Positive = 1.0
    cap: PositiveOrInfinite = 1.0
    noise: NonNegative = 1.0
    prior: Probability = 0.5
    size: Count = 1
    seed: Seed = 0
    flag: bool = True
    scale: Scale = "auto"
    rule: Literal["soft", "hard"] = "soft"


@pytest.mark.parametrize(
    ("name", "allowed", "refused"),
    [
        ("rate", [1, 1e-300, np.float32(2)], [0, -1, math.inf, math.nan, "1", True, None]),
        ("cap", [math.inf], [0, math.nan]),
        ("noise", [0], [-1e-9, math.inf]),
        ("prior", [0.01], [0, 1]),
        ("size", [1, np.int64(9)], [0, 2.0, True, [1]]),
        ("seed", [0, None], [-1, "0"]),
        ("flag", [False, np.True_], [0, "no"]),
        ("scale", ["auto", False], [True, 0, None, "off"]),
    ],
)
def test_the_annotation_is_the_range(name, allowed, refused):
    for value in allowed:
        check_parameters(Example, {name: value})
    for value in refused:
        with pytest.raises(InputError, match=f"^{name} must be"):
            check_parameters(Example, {name: value})


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"prior": 2}, "prior must be a number in (0, 1), not 2"),
        ({"seed": -1}, "seed must be an integer in [0, inf) or None, not -1"),
        ({"rule": "Hrad"}, "unknown rule 'Hrad'; did you mean 'hard'? Choose from: soft, hard."),
    ],
)
def test_the_message_says_what_is_allowed(values, message):
    with pytest.raises(InputError) as caught:
        check_parameters(Example, values)
    assert str(caught.value) == message


def test_parameters_are_keywords_only():
    with pytest.raises(TypeError):
        Example(2.0)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("poled", {}, "did you mean 'pooled'"),
        ("pooled", {"alfa": 1}, "did you mean 'alpha'"),
        ("pooled", {"alpha": 0}, "alpha must be"),
    ],
)
def test_make_learner_checks_names_and_values(name, values, message):
    with pytest.raises(InputError, match=message):
        make_learner(name, **values)
