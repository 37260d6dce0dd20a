"""Degenerate and faulty inputs, for every estimator."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from parsimon import (
    GLM,
    OLS,
    BestSubset,
    Lasso,
    ParsimonError,
    ParsimonWarning,
    Ridge,
    Stepwise,
    compare,
)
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


@every_kind
def test_half_a_million_float32_rows_give_the_float64_answer(kind):
    X, y = (part.astype(np.float32) for part in simulate(500_000, 3))
    X += np.float32(1000)
    single, double = kind().fit(X, y), kind().fit(X.astype(float), y.astype(float))
    assert_allclose(single.coef_, double.coef_, rtol=1e-9)
    assert_allclose(single.coef_, np.linalg.lstsq(X - X.mean(0, float), y)[0], rtol=0.01)


@every_kind
def test_integers_whose_squares_overflow(kind):
    X, y = simulate(60, 4)
    X = np.round(X * 1e12)
    assert_allclose(kind().fit(X.astype(np.int64), y).coef_, kind().fit(X, y).coef_, rtol=1e-9)


@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize("select", ["cp", "bic_islr"])
def test_a_criterion_that_needs_more_rows_names_one_that_does_not(kind, select):
    with pytest.raises(ParsimonError, match="'ebic' or 'cv'"):
        kind(select=select).fit(*simulate(12, 11))


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_stepwise_selection_on_wide_noise_stops_short(family):
    X, y = simulate(40, 60, correlation=0, signals=0)
    y = y if family == "gaussian" else 1.0 * (y > 2)
    assert Stepwise(family=family, direction="forward").fit(X, y).size_ <= 1
    assert Stepwise(family=family, direction="forward", select="aic").fit(X, y).size_ <= 10
    with pytest.raises(ParsimonError, match="direction='forward'"):
        Stepwise(family=family, direction="backward").fit(X, y)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_rows_sorted_by_the_response_cross_validate_about_the_same(kind):
    X, y = simulate(200, 6, noise=2)
    given, ordered = (
        kind(select="cv").fit(X[rows], y[rows]).path_.table["cv"]
        for rows in (np.arange(200), y.argsort())
    )
    # Unshuffled folds would put a fifth or more on both.
    assert_allclose([ordered[0], ordered.min()], [given[0], given.min()], rtol=0.05)


@pytest.mark.parametrize("kind", [Lasso, Ridge, Stepwise, BestSubset])
def test_rare_events_are_stratified_and_scored_by_deviance(kind):
    X, y = simulate(500, 3, signals=2)
    model = kind(family="binomial", select="cv").fit(X, y > np.quantile(y, 0.98))
    assert {"x0", "x1"} <= set(model.selected_)
    null = model.path_.table.iloc[0]  # With one event in each fold, all folds score it alike.
    assert null["cv"] == pytest.approx(-2 * (0.02 * np.log(0.02) + 0.98 * np.log(0.98)), rel=0.03)
    assert null["cv_se"] < 0.02 * null["cv"]


@pytest.mark.parametrize("kind", [GLM, Stepwise, BestSubset])
def test_separation_names_the_term(kind):
    X, _ = simulate(60, 3)
    model = kind(family="binomial").fit(X, X[:, 1] > 0)
    assert np.isfinite(model.coef_).all()
    assert any("x1" in note and "eparat" in note for note in model.notes_)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_the_null_model_and_the_full_model_can_both_be_chosen(kind):
    X, noise = simulate(100, 4, correlation=0, signals=0)
    design = np.c_[np.ones(100), X]
    noise -= design @ np.linalg.lstsq(design, noise)[0]
    for select in ("cv", "bic"):
        assert_allclose(kind(select=select).fit(X, noise).coef_, 0, atol=1e-4)
        assert_allclose(
            kind(select=select).fit(X, X @ [1, 2, 3, 4] + noise / 100).coef_,
            [1, 2, 3, 4],
            rtol=0.01,
        )


def test_screening_and_stepwise_on_noise_gain_nothing_when_nested():
    X, y = simulate(50, 1000, correlation=0, signals=0)
    screened = make_pipeline(SelectKBest(f_regression, k=25), Stepwise())
    assert screened.fit(X, y).score(X, y) > 0.6
    assert "p_value" not in screened[-1].coef_table_
    assert cross_val_score(screened, X, y, cv=5).mean() < 0
    greedy = Stepwise(select="aic")
    found = compare(X, y, {"greedy": greedy}, cv=5)
    assert found.table.r2["greedy"] < 0
    assert found.best_method == "null"
    errors = Stepwise(select="cv").fit(X, y).path_.table["cv"]
    assert errors.iloc[-1] > errors[0]


def test_refit_names_the_term_that_the_data_lacks():
    cars = table("mtcars.csv")[["mpg", "wt", "hp"]]
    with pytest.raises(ParsimonError, match="data does not give the model's terms wt"):
        Stepwise("mpg ~ .").fit(cars).refit(cars.drop(columns="wt"))


@pytest.mark.parametrize("rows", [5, 80])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_only_a_gap_in_a_kept_column_costs_a_prediction(rows, dtype):
    X, _ = simulate(80, 3)
    model = BestSubset(size=1).fit(X, X[:, 0] + 0.1 * X[:, 1])
    new = X[:rows].astype(dtype)
    expected = model.intercept_ + new[:, 0].astype(float) * model.coef_[0]
    assert_allclose(model.predict(new), expected, rtol=1e-12)
    new[1, 0] = new[2, 2] = expected[1] = np.nan
    assert_allclose(model.predict(new), expected, rtol=1e-12)
