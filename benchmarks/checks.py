"""Accuracy, from the data and a contender's answer alone. Nothing here imports parsimon.

Each checker takes a case's data and returns a function from an answer to named figures.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, logit, xlogy

from benchmarks.case import Check
from benchmarks.exchange import Values

POINTS_AT_ONCE = 20


class Family(NamedTuple):
    """A loss `cumulant(eta) - y eta`, and the convex conjugate of its cumulant."""

    cumulant: Callable
    conjugate: Callable
    mean: Callable
    variance: Callable
    link: Callable


FAMILIES = {
    "gaussian": Family(
        lambda eta: eta**2 / 2, lambda mu: mu**2 / 2, np.positive, np.ones_like, np.positive
    ),
    "binomial": Family(
        lambda eta: np.logaddexp(0, eta),
        lambda mu: xlogy(mu, mu) + xlogy(1 - mu, 1 - mu),
        expit,
        lambda mu: mu * (1 - mu),
        logit,
    ),
    "poisson": Family(np.exp, lambda mu: xlogy(mu, mu) - mu, np.exp, np.positive, np.log),
}


class Columns:
    """The penalty's norm: the sum over groups of sqrt(size) times the spread of their fit."""

    def __init__(self, X: np.ndarray, size: int) -> None:
        n = X.shape[0]
        self.size = size
        if sparse.issparse(X):
            covariance = (X.power(2).mean(axis=0) - X.mean(axis=0) ** 2).reshape(-1, 1, 1)
        else:
            blocks = (X - X.mean(axis=0)).reshape(n, -1, size)
            covariance = np.einsum("ngi,ngj->gij", blocks, blocks) / n
        self.covariance = covariance
        self.inverse = np.linalg.inv(np.where(covariance.any(axis=2, keepdims=True), covariance, 1))

    def _lengths(self, rows: np.ndarray, metric: np.ndarray) -> np.ndarray:
        grouped = rows.reshape(len(rows), -1, self.size)
        return np.sqrt(np.einsum("kgi,gij,kgj->kg", grouped, metric, grouped))

    def norm(self, coef: np.ndarray) -> np.ndarray:
        return np.sqrt(self.size) * self._lengths(coef, self.covariance).sum(axis=1)

    def dual_norm(self, gradient: np.ndarray) -> np.ndarray:
        return self._lengths(gradient, self.inverse).max(axis=1) / np.sqrt(self.size)


def _relative_gaps(
    data: Values, columns: Columns, lam: np.ndarray, coef: np.ndarray, intercept: np.ndarray
) -> np.ndarray:
    X, y, family = data["X"], data["y"], FAMILIES[data["family"]]
    l1, l2 = lam * data["l1_ratio"], lam * (1 - data["l1_ratio"]) / y.std()
    eta = coef @ X.T + intercept[:, None]
    ridge_gradient = l2[:, None] * coef * np.einsum("gii->gi", columns.covariance).ravel()
    ridge_penalty = (ridge_gradient * coef).sum(axis=1) / 2
    loss = (family.cumulant(eta) - y * eta).mean(axis=1)
    primal = loss + l1 * columns.norm(coef) + ridge_penalty

    mu = family.mean(eta)
    for _ in range(2):  # A dual point must sum to zero: take Newton steps in the intercept.
        eta += ((y - mu).sum(axis=1) / family.variance(mu).sum(axis=1))[:, None]
        mu = family.mean(eta)
    scale = l1 / np.maximum(l1, columns.dual_norm((y - mu) @ X / len(y) - ridge_gradient))
    dual = -family.conjugate(y - scale[:, None] * (y - mu)).mean(axis=1) - scale**2 * ridge_penalty

    null = family.link(y.mean())
    return (primal - dual) / (family.cumulant(null) - y * null + family.conjugate(y)).mean()


def duality_gap(data: Values) -> Check:
    """The worst (primal - dual)/(null objective) of a path, or that of the point CV chose."""
    width = data["X"].shape[1]
    columns = Columns(data["X"], data["group_size"])

    def check(answer: Values) -> Values:
        lam = data["lam"][[answer["cv"].argmin()]] if "cv" in answer else data["lam"]
        if len(answer["coef"]) < len(lam):
            return {"points solved": len(answer["coef"]), "gap": 1.0}
        support = answer.get("support", np.arange(width)).astype(int)
        gaps = []
        for start in range(0, len(lam), POINTS_AT_ONCE):
            part = slice(start, start + POINTS_AT_ONCE)
            coef = np.zeros((len(lam[part]), width))
            coef[:, support] = answer["coef"][part]
            gaps.extend(_relative_gaps(data, columns, lam[part], coef, answer["intercept"][part]))
        figures = {"gap": float(np.abs(gaps).max())}
        return figures | ({"CV error": answer["cv"].min()} if "cv" in answer else {})

    return check


