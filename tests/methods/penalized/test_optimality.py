"""Solutions checked against the optimality conditions, on easy and on hard data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from parsimon import OLS, ElasticNet, Lasso, ParsimonError, Ridge
from tests.optimality import logistic, relative_gaps, standardized, violation
from tests.support import simulate, table

SHAPES = {
    "tall": (500, 40, 0.5),
    "square": (60, 60, 0.5),
    "nearly collinear": (200, 80, 0.9999),
    "wide": (40, 120, 0.3),
    "very wide": (60, 3000, 0.6),
    "one column": (30, 1, 0),
    "three rows": (3, 5, 0),
}


def assert_exact(X, y, mix, weights=None, tolerance=1e-9, **options):
    model = ElasticNet(l1_ratio=mix, select="aicc", **options).fit(X, y, sample_weight=weights)
    lams, coefs = model.path_.grid["lam"], model.path_.coef
    coefs = coefs.toarray() if sparse.issparse(coefs) else coefs
    X = X.toarray() if sparse.issparse(X) else X
    gaps = relative_gaps(X, y, lams, coefs, mix, weights, options.get("standardize", True))
    assert gaps.max() < tolerance
    assert_allclose(model.path_.measures["gap"], gaps, atol=2e-10)
    return model


@pytest.mark.parametrize("mix", [1, 0.5, 0.02, 0])
@pytest.mark.parametrize("shape", SHAPES)
def test_duality_gap(shape, mix):
    n, p, correlation = SHAPES[shape]
    assert_exact(*simulate(n, p, correlation=correlation), mix)


@pytest.mark.parametrize("mix", [1, 0.3])
@pytest.mark.parametrize("shape", ["tall", "very wide"])
def test_duality_gap_with_weights_and_raw_scales(shape, mix):
    n, p, correlation = SHAPES[shape]
    X, y = simulate(n, p, correlation=correlation)
    random = np.random.default_rng(1)
    X = np.asfortranarray(X * 10 ** random.uniform(-1, 1, p))
    assert_exact(X, y, mix, random.uniform(0.1, 5, n), standardize=False)


@pytest.mark.parametrize("mix", [1, 0.5])
@pytest.mark.parametrize(("name", "target"), [("gasoline.csv", "octane"), ("meats.csv", "fat")])
def test_duality_gap_on_spectra(name, target, mix):
    frame = table(name)
    X, y = frame.filter(regex="^(nm|x_)").to_numpy(), frame[target].to_numpy()
    path = ElasticNet(l1_ratio=mix).fit(X, y).path_
    assert relative_gaps(X, y, path.grid["lam"], path.coef, mix).max() < 1e-9


@pytest.mark.parametrize("seed", range(6))
def test_rank_deficient_data_down_to_saturation(seed):
    random = np.random.default_rng(seed)
    base = random.integers(0, 2, (25, 20 if seed % 2 else 200)).astype(float)
    X = np.hstack([base, base[:, :5], 1 - base[:, 5:8], base[:, :6] + base[:, 6:12]])
    y = X[:, :8] @ random.normal(size=8) + random.normal(size=25)
    assert_exact(X, y, 1, lam=np.geomspace(2, 1e-6, 30))


def test_thousands_of_active_columns():
    X, y = simulate(40, 5000, correlation=0.3)
    model = ElasticNet(l1_ratio=0.001, lam=np.geomspace(300, 1, 6), select="aicc").fit(X, y)
    assert model.path_.sizes.max() > 3000
    assert relative_gaps(X, y, model.path_.grid["lam"], model.path_.coef, 0.001).max() < 1e-6


@pytest.mark.parametrize(("family", "mean"), [("gaussian", None), ("poisson", np.exp)])
def test_hundreds_of_nearly_equal_columns_in_the_model(family, mean):
    X, y = simulate(40, 1000, correlation=0.999, seed=24)
    X, y = X.cumsum(axis=1).cumsum(axis=1), np.round(3 * (y - y.min()))
    path = ElasticNet(family=family, l1_ratio=0.1, keep=["x0"], select="bic").fit(X, y).path_
    factors = (np.arange(1000) > 0) / 0.999
    assert path.sizes.max() > 500
    for point in zip(path.grid["lam"], path.intercept, path.coef, strict=True):
        assert violation(X, y, *point, 0.1, mean=mean, factors=factors) < 1e-8


def test_columns_tied_with_y_enter_together():
    X = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1.0]])
    coef = Lasso(lam=0.5).fit(X, X.sum(axis=1)).coef_
    assert_allclose(coef, [0.5, 0.5])


def test_no_penalty_is_least_squares():
    cars, formula = table("mtcars.csv"), "hp ~ mpg + wt + drat"
    plain = OLS(formula).fit(cars).coef_
    assert round(plain[1], 3) == 1.087
    for kind in (Lasso, Ridge, ElasticNet):
        assert_allclose(kind(formula, lam=0).fit(cars).coef_, plain, rtol=1e-9)


@pytest.mark.parametrize("shape", ["tall", "very wide"])
@pytest.mark.parametrize("mix", [1, 0.4, 0])
def test_limits_and_penalty_factors(shape, mix):
    n, p, correlation = SHAPES[shape]
    X, y = simulate(n, min(p, 400), correlation=correlation)
    random, p = np.random.default_rng(2), X.shape[1]
    limits = random.choice([0, -0.05, -np.inf], p), random.choice([0, 0.1, np.inf], p)
    factors = np.append([0, 0], random.uniform(0.5, 2, p - 2))
    options = {"lower": limits[0], "upper": limits[1], "penalty_factor": factors}
    path = ElasticNet(l1_ratio=mix, select="aicc", **options).fit(X, y).path_
    for point in zip(path.grid["lam"], path.intercept, path.coef, strict=True):
        assert violation(X, y, *point, mix, factors=factors / factors.mean(), limits=limits) < 1e-8


def test_non_negative_grid_starts_where_an_allowed_column_enters():
    X, _ = simulate(100, 4, correlation=0)
    path = Lasso(lower=0, select="bic").fit(X, X[:, 1] - 10 * X[:, 0]).path_
    assert path.sizes[:2].tolist() == [0, 1]


@pytest.mark.parametrize("shape", ["tall", "wide", "very wide"])
def test_ridge_with_kept_columns_and_its_leave_one_out(shape):
    n, p, correlation = SHAPES[shape]
    X, y = simulate(min(n, 70), p, correlation=correlation)
    weights = np.random.default_rng(3).uniform(0.5, 2, len(y))
    lams = [3.0, 0.1]
    options = {"lam": lams, "keep": ["x0", "x3"], "standardize": False}
    path = Ridge(select="loo", **options).fit(X, y, sample_weight=weights).path_
    design, w = np.c_[np.ones(len(y)), X], weights / weights.sum()
    factors = np.where(np.isin(np.arange(p + 1), [0, 1, 4]), 0, p / (p - 2))
    for point, lam in enumerate(lams):
        free, rest = design[:, factors == 0], design[:, factors > 0]
        inverse = np.linalg.inv(rest @ rest.T / (lam * factors.max()) + np.diag(1 / w))
        inverse -= inverse @ free @ np.linalg.solve(free.T @ inverse @ free, free.T @ inverse)
        residual = inverse @ y / w
        assert_allclose(y - path.intercept[point] - X @ path.coef[point], residual, atol=1e-8)
        slack = np.diag(inverse) / w
        assert_allclose(path.table["loo"][point], w @ (residual / slack) ** 2, rtol=1e-7)
        assert_allclose(path.table["df"][point], np.sum(1 - slack) - 1, rtol=1e-7)


def test_ridge_on_spectra_finds_an_interior_optimum():
    meats = table("meats.csv").drop(columns=["water", "protein"])
    model = Ridge("fat ~ .").fit(meats)
    assert 0 < model.model_.point < len(model.path_) - 1
    assert np.sqrt(model.path_.table["cv"].min()) < 2.8


@pytest.mark.parametrize("p", [8, 200])
@pytest.mark.parametrize("options", [{"lam": 0.3}, {}, {"standardize": False, "select": "loo"}])
def test_ridge_with_several_responses_equals_each_alone(p, options):
    X, y = simulate(50, p)
    Y = np.c_[y, 1e4 * (X[:, 7] + y)]
    both = Ridge(**options).fit(X, Y)
    for response, lam in enumerate(np.broadcast_to(both.lam_, 2)):
        alone = Ridge(**options | {"lam": lam}).fit(X, Y[:, response])
        assert_allclose(both.coef_[response], alone.coef_)
        assert_allclose(both.predict(X)[:, response], alone.predict(X))
        assert alone.score(X, Y[:, response]) > 0.5


def test_leave_one_out_with_several_responses_is_the_mean_of_each():
    X, y = simulate(50, 8)
    Y, model = np.c_[y, 3 * X[:, 7] + y], Ridge(lam=[3, 0.3], select="loo")
    each = [model.fit(X, column).path_.table["loo"] for column in Y.T]
    assert_allclose(model.fit(X, Y).path_.table["loo"], np.mean(each, axis=0))


@pytest.mark.parametrize("options", [{"l1_ratio": 0.4}, {"term_groups": [0, 0, 0, 1, 1, 2, 3, 3]}])
def test_degrees_of_freedom_are_the_trace_of_the_jacobian(options):
    X, y = simulate(25, 8)
    if "term_groups" in options:  # The count for groups is exact when they are uncorrelated.
        X = 5 * np.linalg.qr(X - X.mean(axis=0))[0]
    model = ElasticNet(lam=0.15, standardize=False, **options)
    fitted = model.fit(X, y).predict(X)
    df, floor = model.path_.df[0], model.path_.freedom[0]
    nudged = [model.fit(X, y + 1e-3 * row).predict(X) @ row for row in np.eye(25)]
    assert floor <= df
    assert_allclose(df, np.sum((nudged - fitted) / 1e-3) - 1, atol=5e-3)


def test_deferred_degrees_of_freedom_choose_as_the_full_table_does():
    model = ElasticNet(select="aic").fit(*simulate(120, 60))
    assert model.model_.point == model.path_.table["aic"].idxmin()


@pytest.mark.parametrize(("kind", "order"), [(Lasso, 1), (Ridge, 2)])
def test_bound_gives_the_constrained_solution(kind, order):
    X, y = simulate(60, 10)
    X *= np.arange(1, 11)
    scale = standardized(X, y)[2]
    model = kind(bound=1.5).fit(X, y)
    assert_allclose(np.linalg.norm(model.coef_ * scale, order), 1.5, rtol=1e-9)
    assert_allclose(kind(lam=model.lam_).fit(X, y).coef_, model.coef_, atol=1e-10)
    slack = kind(bound=1e3).fit(X, y)
    assert slack.lam_ == 0
    assert_allclose(slack.coef_, OLS().fit(X, y).coef_)
    assert_allclose(kind(bound=0).fit(X, y).coef_, 0, atol=1e-12)


def test_adaptive_lasso_weights_by_least_squares():
    X, y = simulate(100, 10)
    first = np.abs(np.linalg.lstsq(standardized(X, y)[1], y - y.mean())[0])
    model = Lasso(adaptive=True, lam=0.02).fit(X, y)
    assert 0 < model.size_ < 10
    assert violation(X, y, 0.02, model.intercept_, model.coef_, factors=first.max() / first) < 1e-9


def test_relaxed_lasso_blends_with_least_squares_on_wide_data():
    X, y = simulate(50, 400)
    shrunk = Lasso(lam=0.2).fit(X, y).coef_
    plain = np.zeros(400)
    plain[shrunk != 0] = np.linalg.lstsq(np.c_[np.ones(50), X[:, shrunk != 0]], y)[0][1:]
    assert_allclose(Lasso(lam=0.2, relax=0.25).fit(X, y).coef_, 0.25 * shrunk + 0.75 * plain)


def test_relaxed_groups_that_share_columns_are_refitted_by_least_squares():
    X, y = simulate(150, 260, correlation=0.99)
    X = np.round(X)
    model = Lasso(relax=[1, 0], term_groups=np.arange(260) // 3, select="aic").fit(X, y)
    for penalized, refitted in model.path_.coef.reshape(-1, 2, 260)[5::5]:
        design = (X - X.mean(axis=0))[:, penalized != 0]
        best = design @ np.linalg.lstsq(design, y - y.mean(), rcond=1e-9)[0]
        assert_allclose((X - X.mean(axis=0)) @ refitted, best, atol=1e-6)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize(("n", "p"), [(200, 24), (50, 600), (130, 1600), (5000, 24)])
def test_group_lasso_optimality(n, p, family):
    X, y = simulate(n, p, correlation=0.7)
    y = y if family == "gaussian" else 1.0 * (y > np.median(y))
    assert_groups_optimal(X, y, np.random.default_rng(0).permutation(np.arange(p) // 4), family)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_group_lasso_on_nearly_equal_bands_of_a_smooth_spectrum(family):
    random = np.random.default_rng(0)
    X = gaussian_filter1d(random.normal(size=(80, 600)), 10, axis=1)
    X, y = X + 1e-5 * random.normal(size=X.shape), X[:, ::120].sum(axis=1)
    y = y if family == "gaussian" else 1.0 * (y > np.median(y))
    assert_groups_optimal(X, y, np.arange(600) // 4, family)


def assert_groups_optimal(X, y, labels, family):
    n, p = X.shape
    path = Lasso(term_groups=labels, family=family, cv=2).fit(X, y).path_
    bases = [np.linalg.qr((X - X.mean(0))[:, labels == g])[0] for g in range(p // 4)]
    for lam, intercept, coef in list(zip(path.grid["lam"], path.intercept, path.coef, strict=True))[
        :100:9
    ]:
        eta = intercept + X @ coef
        residual = y - (eta if family == "gaussian" else logistic(eta))
        for g, basis in enumerate(bases):
            pull, fit = (
                basis.T @ residual / np.sqrt(n),
                basis.T @ X[:, labels == g] @ coef[labels == g],
            )
            if fit.any():
                assert_allclose(pull, 2 * lam * fit / np.linalg.norm(fit), atol=1e-8)
            else:
                assert np.linalg.norm(pull) <= 2 * lam + 1e-8


def test_group_lasso_ignores_the_reference_level():
    credit, formula = table("credit.csv"), "Balance ~ (Income + Region + Student)^2 + Limit"
    other = credit.replace({"Region": {"East": "Z"}, "Student": {"No": "Zero"}})
    fits = [
        Lasso(formula, whole_terms=True, lam=5).fit(rows).predict(rows) for rows in (credit, other)
    ]
    assert_allclose(*fits, atol=1e-5)


def outcome(family, X, seed=0):
    random, eta = np.random.default_rng(seed), X[:, :4] @ [0.8, -0.6, 0.5, 0.3]
    return 1.0 * (
        random.random(len(X)) < logistic(eta)
        if family == "binomial"
        else random.poisson(np.exp(eta))
    )


@pytest.mark.parametrize("mix", [1, 0.5, 0])
@pytest.mark.parametrize(("n", "p"), [(300, 12), (60, 500), (30_000, 12)])
@pytest.mark.parametrize(("family", "mean"), [("binomial", logistic), ("poisson", np.exp)])
def test_likelihood_optimality(family, mean, n, p, mix):
    X, _ = simulate(n, p)
    y = outcome(family, X)
    path = ElasticNet(family=family, l1_ratio=mix, select="aic").fit(X + 100, y).path_
    for point in zip(path.grid["lam"], path.intercept, path.coef, strict=True):
        assert violation(X + 100, y, *point, mix, mean=mean) < 1e-7


@pytest.mark.parametrize(("n", "p"), [(300, 12), (30_000, 12)])
@pytest.mark.parametrize("order", "CF")
def test_likelihood_on_an_uneven_grid_and_at_one_penalty(n, p, order):
    X = np.asarray(simulate(n, p)[0], order=order)
    y, lams = outcome("poisson", X), [50, 3, 1, 0.9999999, 0.99, 0.02, 0.0199, 1e-5, 0]
    path = Lasso(family="poisson", lam=lams, select="aic").fit(X, y).path_
    for point in zip(lams, path.intercept, path.coef, strict=True):
        assert violation(X, y, *point, mean=np.exp) < 1e-7
    assert_allclose(Lasso(family="poisson", lam=0.02).fit(X, y).coef_, path.coef[5], atol=1e-8)


def test_separation_is_fine_with_a_penalty_and_an_error_without():
    X, _ = simulate(40, 3)
    y = 1.0 * (X[:, 0] > 0)
    model = Lasso(family="binomial", relax=True).fit(X, y)
    assert (model.predict(X) == y).mean() > 0.9
    with pytest.raises(ParsimonError, match="separate"):
        Lasso(family="binomial", lam=0).fit(X, y)
    with pytest.raises(ParsimonError, match="out of keep"):
        Lasso(family="binomial", keep=["x0"]).fit(X, y)


def sparse_data(n, p, density):
    random = np.random.default_rng(0)
    X = sparse.random_array((n, p), density=density, rng=random, format="lil")
    X[:, 0] = 1e6 + random.normal(size=(n, 1))
    X[0, :] = X[[0], :].toarray() + 1
    X = X.tocsc()
    return X, X[:, :30] @ random.normal(size=30) + 0.1 * random.normal(size=n)


@pytest.mark.parametrize("kind", [Lasso, ElasticNet, Ridge])
@pytest.mark.parametrize(("n", "p"), [(300, 40), (60, 400)])
def test_sparse_equals_dense(kind, n, p):
    X, y = sparse_data(n, p, 0.1)
    weights = np.random.default_rng(1).uniform(0.5, 2, n)
    ours, dense = (kind(cv=3).fit(given, y, sample_weight=weights) for given in (X, X.toarray()))
    assert sparse.issparse(ours.path_.coef)
    assert_allclose(ours.path_.coef.toarray(), dense.path_.coef, atol=1e-7)
    assert_allclose(ours.path_.table["cv"], dense.path_.table["cv"], rtol=1e-6)
    assert_allclose(ours.predict(X), dense.predict(X.toarray()), atol=1e-6)


@pytest.mark.parametrize("mix", [1, 0])
def test_large_sparse_data_goes_through_coordinate_descent(mix):
    X, y = sparse_data(1200, 2500, 0.01)
    y += np.random.default_rng(1).normal(size=len(y))
    lams = np.geomspace(0.3, 0.005, 12) * (1 if mix else 100)
    path = ElasticNet(l1_ratio=mix, lam=lams, cv=2).fit(X, y).path_
    assert path.sizes.max() > 600
    assert relative_gaps(X.toarray(), y, lams, path.coef.toarray(), mix).max() < (
        1e-9 if mix else 1e-6
    )


def test_sparse_logistic_optimality():
    X, y = sparse_data(1200, 1500, 0.01)
    X, y = X[:, 1:], 1.0 * (np.random.default_rng(1).random(len(y)) < logistic(y - np.median(y)))
    path = Lasso(family="binomial", lam=np.geomspace(0.05, 0.002, 8), select="bic").fit(X, y).path_
    assert path.sizes.max() > 600
    for point in zip(path.grid["lam"], path.intercept, path.coef.toarray(), strict=True):
        assert violation(X.toarray(), y, *point, mean=logistic) < 1e-7
