"""Dependent columns, unlike units and no penalty at all."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from parsimon import GLM, ElasticNet, Lasso, Ridge
from tests.optimality import logistic, relative_gaps
from tests.support import simulate


@pytest.mark.parametrize("formula", ["y ~ {} + z", "y ~ {} * z"])
def test_a_group_of_raw_powers_is_the_group_of_orthogonal_ones(formula):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"year": random.integers(2000, 2021, 300), "z": random.normal(size=300)})
    t = (frame.year - 2010) / 10
    frame["y"] = (5 * t**3 - 3 * t) * (1 + frame.z) + 0.1 * random.normal(size=300)
    raw, orthogonal = (
        Lasso(formula.format(term), whole_terms=True, lam=0.01).fit(frame).predict(frame)
        for term in ("poly(year, 3, raw=TRUE)", "poly(year, 3)")
    )
    assert_allclose(raw, orthogonal, atol=1e-5)


def in_dollars(rows, columns):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    y = 2 * X[:, 1:4].sum(axis=1) + 0.1 * random.normal(size=rows)
    X[:, 0] = (X[:, 0] + y) * 1e7
    return X, y


def test_a_bound_is_reached_beside_a_column_in_large_units():
    model = Lasso(bound=3, standardize=False).fit(*in_dollars(30, 100))
    assert np.abs(model.coef_).sum() == pytest.approx(3)


def test_the_grid_reaches_past_a_column_in_large_units():
    X, y = in_dollars(200, 5)
    assert_allclose(Lasso(standardize=False).fit(X, y).coef_[1:4], 2, atol=0.1)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("kind", [Ridge, ElasticNet])
def test_dependent_columns_are_not_separation(kind, family):
    random = np.random.default_rng(0)
    X = np.c_[np.eye(4)[random.integers(4, size=400)], random.normal(size=400)]
    y = 1 * (random.random(400) < logistic(X[:, 4]))
    deviances = (
        kind(family=family, lam=[1, 0.1, 0.01, 0], select="aic").fit(X, y).path_.table["rss"]
    )
    assert deviances[3] == pytest.approx(GLM(family=family).fit(X, y).path_.table["rss"][0])


@pytest.mark.parametrize("kind", [Ridge, ElasticNet])
def test_limits_and_no_penalty_on_wide_data(kind):
    X, y = simulate(30, 200, correlation=0)
    path = kind(lam=[1, 0.01, 0], lower=0, select="ebic").fit(X, y).path_
    assert path.coef.min() == 0
    assert_allclose(path.intercept[2] + X @ path.coef[2], y, atol=1e-8)


def test_thousands_of_alike_columns_reach_the_gap():
    random = np.random.default_rng(2)
    X = 0.03 * random.normal(size=(30, 3100)) + random.normal(size=(30, 1))
    coef = random.normal(size=3100) * (random.random(3100) < 0.15)
    y = X @ coef + 0.05 * random.normal(size=30)
    model = ElasticNet(l1_ratio=0.05, lam=1e-4).fit(X, y)
    assert relative_gaps(X, y, np.array([1e-4]), model.coef_[None], 0.05).max() < 1e-9


def test_ridge_on_near_copies_raises_no_false_alarm():
    X, y = simulate(100, 5)
    X[:, 1] = X[:, 0] + 1e-6 * X[:, 1]
    assert not [note for note in Ridge().fit(X, y).notes_ if "gap" in note]
