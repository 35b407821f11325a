import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from lmtl import InputError
from lmtl.experiments import run
from lmtl.experiments.file_model import FileModel
from lmtl.learners.lifelong.stl import STL
from lmtl.learners.online import OnlineLearner


def classes(frame):
    return frame.assign(y=np.where(frame["y"] > 0, "yes", "no"))


def accuracy(model, path):
    return np.mean(model.predict(path)["prediction"] == pd.read_csv(path)["y"])


@pytest.mark.parametrize("learner", ["projectron", "pa", "lilelopam"])
def test_how_a_file_is_sorted_changes_nothing(fit, file, table, rng, learner):
    first, more, new = (
        classes(table(300, z=rng.integers(3, size=300), c=rng.choice(kinds, 300)))
        for kinds in (["a", "b"], ["a", "b", "c"], ["a", "c"])
    )
    scores = []
    for keys in ([], ["y"], ["site", "y", "x"]):
        model = fit(first.sort_values(keys), learner)
        model.update(file(more.sort_values(keys)))
        scores.append(model.predict(file(new))["score"])
        np.testing.assert_allclose(scores[-1], scores[0], atol=1e-6)
    assert accuracy(model, file(new)) > 0.85


def test_time_order_stands_and_rows_of_one_time_are_shuffled(fit, file, table):
    old, new = table(300, day="2024-01-01"), table(900, day="2024-01-02")
    both = classes(pd.concat([new, old.assign(y=-old["y"])])).sort_values("y")
    assert accuracy(fit(both, "pa", time="day"), file(classes(new))) > 0.9


def test_run_learns_a_file_that_is_sorted_by_label(file, table, rng):
    rows = classes(table(600, z=rng.normal(size=600))).sort_values("y")
    options = {"task": "site", "target": "y", "splits": 2, "n_jobs": 1, "no_verdict": True}
    scores = run(data=file(rows), learners=["projectron"], **options).scores
    assert scores.query("metric == 'accuracy'")["value"].min() > 0.85


def test_gaps_are_features(fit, file, table, rng):
    ill = rng.random(400) < 0.4
    rows = table(400, y=ill, lactate=np.where(ill ^ (rng.random(400) < 0.1), rng.random(400), None))
    found = fit(rows[:300], "independent").predict(file(rows[300:]))
    assert roc_auc_score(ill[300:], found["score"]) > 0.8


@pytest.mark.parametrize("learner", ["auto", "independent", "lilelopam"])
def test_rounding_noise_is_a_constant(fit, file, table, rng, learner):
    model, new = fit(table(rate=rng.choice([0.3, 0.1 + 0.2], 120)), learner), table(rate=0.31)
    assert np.abs(model.predict(file(new))["prediction"] - new["y"]).max() < 1


#: A column in the first file, and its two values later, which then decide the label.
NOVELTIES = {
    "categories": (["a", "b"], ["c", "d"], {}),
    "words": (["so so film", "a film"], ["a superb film", "an awful film"], {"text": ["v"]}),
    "a blank column of numbers": ([None], [1000, 3000], {}),
    "a blank column that was named": ([None], [1000, 3000], {"numeric": ["v"]}),
    "a blank column of categories": ([None], ["c", "d"], {}),
    "a constant": ([5], [3, 7], {}),
    "a constant word": (["a"], ["b", "c"], {}),
}


@pytest.mark.parametrize("learner", ["lilelopam", "ookla-sum"])
@pytest.mark.parametrize("case", NOVELTIES)
def test_an_update_learns_what_is_new(fit, file, table, rng, case, learner):
    before, after, options = NOVELTIES[case]
    first = classes(table(60, v=np.resize(np.array(before, object), 60)))
    fit(first, learner, **options).save("m.lmtl")
    sides = rng.integers(2, size=400)
    novel = classes(table(400, v=np.array(after, object)[sides], y=sides))
    with FileModel.updating("m.lmtl") as model:
        model.update(file(pd.concat([first] * 6 + [novel[:300]])))
    assert accuracy(FileModel.load("m.lmtl"), file(novel[300:])) > 0.85


def test_a_learner_that_cannot_grow_stops_and_is_left_as_it_was(fit, file, table, monkeypatch):
    monkeypatch.setattr(STL, "_add_features", OnlineLearner._add_features)
    first = table(c=["a", "b"] * 60)
    model = fit(first)
    before = model.predict(file(first))
    with pytest.raises(InputError, match=r"1 new feature .* fit a new model"):
        model.update(file(table(c=["a", "b", "b", "c"] * 30)))
    pd.testing.assert_frame_equal(model.predict(file(first)), before)


@pytest.mark.parametrize("learner", ["lilelopam", "ookla-sum"])
def test_an_accepted_change_of_unit_in_a_noise_column_costs_little(fit, file, table, rng, learner):
    model = fit(classes(table(z=rng.normal(size=120))), learner)
    later = classes(table(600, z=rng.normal(0, 1000, 600)))
    model.update(file(later[:400]), accept_shift=True)
    assert accuracy(model, file(later[400:])) > 0.9


@pytest.mark.parametrize("learner", ["pooled", "auto"])
def test_unknown_words_do_not_inflate_the_known_ones(learner, fit, file, table, rng):
    def diary(n_rows):
        well, days = rng.integers(2, size=n_rows), rng.integers(999, size=n_rows)
        how = np.where(well, "well", "badly")
        texts = [f"slept {each} on day {day}" for each, day in zip(how, days, strict=True)]
        return table(n_rows, x=texts, y=2 * well + rng.normal(size=n_rows) / 4)

    model, later = fit(diary(240), learner, text=["x"]), diary(300)
    found = model.predict(file(later), interval=0.9)
    assert np.sqrt(np.mean((found["prediction"] - later["y"]) ** 2)) < 0.4
    assert 0.84 < later["y"].between(found["lower"], found["upper"]).mean() < 0.98
