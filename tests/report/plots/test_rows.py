import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from parsimon import GLM, OLS, PCR, ParsimonError
from tests.report.plots.drawn import draw, fitted, hitters, key
from tests.support import simulate, table


def points(ax):
    return np.asarray(ax.collections[0].get_offsets())


def test_incomplete_rows_are_skipped_and_the_rest_keep_their_numbers():
    players, lasso = table("hitters.csv"), fitted("Lasso")
    ax, expected = draw(lasso, "fitted", data=players), lasso.predict(players)
    known = players.Salary.notna()
    assert_allclose(points(ax), np.c_[expected, players.Salary][known])
    assert ax.texts[0].get_text() == f"row {(players.Salary - expected).abs().idxmax() + 1}"


def test_residual_diagnostics():
    X, y = simulate(80, 3)
    ols, design = OLS().fit(X, y), np.c_[np.ones(80), X]
    hat = design @ np.linalg.pinv(design)
    expected, residuals = hat @ y, y - hat @ y
    standard = residuals / residuals.std()
    studentized = residuals / np.sqrt(residuals @ residuals / 76 * (1 - hat.diagonal()))
    for kind, pairs in {
        "residuals": (expected, residuals),
        "scale": (expected, np.sqrt(np.abs(standard))),
        "qq": (stats.norm.ppf(np.arange(0.5, 80) / 80), np.sort(standard)),
        "leverage": (hat.diagonal(), studentized),
    }.items():
        assert_allclose(points(draw(ols, kind, data=X, y=y)).T, pairs, atol=1e-9)


def test_a_weighted_fit_offers_no_leverage():
    X, y = simulate(30, 2)
    with pytest.raises(ParsimonError, match="does not apply"):
        draw(OLS().fit(X, y, sample_weight=np.arange(1, 31)), "leverage", data=X, y=y)


def test_many_rows_are_counted_and_their_tails_kept():
    X, y = simulate(200_000, 2)
    ols = OLS().fit(X, y)
    assert draw(ols, "residuals", data=X, y=y).collections[0].get_array().sum() == 200_000
    drawn, residuals = points(draw(ols, "qq", data=X, y=y))[:, 1], np.sort(y - ols.predict(X))
    assert len(drawn) <= 1000
    assert_allclose(drawn[-100:], residuals[-100:] / residuals.std())


def test_a_binomial_fit_is_shown_in_groups():
    births = table("birthwt.csv")
    glm = GLM("low ~ race").fit(births)
    shares = np.sort(births.groupby("race").low.mean())
    ax = draw(glm, "fitted", data=births)
    assert_allclose(ax.lines[0].get_xydata(), np.c_[shares, shares])
    white = births.low[births.race == "white"]
    wilson = stats.binomtest(white.sum(), len(white)).proportion_ci(method="wilson")
    assert_allclose(ax.collections[0].get_segments()[0][:, 1], wilson)
    assert ax.get_xlabel() == "Fitted probability that low = 1"
    binned = draw(glm, "residuals", data=births).lines[1].get_xydata()
    assert_allclose(binned, np.c_[shares, np.zeros(3)], atol=1e-8)


def test_counts_have_pearson_residuals():
    pupils = table("quine.csv")
    glm = GLM("Days ~ .", family="poisson").fit(pupils)
    mean = glm.predict(pupils)
    drawn = points(draw(glm, "residuals", data=pupils))
    assert_allclose(drawn[:, 1], (pupils.Days - mean) / np.sqrt(mean))


def test_several_responses_share_standard_units():
    ols = OLS("Salary + Hits ~ AtBat + Walks").fit(hitters())
    ax = draw(ols, "fitted", data=hitters())
    assert key(ax) == ["Salary", "Hits"]
    assert_allclose(ax.collections[1].get_offsets()[:, 1], stats.zscore(hitters().Hits))


def test_an_unusual_row_is_named():
    X, y = simulate(100, 6)
    pcr = PCR(n_components=2).fit(X, y)
    X[41, 0] += 30
    assert draw(pcr, "outliers", data=X).texts[0].get_text() == "row 42"
