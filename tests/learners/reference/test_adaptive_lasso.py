import numpy as np
from numpy.testing import assert_allclose
from sklearn.linear_model import LassoCV

from lmtl.learners import AdaptiveLasso


def test_one_column_ends_at_the_fixed_point_of_its_penalty():
    rng = np.random.default_rng(0)
    x = rng.normal(size=50)
    y = x + rng.normal(size=50)
    x = (x - x.mean()) / x.std()
    model = AdaptiveLasso(alpha=2.0).fit(x[:, None], y)
    weight = model.coef_[0, 0]
    noise = np.sqrt(np.sum((model.predict(x[:, None]) - y) ** 2) / 48)
    chance = noise * np.sqrt(2 * np.log(2) / 50)
    assert_allclose(weight, x @ y / 50 - 2 * chance / (1 + weight / chance), rtol=1e-4)


def test_each_tasks_few_features_are_found_better_than_by_a_cross_validated_lasso():
    rng = np.random.default_rng(0)
    X, coef = rng.normal(size=(60, 100)), np.kron(np.eye(4, 25), [1, -1, 1, 0])
    Y = X @ coef.T + 0.5 * rng.normal(size=(60, 4))
    found = AdaptiveLasso().fit(X, Y).coef_
    assert ((np.abs(found) > 0.5) == (coef != 0)).all()
    peer = [LassoCV(alphas=20, cv=3).fit(X, y).coef_ for y in Y.T]
    assert np.linalg.norm(found - coef) < np.linalg.norm(peer - coef)
