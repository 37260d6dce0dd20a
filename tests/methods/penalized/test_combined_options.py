"""Options that are each simple alone, against plain NumPy."""

import numpy as np
import pytest

from parsimon import ElasticNet, Lasso, Ridge
from parsimon.errors import DataError
from tests.support import simulate


def left_out_error(X, y, labels, ridges):
    """Ridge on raw columns, with each label left out in turn."""
    errors = np.empty(len(y))
    for label in np.unique(labels):
        out = labels == label
        centre, mean = X[~out].mean(axis=0), y[~out].mean()
        Z = X[~out] - centre
        coef = np.linalg.pinv(Z.T @ Z + len(Z) * np.diag(ridges)) @ Z.T @ (y[~out] - mean)
        errors[out] = y[out] - mean - (X[out] - centre) @ coef
    return np.mean(errors**2)


def test_ridge_leaves_out_whole_groups():
    X, y = simulate(60, 5)
    groups, lams = np.arange(60) // 10, [1.0, 0.1]
    model = Ridge(select="loo", lam=lams, standardize=False).fit(X, y, groups=groups)
    expected = [left_out_error(X, y, groups, np.full(5, lam)) for lam in lams]
    np.testing.assert_allclose(model.path_.table["loo"], expected)


@pytest.mark.parametrize(
    ("keep", "lams", "factors"), [([0], [1.0, 0.1], [0, 1.5, 1.5]), (None, [1.0, 0.0], [1, 1, 1])]
)
def test_ridge_leaves_out_the_only_row_of_an_unpenalized_column(keep, lams, factors):
    X, y = simulate(30, 3)
    X[:, 0] = np.arange(30) == 4
    model = Ridge(select="loo", lam=lams, keep=keep, standardize=False).fit(X, y)
    expected = [left_out_error(X, y, np.arange(30), lam * np.array(factors)) for lam in lams]
    np.testing.assert_allclose(model.path_.table["loo"], expected)


@pytest.mark.parametrize("estimator", [Ridge, Lasso])
def test_a_column_of_ones_is_an_intercept_if_kept_and_is_noted_if_not(estimator):
    X, y = simulate(50, 3)
    X = np.column_stack([np.ones(50), X])
    kept = estimator(fit_intercept=False, keep=[0], lam=1e-10).fit(X, y)
    np.testing.assert_allclose(kept.coef_, np.linalg.lstsq(X, y, rcond=None)[0], rtol=1e-6)
    assert not kept.notes_
    dropped = estimator(fit_intercept=False, lam=0.1).fit(X, y)
    assert dropped.coef_[0] == 0
    assert "name the column in keep" in dropped.notes_[0]


@pytest.mark.parametrize("select", [None, "bic"])
def test_a_second_at_still_tunes_what_it_leaves_open(select):
    model = ElasticNet(l1_ratio=[0.2, 0.9], select=select).fit(*simulate(60, 5))
    table = model.path_.table.query("l1_ratio == 0.2")
    moved = model.at(l1_ratio=0.9).at(l1_ratio=0.2)
    assert moved.lam_ == table["lam"][table[select or "cv"].idxmin()]


@pytest.mark.parametrize(("estimator", "order", "bound"), [(Ridge, 2, 12.0), (Lasso, 1, 60.0)])
def test_a_generous_bound_has_a_solution_under_separation(estimator, order, bound):
    X, _ = simulate(40, 2)
    y = X[:, 0] > 0
    X[:, 0] += 0.2 * (2 * y - 1)
    model = estimator(family="binomial", bound=bound).fit(X, y)
    assert np.linalg.norm(model.coef_ * X.std(axis=0), order) <= bound * (1 + 1e-9)
    assert model.lam_ > 0
    assert (model.predict(X) == y).all()


def test_counts_that_are_all_zero_are_named_as_the_cause():
    with pytest.raises(DataError, match="zero in every row"):
        Lasso(family="poisson").fit(simulate(30, 3)[0], np.zeros(30))
