"""What is found in data whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lmtl import make_learner
from lmtl.experiments import explain


def shares(found):
    return found.importance.set_index("column").importance


def differences(found):
    return set(found.differences[["task", "aspect", "column"]].itertuples(index=False, name=None))


def as_problem(frame, problem):
    cuts = {"two": [-99, 0.6, 99], "many": [-99, -0.5, 1.8, 99]}.get(problem)
    names = ["Low", "High", "Top"][: len(cuts) - 1] if cuts else None
    return frame.assign(gain=pd.cut(frame.gain, cuts, labels=names).astype(str)) if cuts else frame


def test_importance_is_the_share_of_a_linear_models_variance():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3)) * [1, 100, 1]
    y = X @ [2, 0.01, 0] + 0.1 * rng.normal(size=2000)
    found = explain(make_learner("pooled").fit(X, y), X, y).columns
    assert found.column.tolist() == ["x0", "x1", "x2"]
    assert found.importance.tolist() == pytest.approx([0.8, 0.2, 0], abs=0.02)
    assert found.typical_change.tolist() == pytest.approx([8**0.5, 2**0.5, 0], abs=0.1)
    assert found.loss_rise.tolist() == pytest.approx([8, 2, 0], abs=0.5)


@pytest.mark.parametrize(
    ("name", "problem"),
    [("ella", "number"), ("independent", "two"), ("pa", "two"), ("independent", "many")],
)
def test_idle_columns_come_last_and_an_odd_task_is_named(name, problem, clinics, fitted):
    frame = as_problem(clinics(slopes=(1,) * 7 + (-1,), size=120), problem)
    model = fitted(name, frame)
    found, unlabelled = explain(model, frame), explain(model, frame.drop(columns="gain"))
    assert found.importance.column[:2].tolist() == ["dose", "therapy"]
    assert shares(found)[["shoe", "ward"]].max() < 0.05
    pd.testing.assert_frame_equal(found.importance, unlabelled.importance)
    assert differences(found) == differences(unlabelled) == {("C7", "effect", "dose")}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("name", "problem", "size"),
    [("independent", "number", 15), ("independent", "two", 60), ("perceptron", "two", 60)],
)
def test_identical_tasks_are_not_called_different(name, problem, size, seed, clinics, fitted):
    frame = as_problem(clinics(seed, size=size), problem)
    model, larger = fitted(name, frame), clinics(seed + 9, size=500).drop(columns="gain")
    for rows in (frame, larger):
        found = explain(model, rows)
        assert not found.tasks.differs.any() and set(found.tasks.group) == {1}


def test_a_level_is_told_from_a_slope_in_the_users_units(clinics, fitted):
    frame = clinics(slopes=(1, 1, 1, 1, 1, 2), levels=(3, 0, 0, 0, 0, 0), size=200)
    found = explain(fitted("independent", frame), frame)
    assert differences(found) == {("C0", "level", ""), ("C5", "effect", "dose")}
    level, slope = found.differences.sort_values("task").itertuples()
    assert level.own - level.typical == pytest.approx(3, abs=0.3)
    assert [slope.own, slope.typical] == pytest.approx([0.04, 0.02], abs=0.003)


def test_planted_groups_are_found_whatever_the_levels(clinics, fitted):
    frame = clinics(slopes=(1, -1, 0) * 4, levels=np.arange(12) / 2)
    tasks = explain(fitted("independent", frame), frame).tasks
    planted = tasks.task.str[1:].astype(int) % 3
    assert tasks.group.nunique() == len(set(zip(planted, tasks.group, strict=True))) == 3
    assert (tasks.most_like.str[1:].astype(int) % 3 == planted).all()


def test_effects_are_in_the_users_units_and_spellings(clinics, fitted):
    frame = clinics(size=200)
    frame.loc[::7, "age"] = np.nan
    effects = explain(fitted("pooled", frame), frame).effects.groupby("column")
    dose, therapy = effects.get_group("dose"), effects.get_group("therapy")
    assert np.polyfit(dose.value.astype(float), dose.prediction, 1)[0] == pytest.approx(0.02, 0.05)
    assert therapy.value.tolist() == ["Physio", "Rest", "Surgery"]
    assert np.diff(therapy.prediction).tolist() == pytest.approx([0, 2], abs=0.2)
    assert effects.get_group("age").value.isna().sum() == 1


def test_a_bend_shows_in_its_curve():
    X = np.random.default_rng(0).uniform(-2, 2, (400, 1))
    effects = explain(make_learner("boosted").fit(X, X[:, 0] ** 2), X).effects
    assert effects.prediction.tolist() == pytest.approx(list(effects.value**2), abs=0.5)


def test_a_text_is_one_column_and_its_words_are_named(clinics, fitted):
    frame = clinics()
    words = np.random.default_rng(1).choice([f"w{n}" for n in range(28)] + ["Pain", "笑"], (640, 6))
    frame["note"] = [" ".join(row) for row in words]
    frame["gain"] += 6 * (words == "笑").any(axis=1) - 6 * (words == "Pain").any(axis=1)
    found = explain(fitted("pooled", frame, text=["note"]), frame)
    assert found.importance.column[0] == "note"
    effects = found.words[:2].set_index("word").effect
    assert effects["笑"] > 3 and effects["pain"] < -3


def test_a_date_is_one_column_with_a_curve_for_each_part(clinics, fitted):
    days = np.random.default_rng(1).integers(900, size=640)
    frame = clinics().assign(seen=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, unit="D"))
    frame["gain"] += 9 * (days % 7 == 6)
    found = explain(fitted("pooled", frame), frame)
    assert found.importance.column[0] == "seen"
    week = found.effects[found.effects.column == "seen (weekday)"]
    assert week.value.iloc[-1] == "sun" and week.prediction.argmax() == 6


def test_a_target_in_another_unit_does_not_drown_the_rest(clinics, fitted):
    frame = clinics(slopes=(1,), size=300).drop(columns="clinic")
    frame = frame.assign(again=frame.gain + np.sin(frame.index), cost=1e4 * frame.shoe)
    frame["cost"] += 1e4 * np.cos(frame.index)
    model = fitted("independent", frame, task=None, targets=["gain", "again", "cost"])
    found = explain(model, frame)
    assert found.importance.column[0] == "dose" and shares(found)["shoe"] > 0.1
    assert ("cost", "unit", "") in differences(found)
    slope = found.differences.query("task == 'cost' and column == 'shoe'").own.item()
    assert slope == pytest.approx(1e4, 0.05)
    shoe = found.task_effects.query("task == 'cost' and column == 'shoe'")
    assert np.polyfit(shoe.value.astype(float), shoe.prediction, 1)[0] == pytest.approx(1e4, 0.05)


def test_the_few_that_matter_are_found_among_many_sparse_columns():
    X = sparse.random_array((1500, 400), density=0.03, rng=0, format="csr")
    y = X[:, [7, 399]] @ np.array([5.0, -5.0])
    found = explain(make_learner("pooled").fit(X, y), X)
    assert set(found.importance.column[:2]) == {"x7", "x399"} and len(found.importance) == 400
