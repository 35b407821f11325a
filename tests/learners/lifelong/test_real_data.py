from functools import cache

import numpy as np
import pytest

from lmtl import make_learner
from tests.reference.lifelong_protocol import TRAINING, score, split

pytestmark = pytest.mark.real_data

SHARING = ["tree", "ella", "lilelopam", "supervised-partition", "kmeans-partition", "go-mtl"]

cached_split = cache(split)


@cache
def mean_score(name, dataset, size=None, n_splits=3, **parameters):
    learner = make_learner(name, **parameters)
    parts = (cached_split(dataset, 100 + seed, size) for seed in range(n_splits))
    return np.mean([score(learner.fit(*train), *test) for train, test in parts])


@pytest.mark.parametrize("name", SHARING)
@pytest.mark.parametrize("dataset", TRAINING)
def test_defaults_are_never_much_worse_than_learning_alone(dataset, name):
    shared, alone = mean_score(name, dataset), mean_score("stl", dataset)
    if dataset in ("school", "stock", "grouped-stream"):
        assert shared <= 1.02 * alone
    else:
        assert shared >= alone - 0.01


def test_landmine_reaches_its_usual_auc():
    for name in ("stl", *SHARING):
        assert mean_score(name, "landmine") == pytest.approx(0.78, abs=0.02)
