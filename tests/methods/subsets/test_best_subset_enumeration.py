"""Branch and bound against the plain enumeration of every model."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from parsimon import BestSubset
from parsimon.methods.subsets import seeding, tree
from tests.support import simulate, table

KINDS = ["plain", "close", "nearly", "duplicates", "trap", "ties", "wide", "wide duplicates"]


@pytest.fixture(params=["whole", "sliced"])
def slicing(request, monkeypatch):
    """Tiny slices make even these small searches stop, resume and share work among threads."""
    if request.param == "sliced":
        monkeypatch.setattr(tree, "SHORTEST_SLICE", 2000)
        monkeypatch.setattr(tree, "LONGEST_SLICE", 20000)
        nothing = lambda c, clock: (c.kept[None], np.zeros(1))  # noqa: E731
        monkeypatch.setattr(seeding, "swapped_models", nothing)


def fitted(blocks, y):
    """The rank and the RSS."""
    X = np.column_stack([np.zeros(len(y)), *blocks])
    left, values, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    basis, y = left[:, values > 1e-10], y - y.mean()
    return basis.shape[1], np.sum((y - basis @ (basis.T @ y)) ** 2)


def enumerate_models(blocks, y, keep=(), largest=None):
    """By size, the sorted RSS of every marginal model in which no removable term is idle."""
    needs = {a: {b for b in blocks if set(b.split(":")) < set(a.split(":"))} for a in blocks}
    fits = {}
    for count in range(len(blocks) + 1):
        for model in map(frozenset, combinations(blocks, count)):
            if model >= set(keep) and all(needs[term] <= model for term in model):
                fits[model] = fitted([blocks[term] for term in sorted(model)], y)
    found = defaultdict(list)
    for model, (rank, rss) in fits.items():
        idle = any(fits.get(model - {term}, (-1,))[0] == rank for term in model)
        if not idle and rank <= (len(y) - 2 if largest is None else largest):
            found[rank].append(rss)
    return {size: sorted(found[size]) for size in sorted(found)}


def enumerate_columns(X, y, largest):
    """The same for independent columns, all the models of a size at once."""
    X, y = X - X.mean(axis=0), y - y.mean()
    found = {0: [y @ y]}
    for size in range(1, largest + 1):
        models = X.T[list(combinations(range(X.shape[1]), size))].transpose(0, 2, 1)
        found[size] = np.sort(y @ y - np.sum((y @ np.linalg.qr(models)[0]) ** 2, axis=1))
    return found


def assert_matches(model, expected, n_best):
    path = model.path_
    sizes = [size for size, values in expected.items() for _ in values[:n_best]]
    assert path.grid["size"].tolist() == sizes
    rss = [value for values in expected.values() for value in values[:n_best]]
    np.testing.assert_allclose(path.rss, rss, rtol=1e-6, atol=1e-12 * rss[0])
    assert path.measures["proven"].all()


def awkward(kind, seed):
    n = 9 if "wide" in kind else 32
    X, y = simulate(n, 10, correlation=0.9999 if kind == "close" else 0.6, signals=4, seed=seed)
    random = np.random.default_rng(seed)
    if kind == "nearly":
        X[:, 5:8] = X[:, :3] + 1e-6 * random.normal(size=(n, 3))
    if "duplicates" in kind:
        X[:, 7], X[:, 2], X[:, 9] = X[:, 0], 3 * X[:, 1], X[:, 3] + X[:, 4]
    if kind == "trap":
        X[:, 2:6] = np.eye(4)[np.arange(n) % 4]
    if kind == "ties":
        signs = np.array([[(-1) ** (i & j).bit_count() for j in range(n)] for i in range(n)])
        X = signs[:, 1:11].astype(float)
        y = X @ random.integers(1, 3, 10) + signs[:, 20]
    return X, y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_single_columns(kind, seed, slicing):
    X, y = awkward(kind, seed)
    n_best, keep = [(1, []), (3, []), (2, [1, 7])][seed]
    largest = min(len(y) - 2, 10)
    expected = enumerate_models(
        {f"{j}": X[:, j] for j in range(10)}, y, [f"{j}" for j in keep], largest
    )
    one, three = (
        BestSubset(n_best=n_best, keep=keep, max_size=largest, n_jobs=jobs).fit(X, y)
        for jobs in (1, 3)
    )
    assert_matches(one, expected, n_best)
    np.testing.assert_array_equal(one.path_.coef, three.path_.coef)
    residuals = y - one.path_.intercept[:, None] - one.path_.coef @ X.T
    np.testing.assert_allclose(np.sum(residuals**2, axis=1), one.path_.rss, rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["plain", "aliased", "wide"])
def test_factors_and_interactions(kind, seed, slicing):
    n, random = 13 if kind == "wide" else 60, np.random.default_rng(seed)
    X, y = simulate(n, 5, signals=3, seed=seed)
    data = pd.DataFrame(X, columns=list("abcde")).assign(y=y + X[:, 0] * X[:, 1])
    data["f"], data["g"] = (random.permutation(np.resize(list(s), n)) for s in ("uvw", "pqrs"))
    if kind == "aliased":
        data["e"], data["d"] = 1.0 * (data["f"] == "v"), data["a"] - data["b"]
    blocks = {name: data[[name]].to_numpy() for name in "abcde"}
    blocks |= {name: pd.get_dummies(data[name]).to_numpy(float)[:, 1:] for name in "fg"}
    for first, second in ["ab", "af", "bf", "cg"]:
        blocks[f"{first}:{second}"] = blocks[first] * blocks[second]
    blocks["a:b:f"] = blocks["a:b"] * blocks["f"]
    n_best, keep = [(1, []), (3, []), (2, ["a", "f", "a:f"])][seed]
    options = {"n_best": n_best, "keep": keep[-1:], "max_size": n - 2}
    one, three = (
        BestSubset("y ~ " + " + ".join(blocks), n_jobs=jobs, **options).fit(data) for jobs in (1, 3)
    )
    assert_matches(one, enumerate_models(blocks, data["y"].to_numpy(), keep), n_best)
    np.testing.assert_array_equal(one.path_.coef, three.path_.coef)


@pytest.mark.parametrize("correlation", [0, 0.8, 0.9999])
def test_enough_columns_for_the_bounds_to_matter(correlation, slicing):
    X, y = simulate(40, 15, correlation=correlation, signals=6, noise=2, seed=5)
    X[:, 8:] += X[:, :7] * np.linspace(-3, 3, 7)
    model = BestSubset(n_best=2).fit(X, y)
    assert_matches(model, enumerate_columns(X, y, 15), 2)


def test_spectra(slicing):
    data = table("meats.csv")
    X, y = data.filter(like="x_").to_numpy()[:, 30:41], data["fat"].to_numpy()
    expected = enumerate_models({f"{j}": X[:, j] for j in range(11)}, y)
    assert_matches(BestSubset(n_best=2).fit(X, y), expected, 2)


@pytest.mark.parametrize(("p", "largest"), [(40, 3), (170, 2), (450, 2)])
def test_small_sizes_of_wide_data(p, largest, slicing):
    X, y = simulate(20, p, correlation=0.8, seed=p)
    model = BestSubset(max_size=largest, n_best=2).fit(X, y)
    assert_matches(model, enumerate_columns(X, y, largest), 2)


@pytest.mark.parametrize("rule", ["aic", "aicc", "bic", "ebic", "cp", "bic_islr", "adjr2", "gcv"])
def test_pruning_on_a_criterion_finds_the_best_of_the_full_path(rule, slicing):
    X, y = simulate(60, 18, correlation=0.7, signals=8, noise=3, seed=4)
    full = BestSubset(select=rule, n_best=4).fit(X, y)
    short = BestSubset(select=rule, n_best=4, full_path=False).fit(X, y)
    np.testing.assert_array_equal(short.coef_, full.coef_)
    best = full.path_.table.sort_values(rule, ascending=rule != "adjr2").index[:4]
    np.testing.assert_array_equal(short.path_.rss, full.path_.rss[sorted({0, *best})])
