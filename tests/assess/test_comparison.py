import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from parsimon import GLM, OLS, PLS, BestSubset, Lasso, ParsimonError, Ridge, Stepwise, compare
from parsimon.problem import Rows
from tests.support import simulate, table

QUICK = ["forward", "ridge", "lasso"]


@pytest.fixture(scope="module")
def hitters():
    return table("hitters.csv").dropna().reset_index(drop=True)


@pytest.fixture(scope="module")
def result():
    return compare("Salary ~ .", table("hitters.csv"))


def held_out(estimator, frame, folds, **fit):
    """A plain nested loop: each row's prediction by a fit that never saw its fold."""
    predicted = np.empty(len(frame))
    for fold in np.unique(folds):
        fitted = clone(estimator).fit(frame[folds != fold], **fit)
        predict = getattr(fitted, "decision_function", fitted.predict)
        predicted[folds == fold] = predict(frame[folds == fold])
    return predicted


def rmse(errors, weights=None):
    return np.sqrt(np.average(errors**2, weights=weights))


def test_hitters_has_signal_and_every_default_method(result):
    assert list(result.table.index) == [
        *["null", "ols", "forward", "best-subset", "ridge", "lasso", "relaxed-lasso"],
        *["elastic-net", "pcr", "pls"],
    ]
    assert result.table.error.notna().all()
    assert result.table.clearly_worse["null"]
    assert "No method clearly beats OLS" in result.verdict
    assert 0 < result.best.size_ < 19
    assert result.table.difference[result.lowest_method] == 0


def test_best_is_what_its_own_options_would_fit(result):
    again = clone(result.best).fit(table("hitters.csv"))
    np.testing.assert_allclose(result.best.coef_, again.coef_, rtol=1e-8)


def test_result_prints_and_serializes(result):
    assert max(map(len, str(result).splitlines())) <= 80
    assert "59 rows" in repr(result)
    assert "<table>" in result._repr_html_()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["best"] == result.best_method
    assert pickle.loads(pickle.dumps(result)).verdict == result.verdict


def test_equals_a_plain_loop_over_estimators(hitters):
    frame = hitters.assign(w=np.random.default_rng(0).uniform(0.5, 2, len(hitters)))
    folds = np.arange(len(frame)) % 4
    estimators = {
        "lasso": Lasso("Salary ~ .", select="1se", cv=5),
        "ridge": Ridge("Salary ~ .", select="loo"),
        "step": Stepwise("Salary ~ ."),
        "subset": BestSubset("Salary ~ .", max_size=3),
        "pls": PLS("Salary ~ .", random_state=3),
        "spline": OLS("Salary ~ bs(Years, df=4) + Hits"),
        "origin": OLS("Salary ~ .", fit_intercept=False),
    }
    found = compare("Salary ~ .", frame, estimators, cv=folds, sample_weight="w").table
    estimators |= {"ols": OLS("Salary ~ ."), "null": OLS("Salary ~ 1")}
    for label, estimator in estimators.items():
        errors = frame.Salary - held_out(estimator, frame, folds, sample_weight="w")
        assert found.error[label] == pytest.approx(rmse(errors, frame.w), rel=1e-8), label
    np.testing.assert_allclose(found.r2, 1 - (found.error / found.error["null"]) ** 2, atol=1e-12)


def test_named_methods_tune_on_the_other_folds(hitters):
    folds = np.arange(len(hitters)) % 5
    errors = np.empty(len(hitters))
    for fold in range(5):
        train, test = hitters[folds != fold], hitters[folds == fold]
        model = Lasso("Salary ~ .", cv=folds[folds != fold]).fit(train)
        errors[folds == fold] = test.Salary - model.predict(test)
    found = compare("Salary ~ .", hitters, ["lasso"], cv=folds).table
    assert found.error["lasso"] == pytest.approx(rmse(errors), rel=1e-8)


def test_an_estimator_with_its_own_missing_option_meets_the_same_rows(hitters):
    frame = hitters.assign(Hits=hitters.Hits.mask(hitters.index % 9 == 0))
    folds, complete = np.arange(len(frame)) % 3, frame.Hits.notna().to_numpy()
    own = {"dropping": OLS(missing="drop"), "small": OLS("Salary ~ Years")}
    found = compare("Salary ~ .", frame, own, cv=folds, missing="impute")
    rest = frame[complete]
    errors = rest.Salary - held_out(own["small"], rest, folds[complete])
    assert found.rows == len(rest)
    assert found.table.error["small"] == pytest.approx(rmse(errors))
    assert "30 more rows" in str(found)


def test_a_test_set_is_scored_by_fits_to_all_rows(hitters):
    train, test = hitters[:180], table("hitters.csv")[-70:]
    found = compare("Salary ~ .", train, ["lasso"], test=test)
    test = test.dropna()
    squares = {
        label: (test.Salary - model.fit(train).predict(test)) ** 2
        for label, model in {"lasso": Lasso("Salary ~ ."), "null": OLS("Salary ~ 1")}.items()
    }
    assert found.table.error["lasso"] == pytest.approx(np.sqrt(squares["lasso"].mean()))
    assert f"{70 - len(test)} test rows" in str(found)
    lowest = (OLS if found.lowest_method == "ols" else Lasso)("Salary ~ .").fit(train)
    paired = squares["null"] - (test.Salary - lowest.predict(test)) ** 2
    both = found.table.error[["null", found.lowest_method]].sum()
    assert found.table.difference_se["null"] == pytest.approx(paired.sem() / both)