def _standardized(X: np.ndarray, training: np.ndarray) -> np.ndarray:
    return (X - training.mean(axis=0)) / training.std(axis=0)


def _difference(values: np.ndarray, expected: np.ndarray) -> float:
    return float(np.abs(values / expected - 1).max())


def leave_one_out(data: Values) -> Check:
    """The distance from ridge's hat matrix, solved directly at three penalties."""
    Z, y = _standardized(data["X"], data["X"]), data["y"] - data["y"].mean()
    n, p = Z.shape
    if n < p:
        Z = linalg.qr(Z.T, mode="r")[0][:n].T  # Fewer columns, and the same Z Z'.
    points, gram, expected = [0, len(data["lam"]) // 2, -1], Z.T @ Z, []
    for penalty in n * data["lam"][points] / y.std():
        half = Z @ linalg.inv(linalg.cholesky(gram + penalty * np.eye(len(gram))))
        leverage = 1 / n + np.einsum("ij,ij->i", half, half)
        expected.append(np.mean(((y - half @ (y @ half)) / (1 - leverage)) ** 2))
    return lambda answer: {"LOO off by": _difference(answer["loo"][points], np.array(expected))}


def _directions(Z: np.ndarray, y: np.ndarray, count: int, method: str) -> np.ndarray:
    """Columns whose first k span the coefficients of the model with k components."""
    wide = Z.shape[0] < Z.shape[1]
    gram = Z @ Z.T if wide else Z.T @ Z
    if method == "PCR":
        basis = np.linalg.eigh(gram)[1][:, : -count - 1 : -1]
    else:  # PLS is least squares on a Krylov space.
        basis = (y if wide else y @ Z)[:, None]
        for _ in range(count - 1):
            basis = np.linalg.qr(basis)[0]
            basis = np.column_stack([basis, gram @ basis[:, -1]])
    return np.linalg.qr(Z.T @ basis if wide else basis)[0]


def component_error(data: Values) -> Check:
    """The distance from the CV errors of a plain loop over the folds."""
    X, y, count = data["X"], data["y"], data["count"]
    expected = np.zeros(count)
    for fold in np.unique(data["folds"]):
        held = data["folds"] == fold
        rows, centre = X[~held], y[~held].mean()
        Z, target = _standardized(rows, rows), y[~held] - centre
        directions = _directions(Z, target, count, data["method"])
        scores = Z @ directions
        inverse = linalg.inv(linalg.cholesky(scores.T @ scores))
        steps = _standardized(X[held], rows) @ directions @ inverse * (target @ scores @ inverse)
        expected += ((y[held, None] - centre - steps.cumsum(axis=1)) ** 2).sum(axis=0) / len(y)
    return lambda answer: {"CV off by": _difference(answer["cv"], expected)}


def rss_by_size(data: Values) -> Check:
    """The RSS of each subset in `which`, a row for each size from 1, by least squares."""

    def check(answer: Values) -> Values:
        used = answer["which"].any(axis=0)
        X, y = data["X"][:, used], data["y"] - data["y"].mean()
        Z = _standardized(X, X)
        gram, products = Z.T @ Z, y @ Z
        coef = np.zeros((len(answer["which"]), len(gram)))
        for row, inside in zip(coef, answer["which"][:, used] != 0, strict=True):
            row[inside] = np.linalg.solve(gram[np.ix_(inside, inside)], products[inside])
        figures = {"rss": [float(f"{rss:.12g}") for rss in ((y - coef @ Z.T) ** 2).sum(axis=1)]}
        return figures | ({"sizes proven": answer["proven"]} if "proven" in answer else {})

    return check


def final_model(data: Values) -> Check:
    """The size and AIC, as R's `step` defines it, of the columns in `which`."""
    y, family = data["y"], FAMILIES[data["family"]]

    def check(answer: Values) -> Values:
        X = np.column_stack([np.ones(len(y)), data["X"][:, answer["which"] != 0]])
        eta = np.zeros(len(y))
        for _ in range(12):  # Newton's method.
            mu = family.mean(eta)
            eta += X @ np.linalg.solve(X.T * family.variance(mu) @ X, (y - mu) @ X)
        fit = 2 * (family.cumulant(eta) - y * eta + family.conjugate(y)).sum()
        if data["family"] == "gaussian":
            fit = len(y) * np.log(fit / len(y))
        return {"size": X.shape[1] - 1, "AIC": fit + 2 * X.shape[1]}

    return check


def as_reported(data: Values) -> Check:
    """The contender's own figures, to be read beside those of the others."""
    return lambda answer: {
        name.replace("_", " "): np.asarray(value).item() for name, value in sorted(answer.items())
    }
