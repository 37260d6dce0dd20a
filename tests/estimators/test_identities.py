"""Identities that hold for every estimator, as seeded property tests."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from parsimon import OLS, PCR, PLS, BestSubset, ElasticNet, Lasso, Ridge, Stepwise
from tests.support import simulate

KINDS = [OLS, Stepwise, BestSubset, Ridge, Lasso, ElasticNet, PCR, PLS]
FIXED = {
    OLS: {},
    Stepwise: {"size": 3},
    BestSubset: {"size": 3},
    Ridge: {"lam": 0.2},
    Lasso: {"lam": 0.2},
    ElasticNet: {"lam": 0.2},
    PCR: {"n_components": 3},
    PLS: {"n_components": 3},
}

every_kind = pytest.mark.parametrize("kind", KINDS)
seeded = settings(max_examples=6, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**16)


def data_for(kind, seed):
    """Tall, or wide enough to leave the Gram matrix behind where the method allows it."""
    wide = seed % 3 == 0 and kind not in (OLS, BestSubset)
    return simulate(*((40, 170) if wide else (60, 7)), seed=seed)


@every_kind
@seeded
@given(seed=seeds)
def test_units_shifts_and_column_order_change_only_the_units(kind, seed):
    X, y = data_for(kind, seed)
    random, p = np.random.default_rng(seed), X.shape[1]
    scales, order = 10 ** random.uniform(-8, 8, p), random.permutation(p)
    unit = 10.0 ** random.choice([-8, 0, 8])
    moved = ((X + random.uniform(-1e3, 1e3, p)) * scales)[:, order]
    plain, other = kind().fit(X, y), kind().fit(moved, (y + 1e3) * unit)
    assert_allclose(other.coef_ * scales[order] / unit, plain.coef_[order], atol=1e-7)


@every_kind
def test_a_mean_of_a_billion_leaves_the_slopes(kind):
    X, y = simulate(60, 7)
    X[:, 0] += 1e9
    centred = X - np.eye(7)[0] * 1e9
    assert_allclose(kind().fit(X, y).coef_, kind().fit(centred, y).coef_, atol=1e-6)


@every_kind
@seeded
@given(seed=seeds)
def test_the_container_and_dtype_do_not_matter(kind, seed):
    X, y = data_for(kind, seed)
    X = np.round(3 * X)
    columns = {f"c{j}": column for j, column in enumerate(X.T)}
    expected = kind().fit(X, y).coef_
    for container in (
        X.astype(np.int16),
        X.astype(np.float32),
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        X.tolist(),
        sparse.csr_matrix(X),
        pd.DataFrame(columns),
        pl.DataFrame(columns),
        pa.table(columns),
    ):
        assert_allclose(kind().fit(container, y).coef_, expected, atol=1e-8)
    assert_allclose(kind("y ~ .").fit(pd.DataFrame(columns | {"y": y})).coef_, expected, atol=1e-8)


@every_kind
@seeded
@given(seed=seeds)
def test_integer_weights_are_repeated_rows(kind, seed):
    X, y = data_for(kind, seed)
    counts = np.random.default_rng(seed).integers(0, 4, len(y))
    weighted = kind(**FIXED[kind]).fit(X, y, sample_weight=counts)
    repeated = kind(**FIXED[kind]).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-8)


@every_kind
def test_the_scale_of_the_weights_does_not_matter(kind):
    X, y = simulate(80, 6)
    weights = np.geomspace(2e5, 2e11, 80)
    large, small = (kind().fit(X, y, sample_weight=w).coef_ for w in (weights, weights / 2e11))
    assert_allclose(large, small, atol=1e-8)


@every_kind
def test_one_thread_equals_many(kind):
    X, y = simulate(30_000, 24, noise=20)
    one, many = (kind(n_jobs=jobs).fit(X, y) for jobs in (1, 3))
    assert one.selected_ == many.selected_
    assert_allclose(one.coef_, many.coef_, atol=1e-10)


@every_kind
@seeded
@given(seed=seeds)
def test_predictions_are_the_linear_function_row_by_row(kind, seed):
    X, y = data_for(kind, seed)
    before = X.copy(), y.copy()
    model = kind().fit(X, y)
    assert_allclose(model.predict(X), model.intercept_ + X @ model.coef_, atol=1e-10)
    assert_allclose(model.predict(X[3:4]), model.predict(X)[3:4], atol=1e-10)
    assert np.array_equal(X, before[0])
    assert np.array_equal(y, before[1])


@pytest.mark.parametrize("kind", KINDS[1:])
@seeded
@given(seed=seeds)
def test_a_point_of_a_path_is_a_single_fit_there(kind, seed):
    X, y = data_for(kind, seed)
    (name,) = FIXED[kind]
    whole = kind(select="cv").fit(X, y)
    value = whole.path_.grid[name][len(whole.path_) // 2].item()
    assert_allclose(
        whole.at(**{name: value}).coef_, kind(**{name: value}).fit(X, y).coef_, atol=1e-8
    )


@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_end_of_every_path_is_least_squares(kind, fit_intercept):
    X, y = simulate(60, 7)
    (name,) = FIXED[kind]
    model = kind(fit_intercept=fit_intercept, **{name: 0 if name == "lam" else 7}).fit(X + 1, y)
    design = np.c_[np.ones(60), X + 1] if fit_intercept else X + 1
    assert_allclose(model.predict(X + 1), design @ np.linalg.lstsq(design, y)[0], atol=1e-9)
