import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from parsimon import GLM, OLS, ElasticNet, Lasso, ParsimonError, Ridge, Stepwise, infer
from parsimon.selection.folds import Roster, make_folds
from tests.support import simulate, table


def halves(n, groups=None):
    folds = make_folds(0.5, Roster(np.arange(n), n, np.zeros((n, 1)), groups, False), 0)
    return folds.train(0), folds.tests[0]


def test_splitting_is_selection_on_one_half_and_least_squares_on_the_other():
    frame = table("hitters.csv").dropna()
    result = infer(Stepwise("Salary ~ ."), frame, level=0.95)
    first, second = halves(len(frame))
    selected = Stepwise("Salary ~ .").fit(frame.iloc[first]).selected_
    expected = OLS(f"Salary ~ {' + '.join(selected)}").fit(frame.iloc[second]).coef_table_
    pd.testing.assert_frame_equal(result.table, expected)
    assert max(map(len, str(result).splitlines())) <= 80
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["selected"] == selected


def test_splitting_holds_its_level_where_naive_p_values_do_not():
    random, valid, naive = np.random.default_rng(0), [], []
    for _ in range(100):
        X, y = random.normal(size=(100, 30)), random.normal(size=100)
        valid.extend(infer(Stepwise(), X, y).table.p_value[1:] < 0.05)
        naive.extend(Stepwise().fit(X, y).refit(X, y).coef_table_.p_value[1:] < 0.05)
    assert 0.025 < np.mean(valid) < 0.075
    assert np.mean(naive) > 0.3


def test_group_errors_are_the_jackknife():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), random.integers(1, 7, 20))
    X = random.normal(size=(20, 2))[groups] + random.normal(size=(len(groups), 2)) + 5
    y, weights = X[:, 0] + random.normal(size=20)[groups], random.uniform(1, 3, len(groups))
    found = infer(Stepwise(size=2), X, y, groups=groups, sample_weight=weights).table
    rows = halves(len(y), groups)[1]

    def fit(rows):
        roots = np.sqrt(weights[rows])
        design = np.column_stack([roots, X[rows] * roots[:, None]])
        return np.linalg.lstsq(design, y[rows] * roots, rcond=None)[0]

    steps = np.array([fit(rows[groups[rows] != g]) - fit(rows) for g in np.unique(groups[rows])])
    error = np.sqrt((steps**2).sum(axis=0) * (1 - 1 / len(steps)))
    np.testing.assert_allclose(found.std_error, error, rtol=1e-8)
    np.testing.assert_allclose(
        found.p_value, 2 * stats.t.sf(abs(fit(rows)) / error, len(steps) - 1)
    )


def test_overdispersed_counts_hold_their_level():
    random, valid, naive = np.random.default_rng(0), [], []
    for _ in range(60):
        X, y = random.normal(size=(300, 5)), random.poisson(random.gamma(2, 4, 300))
        valid.extend(infer(Stepwise(family="poisson"), X, y).table.p_value[1:] < 0.05)
        naive.extend(GLM(family="poisson").fit(X, y).coef_table_.p_value[1:] < 0.05)
    assert np.mean(valid) < 0.1
    assert np.mean(naive) > 0.25


def test_binomial_shows_odds_ratios():
    X, y = simulate(300, 6, signals=1)
    result = infer(Lasso(family="binomial", select="bic"), X, np.where(y > 2, "yes", "no"))
    assert result.table.p_value["x0"] < 1e-4
    assert result.table.odds_ratio["x0"] == pytest.approx(np.exp(result.table.estimate["x0"]))
    assert "yes (against no)" in str(result)


def test_conditional_truncation_is_where_the_lasso_changes_its_selection():
    X, y = simulate(60, 8, signals=3, noise=2, seed=3)
    lasso = Lasso(lam=0.25)
    found = infer(lasso, X, y, method="conditional", level=0.9).table
    signs = np.sign(lasso.fit(X, y).coef_)
    contrasts = np.linalg.pinv(np.column_stack([np.ones(60), X[:, signs != 0]]))
    assert len(found) > 2
    for contrast, row in zip(contrasts, found.itertuples(), strict=True):
        assert row.estimate == pytest.approx(contrast @ y)
        step = row.std_error * contrast / (contrast @ contrast)

        def edge(outside, step=step):
            inside = 0.0
            for _ in range(30):
                middle = (inside + outside) / 2
                same = (np.sign(lasso.fit(X, y + middle * step).coef_) == signs).all()
                inside, outside = (middle, outside) if same else (inside, middle)
            return inside

        low, high = edge(-40.0), edge(40.0)

        def under(mean, low=low, high=high, row=row):
            z = (row.estimate - mean) / row.std_error
            return stats.truncnorm.cdf(z, z + low, z + high)

        assert row.p_value == pytest.approx(2 * min(under(0), 1 - under(0)), abs=1e-5)
        assert (under(row.conf_low), under(row.conf_high)) == pytest.approx((0.95, 0.05), abs=1e-4)


def test_conditional_intervals_cover():
    random, covered = np.random.default_rng(0), []
    for _ in range(150):
        X = random.normal(size=(80, 15)) + 0.7 * random.normal(size=(80, 1))
        mean = 0.3 * X[:, :4].sum(axis=1)
        result = infer(Lasso(), X, mean + random.normal(size=80), method="conditional")
        design = np.column_stack([np.ones(80), X[:, result.model.columns]])
        target = np.linalg.lstsq(design, mean, rcond=None)[0]
        covered.extend(((result.table.conf_low < target) & (target < result.table.conf_high))[1:])
    assert 0.93 < np.mean(covered) < 0.975


@pytest.mark.parametrize("method", ["split", "conditional"])
def test_wide_data_and_units(method):
    X, y = simulate(120, 300, correlation=0, signals=2, noise=0.5)
    found = infer(Lasso(select="1se"), X, y, method=method).table
    assert found.p_value[["x0", "x1"]].max() < 0.01
    scaled = infer(Lasso(select="1se"), X * 1e5, y * 1e-8, method=method).table
    np.testing.assert_allclose(scaled.p_value, found.p_value, rtol=1e-5)


@pytest.mark.parametrize("method", ["split", "conditional"])
def test_an_empty_selection(method):
    result = infer(Lasso(lam=100), *simulate(40, 3), method=method)
    assert list(result.table.index) == ["(Intercept)"]
    assert "nothing to test" in str(result)


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (Ridge(), {}, "keeps every term"),
        (Lasso(), {"share": 1}, "between 0 and 1"),
        (Lasso(), {"method": "debiased"}, "split, conditional"),
        (Lasso(lam=1e-4), {"share": 0.9}, "Select fewer"),
        (ElasticNet(), {"method": "conditional"}, "for the lasso"),
        (Lasso(lower=0), {"method": "conditional"}, "without lower"),
        (Lasso(), {"method": "conditional", "groups": np.arange(40)}, "no groups"),
    ],
)
def test_what_cannot_be_tested_is_refused(estimator, options, message):
    with pytest.raises(ParsimonError, match=message):
        infer(estimator, *simulate(40, 8), **options)


def test_a_note_when_the_testing_rows_are_nearly_used_up():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 6)), rng.normal(size=40)
    assert "only 2 degrees of freedom" in str(infer(Stepwise(size=4), X[:14], y[:14]))
    assert "of freedom" not in str(infer(Stepwise(size=4), X, y))
