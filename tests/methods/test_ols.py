import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from parsimon import OLS, ParsimonError
from tests.support import answer, cases, complete_rows, shared_file, simulate, table

EXACT_DIGITS = {
    "Norris": 14.1,
    "Pontius": 13.5,
    "NoInt1": 14.7,
    "NoInt2": 15,
    "Filip": 7.6,
    "Longley": 14.6,
    "Wampler1": 15,
    "Wampler2": 13.2,
    "Wampler3": 15,
    "Wampler4": 15,
    "Wampler5": 15,
}
"""What an exact solve of each float64 design gets right."""


@pytest.mark.parametrize("case", cases("lm_*"))
def test_matches_r(case):
    stored = answer(case)
    rows, weights = complete_rows(stored), stored.get("weights")
    model = OLS(stored["formula"]).fit(rows, sample_weight=weights)
    expected = pd.DataFrame(stored["coefficients"]).set_index("names")
    assert list(model.coef_table_.index) == list(expected.index)
    assert_allclose(model.coef_table_, expected, rtol=1e-8, atol=1e-300)
    found = model.r2_, model.adjusted_r2_, model.sigma_, model.f_statistic_, model.f_p_value_
    names = "r_squared", "adj_r_squared", "sigma", "f_statistic", "f_p_value"
    assert_allclose(found, [stored[name] for name in names], rtol=1e-8)
    assert_allclose(model.path_.table["aic"], stored["extract_aic"])
    for kind in ("confidence", "prediction"):
        band = model.predict_interval(rows[:5], kind=kind)
        assert_allclose(band["prediction"], stored["predict"]["fit"])
        assert_allclose(band[["lower", "upper"]], pd.DataFrame(stored["predict"][kind]))
    if weights:
        band = model.predict_interval(rows[:5], sample_weight=weights[:5])
        assert_allclose(band["lower"], stored["predict"]["prediction_own_weight"]["lower"])


@pytest.mark.parametrize("name", EXACT_DIGITS)
def test_nist(name):
    certified = json.loads(shared_file("nist/certified.json").read_text())[name]
    rows = pd.read_csv(shared_file(f"nist/{name}.csv")).astype(float)
    if "degree" in certified:
        X = rows[["x"]].to_numpy() ** np.arange(1, certified["degree"] + 1)
    else:
        X = rows[certified["predictors"]]
    found = OLS(fit_intercept=certified["intercept"]).fit(X, rows["y"]).coef_table_
    found = found[0 if certified["intercept"] else 1 :]
    expected = np.array(certified["coefficients"], float)
    assert_allclose(found["estimate"], expected, rtol=10 ** (1 - EXACT_DIGITS[name]))
    errors = np.array(certified["standard_errors"], float)
    assert_allclose(found["std_error"], errors, rtol=1e-6, atol=1e-9)


def test_variance_inflation_is_from_regressing_each_column_on_the_others():
    X, y = simulate(50, 4, correlation=0.8)
    others = np.c_[np.ones(50), X[:, 1:]]
    rss = np.linalg.lstsq(others, X[:, 0])[1][0]
    assert_allclose(OLS().fit(X, y).vif_["x0"], 50 * X[:, 0].var() / rss)


@pytest.mark.parametrize("mean", [0, 1e9])
def test_aliased_columns_are_named_and_left_out(mean):
    X, y = simulate(40, 3)
    X[:, 0] += mean
    model = OLS().fit(np.c_[X[:, :2], X[:, 0] + X[:, 1], X[:, 2], X[:, 2], np.full(40, 0.1)], y)
    assert_allclose(model.coef_[[0, 1, 3]], OLS().fit(X, y).coef_)
    assert model.coef_table_["std_error"].isna().tolist() == [0, 0, 0, 1, 0, 1, 1]
    assert any("Aliased" in note and "x2, x4" in note for note in model.notes_)
    assert any("Constant" in note and "x5" in note for note in model.notes_)


def test_several_responses_equal_each_alone():
    cars = table("mtcars.csv")
    both = OLS("mpg + qsec ~ hp + wt").fit(cars)
    assert_allclose(both.coef_table_["qsec"], OLS("qsec ~ hp + wt").fit(cars).coef_table_)
    assert both.predict(cars).shape == (32, 2)
    assert "qsec" in both.summary()


def test_more_columns_than_rows_names_what_works():
    for p in (12, 400):
        with pytest.raises(ParsimonError, match="lasso"):
            OLS().fit(*simulate(10, p))


def test_a_saturated_fit_has_no_inference():
    X, y = simulate(6, 5)
    model = OLS().fit(X, y)
    assert_allclose(model.predict(X), y)
    assert list(model.coef_table_) == ["estimate"]
    with pytest.raises(ParsimonError, match="lasso"):
        model.predict_interval(X)


def test_intercept_only():
    cars = table("mtcars.csv")
    model = OLS("mpg ~ 1").fit(cars)
    assert_allclose(model.coef_table_.iloc[0, :2], [cars["mpg"].mean(), cars["mpg"].sem()])
    assert "(Intercept)" in model.summary()


def test_the_null_model_has_no_f_statistic():
    assert np.isnan(OLS("mpg ~ 1").fit(table("mtcars.csv")).f_statistic_)
