"""Degenerate and faulty inputs, for every estimator."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from parsimon import OLS, BestSubset, Lasso, ParsimonError, ParsimonWarning, Stepwise
from tests.estimators.test_identities import FIXED, KINDS, every_kind
from tests.support import simulate, table


@every_kind
def test_dependent_columns_give_a_valid_model_and_a_note(kind):
    X, y = simulate(80, 5, noise=0.3)
    dummies = np.eye(3)[np.arange(80) % 3]
    model = kind().fit(np.c_[X, X[:, 0], X[:, 1] + X[:, 2], dummies], y)
    assert model.score(np.c_[X, X[:, 0], X[:, 1] + X[:, 2], dummies], y) > 0.9
    assert np.abs(model.coef_).max() < 5
    assert any("x5, x6, x9" in note for note in model.notes_)


@every_kind
@pytest.mark.parametrize("p", [6, 200])
def test_a_constant_column_changes_nothing(kind, p):
    if p > 6 and kind in (OLS, BestSubset):
        pytest.skip("needs more rows than columns")
    X, y = simulate(50, p)
    weights = np.random.default_rng(0).uniform(0.1, 3, 50)
    model = kind().fit(np.c_[np.full(50, 0.1), X], y, sample_weight=weights)
    assert model.coef_[0] == 0
    assert_allclose(model.coef_[1:], kind().fit(X, y, sample_weight=weights).coef_, atol=1e-8)


@every_kind
@pytest.mark.parametrize("value", [0.0, 0.1])
def test_a_constant_response_gives_the_null_model(kind, value):
    model = kind().fit(simulate(30, 4)[0], np.full(30, value))
    assert not model.coef_.any()
    assert model.intercept_ == pytest.approx(value)
    assert any("response is constant" in note for note in model.notes_)
    assert "nan" not in model.summary()


@pytest.mark.parametrize("kind", [Stepwise, BestSubset])
@pytest.mark.parametrize("select", ["aic", "cp", "adjr2", "cv"])
def test_a_perfect_fit_gives_the_smallest_model(kind, select):
    X, _ = simulate(40, 8)
    assert kind(select=select).fit(X, 3 + X[:, 2] - 2 * X[:, 5]).selected_ == ["x2", "x5"]


@every_kind
@pytest.mark.parametrize(("n", "p"), [(3, 1), (30, 1), (4, 2)])
def test_tiny_problems_fit(kind, n, p):
    X, y = simulate(n, p, noise=0.01)
    model = kind().fit(X, y)
    assert np.isfinite(model.predict(X)).all()
    assert f"{n} rows" in model.summary()


@every_kind
def test_a_formula_with_no_predictors(kind):
    cars = table("mtcars.csv")
    assert_allclose(kind("mpg ~ 1").fit(cars).predict(cars), cars["mpg"].mean())


@every_kind
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("p", [4, 300])
def test_values_that_are_not_finite_are_located(kind, value, p):
    X, y = simulate(30, p)
    spoiled = np.where(np.arange(30) == 7, value, y)
    with pytest.raises(ParsimonError, match=r"'y'.*row 8"):
        kind().fit(X, spoiled)
    with pytest.raises(ParsimonError, match=r"(?i)weight"):
        kind().fit(X, y, sample_weight=np.abs(spoiled))
    X[7, 2] = value
    with pytest.raises(
        ParsimonError, match="rows than columns" if (kind, p) == (OLS, 300) else "x2.*row 8"
    ):
        kind().fit(X, y)


@every_kind
def test_user_errors_name_their_cause(kind):
    hitters = table("hitters.csv")
    with pytest.raises(ParsimonError, match="Did you mean 'Salary'"):
        kind("Salry ~ .").fit(hitters)
    with pytest.raises(ParsimonError, match="binomial"):
        kind("League ~ .").fit(hitters)
    with pytest.raises(ParsimonError, match=r"(?i)negative"):
        kind("Salary ~ .").fit(hitters, sample_weight=np.linspace(-1, 1, 322))
    with pytest.raises(ParsimonError, match="formula"):
        kind(hitters).fit(hitters)


def test_rows_sorted_by_the_response_choose_about_the_same():
    hitters = table("hitters.csv").dropna()
    sizes = [
        Lasso("Salary ~ .").fit(rows).size_ for rows in (hitters, hitters.sort_values("Salary"))
    ]
    assert min(sizes) >= 11


def test_rare_events_still_select_the_signal():
    X, y = simulate(1500, 8, signals=2)
    model = Lasso(family="binomial").fit(X, y > np.quantile(y, 0.98))
    assert {"x0", "x1"} <= set(model.selected_)


@every_kind
def test_prediction_goes_by_name_and_needs_only_the_kept_columns(kind):
    credit = table("credit.csv")
    model = kind("Balance ~ .", **FIXED[kind]).fit(credit)
    expected = model.predict(credit)
    assert_allclose(model.predict(credit[model.selected_[::-1]]), expected)
    south = credit["Region"] == "South"
    assert_allclose(model.predict(credit[south]), expected[south])
    gap = model.predict(credit.assign(Income=credit["Income"].where(credit.index != 2)))
    assert np.isnan(gap).tolist() == [row == 2 for row in range(400)]


def test_an_unseen_level_gets_the_average_level():
    credit = table("credit.csv")
    model = OLS("Balance ~ Region").fit(credit)
    with pytest.warns(ParsimonWarning, match="North"):
        assert_allclose(
            model.predict(pd.DataFrame({"Region": ["North"]})), credit["Balance"].mean()
        )


@every_kind
def test_a_fitted_model_holds_no_rows(kind):
    few, many = (len(pickle.dumps(kind().fit(*simulate(n, 5, noise=9)))) for n in (200, 50_000))
    assert many < 2 * few + 5000


def _slopes(kind):
    return kind().fit(*simulate(30_000, 20)).coef_


def test_fitting_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(_slopes, KINDS))
    assert_allclose(together, [_slopes(kind) for kind in KINDS], atol=1e-10)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_fitting_after_a_fork():
    expected = _slopes(Lasso)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_allclose(pool.apply_async(_slopes, [Lasso]).get(120), expected)
