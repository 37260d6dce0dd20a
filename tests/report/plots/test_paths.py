import numpy as np
import pytest
from numpy.testing import assert_allclose

from parsimon import PLS, Lasso, Ridge
from tests.report.plots.drawn import draw, fitted, hitters, key, line, row_names
from tests.support import simulate, table


def test_the_validation_curve_has_its_band_and_both_choices():
    lasso = fitted("Lasso")
    ax, scores = draw(lasso), lasso.path_.table
    assert_allclose(ax.lines[0].get_xydata(), scores[["lam", "cv"]])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert np.isin([scores.cv - scores.cv_se, scores.cv + scores.cv_se], band).all()
    best = scores.loc[scores.cv.idxmin()]
    assert_allclose(line(ax, "Lowest").get_xydata(), [[best.lam, best.cv]])
    assert line(ax, "Within").get_xdata()[0] == scores.lam[scores.cv <= best.cv + best.cv_se].max()
    assert line(ax, "Chosen").get_xdata()[0] == lasso.lam_
    assert ax.get_xscale() == "log"
    assert ax.xaxis_inverted()


def test_a_short_curve_has_error_bars():
    pls = fitted("PLS")
    bars, scores = np.array(draw(pls).collections[0].get_segments()), pls.path_.table
    assert_allclose(bars[:, :, 1].T, [scores.cv - scores.cv_se, scores.cv + scores.cv_se])


def test_the_best_auc_is_the_highest():
    lasso = Lasso("low ~ . - bwt", family="binomial", scoring="auc").fit(table("birthwt.csv"))
    ax = draw(lasso)
    assert line(ax, "Highest").get_ydata()[0] == pytest.approx(lasso.path_.table.cv.max())
    assert ax.get_ylabel().startswith("AUC")


@pytest.mark.parametrize(
    ("name", "options", "tuned"),
    [("ElasticNet", {"l1_ratio": (0.2, 1)}, "l1_ratio"), ("Lasso", {"relax": (0, 1)}, "gamma")],
)
def test_each_mix_or_blend_has_a_curve(name, options, tuned):
    estimator = fitted(name, **options)
    ax = draw(estimator)
    for value, scores in estimator.path_.table.groupby(tuned):
        assert_allclose(line(ax, f"{tuned} = {value:g}").get_xydata(), scores[["lam", "cv"]])
        assert f"{tuned} = {value:g}" in key(ax)


def test_no_penalty_has_a_place_on_the_axis():
    ax = draw(fitted("Lasso", lam=(100, 10, 1, 0)))
    places = (ax.transScale + ax.transLimits).transform(ax.lines[0].get_xydata())[:, 0]
    assert 0 < places[0] < places[1] < places[2] < places[3] < 1
    assert 0 in ax.get_xticks()


def test_leave_one_out_has_no_second_choice():
    ridge = fitted("Ridge", select="loo")
    ax = draw(ridge)
    assert_allclose(ax.lines[0].get_ydata(), ridge.path_.table.loo)
    assert [text.split(":")[0] for text in key(ax)] == ["Lowest", "Chosen"]


def test_criteria_mark_the_textbook_optima():
    subsets = fitted("BestSubset", select="bic_islr", n_best=2)
    panels = draw(subsets).child_axes
    best = subsets.path_.table.query("rank == 1")
    for panel, name in zip(panels, ["bic_islr", "cp", "bic", "adjr2"], strict=True):
        assert_allclose(panel.lines[0].get_xydata(), best[["size", name]])
    assert [panel.lines[1].get_xdata()[0] for panel in panels] == [6, 10, 6, 11]


def test_the_grid_of_subsets_is_the_models_of_each_size():
    subsets = fitted("BestSubset", whole_terms=False)
    ax = draw(subsets, "subsets")
    cells = np.asarray(ax.collections[0].get_array())
    columns = [subsets.feature_names_.index(name) for name in row_names(ax)]
    assert ((cells > 0) == (subsets.path_.coef[:, columns] != 0).T).all()
    assert (cells == 2).sum(axis=0).tolist() == [0] * 6 + [6] + [0] * 13


