"""Named weights must give the model's own scores from the user's cells."""

import numpy as np
import pandas as pd
import pytest

from lmtl.experiments import explain


def by_hand(weights, row):
    def value(column, term):
        if column == "(intercept)":
            return 1
        if term == "":
            return row[column]
        return term == row[column]

    return sum(each.weight * value(each.column, each.term) for each in weights.itertuples())


@pytest.mark.parametrize("name", ["pooled", "independent", "ella", "ccmtl"])
def test_they_give_the_predictions(name, clinics, fitted):
    frame = clinics(slopes=(1, 2, -1), size=40)
    model = fitted(name, frame)
    weights = explain(model, frame).weights.groupby("task")
    expected = [by_hand(weights.get_group(row.clinic), row) for _, row in frame[:6].iterrows()]
    assert model.predict(frame).prediction[:6].tolist() == pytest.approx(expected)


def test_they_follow_the_features_that_an_update_adds(clinics, fitted):
    model, later = fitted("stl", clinics(slopes=(1, 2), size=40)), clinics(1, slopes=(1, 2))
    later["therapy"] = later.therapy.replace("Rest", "Yoga")
    model.update(later)
    weights = explain(model, later).weights.groupby("task")
    expected = [by_hand(weights.get_group(row.clinic), row) for _, row in later[:20].iterrows()]
    assert model.predict(later).prediction[:20].tolist() == pytest.approx(expected)


def test_each_of_many_classes_has_its_own(clinics, fitted):
    frame = clinics(slopes=(1, 1))
    frame["gain"] = pd.qcut(frame.gain, 3, labels=["low", "mid", "high"]).astype(str)
    weights = explain(fitted("independent", frame), frame).weights.query("column == 'dose'")
    by_class = weights.groupby("class").weight.mean()
    assert by_class["low"] < 0 < by_class["high"] and np.abs(by_class).idxmin() == "mid"
