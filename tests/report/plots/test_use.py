import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from parsimon import OLS, PLS, Lasso, ParsimonError, Ridge, Stepwise
from parsimon.report.plots import kinds_for, save_plot
from parsimon.report.plots.labels import spread
from tests.report.plots.drawn import collisions, draw, fitted, hitters, key, row_names
from tests.support import simulate


@pytest.mark.parametrize(
    ("name", "options", "default"),
    [
        ("OLS", {}, "coefficients"),
        ("Lasso", {}, "cv"),
        ("Lasso", {"lam": 1e6}, "coefficients"),
        ("Lasso", {"select": "bic"}, "criteria"),
        ("Stepwise", {"direction": "backward"}, "trace"),
        ("BestSubset", {"whole_terms": False}, "criteria"),
        ("BestSubset", {"full_path": False}, "coefficients"),
        ("PLS", {"n_components": 2}, "variance"),
    ],
)
def test_the_default_explains_the_choice(name, options, default):
    assert kinds_for(fitted(name, **options).model_, False)[0] == default


def test_a_search_that_stopped_claims_no_optimum_for_other_criteria():
    assert "criteria" not in kinds_for(fitted("Stepwise", direction="backward").model_, True)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("pth", "not known. Did you mean 'path'\\? Use one of cv, criteria, coefficients, path"),
        ("loadings", "does not apply to this fit. Use one of cv, "),
        ("residuals", "Pass data="),
    ],
)
def test_refusals_name_the_way_out(kind, message):
    with pytest.raises(ParsimonError, match=message):
        fitted("Lasso").plot(kind)


def test_pyplot_holds_a_new_plot_until_it_is_saved(tmp_path):
    before = pyplot.get_fignums()
    pyplot.close(pyplot.figure())  # The backend, which is a setting, is now settled.
    settings = dict(matplotlib.rcParams)
    ax = fitted("Lasso").plot()
    assert pyplot.gcf() is ax.figure
    save_plot(ax, tmp_path / "plot.png")
    with pytest.raises(ParsimonError, match="No row of the data is complete"):
        fitted("Lasso").plot("fitted", data=hitters().assign(Hits=np.nan))
    assert pyplot.get_fignums() == before
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_the_suffix_gives_the_format(tmp_path, name, start):
    save_plot(draw(fitted("Lasso", lam=1e6)), tmp_path / name)
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start]


def test_an_unknown_suffix_leaves_the_file_alone(tmp_path):
    (path := tmp_path / "plot.csv").write_text("kept")
    with pytest.raises(ParsimonError, match=r"\.png, \.svg, \.pdf"):
        save_plot(draw(fitted("OLS")), path)
    assert path.read_text() == "kept"


def test_names_stay_text():
    X, y = simulate(50, 6, signals=6)
    long = "a very long name with the number {} in the middle of its many words"
    names = ["$a^$", "_b", "\U00030000", "é\n", long.format(1), long.format(2)]
    responses = pd.DataFrame({"_y": y, "$\\z$": y**2})
    ridge = Ridge().fit(frame := pd.DataFrame(X, columns=names), responses)
    lasso = Lasso().fit(frame, responses["$\\z$"])
    with warnings.catch_warnings(action="error"):
        bars, cloud = draw(lasso, "coefficients"), draw(ridge, "fitted", data=frame, y=responses)
        plain = draw(OLS().fit(frame, y))
        for ax in (bars, cloud, plain, draw(lasso, "path")):
            assert not collisions(ax)
    assert {"$a^$", "_b", "é\\n"} < set(row_names(plain))
    assert len(set(row_names(plain))) == 6
    assert key(cloud) == ["_y", "$\\z$"]
    assert "$\\z$" in bars.get_xlabel()


@pytest.mark.parametrize(
    ("estimator", "columns"),
    [
        (Lasso(cv=3), 5),
        (Ridge(cv=3), 5000),
        (PLS(cv=3, max_components=4), 5000),
        (Stepwise(direction="forward", full_path=True, max_size=40), 5000),
    ],
    ids=["lasso", "ridge", "pls", "forward"],
)
def test_no_text_covers_another(estimator, columns):
    estimator.fit(*simulate(100, columns))
    for kind in kinds_for(estimator.model_, False):
        assert not collisions(draw(estimator, kind, (5.2, 4.5))), kind


def test_labels_move_as_little_as_they_must():
    assert spread(np.array([0.9, 0.5, 0.5, 0.0, 0.0]), 0.1) == pytest.approx(
        [0.9, 0.45, 0.55, 0, 0.1]
    )
