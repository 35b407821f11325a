"""Models that were saved: by format 1, or with damage."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lmtl
from lmtl import InputError
from tests.learners.kernel.streams import related_stream, small

SAMPLES = sorted((Path(__file__).parents[2] / "stored/format-1-more/kernel").glob("*.lmtl"))
# A model of under ten rows starts afresh, under the present defaults.
SETTLED = [path for path in SAMPLES if path.stem != "foml-few-rows"]


@pytest.mark.parametrize("path", SETTLED, ids=lambda path: path.stem)
def test_format_1_goes_on_learning_as_it_would_have(path):
    model, then = lmtl.load_with_extras(path)
    model.partial_fit(then["X"], then["y"], then["tasks"])
    assert_allclose(model.round_scores_, then["round_scores"], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "part", "field", "damage"),
    [
        ("ookla-sum", 2, "omega", lambda omega: omega[:2]),
        ("ookla-sum", 2, "omega", lambda omega: omega * np.nan),
        ("rbp", 0, "alpha", lambda alpha: alpha[:2]),
        ("projectron", 3, "inverse", lambda inverse: inverse[:2]),
    ],
)
def test_weights_that_are_missing_are_not_taken_for_zeros(name, part, field, damage, tmp_path):
    model = small(name).fit(*related_stream(0, 50)[:3])
    damaged = model.machine_.__getstate__()["parts"][part]
    setattr(damaged, field, damage(np.asarray(getattr(damaged, field))))
    lmtl.save(model, tmp_path / "model.lmtl")
    with pytest.raises(InputError, match="damaged"):
        lmtl.load(tmp_path / "model.lmtl")


def test_the_features_must_fit_the_weights(tmp_path):
    model = small("pa").fit(*related_stream(0, 50)[:3])
    model.n_features_in_ += 1
    lmtl.save(model, tmp_path / "model.lmtl")
    with pytest.raises(InputError, match="damaged"):
        lmtl.load(tmp_path / "model.lmtl")
