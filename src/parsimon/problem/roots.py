"""Square roots of the cross-products: a few rows that give the same least squares fits as all."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from parsimon.arrays import Floats, Mask
from parsimon.kernels import echelon

SAFE_EIGENVALUE = 1e-8
"""Cross-products square the condition number. Above this, they keep eight digits or more."""

ALIAS_TOLERANCE = 1e-10
"""A unit column that comes this close to the span of others is taken to lie in it."""


@dataclass(frozen=True, eq=False)
class Root:
    """A matrix whose cross-products are those of `[Z y]`, in upper echelon form.

    An `aliased` column is constant, or exactly a combination of earlier ones. If `safe`, the
    other columns and y are far enough from dependence that the Gram matrix serves as well.
    """

    matrix: Floats
    aliased: Mask
    safe: bool

    @property
    def rank(self) -> int:
        return len(self.aliased) - int(np.count_nonzero(self.aliased))

    @property
    def x(self) -> Floats:
        return self.matrix[:, : len(self.aliased)]

    @property
    def y(self) -> Floats:
        return self.matrix[:, len(self.aliased) :]

    @property
    def rss(self) -> Floats:
        """The full model's standardized RSS for each response."""
        return np.sum(self.y[self.rank :] ** 2, axis=0)


def from_safe_gram(cross: Floats, p: int) -> Root | None:
    """The Cholesky factor, or None if the data is too close to dependent for it."""
    varies = cross.diagonal() > 0
    whole = bool(varies.all())
    if not varies[p:].all():
        return None
    try:
        upper = np.linalg.cholesky(cross if whole else cross[np.ix_(varies, varies)]).T
    except np.linalg.LinAlgError:
        return None
    if lapack.dpocon(upper, 1.0)[0] < SAFE_EIGENVALUE:
        return None
    if whole:
        return Root(upper, ~varies[:p], safe=True)
    matrix = np.zeros((len(upper), len(cross)))
    matrix[:, varies] = upper
    return Root(matrix, ~varies[:p], safe=True)


def from_any_gram(cross: Floats, p: int) -> Root:
    """The best that cross-products alone allow: columns within 1e-6 of a span are aliased."""
    columns, aliased = np.zeros_like(cross), np.empty(len(cross), np.bool_)
    rank = echelon.reduce_gram(cross, 1e-12, columns, aliased)
    return Root(columns[:, : max(rank, 1)].T, aliased[:p], safe=False)


def from_triangle(triangle: Floats, p: int, noise: Floats) -> Root:
    """The root for a triangular factor of unit columns, each with the given rounding noise."""
    columns, aliased = np.array(triangle.T, order="C"), np.empty(p, np.bool_)
    echelon.reduce_triangle(columns, noise, ALIAS_TOLERANCE, aliased)
    return Root(columns.T, aliased, safe=False)


def stack(blocks: Iterable[Floats]) -> Floats:
    """R from the QR of the blocks, one above the other."""
    return np.asarray(np.linalg.qr(np.vstack(list(blocks)), mode="r"))


def centred_triangle(blocks: Iterable[Floats]) -> Floats:
    """R for the blocks' other columns once their first, the intercept's, is projected out."""
    above: list[Floats] = []
    for block in blocks:
        above = [stack([*above, block])]
    triangle = above[0]
    return triangle[1:, 1:] if len(triangle) > 1 else np.zeros_like(triangle[:, 1:])
