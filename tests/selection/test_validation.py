"""Fast cross-validation equals a plain loop over the public estimators."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import kl_div
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit

from parsimon import ElasticNet, Lasso, ParsimonError, Ridge
from parsimon.selection.folds import Roster, make_folds
from tests.support import simulate, table

LAMS = [0.5, 0.1, 0.01]


def plain_loop(make, data, y, pairs, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    take = (lambda rows: data.iloc[rows]) if hasattr(data, "iloc") else (lambda rows: data[rows])
    errors, shares = [], []
    for train, test in pairs:
        fits = [make(lam=lam) for lam in LAMS]
        given = None if fits[0].formula else y[train]
        predictions = [f.fit(take(train), given, weights[train]).predict(take(test)) for f in fits]
        errors.append(np.average((y[test] - predictions) ** 2, axis=1, weights=weights[test]))
        shares.append(weights[test].sum())
    return np.average(errors, axis=0, weights=shares)


@pytest.mark.parametrize("kind", [Lasso, Ridge, ElasticNet])
@pytest.mark.parametrize(("n", "p"), [(80, 6), (6000, 8), (40, 300)])
def test_equals_a_plain_loop(kind, n, p):
    X, y = simulate(n, p)
    X[:, 1] += 1e6
    X[5:, 2] = 7  # Constant without the first fold.
    weights, splitter = np.random.default_rng(0).uniform(0.2, 3, n), KFold(4)
    fast = kind(lam=LAMS, cv=splitter).fit(X, y, sample_weight=weights).path_.table["cv"]
    assert_allclose(fast, plain_loop(kind, X, y, splitter.split(X), weights), rtol=1e-8)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize(
    "options", [{}, {"relax": 0.5}, {"adaptive": True}, {"term_groups": [0, 0, 1, 2]}, {"lower": 0}]
)
def test_each_family_and_option_equals_a_plain_loop(family, options):
    X, y = simulate(90, 4, noise=2)
    X[30:, 3] = 7  # Constant without the first fold.
    y = {"gaussian": y, "binomial": 1.0 * (y > 2), "poisson": np.round(np.exp(y / 4))}[family]
    make, losses = partial(Lasso, family=family, **options), np.empty((len(LAMS), 90))
    for train, test in KFold(3).split(X):
        for point, lam in enumerate(LAMS):
            model = make(lam=lam).fit(X[train], y[train])
            eta, seen = model.intercept_ + X[test] @ model.coef_, y[test]
            if family == "gaussian":
                losses[point, test] = (seen - eta) ** 2
            elif family == "binomial":
                losses[point, test] = 2 * (np.logaddexp(0, eta) - seen * eta)
            else:
                losses[point, test] = 2 * kl_div(seen, np.exp(eta))
    fast = make(lam=LAMS, cv=KFold(3)).fit(X, y).path_.table["cv"]
    assert_allclose(fast, losses.mean(axis=1), rtol=1e-6)


@pytest.mark.parametrize("folds", [4, 60])
def test_one_huge_value_does_not_spoil_the_folds_without_it(folds):
    X, y = simulate(120, 4)
    X[3, 0] = 1e9
    splitter = KFold(folds)
    fast = Lasso(lam=LAMS, cv=splitter).fit(X, y).path_.table["cv"]
    assert_allclose(fast, plain_loop(Lasso, X, y, splitter.split(X)), rtol=1e-8)


@pytest.mark.parametrize(
    "splitter", [TimeSeriesSplit(3), ShuffleSplit(1, test_size=0.3, random_state=0)]
)
def test_splitters_that_are_not_partitions(splitter):
    X, y = simulate(90, 5)
    found = Lasso(lam=LAMS, cv=splitter).fit(X, y).path_.table
    assert_allclose(found["cv"], plain_loop(Lasso, X, y, splitter.split(X)))
    assert (found["cv_se"] > 0).all()


@pytest.mark.filterwarnings("ignore::parsimon.ParsimonWarning")
@pytest.mark.parametrize("formula", ["y ~ a + g", "y ~ bs(b, df=4) + poly(a, 2)", "y ~ b + g"])
def test_encoding_is_learned_inside_each_fold(formula):
    X, y = simulate(60, 2)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "g": list("A" + "BC" * 29 + "D"), "y": y})
    frame.loc[::7, "a"] = np.nan

    def make(**options):
        return Lasso(formula, missing="impute", **options)

    fast = make(lam=LAMS, cv=KFold(5)).fit(frame).path_.table["cv"]
    assert_allclose(fast, plain_loop(make, frame, y, KFold(5).split(X)))


def test_leave_one_out():
    X, y = simulate(25, 4)
    found = Lasso(lam=LAMS, select="loo").fit(X, y).path_.table["loo"]
    assert_allclose(found, plain_loop(Lasso, X, y, KFold(25).split(X)))


def test_groups_reach_a_splitter():
    X, y = simulate(60, 4)
    groups = np.arange(60) // 5
    found = Lasso(lam=LAMS, cv=GroupKFold(3)).fit(X, y, groups=groups).path_.table["cv"]
    assert_allclose(found, plain_loop(Lasso, X, y, GroupKFold(3).split(X, groups=groups)))


def test_labels_refer_to_the_input_rows():
    hitters = table("hitters.csv")
    labels, complete = np.array(list("abcde"))[np.arange(322) % 5], hitters["Salary"].notna()
    raw = Lasso("Salary ~ .", cv=labels).fit(hitters)
    clean = Lasso("Salary ~ .", cv=labels[complete]).fit(hitters[complete])
    assert_allclose(raw.path_.table["cv"], clean.path_.table["cv"])
    with pytest.raises(ParsimonError, match="263 fold labels for 322 rows"):
        Lasso("Salary ~ .", cv=labels[complete]).fit(hitters)


def test_auc():
    X, y = simulate(100, 4, noise=3)
    y = y > 2
    model = Lasso(family="binomial", lam=[1, 0.05, 0.01], cv=KFold(4), scoring="auc").fit(X, y)
    by_fold = [
        roc_auc_score(
            y[b], Lasso(family="binomial", lam=0.05).fit(X[a], y[a]).decision_function(X[b])
        )
        for a, b in KFold(4).split(X)
    ]
    assert_allclose(model.path_.table["cv"][:2], [0.5, np.mean(by_fold)])
    assert model.lam_ < 1


def roster(n, groups=None, events=None):
    response = np.zeros((n, 1)) if events is None else 1.0 * events[:, None]
    return Roster(np.arange(n), n, response, groups, events is not None)


def test_folds_are_shuffled_even_and_seeded():
    first, again, other = (make_folds(10, roster(103), seed).labels for seed in (0, 0, 1))
    assert set(np.bincount(first)) == {10, 11}
    assert (first == again).all()
    assert (first != other).any()
    assert make_folds(10, roster(3), 0).count == 3


@pytest.mark.parametrize("cv", [4, 0.3, "time", "loo"])
def test_a_group_is_never_split(cv):
    groups = np.repeat(np.arange(14), np.arange(1, 15))
    folds = make_folds(cv, roster(len(groups), groups), 0)
    for fold, test in enumerate(folds.tests):
        assert not set(groups[test]) & set(groups[folds.train(fold)])
        assert cv != "time" or folds.train(fold).max() < test.min()


def test_rare_events_are_spread_over_the_folds():
    events = np.arange(500) % 50 == 0
    assert all(
        events[test].sum() == 1 for test in make_folds(10, roster(500, None, events), 0).tests
    )


@pytest.mark.parametrize("cv", [1, 0, 1.5, "ten", None, [1] * 30, [([0, 1], [99])]])
def test_bad_folds_are_refused(cv):
    with pytest.raises(ParsimonError, match=r"cv|folds"):
        Lasso(cv=cv).fit(*simulate(30, 3))
