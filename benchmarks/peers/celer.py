from functools import partial

import numpy as np
from celer import celer_path

from benchmarks.peers.shared import Data, Scaled, Task, cv_task, path_task

PACKAGE = "celer"


def _solve(scaled: Scaled, alphas: np.ndarray, ratio: float, **options: object) -> np.ndarray:
    # The defaults of its estimators, which are looser than those of `celer_path`.
    options = {"tol": 1e-4, "prune": True, "max_iter": 100} | options
    return celer_path(scaled.Z, scaled.y, "lasso", alphas=alphas, l1_ratio=ratio, **options)[1].T


def _solve_sparse(scaled: Scaled, alphas: np.ndarray, ratio: float, tol: float) -> np.ndarray:
    return _solve(scaled, alphas, ratio, tol=tol, X_offset=scaled.means, X_scale=scaled.scales)


def path(data: Data) -> Task:
    return path_task(data, {"default": _solve})


def sparse_path(data: Data) -> Task:
    tolerances = 10.0 ** -np.arange(6, 13)
    return path_task(data, {f"tol {tol:g}": partial(_solve_sparse, tol=tol) for tol in tolerances})


def cv(data: Data) -> Task:
    return cv_task(data, {"default": _solve})
