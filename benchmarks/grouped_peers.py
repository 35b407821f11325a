"""Fits CatBoost, a tuned LightGBM and GPBoost to one split, and prints their predictions as JSON.

CatBoost has no wheel for Python 3.15, so `make bench-auto` runs this in a Python 3.14 of its own.
"""

import json
import sys
import time

import catboost
import gpboost
import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

type Split = tuple[pd.DataFrame, np.ndarray, pd.DataFrame, bool]

MOST_TREES, PATIENCE = 1000, 30


def categories_of(X: pd.DataFrame) -> list[str]:
    return list(X.select_dtypes("category"))


def by_catboost(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, is_binary: bool) -> np.ndarray:
    """At its defaults."""
    kind = catboost.CatBoostClassifier if is_binary else catboost.CatBoostRegressor
    model = kind(thread_count=1, verbose=0, allow_writing_files=False)
    model.fit(X, y, cat_features=categories_of(X))
    return model.predict_proba(new)[:, 1] if is_binary else model.predict(new)


def by_lightgbm(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, is_binary: bool) -> np.ndarray:
    """4 or 31 leaves, and the number of trees, by 4-fold cross-validation."""
    trials = []
    for leaves in (4, 31):
        settings = _settings(is_binary) | {"num_leaves": leaves}
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        folds = KFold(4, shuffle=True, random_state=0)
        found = lightgbm.cv(settings, lightgbm.Dataset(X, y), MOST_TREES, folds, callbacks=[stop])
        losses = next(iter(found.values()))
        trials.append((losses[-1], len(losses), settings))
    _, n_trees, settings = min(trials, key=lambda trial: trial[0])
    return lightgbm.train(settings, lightgbm.Dataset(X, y), n_trees).predict(new, num_threads=1)


def by_gpboost(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, is_binary: bool) -> np.ndarray:
    """A random intercept a task. A held-out fifth chooses the number of trees."""
    tasks, new_tasks = (each["task"].cat.codes.to_numpy() for each in (X, new))
    X, new = (each.drop(columns="task") for each in (X, new))
    likelihood = "bernoulli_probit" if is_binary else "gaussian"
    settings = {"learning_rate": 0.1, "num_leaves": 8, "num_threads": 1, "verbose": -1}

    def grow(rows: np.ndarray, n_trees: int, held: np.ndarray | None = None) -> gpboost.Booster:
        effects = gpboost.GPModel(
            group_data=tasks[rows], likelihood=likelihood, num_parallel_threads=1
        )
        data, stopping = gpboost.Dataset(X.iloc[rows], y[rows]), {}
        if held is not None:
            effects.set_prediction_data(group_data_pred=tasks[held])
            valid = gpboost.Dataset(X.iloc[held], y[held], reference=data)
            stopping = {"valid_sets": valid, "early_stopping_rounds": 20, "verbose_eval": False}
        return gpboost.train(settings, data, n_trees, gp_model=effects, **stopping)

    order = np.random.default_rng(0).permutation(len(y))
    n_trees = grow(order[len(y) // 5 :], MOST_TREES, order[: len(y) // 5]).best_iteration
    found = grow(order, max(n_trees, 1)).predict(new, group_data_pred=new_tasks, pred_latent=False)
    return np.asarray(found["response_mean"])


def _settings(is_binary: bool) -> dict[str, object]:
    objective = "binary" if is_binary else "l2"
    return {"objective": objective, "learning_rate": 0.05, "num_threads": 1, "verbosity": -1}


PEERS = {"CatBoost": by_catboost, "LightGBM": by_lightgbm, "GPBoost": by_gpboost}

if __name__ == "__main__":
    split, answers = pd.read_pickle(sys.argv[1]), {}
    for name, peer in PEERS.items():
        start = time.process_time()
        answers[name] = peer(*split).tolist(), time.process_time() - start
    print(json.dumps(answers))
