from functools import partial

import numpy as np
from sklearn.linear_model import ElasticNetCV, RidgeCV, enet_path
from sklearn.model_selection import PredefinedSplit

from benchmarks.peers.shared import (
    Data,
    Scaled,
    Task,
    cv_task,
    path_task,
    plain_penalty,
    standardize,
)

PACKAGE = "scikit-learn"


def _solve(scaled: Scaled, alphas: np.ndarray, ratio: float, **options: object) -> np.ndarray:
    options |= {"alphas": alphas, "l1_ratio": ratio, "copy_X": False, "check_input": False}
    return enet_path(scaled.Z, scaled.y, **options)[1].T


def _solve_gram(scaled: Scaled, alphas: np.ndarray, ratio: float) -> np.ndarray:
    Z = scaled.Z
    return _solve(scaled, alphas, ratio, precompute=Z.T @ Z, Xy=scaled.y @ Z)


def _solve_sparse(scaled: Scaled, alphas: np.ndarray, ratio: float) -> np.ndarray:
    centring = {"X_offset": scaled.means, "X_scale": scaled.scales}
    # Its tolerance is half the relative gap.
    return _solve(scaled, alphas, ratio, precompute=False, tol=4.9e-6, max_iter=10**5, **centring)


def path(data: Data) -> Task:
    n, p = data.X.shape
    naive = partial(_solve, precompute=False)
    return path_task(data, {"precompute": _solve_gram} if n > p else {"naive": naive})


def sparse_path(data: Data) -> Task:
    return path_task(data, {"tol 4.9e-6": _solve_sparse})


def cv(data: Data) -> Task:
    """Its own estimator is standardized once, where the others do so in each fold."""
    X, tall = np.asfortranarray(data.X), data.X.shape[0] > data.X.shape[1]

    def call() -> dict:
        scaled = standardize(X, data.y)
        alphas, ratio = plain_penalty(data.lam, data.l1_ratio, data.y)
        options = {"cv": PredefinedSplit(data.folds), "precompute": tall, "n_jobs": data.jobs}
        model = ElasticNetCV(alphas=alphas, l1_ratio=ratio, copy_X=False, **options)
        model.fit(scaled.Z, scaled.y)
        return scaled.original(model.coef_[None]) | {"cv": model.mse_path_.mean(axis=1)}

    loop, read = cv_task(data, {"loop over enet_path": _solve_gram} if tall else {})
    return loop | {"ElasticNetCV": call}, read


def ridge(data: Data) -> Task:
    def call() -> RidgeCV:
        scaled = standardize(data.X, data.y)
        alphas = len(data.y) * data.lam / data.y.std()
        return RidgeCV(alphas, store_cv_results=True).fit(scaled.Z, scaled.y)

    return {"RidgeCV": call}, lambda fit: {"loo": fit.cv_results_.mean(axis=0)}
