"""Loading refuses links that compiled code would follow for ever, and accepts every real state."""

import numpy as np
import pytest

from lmtl import InputError, load, make_learner, save
from tests.learners.lifelong.test_lifelong_learners import LIFELONG, draw


@pytest.mark.parametrize("name", LIFELONG)
def test_every_state_of_a_stream_loads(name, tmp_path):
    rng, model = np.random.default_rng(0), make_learner(name)
    for _ in range(12):
        X, tasks = rng.normal(size=(30, 3)), rng.choice(rng.integers(9, size=3), 30)
        y = np.where(tasks == 8, np.nan, rng.normal(X @ rng.normal(size=3)) > 0)
        save(model.partial_fit(X, y, tasks), tmp_path / "model")
        assert (load(tmp_path / "model").coef_ == model.coef_).all()


@pytest.mark.parametrize(
    ("name", "links"),
    [("lilelopam", each) for each in ("parent", "region_of", "n_tasks")]
    + [("supervised-partition", each) for each in ("parent", "children", "newest", "neighbours")],
)
def test_any_one_wrong_link_in_use_is_refused(name, links, tmp_path):
    model = make_learner(name).fit(*draw())
    tree = model._tree_
    in_use = tree.region_of >= 0 if links in ("region_of", "neighbours") else tree.n_tasks > 0
    array = getattr(tree, links)
    for row in np.flatnonzero(in_use)[:5]:
        right = array[row].copy()
        array[row] = np.where(right == row, row + 1, row)  # most often a link to itself
        save(model, tmp_path / "model")
        with pytest.raises(InputError, match="damaged"):
            load(tmp_path / "model")
        array[row] = right
