"""Textbook PCR and PLS, which deflate the whole matrix and share no code with the library."""

import numpy as np


def plain_fit(name, X, Y, count, weights=None, standardize=True, intercept=True):
    """Coefficients (points by responses by columns) and intercepts, from no components on."""
    precise = np.longdouble
    X, Y = np.asarray(X, precise), np.asarray(Y, precise).reshape(len(X), -1)
    shares = np.ones(len(X), precise) if weights is None else np.asarray(weights, precise)
    shares = shares / shares.sum()
    scale = np.sqrt(shares @ (X - shares @ X) ** 2) if standardize else 1
    x_mean, y_mean = intercept * (shares @ X), intercept * (shares @ Y)
    A, B = (X - x_mean) / scale * np.sqrt(shares)[:, None], (Y - y_mean) * np.sqrt(shares)[:, None]
    steps = (_pcr_steps if name == "pcr" else _pls_steps)(A, B, count)
    coef = np.cumsum([np.zeros((Y.shape[1], X.shape[1])), *steps], axis=0) / scale
    return coef.astype(float), (y_mean - coef @ x_mean).astype(float)


def _pcr_steps(A, B, count):
    left, singular, right = np.linalg.svd(A.astype(float), full_matrices=False)
    return [np.outer(left[:, k] @ B, right[k]) / singular[k] for k in range(count)]


def _pls_steps(A, B, count):
    directions, scores, rotations, loadings = [], [], [], []
    for _ in range(count):
        products = A.T @ B
        blend = np.linalg.svd(products.astype(float), full_matrices=False)[2][0]
        direction = _orthonormal(products @ blend, directions)
        score = _orthonormal(A @ direction, scores)
        loading, gain = score @ A, score @ B
        earlier = sum(r * (p @ direction) for r, p in zip(rotations, loadings, strict=True))
        rotations.append((direction - earlier) / (loading @ direction))
        loadings.append(loading)
        A, B = A - np.outer(score, loading), B - np.outer(score, gain)
        yield np.outer(gain, rotations[-1])


def _orthonormal(vector, basis):
    for earlier in basis * 2:
        vector = vector - earlier * (earlier @ vector)
    basis.append(vector / np.sqrt(vector @ vector))
    return basis[-1]


def assert_close(found, expected, tolerance=1e-8):
    """Each point of a path agrees, relative to its largest entry."""
    expected = np.asarray(expected)
    found = np.reshape(found, expected.shape)
    for point, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        assert np.abs(ours - theirs).max() <= tolerance * np.abs(theirs).max(), f"point {point}"
