"""Binomial and Poisson best subsets against the enumeration of plain Newton fits."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, xlogy

from parsimon import BestSubset
from tests.support import simulate


def deviance(blocks, y, family, offset):
    """The rank without the intercept, and the deviance."""
    left, values, _ = np.linalg.svd(np.column_stack([np.ones(len(y)), *blocks]), False)
    X, eta = left[:, values > 1e-9], offset + np.zeros(len(y))
    for _ in range(12):
        mean = expit(eta) if family == "binomial" else np.exp(eta)
        variance = mean * (1 - mean) if family == "binomial" else mean
        eta += X @ np.linalg.solve(X.T * variance @ X, X.T @ (y - mean))
    other = xlogy(1 - y, (1 - y) / (1 - mean)) if family == "binomial" else mean - y
    return X.shape[1] - 1, 2 * np.sum(xlogy(y, y / mean) + other)


def simulated(family, aliased):
    X, signal = simulate(150, 6, correlation=0.7, signals=4, seed=3)
    random, eta = np.random.default_rng(0), 0.3 * (signal - 2)
    data = pd.DataFrame(X, columns=list("abcdeh")).assign(f=random.choice(list("uvw"), 150))
    data["y"] = (
        random.binomial(1, expit(2 * eta)) if family == "binomial" else random.poisson(np.exp(eta))
    )
    data["exposure"] = random.uniform(-0.2, 0.2, 150) * (family == "poisson")
    if aliased:
        data["h"] = data["c"] - data["d"]
    blocks = {name: data[[name]].to_numpy() for name in "abcdeh"}
    blocks["f"] = pd.get_dummies(data["f"]).to_numpy(float)[:, 1:]
    blocks["a:f"] = blocks["a"] * blocks["f"]
    offset = " + offset(exposure)" if family == "poisson" else ""
    return data, blocks, "y ~ " + " + ".join(blocks) + offset


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize(("n_best", "keep", "aliased"), [(1, [], False), (3, ["e"], True)])
def test_the_search_equals_enumeration(family, n_best, keep, aliased):
    data, blocks, formula = simulated(family, aliased)
    y, offset, fits = data["y"].to_numpy(), data["exposure"].to_numpy(), {}
    for count in range(len(blocks) + 1):
        for terms in map(frozenset, combinations(blocks, count)):
            if terms >= set(keep) and ("a:f" not in terms or terms >= {"a", "f"}):
                fits[terms] = deviance([blocks[term] for term in terms], y, family, offset)
    by_size = defaultdict(list)
    for terms, (rank, value) in fits.items():
        if not any(fits.get(terms - {term}, (-1,))[0] == rank for term in terms):
            by_size[rank].append(value)
    expected = [value for size in sorted(by_size) for value in sorted(by_size[size])[:n_best]]

    model = BestSubset(formula, family=family, n_best=n_best, keep=keep).fit(data)
    np.testing.assert_allclose(model.path_.rss, expected, rtol=1e-9)
    assert model.path_.table["proven"].all()
    short = BestSubset(formula, family=family, keep=keep, full_path=False).fit(data)
    assert short.selected_ == model.selected_


def test_wide_data():
    X, signal = simulate(30, 32, signals=1, noise=3, seed=1)
    y = 1.0 * (signal > np.median(signal))
    model = BestSubset(family="binomial", max_size=2).fit(X, y)
    for size in (1, 2):
        fits = [deviance(X.T[list(s)], y, "binomial", 0) for s in combinations(range(32), size)]
        assert model.path_.rss[size] == pytest.approx(min(fits)[1], rel=1e-8)
    assert model.path_.table["proven"].all()


def test_cross_validation():
    data, _, _ = simulated("binomial", False)
    model = BestSubset("y ~ a + b + c + f", family="binomial", select="cv", cv=3).fit(data)
    assert np.isfinite(model.path_.table["cv"]).all()
    assert model.size_ > 0