def test_the_trace_names_each_move():
    stepwise = fitted("Stepwise", direction="backward")
    ax = draw(stepwise)
    assert row_names(ax) == ["Start", *stepwise.trace_.moves]
    assert_allclose(ax.lines[0].get_xdata(), stepwise.trace_.values)
    assert key(ax) == ["Start", "Dropped"]


@pytest.mark.parametrize("kind", ["path", "norm"])
def test_paths_are_standardized_and_named_at_their_ends(kind):
    lasso = fitted("Lasso")
    ax = draw(lasso, kind)
    deviation = lasso.model_.encoding.transform(hitters()).std(axis=0)
    standardized = lasso.path_.coef * deviation
    x = lasso.path_.table.lam if kind == "path" else np.abs(standardized).sum(axis=1)
    assert {"Hits", "AtBat", "CRuns"} <= {note.get_text() for note in ax.texts}
    for note in ax.texts:
        expected = standardized[:, lasso.feature_names_.index(note.get_text())]
        assert_allclose(line(ax, note.get_text()).get_xydata(), np.c_[x, expected])
        assert note.xy[1] == pytest.approx(expected[-1])
    assert len(ax.texts) + len(ax.collections[0].get_segments()) == 19


def test_a_path_that_blows_up_is_cut_and_says_so():
    X, y = simulate(40, 2, signals=1)
    X[:, 1] = X[:, 0] + 1e-5 * X[:, 1]
    ridge = Ridge(lam=np.logspace(1, -14, 30)).fit(X, y).at(lam=10)
    ax = draw(ridge, "path")
    assert np.abs(ridge.path_.coef).max() > 1000 > 100 > np.abs(ax.get_ylim()).max()
    assert "blow up" in ax.get_title()


def test_a_plain_fit_has_standardized_intervals():
    ols = fitted("OLS")
    ax = draw(ols)
    hits = np.array(ax.collections[0].get_segments())[row_names(ax).index("Hits"), :, 0]
    limits = ols.coef_table_.loc["Hits", ["conf_low", "conf_high"]]
    assert_allclose(hits, limits * hitters().Hits.std(ddof=0))


def test_a_selected_fit_has_bars_and_no_intervals():
    X, y = simulate(60, 40)
    lasso = Lasso(lam=0.2).fit(X, y)
    ax, effects = draw(lasso), lasso.coef_ * X.std(axis=0)
    expected = sorted(effects[effects != 0], key=abs, reverse=True)
    assert_allclose([bar.get_width() for bar in ax.patches], expected)
    assert not ax.collections
    stems = draw(lasso, "profile").lines[0].get_xydata()
    assert_allclose(stems, np.c_[np.flatnonzero(effects), effects[effects != 0]])


def test_the_null_model_says_so():
    assert draw(fitted("Lasso", lam=1e6)).texts[0].get_text() == "The model has no predictors."


def test_principal_components_are_those_of_the_svd():
    pcr = fitted("PCR", n_components=3, max_components=19)
    X = pcr.model_.encoding.transform(hitters())
    left, singular, right = np.linalg.svd((X - X.mean(axis=0)) / X.std(axis=0), full_matrices=False)
    shares = np.cumsum(singular**2) / np.sum(singular**2)
    assert_allclose(line(draw(pcr), "Predictors").get_ydata(), [0, *shares])
    scores = draw(pcr, "scores", data=hitters()).collections[0].get_offsets()
    assert_allclose(np.abs(scores), np.abs(left * singular)[:, :2], atol=1e-8)
    ax = draw(pcr, "loadings")
    columns = [pcr.feature_names_.index(name) for name in row_names(ax)]
    drawn = [line.get_xdata() for line in ax.lines[:3]]
    assert_allclose(np.abs(drawn), np.abs(right[:3, columns]), atol=1e-8)


def test_a_spectrum_runs_along_its_wavelengths():
    spectra = table("gasoline.csv")
    pls = PLS("octane ~ .", n_components=1).fit(spectra)
    ax = draw(pls, "importance")
    # With one component, importance is in proportion to a column's correlation with the response.
    correlation = spectra.drop(columns="octane").corrwith(spectra.octane).abs()
    assert_allclose(ax.lines[0].get_ydata(), correlation / np.sqrt(np.mean(correlation**2)))
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert (names[0], names[-1]) == ("nm900", "nm1700")
