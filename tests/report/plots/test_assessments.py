from dataclasses import replace

import pytest
from numpy.testing import assert_allclose

from parsimon import Lasso, compare, stability
from parsimon.assess.results import Standing
from parsimon.report.plots import detached_axes
from tests.report.plots.drawn import collisions, hitters, row_names
from tests.support import simulate


@pytest.fixture(scope="module")
def comparison():
    return compare("Salary ~ .", hitters(), ["ridge", "forward"], cv=3)


def test_methods_are_ranked_and_the_recommended_one_marked(comparison):
    ax, ranked = comparison.plot(ax=detached_axes()), comparison.table.sort_values("error")
    assert row_names(ax) == list(ranked.index)
    marked = ax.containers[0]
    best = ranked.loc[comparison.best_method]
    assert marked.get_label() == "Recommended"
    assert_allclose(marked[0].get_xydata(), [[best.error, ranked.index.get_loc(best.name)]])
    bar = marked[2][0].get_segments()[0][:, 0]
    assert_allclose(bar, [best.error - best.error_se, best.error + best.error_se])
    assert not collisions(ax)


def test_a_failed_method_is_left_out_and_a_wild_one_is_off_the_scale(comparison):
    more = Standing("failed", reason="No."), Standing("wild", 1e9, 1e8, clearly_worse=True)
    ax = replace(comparison, standings=comparison.standings + more).plot(ax=detached_axes())
    assert "failed" not in row_names(ax)
    assert row_names(ax)[-1] == "wild"
    assert ax.get_xlim()[1] < 3 * comparison.table.error["null"]
    assert ax.texts[-1].get_text() == "1e+09"


def test_stability_shows_the_most_frequent_terms_and_the_threshold():
    result = stability(Lasso(), *simulate(80, 300), pairs=3)
    ax = result.plot(ax=detached_axes())
    top = result.frequency[: len(ax.patches)]
    assert 15 < len(top) < 30
    assert row_names(ax) == list(top.index)
    assert_allclose([bar.get_width() for bar in ax.patches], top)
    assert ax.lines[0].get_xdata()[0] == result.threshold
    assert not collisions(ax)
