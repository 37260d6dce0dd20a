"""Optimality of a penalized fit, from its definition. Nothing here comes from parsimon."""

import numpy as np


def standardized(X, y, weights=None, standardize=True):
    w = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    w = w / w.sum()
    centred = X - w @ X
    scale = np.sqrt(w @ centred**2) if standardize else np.ones(X.shape[1])
    y_scale = np.sqrt(w @ (y - w @ y) ** 2) if standardize else 1.0
    return w, centred / scale, scale, y_scale


def relative_gaps(X, y, lams, coefs, l1_ratio=1.0, weights=None, standardize=True):
    """(primal - dual) / null objective, with the rescaled residual as the dual point."""
    w, Z, scale, y_scale = standardized(X, y, weights, standardize)
    y = y - w @ y
    gaps = []
    for lam, coef in zip(lams, coefs, strict=True):
        c = coef * scale
        l1, l2 = lam * l1_ratio, lam * (1 - l1_ratio) / y_scale
        residual = y - Z @ c
        gradient = (w * residual) @ Z
        squares = w @ residual**2 + l2 * c @ c
        primal = squares / 2 + l1 * np.abs(c).sum()
        if l1 == 0:
            dual = (w * residual) @ (y - residual / 2) - gradient @ gradient / (2 * l2)
        else:
            shrink = min(1, l1 / np.abs(gradient - l2 * c).max())
            dual = shrink * (w * residual) @ y - shrink**2 * squares / 2
        gaps.append((primal - dual) / (w @ y**2 / 2))
    return np.array(gaps)


def violation(X, y, lam, intercept, coef, l1_ratio=1.0, *, mean=None, factors=1.0, limits=None):
    """The worst breach of the optimality conditions, on standardized columns."""
    w, Z, scale, y_scale = standardized(X, y)
    eta = intercept + X @ coef
    residual = y - (eta if mean is None else mean(eta))
    ridge = lam * (1 - l1_ratio) * factors / (y_scale if mean is None else 1)
    gradient = (w * residual) @ Z - ridge * coef * scale
    price = lam * l1_ratio * factors
    lower, upper = (-np.inf, np.inf) if limits is None else limits
    assert np.all((lower - 1e-12 <= coef) & (coef <= upper + 1e-12))
    gain_up = np.where(coef < upper - 1e-12, gradient - np.where(coef >= 0, price, -price), 0)
    gain_down = np.where(coef > lower + 1e-12, -gradient - np.where(coef <= 0, price, -price), 0)
    return max(gain_up.max(), gain_down.max(), abs(w @ residual))


def logistic(eta):
    return 1 / (1 + np.exp(-eta))
