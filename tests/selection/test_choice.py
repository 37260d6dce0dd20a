import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from parsimon import ElasticNet, Lasso, ParsimonError
from tests.support import simulate, table


def test_criteria_follow_their_definitions():
    X, y = simulate(50, 8)
    found = Lasso(select="bic").fit(X, y).path_.table
    n, rss, d = 50, found["rss"], found["df"]
    variance = np.linalg.lstsq(np.c_[np.ones(n), X], y)[1][0] / (n - 9)
    misfit = n * np.log(rss / n)
    rivals = np.log([math.comb(8, min(int(size), 4)) for size in d])
    expected = {
        "cp": (rss + 2 * d * variance) / n,
        "bic_islr": (rss + np.log(n) * d * variance) / n,
        "aic": misfit + 2 * (d + 1),
        "aicc": misfit + 2 * (d + 1) + 2 * (d + 2) * (d + 3) / (n - d - 3),
        "bic": misfit + np.log(n) * (d + 1),
        "ebic": misfit + np.log(n) * (d + 1) + 2 * rivals,
        "adjr2": 1 - rss / (n - d - 1) / y.var(ddof=1),
        "gcv": rss / n / (1 - (d + 1) / n) ** 2,
    }
    assert "cv" not in found
    for name, values in expected.items():
        assert_allclose(found[name], values, atol=1e-10)
        best = values.idxmax() if name == "adjr2" else values.idxmin()
        assert_allclose(values[Lasso(select=name).fit(X, y).model_.point], values[best], rtol=1e-12)


def test_at_moves_along_the_path_without_changing_the_original():
    model = Lasso("Salary ~ .").fit(table("hitters.csv"))
    lam, simpler = model.lam_, model.at(select="1se")
    assert simpler.lam_ > lam == model.lam_
    assert simpler.size_ < model.size_
    assert_allclose(simpler.at(lam=lam).coef_, model.coef_)
    with pytest.raises(ParsimonError, match=r"Fit with lam=3\.3"):
        model.at(lam=3.3)
    with pytest.raises(ParsimonError, match="did not run"):
        model.at(select="loo")


def test_the_grid_extends_while_the_optimum_is_on_its_edge():
    X, y = simulate(60, 300, correlation=0, noise=1e-3, signals=2)
    model = Lasso().fit(X, y)
    lams = model.path_.grid["lam"]
    assert lams[-1] < model.lam_ < 0.01 * lams[0]
    given = Lasso(lam=lams[:100]).fit(X, y)
    assert len(given.path_) == 100
    assert any("smallest of those given" in note for note in given.notes_)


def test_a_tuned_mix_is_the_best_of_its_separate_fits():
    X, y = simulate(60, 20, correlation=0.9)
    mixes = [0.1, 0.5, 1]
    errors = [ElasticNet(l1_ratio=mix).fit(X, y).path_.table["cv"].min() for mix in mixes]
    model = ElasticNet(l1_ratio=mixes).fit(X, y)
    assert model.l1_ratio_ == mixes[np.argmin(errors)]
    assert model.at(select="1se").l1_ratio_ == model.l1_ratio_
    assert_allclose(model.path_.table["cv"].min(), min(errors))
