import numpy as np
import pytest

from parsimon import PCR, PLS
from tests.methods.components.plain import assert_close
from tests.support import simulate

pytestmark = pytest.mark.parametrize("method", [PCR, PLS])
shapes = pytest.mark.parametrize("shape", [(120, 12), (40, 200)])


def noted(model, text):
    return any(text in note for note in model.notes_)


@pytest.mark.parametrize("shape", [(80, 40), (40, 200)])
@pytest.mark.parametrize("shift", [0, 1e6])
def test_more_components_than_the_rank(method, shape, shift):
    random = np.random.default_rng(0)
    X = random.normal(size=(shape[0], 4)) @ random.normal(size=(4, shape[1]))
    y = X[:, 0] + random.normal(size=len(X))
    model = method(n_components=10, standardize=False).fit(X + shift, y)
    assert model.n_components_ == 4
    assert noted(model, "stops at 4 components, not 10")
    np.testing.assert_allclose(model.coef_, np.linalg.pinv(X - X.mean(0), 1e-10) @ y, atol=1e-8)


def test_repeated_rows_of_a_wide_table(method):
    X, y = simulate(12, 200)
    model = method(n_components=20).fit(np.vstack([X, X]), np.append(y + 1, y - 1))
    assert model.n_components_ == 11
    np.testing.assert_allclose(model.predict(X), y)


def test_a_lower_rank_in_one_fold(method):
    X, y = simulate(60, 5)
    folds = np.arange(60) % 4
    X[folds != 0, 2] = 7
    model = method(cv=folds).fit(X, y)
    assert noted(model, "its rank is lower")
    errors = 0
    for fold in range(4):
        train, test = folds != fold, folds == fold
        slopes = np.linalg.pinv(X[train] - X[train].mean(0), 1e-10) @ y[train]
        errors += np.sum((y[test] - y[train].mean() - (X[test] - X[train].mean(0)) @ slopes) ** 2)
    assert model.path_.table["cv"][5] == pytest.approx(errors / 60)


@shapes
@pytest.mark.parametrize("standardize", [True, False])
def test_constant_columns_change_nothing(method, shape, standardize):
    X, y = simulate(*shape)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    plain, padded = (
        method(max_components=8, standardize=standardize).fit(data, y, sample_weight=weights)
        for data in (X, np.insert(X, [0, 3], [0.1, 1e9], axis=1))
    )
    assert not padded.path_.coef[:, [0, 4]].any()
    assert_close(np.delete(padded.path_.coef, [0, 4], axis=1), plain.path_.coef)
    np.testing.assert_allclose(padded.path_.table["cv"], plain.path_.table["cv"])


def test_constant_and_duplicate_columns_add_no_component(method):
    X, y = simulate(100, 30, correlation=0.9)
    model = method(n_components=40).fit(np.column_stack([X, X[:, :3], np.ones((100, 3))]), y)
    assert model.n_components_ <= 30
    np.testing.assert_allclose(model.coef_[:3], model.coef_[30:33])
    slopes = np.linalg.lstsq(X - X.mean(axis=0), y)[0]
    np.testing.assert_allclose(model.coef_[3:30], slopes[3:], atol=1e-9)


@shapes
@pytest.mark.parametrize("constant", ["X", "y"])
def test_nothing_to_explain_gives_the_null_model(method, shape, constant):
    X, y = simulate(*shape)
    X, y = (0 * X + 3, y) if constant == "X" else (X, 0 * y + 3)
    model = method().fit(X, y)
    assert model.n_components_ == 0
    assert model.transform(X).shape == (len(y), 0)
    assert not model.path_.table["df"].isna().any()
    assert np.isfinite(model.diagnostics(X).astype(float)).all(axis=None)
    np.testing.assert_allclose(model.predict(X), y.mean())


@shapes
def test_a_mean_of_1e9(method, shape):
    X, y = simulate(*shape)
    X = (X + 1e9) - 1e9
    near, far = (method(max_components=10).fit(data, y) for data in (X, X + 1e9))
    assert_close(far.path_.coef, near.path_.coef, 1e-9)
    np.testing.assert_allclose(far.path_.table["cv"], near.path_.table["cv"], rtol=1e-5)


@shapes
def test_units_and_column_order_do_not_matter(method, shape):
    X, y = simulate(*shape)
    units, order = np.geomspace(1e-8, 1e8, shape[1]), np.random.default_rng(0).permutation(shape[1])
    other = (X * units)[:, order]
    plain, scaled = method(max_components=8).fit(X, y), method(max_components=8).fit(other, y / 1e8)
    assert scaled.n_components_ == plain.n_components_
    assert_close(scaled.path_.coef * units[order] * 1e8, plain.path_.coef[:, order])
    plain, scaled = plain.at(n_components=8), scaled.at(n_components=8)
    np.testing.assert_allclose(scaled.transform(other), plain.transform(X), atol=1e-8)


@pytest.mark.parametrize("p", [3, 12, 60])
def test_unstandardized_scales_from_1e_minus_8_to_1e8(method, p):
    X, y = simulate(200, p)
    units = np.random.default_rng(0).permutation(np.geomspace(1e-8, 1e8, p))
    model = method(n_components=p, standardize=False).fit(X * units, y)
    slopes = np.linalg.lstsq(X - X.mean(axis=0), y)[0]
    np.testing.assert_allclose(model.coef_ * units, slopes, atol=1e-8)
    assert model.path_.df[-1] == pytest.approx(p)


def test_responses_of_very_different_sizes(method):
    X, y = simulate(100, 30)
    Y = np.column_stack([1e8 * y, 1e-8 * np.cos(y), np.ones(100)])
    slopes = np.linalg.lstsq(X - X.mean(axis=0), Y - Y.mean(axis=0))[0]
    assert_close(method(n_components=30).fit(X, Y).coef_, slopes.T)


def test_an_exact_polynomial_is_recovered(method):
    X = np.arange(21.0)[:, None] ** np.arange(1, 8)
    model = method(n_components=7).fit(X, 1 + X.sum(axis=1))
    np.testing.assert_allclose(model.coef_, 1, atol=1e-4)


@shapes
def test_weights_are_repeated_rows_at_any_scale(method, shape):
    X, y = simulate(*shape)
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    repeated = method(n_components=6).fit(X.repeat(counts, axis=0), y.repeat(counts))
    weighted = method(n_components=6).fit(X, y, sample_weight=2e11 * counts)
    assert_close(weighted.path_.coef, repeated.path_.coef)
    np.testing.assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-8)


def test_three_rows_and_one_column(method):
    model = method().fit(np.array([[0], [1], [2]]), np.array([1.0, 3.0, 5.0]))
    assert (model.n_components_, *model.coef_) == pytest.approx((1, 2))


def test_no_components_is_the_mean(method):
    X, y = simulate(40, 200)
    np.testing.assert_allclose(method(n_components=0).fit(X, y).predict(X), y.mean())


@shapes
def test_threads_change_nothing(method, shape):
    X, y = simulate(*shape)
    one, many = (method(n_jobs=jobs).fit(X, y).path_.table for jobs in (1, 3))
    np.testing.assert_allclose(many["cv"], one["cv"], rtol=1e-9)