def test_binomial_is_scored_by_deviance_without_components():
    frame, formula = table("birthwt.csv"), "low ~ age + lwt + smoke + ht + ui"
    folds = np.arange(len(frame)) % 3
    found = compare(formula, frame, ["ridge", "pls"], family="binomial", cv=folds).table
    eta = held_out(GLM(formula), frame, folds)
    assert found.error["glm"] == pytest.approx(2 * np.mean(np.logaddexp(0, eta) - frame.low * eta))
    assert "binomial" in found.reason["pls"]


def test_poisson_takes_its_family_from_the_estimators_and_its_offset():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=120), "t": random.uniform(1, 9, 120)})
    frame["y"] = random.poisson(frame.t * np.exp(0.5 * frame.x))
    found = compare("y ~ x + offset(log(t))", frame, [Lasso(family="poisson", lam=0.01)])
    assert found.table.clearly_worse["null"]
    assert found.table.error["glm"] == pytest.approx(1, abs=0.3)


def test_on_noise_nothing_clearly_beats_the_mean():
    random = np.random.default_rng(0)
    results = [
        compare(random.normal(size=(60, 12)), random.normal(size=60), QUICK, cv=5)
        for _ in range(25)
    ]
    assert sum(result.lowest_method != "null" for result in results) >= 3
    assert sum(result.best_method != "null" for result in results) <= 1
    quiet = next(result for result in results if result.best_method == "null")
    assert "Nothing clearly beats the mean" in quiet.verdict
    assert np.ptp(quiet.best.predict(random.normal(size=(5, 12)))) == 0


def test_an_erratic_method_is_not_chosen_for_being_hard_to_test():
    found = compare("octane ~ .", table("gasoline.csv"), ["forward", "pls"])
    assert not found.table.clearly_worse["forward"]
    assert found.table.error["forward"] > 1.4 * found.table.error["pls"]
    assert found.best_method == "pls"


def test_groups_do_not_leak():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(25), 8)
    X, y = random.normal(size=(25, 15))[groups], random.normal(size=25)[groups]
    assert compare(X, y, ["ridge"]).table.clearly_worse["null"]
    assert not compare(X, y, ["ridge"], groups=groups, repeats=2).table.clearly_worse["null"]


def test_wide_data_lists_what_cannot_run():
    X, y = simulate(50, 120, correlation=0, signals=2, noise=0.3)
    found = compare(X, y, ["lasso", "backward"], cv=5)
    assert found.best_method == "lasso"
    assert "more rows than columns" in found.table.reason["ols"]
    assert np.isnan(found.table.error["backward"])
    assert "Not run: ols" in str(found)


def test_threads_units_and_sparsity_change_nothing():
    X, y = simulate(600, 20)
    first = compare(X, y, QUICK, n_jobs=1, cv=5)
    for other, unit in (
        (compare(X * 1e6, y * 1e-8, QUICK, n_jobs=3, cv=5), 1e-8),
        (compare(sparse.csr_array(X), y, QUICK, cv=5), 1),
    ):
        assert other.verdict == first.verdict
        np.testing.assert_allclose(other.table.error / unit, first.table.error, rtol=1e-7)


def test_tall_data_is_reduced_to_moments_once(monkeypatch):
    read, moments = [], Rows.moments

    def counting(self, parts, jobs):
        read.extend(len(self.index[part]) for part in parts)
        return moments(self, parts, jobs)

    monkeypatch.setattr(Rows, "moments", counting)
    compare(*simulate(30_000, 8), [*QUICK, "pcr", "pls"])
    assert sum(read) == 30_000


@pytest.mark.parametrize("cv", [2, 0.3, "loo", "time"])
def test_every_kind_of_split(cv):
    X, y = simulate(40, 2, correlation=0, noise=0.1)
    assert compare(X, y, ["forward"], cv=cv).table.clearly_worse["null"]


def test_degenerate_responses():
    X, _ = simulate(30, 4)
    assert compare(X, np.ones(30), QUICK).best_method == "null"
    assert compare(X, 3 * X[:, 1], QUICK).best.selected_ == ["x1"]


def test_labels_are_distinct_and_estimators_untouched(hitters):
    lasso = Lasso(lam=5)
    found = compare("Salary ~ .", hitters, [lasso, Lasso(lam=9), OLS(), OLS("Salary ~ Hits")], cv=3)
    assert list(found.table.index) == ["null", "ols", "lasso", "lasso 2", "ols 2"]
    assert lasso.formula is None
    assert not hasattr(lasso, "model_")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["laso"]}, "Did you mean 'lasso'"),
        ({"methods": [Lasso]}, "the class Lasso"),
        ({"methods": [OLS("log(mpg) ~ .")]}, "same left side"),
        ({"methods": [Lasso(), Ridge(family="poisson")]}, "same family"),
        ({"repeats": 0}, "repeats=0"),
        ({"repeats": 2, "cv": "time"}, "cv as a number"),
        ({"repeats": 10**9}, "limit is"),
        ({"time_limit": -1}, "time_limit"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ParsimonError, match=message):
        compare("mpg ~ .", table("mtcars.csv"), **options)


def test_a_missing_value_in_an_array_is_located():
    X, y = simulate(40, 3)
    X[7, 2] = np.nan
    with pytest.raises(ParsimonError, match="x2"):
        compare(X, y, QUICK)


def test_a_large_gain_on_a_few_unlike_folds_is_clear():
    rows = table("credit.csv")[:40]
    result = compare(
        "Balance ~ Income + Limit + Student", rows, methods=["lasso"], cv=rows["Region"]
    )
    assert result.best.size_ > 0


def test_a_strong_signal_in_few_rows_beats_the_mean():
    chosen = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        X = random.normal(size=(45, 4))
        chosen.append(compare(X, X.sum(axis=1) + random.normal(0, 1.8, 45), QUICK).best_method)
    assert chosen.count("null") <= 2
