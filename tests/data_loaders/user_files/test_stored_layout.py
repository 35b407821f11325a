"""A model that version 0.1.0 fitted on codes, percentages and text in several scripts."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lmtl.experiments.file_model import FileModel

STORED = Path(__file__).parents[2] / "stored" / "format-1-spellings"
RESPELLED = {"007,": "7,", "04109": "4109", "True": "1", "False": "0"}


@pytest.mark.parametrize("changes", [{}, RESPELLED])
def test_it_keeps_its_tokens_and_categories(write, changes):
    text = (STORED / "rows.csv").read_text(encoding="utf-8")
    for old, new in changes.items():
        text = text.replace(old, new)
    model = FileModel.load(STORED / "file.lmtl")
    then = pd.read_csv(STORED / "predictions.csv")["prediction"]
    assert_allclose(model.predict(write(text))["prediction"], then, atol=1e-6)
    model.update(write(text))
    assert (model.layout.task_names, model.layout.tokens) == (("007", "012"), "letters")
    assert model.layout.categories == {"zip": ("04109", "250"), "smoker": ("false", "true")}
