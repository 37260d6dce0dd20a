from collections.abc import Callable
from functools import partial
from typing import Any

import adelie
import numpy as np

from benchmarks.peers.shared import Data, Scaled, Task, cv_task, path_task

PACKAGE = "adelie"
WHOLE_PATH = {"early_exit": False, "progress_bar": False}


def _naive(scaled: Scaled, alphas: np.ndarray, ratio: float, **options: Any) -> Any:
    options |= {"lmda_path": alphas, "alpha": ratio, **WHOLE_PATH}
    return adelie.grpnet(scaled.Z, adelie.glm.gaussian(scaled.y), **options).betas


def _covariance(scaled: Scaled, alphas: np.ndarray, ratio: float, **options: Any) -> Any:
    Z, n = scaled.Z, len(scaled.y)
    options |= {"lmda_path": alphas, "alpha": ratio, **WHOLE_PATH}
    return adelie.gaussian_cov((Z.T @ Z / n).T, scaled.y @ Z / n, **options).betas


def _solvers(data: Data, **options: Any) -> dict[str, Callable]:
    n, p = data.X.shape
    solvers = ({"covariance": _covariance} if n > p else {}) | {"naive": _naive}
    options["n_threads"] = data.threads
    return {name: partial(solve, **options) for name, solve in solvers.items()}


def path(data: Data) -> Task:
    return path_task(data, _solvers(data))


def cv(data: Data) -> Task:
    return cv_task(data, _solvers(data))


def sparse_path(data: Data) -> Task:
    def solve(scaled: Scaled, alphas: np.ndarray, ratio: float, tol: float) -> Any:
        wrapped = scaled._replace(Z=adelie.matrix.sparse(scaled.Z, n_threads=data.threads))
        return _naive(wrapped, alphas, ratio, tol=tol, n_threads=data.threads, max_iters=10**7)

    tolerances = 10.0 ** -np.arange(11, 17)
    return path_task(data, {f"tol {tol:g}": partial(solve, tol=tol) for tol in tolerances})


def group_path(data: Data) -> Task:
    """The usual group lasso, on columns made orthonormal within each group."""
    X, y, size = np.asfortranarray(data.X), data.y, int(data.group_size)
    n, p = X.shape

    def call(solve: Callable) -> dict:
        means = np.ones(n) @ X / n
        blocks = (X - means).T.reshape(-1, size, n)
        whiten = np.linalg.inv(np.linalg.cholesky(blocks @ blocks.transpose(0, 2, 1) / n))
        scaled = Scaled((whiten @ blocks).reshape(p, n).T, y - y.mean(), means, 1.0, y.mean())
        coef = solve(scaled, data.lam, 1.0).toarray().reshape(len(data.lam), -1, size)
        return scaled.original((coef.transpose(1, 0, 2) @ whiten).transpose(1, 0, 2).reshape(-1, p))

    solvers = _solvers(data, groups=np.arange(0, p, size))
    return {name: partial(call, solve) for name, solve in solvers.items()}, dict
