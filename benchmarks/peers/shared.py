"""What Python peers need around their solvers to solve the same problem. It counts as their time.

They solve RSS/(2n) + alpha (ratio |c|_1 + (1 - ratio) |c|^2 / 2) on standardized columns.
"""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

Data = SimpleNamespace
Task = tuple[dict[str, Callable[[], Any]], Callable[[Any], dict[str, Any]]]
"""Calls by setting, and the reader of what they return."""


class Scaled(NamedTuple):
    Z: Any
    """Centred only if dense."""
    y: np.ndarray
    means: np.ndarray
    scales: np.ndarray
    y_mean: float

    def original(self, coef: Any) -> dict[str, np.ndarray]:
        """From standardized coefficients, points by columns."""
        coef = (coef.toarray() if sparse.issparse(coef) else coef) / self.scales
        return {"coef": coef, "intercept": self.y_mean - coef @ self.means}


def standardize(X: Any, y: np.ndarray) -> Scaled:
    """With one copy of X, in the order that it came in."""
    n = len(y)
    means = np.ones(n) @ X / n
    if sparse.issparse(X):
        scales = np.sqrt(np.ones(n) @ X.power(2) / n - means**2)
        scales[scales == 0] = 1
        Z = X.copy()
        Z.data /= np.repeat(scales, np.diff(Z.indptr))
    else:
        Z = X - means
        scales = np.sqrt(np.einsum("ij,ij->j", Z, Z) / n)
        Z *= 1 / scales
    return Scaled(Z, y - y.mean(), means, scales, y.mean())


def plain_penalty(lam: np.ndarray, l1_ratio: float, y: np.ndarray) -> tuple[np.ndarray, float]:
    """(alphas, ratio) for parsimon's and glmnet's penalty, whose ridge part is over sd(y)."""
    factor = l1_ratio + (1 - l1_ratio) / y.std()
    return lam * factor, l1_ratio / factor


def _fit(solve: Callable, X: Any, y: np.ndarray, lam: np.ndarray, l1_ratio: float) -> dict:
    scaled = standardize(X, y)
    return scaled.original(solve(scaled, *plain_penalty(lam, l1_ratio, y)))


def _by_column(X: Any) -> Any:
    return X if sparse.issparse(X) else np.asfortranarray(X)


def path_task(data: Data, solvers: dict[str, Callable]) -> Task:
    """Each solver takes (scaled, alphas, ratio) and gives standardized coefficients."""
    problem = _by_column(data.X), data.y, data.lam, data.l1_ratio
    return {name: partial(_fit, solve, *problem) for name, solve in solvers.items()}, dict


def _fold_errors(solve: Callable, X: Any, y: np.ndarray, held: np.ndarray, *grid: Any) -> Any:
    training = X.T.compress(~held, axis=1).T  # Stays in Fortran order.
    fit = _fit(solve, training, y[~held], *grid)
    return ((y[held, None] - X[held] @ fit["coef"].T - fit["intercept"]) ** 2).sum(axis=0)


def cv_task(data: Data, solvers: dict[str, Callable]) -> Task:
    """A loop over the folds, for peers whose own cannot take given folds and a given grid."""
    X, y = _by_column(data.X), data.y

    def call(solve: Callable) -> dict:
        errors = Parallel(data.jobs)(
            delayed(_fold_errors)(solve, X, y, data.folds == fold, data.lam, data.l1_ratio)
            for fold in np.unique(data.folds)
        )
        cv = sum(errors) / len(y)
        fit = _fit(solve, X, y, data.lam[: cv.argmin() + 1], data.l1_ratio)
        return {name: values[-1:] for name, values in fit.items()} | {"cv": cv}

    return {name: partial(call, solve) for name, solve in solvers.items()}, dict
