"""The singular value decomposition of the rescaled predictors, for ridge and for components."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from parsimon.arrays import Floats
from parsimon.problem.problem import Problem
from parsimon.problem.roots import ALIAS_TOLERANCE, SAFE_EIGENVALUE

GRADED = 1e6
"""Columns whose lengths differ by more than this need a slower decomposition."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`A = U diag(sqrt(values)) V'` up to the numerical rank, largest value first.

    `projections` is `U'y`, a column per response, and `rest` is the RSS that all the components
    leave. `V'` is `mixing @ basis`, so that a wide one need never be formed. `left` is U, if the
    rows of A are the problem's own, and `products` is `A A'` if the decomposition is of that.
    """

    values: Floats
    projections: Floats
    rest: Floats
    basis: Floats
    mixing: Floats | None = None
    left: Floats | None = None
    products: Floats | None = None

    def leading(self, count: int) -> Floats:
        """The first rows of `V'`, which must not be written to."""
        return self.basis[:count] if self.mixing is None else self.mixing[:count] @ self.basis

    def combine(self, amounts: Floats) -> Floats:
        """`amounts @ V'`; with fewer amounts than components, the leading ones are meant."""
        count = amounts.shape[-1]
        if self.mixing is None:
            return amounts @ self.basis[:count]
        return (amounts @ self.mixing[:count]) @ self.basis


def spectrum(problem: Problem, stretch: Floats, free: Floats | None = None) -> Spectrum:
    """The spectrum of `A = Z * stretch`, shared by all methods that ask for the same one.

    `free` has orthonormal columns, in the rows of `stand_in(problem)`, to project out first.
    """
    if free is not None or not problem.tall:
        return _of_rows(problem, stretch, free)  # Not kept: it may hold a copy of the data.
    found: Spectrum = problem.remember(
        ("spectrum", stretch.tobytes()),
        lambda: _of_gram(problem, stretch) or _of_rows(problem, stretch, None),
    )
    return found


def stand_in(problem: Problem) -> tuple[Floats, Floats]:
    """Fresh copies of the fewest rows that have the cross-products of Z and y."""
    if problem.tall:
        return problem.root.x.copy(), problem.root.y.copy()
    return problem.columns(), problem.y.copy()


def _of_gram(problem: Problem, stretch: Floats) -> Spectrum | None:
    p = problem.p
    values, vectors = np.linalg.eigh(problem.gram * stretch * stretch[:, None])
    rank = int(np.count_nonzero(stretch * problem.norm[:p]))
    if not _is_safe(values, rank):
        return None
    values, basis = values[::-1][:rank], np.ascontiguousarray(vectors.T[::-1][:rank])
    projections = basis @ (problem.cross[:p, p:] * stretch[:, None]) / np.sqrt(values)[:, None]
    rest = problem.cross.diagonal()[p:] - np.sum(projections**2, axis=0)
    return Spectrum(values, projections, rest, basis) if rest.min() > SAFE_EIGENVALUE else None


def _of_rows(problem: Problem, stretch: Floats, free: Floats | None) -> Spectrum:
    matrix, y = stand_in(problem)
    if (stretch != np.sign(problem.norm[: problem.p])).any():
        matrix *= stretch
    rank = problem.n - problem.intercept
    if free is not None:
        matrix -= free @ (free.T @ matrix)
        y -= free @ (free.T @ y)
        rank -= free.shape[1]
    products = None if problem.tall else matrix @ matrix.T
    values, left = (None, None) if products is None else np.linalg.eigh(products)
    if values is not None and left is not None and _is_safe(values, rank):
        values, left = values[::-1][:rank], np.ascontiguousarray(left[:, ::-1][:, :rank])
        basis, mixing = matrix, (left / np.sqrt(values)).T
    else:
        left, values, basis = singular_triplets(matrix, stretch, problem.noise[: problem.p], rank)
        mixing = products = None
    projections = left.T @ y
    rest = np.sum((y - left @ projections) ** 2, axis=0)
    return Spectrum(
        values, projections, rest, basis, mixing, None if problem.tall else left, products
    )


def column_blur(stretch: Floats, noise: Floats) -> Floats:
    """The length below which a part of each column of A is taken for rounding error."""
    return stretch * np.maximum(noise, ALIAS_TOLERANCE / 10)


def singular_triplets(
    matrix: Floats, stretch: Floats, noise: Floats, most: int
) -> tuple[Floats, Floats, Floats]:
    """U, the squared singular values and V' of `matrix`, for its real directions only."""
    # Long columns go first and, if wide, become rows: short ones then keep their digits.
    lengths = stretch * matrix.any(axis=0)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    graded = len(order) > 0 and lengths[order[0]] > GRADED * lengths[order[-1]]
    if len(order) > len(matrix):
        right, singular, left = (part.T for part in _svd(matrix.T[order], graded))
    else:
        left, singular, right = _svd(matrix[:, order], graded)
    # A direction counts if it stands above the rounding of the columns that it is made of.
    real = np.flatnonzero(singular > np.abs(right) @ column_blur(stretch, noise)[order])[:most]
    basis = np.zeros((len(real), len(stretch)))
    basis[:, order] = right[real]
    return left[:, real], singular[real] ** 2, basis


def _svd(tall: Floats, graded: bool) -> tuple[Floats, Floats, Floats]:
    if not graded:
        return np.linalg.svd(tall, full_matrices=False)
    # The usual algorithm errs by a share of the largest value; Jacobi's by a share of each.
    singular, left, right, work, _, failed = lapack.dgejsv(tall, joba=2, jobp=0)
    if failed:
        raise np.linalg.LinAlgError("SVD did not converge")
    return left, singular * (work[0] / work[1]), right.T


def _is_safe(ascending: Floats, rank: int) -> bool:
    return rank > 0 and bool(ascending[-rank] > SAFE_EIGENVALUE * ascending[-1])
