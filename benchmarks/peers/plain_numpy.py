import numpy as np

from benchmarks.peers.shared import Data, Task, standardize

PACKAGE = "numpy"


def ridge(data: Data) -> Task:
    """Leave-one-out errors from one eigendecomposition, and the winner's coefficients."""
    n, p = data.X.shape

    def call() -> dict:
        scaled = standardize(data.X, data.y)
        Z, y = scaled.Z, scaled.y
        values, vectors = np.linalg.eigh(Z.T @ Z if n > p else Z @ Z.T)
        inverse = 1 / (values[:, None] + n * data.lam / y.std())
        basis, shrink = (Z @ vectors, inverse) if n > p else (vectors, values[:, None] * inverse)
        projected = y @ basis
        residuals = y[:, None] - basis @ (shrink * projected[:, None])
        residuals /= 1 - 1 / n - basis**2 @ shrink
        loo = np.einsum("ij,ij->j", residuals, residuals) / n
        solution = vectors @ (inverse[:, loo.argmin()] * projected)
        return scaled.original(solution if n > p else solution @ Z) | {"loo": loo}

    return {"eigendecomposition": call}, dict


def _cross_product(data: Data) -> Task:
    """The yardstick for whole fits to tall data."""
    return {"X.T @ X": lambda: data.X.T @ data.X}, lambda _: {}


fit = compare = _cross_product
