"""The identities and the hard inputs again, for the families and options that change the solver."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

from parsimon import GLM, PCR, PLS, BestSubset, ElasticNet, Lasso, ParsimonError, Ridge, Stepwise
from tests.support import simulate

VARIANTS = [
    Lasso(relax=True),
    Lasso(adaptive=True),
    Lasso(term_groups="pairs"),
    Lasso(lower=0),
    Ridge(upper=0),
    Ridge(select="loo"),
    ElasticNet(l1_ratio=[0.2, 0.8], keep=["c"]),
    Stepwise(direction="backward"),
    Stepwise(direction="forward", select="cv"),
    Stepwise(select="pvalue"),
    BestSubset(full_path=False, keep=["c"]),
    BestSubset(n_best=2, select="cv"),
    PCR(select="bic"),
    PLS(select="bic"),
    *(
        kind(family=family)
        for family in ("binomial", "poisson")
        for kind in (GLM, Stepwise, BestSubset, Ridge, Lasso)
    ),
    Lasso(family="binomial", relax=True),
    ElasticNet(family="poisson", adaptive=True, lower=0),
]
FOLDS = 3
N, NAMES = 90, list("abcd")

pytestmark = pytest.mark.parametrize("variant", VARIANTS, ids=repr)


def family_of(variant):
    return getattr(variant, "family", "gaussian")


def data_for(variant, n=N):
    random = np.random.default_rng(3)
    X = np.round(4 * simulate(n, 4, correlation=0.3)[0])
    eta = X[:, :2] @ [0.25, -0.2]
    y = {
        "gaussian": eta + 0.5 * random.normal(size=n),
        "binomial": 1.0 * (2 * eta + random.logistic(size=n) > 0),
        "poisson": 1.0 * random.poisson(np.exp(0.6 * eta)),
    }
    return pd.DataFrame(X, columns=NAMES), y[family_of(variant)]


def fit(variant, X, y, weights=None, **options):
    """Fit a copy, with quick folds. Columns a and b are one group, and the others stand alone."""
    model, names = clone(variant), list(getattr(X, "columns", NAMES))
    if "cv" in (own := model.get_params()):
        model.set_params(cv=FOLDS)
    if own.get("term_groups"):
        model.set_params(term_groups=["a" if name == "b" else name for name in names])
    if own.get("keep") and sparse.issparse(X):
        model.set_params(keep=[2])
    return model.set_params(**options).fit(X, y, sample_weight=weights)


def fixed(variant):
    """Options that leave nothing to tune."""
    own = variant.get_params()
    options = {"select": None, "lam": 0.03, "size": 2, "n_components": 2, "l1_ratio": 0.5}
    options["relax"] = 0.5 if own.get("relax") else False
    return {name: value for name, value in options.items() if name in own}


def test_units_shifts_and_column_order(variant):
    X, y = data_for(variant)
    scales, unit = np.array([1e-8, 1e8, 1, 1e3]), 1e-8 if family_of(variant) == "gaussian" else 1
    moved = ((X + np.array([50, -50, 1e9, 0])) * scales)[NAMES[::-1]]
    plain, other = fit(variant, X, y), fit(variant, moved, y * unit)
    assert plain.coef_.any()
    assert sorted(other.selected_) == plain.selected_
    assert_allclose(other.coef_[::-1] * scales / unit, plain.coef_, atol=1e-6)


def test_containers_dtypes_and_threads(variant):
    X, y = data_for(variant)
    expected = fit(variant, X, y, n_jobs=1).coef_
    small = pl.DataFrame({name: X[name].to_numpy(np.int8) for name in X})
    for other in (small, sparse.csc_array(X.to_numpy(np.float32))):
        assert_allclose(fit(variant, other, y, n_jobs=3).coef_, expected, atol=1e-6)


def test_weights_are_repeated_rows_at_any_scale(variant):
    X, y = data_for(variant)
    counts, options = np.random.default_rng(0).integers(0, 4, N), fixed(variant)
    repeated = fit(variant, X.loc[X.index.repeat(counts)], y.repeat(counts), **options)
    for scale in (1, 2e11):
        weighted = fit(variant, X, y, scale * counts, **options)
        assert_allclose(weighted.coef_, repeated.coef_, atol=1e-6)


def test_a_point_of_the_path_is_a_single_fit_and_a_linear_function(variant):
    X, y = data_for(variant)
    model = fit(variant, X, y)
    eta = model.intercept_ + X.to_numpy() @ model.coef_
    predict = getattr(model, "decision_function", model.predict)
    expected = np.exp(eta) if family_of(variant) == "poisson" else eta
    assert_allclose([*predict(X[:1]), *predict(X[1:])], expected, atol=1e-10)
    tuning = {"relax" if n == "gamma" else n: v for n, v in model.model_.tuning.items()}
    if tuning := {name: tuning[name] for name in fixed(variant) if name in tuning}:
        assert_allclose(fit(variant, X, y, select=None, **tuning).coef_, model.coef_, atol=1e-6)


def test_a_constant_column_changes_nothing(variant):
    X, y = data_for(variant)
    weights = np.random.default_rng(0).uniform(0.5, 2, N)
    padded, plain = (fit(variant, rows, y, weights) for rows in (X.assign(e=0.1), X))
    assert padded.coef_[4] == 0
    assert_allclose(padded.coef_[:4], plain.coef_, atol=1e-6)


def test_dependent_columns_are_named_and_do_no_harm(variant):
    X, y = data_for(variant)
    more = X.assign(e=X.a, f=X.c + X.d, g=1.0 * (X.d > 0), h=1.0 * (X.d <= 0))
    model = fit(variant, more, y)
    assert any("e, f, h" in note for note in model.notes_)
    assert np.abs(model.coef_).max() < 3
    assert model.score(more, y) > fit(variant, X, y).score(X, y) - 0.05


def test_a_constant_response(variant):
    X, _ = data_for(variant)
    if family_of(variant) == "binomial":
        with pytest.raises(ParsimonError, match=r"one class|only"):
            fit(variant, X, np.ones(N))
        return
    model = fit(variant, X, np.full(N, 3.0))
    assert_allclose(model.coef_, 0, atol=1e-9)
    assert_allclose(model.predict(X), 3)
    assert any("response is constant" in note for note in model.notes_)


def test_one_column_and_three_rows(variant):
    X = pd.DataFrame({"c": [1.0, 2.0, 4.0]})
    options = {"cv": 10} if hasattr(variant, "cv") else {}
    model = fit(variant, X, np.array([1.0, 0.0, 1.0]), **options)
    assert np.isfinite(model.coef_).all()


def test_bad_values_are_located(variant):
    X, y = data_for(variant)
    eighth = np.arange(N) == 7
    for arguments, message in [
        ((X.assign(b=X.b.mask(eighth)), y), r"'b'.*row 8"),
        ((X.assign(b=X.b.mask(eighth, np.inf)), y), r"'b'.*row 8"),
        ((X, np.where(eighth, np.nan, y)), "row 8"),
        ((X, y, np.where(eighth, np.inf, 1)), r"(?i)weight.*row 8"),
        ((X, y, np.where(eighth, -1, 1)), r"(?i)weight.*row 8"),
    ]:
        with pytest.raises(ParsimonError, match=message):
            fit(variant, *arguments)
