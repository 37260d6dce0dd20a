import numpy as np
import pytest
from sklearn.base import clone

from parsimon import OLS, Lasso, ParsimonError, Ridge, Stepwise
from tests.support import simulate


def reach(model, X, level=0.9):
    limits = model.predict_interval(X[:1], level)
    return (limits.upper - limits.prediction)[0]


@pytest.mark.parametrize(
    ("move", "same"),
    [
        (None, Stepwise(full_path=True)),
        ({"select": "bic"}, Stepwise(full_path=True, select="bic")),
        ({"size": 2}, Stepwise(size=2)),
    ],
)
def test_calibration_is_a_plain_loop_over_the_whole_procedure(move, same):
    X, y = simulate(99, 12, noise=3)
    folds = np.arange(99) % 5
    model = Stepwise(full_path=True, cv=folds).fit(X, y)
    model = model if move is None else model.at(**move)
    with pytest.raises(ParsimonError, match="calibrate"):
        reach(model, X)
    errors = [
        y[folds == k] - clone(same).fit(X[folds != k], y[folds != k]).predict(X[folds == k])
        for k in range(5)
    ]
    assert reach(model.calibrate(X, y), X) == pytest.approx(np.sort(abs(np.hstack(errors)))[89])


def test_calibration_belongs_to_one_point_of_one_model():
    X, y = simulate(60, 6)
    model = Stepwise(full_path=True).fit(X, y)
    twin = model.at(size=model.size_)
    model.calibrate(X, y)
    for other in (twin, model.at(size=1)):
        with pytest.raises(ParsimonError, match="calibrate"):
            reach(other, X)


@pytest.mark.parametrize(
    ("estimator", "n", "p"),
    [(Lasso(), 200, 20), (Lasso(), 100, 300), (Ridge(), 100, 40), (Stepwise(), 150, 30)],
)
def test_intervals_cover_95_percent(estimator, n, p):
    covered = []
    for seed in range(20):
        X, y = simulate(n + 500, p, seed=seed)
        model = clone(estimator).fit(X[:n], y[:n])
        if isinstance(model, Stepwise):
            model.calibrate(X[:n], y[:n])
        limits = model.predict_interval(X[n:])
        covered.append(np.mean((limits.lower < y[n:]) & (y[n:] < limits.upper)))
    assert 0.93 < np.mean(covered) < 0.97


def test_a_plain_fit_keeps_its_classical_intervals():
    X, y = simulate(40, 3)
    assert reach(OLS().fit(X, y).calibrate(X, y), X) == reach(OLS().fit(X, y), X)


def test_other_data_and_other_families_are_refused():
    X, y = simulate(60, 4)
    model = Lasso(lam=0.1).fit(X[:40], y[:40])
    with pytest.raises(ParsimonError, match="60 rows"):
        model.calibrate(X, y)
    with pytest.raises(ParsimonError, match="other columns"):
        model.calibrate(X[:40, :3], y[:40])
    with pytest.raises(ParsimonError, match="nothing to calibrate"):
        Lasso(lam=0.1, family="binomial").fit(X, y > 2).calibrate(X, y > 2)
