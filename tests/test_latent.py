import numpy as np
import pytest
from scipy import stats
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

from parsimon import OLS, PCR, PLS, ParsimonError
from parsimon.latent import Latent
from tests.support import simulate, table

both = pytest.mark.parametrize("method", [PCR, PLS])
shapes = pytest.mark.parametrize("shape", [(100, 12), (40, 200)])


@shapes
@pytest.mark.parametrize("count", [1, 4])
def test_partial_least_squares_agrees_with_scikit_learn(shape, count):
    X, y = simulate(*shape)
    ours, theirs = PLS(n_components=count, standardize=False), PLSRegression(count, scale=False)
    scores, signs = ours.fit_transform(X, y), np.sign(theirs.fit(X, y).y_loadings_[0])
    np.testing.assert_allclose(scores, theirs.transform(X) * signs, atol=1e-9)
    np.testing.assert_allclose(ours.directions_, theirs.x_weights_ * signs, atol=1e-9)
    np.testing.assert_allclose(ours.rotations_, theirs.x_rotations_ * signs, atol=1e-9)
    np.testing.assert_allclose(ours.loadings_, theirs.x_loadings_ * signs, atol=1e-9)
    np.testing.assert_allclose(ours.y_loadings_, theirs.y_loadings_[0] * signs)
    explained = theirs.y_loadings_[0] ** 2 * np.sum(scores**2, axis=0)
    vip = np.sqrt(shape[1] * theirs.x_weights_**2 @ explained / explained.sum())
    np.testing.assert_allclose(ours.vip_, vip)


@shapes
def test_principal_components_agree_with_scikit_learn(shape):
    X, y = simulate(*shape)
    ours = PCR(n_components=4).fit(X, y)
    theirs = PCA(4, svd_solver="full").fit(stats.zscore(X))
    signs = np.sign(y @ theirs.transform(stats.zscore(X)))
    for matrix in (ours.directions_, ours.rotations_, ours.loadings_):
        np.testing.assert_allclose(matrix, theirs.components_.T * signs, atol=1e-9)
    np.testing.assert_allclose(ours.x_variance_, theirs.explained_variance_ratio_)


@both
@shapes
def test_t2_and_q_follow_their_definitions(method, shape):
    X, y = simulate(*shape)
    model, n = method(max_components=6).fit(X, y).at(n_components=3), len(y)
    found, scores, Z = model.diagnostics(X), model.transform(X), stats.zscore(X)
    residuals = Z - scores @ np.linalg.lstsq(scores, Z)[0]
    t2 = np.sum(scores @ np.linalg.inv(np.cov(scores.T)) * scores, axis=1)
    np.testing.assert_allclose(found["t2"], t2)
    np.testing.assert_allclose(found["q"], np.sum(residuals**2, axis=1))
    limit = 3 * (n * n - 1) / (n * (n - 3)) * stats.f.ppf(0.95, 3, n - 3)
    np.testing.assert_allclose(found["t2_limit"], limit)
    mean, variance = found["q"].mean(), found["q"].var(ddof=0)
    if shape[1] < n:
        variance = 2 * np.sum((residuals.T @ residuals / n) ** 2)
    limit = stats.gamma.ppf(0.95, mean**2 / variance, scale=variance / mean)
    np.testing.assert_allclose(found["q_limit"], limit * (n + 4) / (n - 4))


@both
@pytest.mark.parametrize("shape", [(500, 20), (150, 400)])
def test_limits_hold_about_their_share_of_new_rows(method, shape):
    (n, p), random = shape, np.random.default_rng(0)
    shares = []
    for _ in range(10):  # The level is an average over training sets.
        hidden = random.normal(size=(n + 500, 3))
        X = hidden @ random.normal(size=(3, p)) + random.normal(size=(n + 500, p))
        y = hidden[:n].sum(axis=1) + random.normal(size=n)
        found = method(n_components=3).fit(X[:n], y).diagnostics(X[n:])
        shares.append([np.mean(found[name] > found[f"{name}_limit"]) for name in ("t2", "q")])
    assert all(0.02 < share < 0.09 for share in np.mean(shares, axis=0))


@both
def test_a_spiked_spectrum_stands_out_and_a_gap_gives_nan(method):
    frame = table("gasoline.csv")
    model = method("octane ~ .", n_components=4).fit(frame)
    new = frame.iloc[[20, 21, 22]].copy()
    new.loc[21, "nm1300"] += 0.2
    new.loc[22, "nm1300"] = np.nan
    found = model.diagnostics(new, level=0.99)
    assert found["unusual"].to_dict() == {20: False, 21: True, 22: False}
    assert found.loc[22, ["t2", "q"]].isna().all()
    assert np.isnan(model.transform(new)).all(axis=1).tolist() == [False, False, True]


@both
def test_rounding_is_not_unusual_when_no_residual_is_left(method):
    X, y = simulate(100, 5)
    found = method(n_components=5).fit(X, y).diagnostics(X)
    assert (found["q"] < found["q_limit"]).all()


def test_refusals():
    X, y = simulate(30, 4)
    with pytest.raises(ParsimonError, match="no components"):
        Latent(OLS().fit(X, y).model_)
    with pytest.raises(ParsimonError, match="between 0 and 1"):
        PLS().fit(X, y).diagnostics(X, level=95)
