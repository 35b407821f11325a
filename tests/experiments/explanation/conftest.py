import numpy as np
import pandas as pd
import pytest

from lmtl import make_learner
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.user_files import read_task_data


def make_clinics(seed=0, slopes=(1,) * 8, levels=0, size=80):
    """`dose` matters most, times each clinic's slope; then `therapy` and `age`; no other."""
    rng, n = np.random.default_rng(seed), size * len(slopes)
    clinic = np.arange(n) % len(slopes)
    frame = pd.DataFrame(
        {
            "clinic": [f"C{code}" for code in clinic],
            "dose": rng.normal(500, 100, n).round(),
            "age": rng.uniform(20, 80, n).round(),
            "therapy": rng.choice(["Rest", "Physio", "Surgery"], n),
            "shoe": rng.normal(40, 3, n).round(1),
            "ward": rng.choice([*"ABCDEF"], n),
        }
    )
    gain = np.take(slopes, clinic) * (frame.dose - 500) / 50 - (frame.age - 50) / 30
    gain += 2 * (frame.therapy == "Surgery") + np.resize(levels, len(slopes))[clinic]
    return frame.assign(gain=gain + rng.normal(size=n))


def fit_model(name, frame, **options):
    options = {"task": "clinic", "targets": ["gain"]} | options
    return FileModel.fit(make_learner(name), read_task_data(frame, **options))


@pytest.fixture
def clinics():
    return make_clinics


@pytest.fixture
def fitted():
    return fit_model
