"""Effective degrees of freedom: the trace of the derivative of the fit with respect to y.

On the columns that are neither zero nor at a limit this is `trace(G (G + C)^-1)`, for their Gram
matrix G and the curvature C of the penalty (Zou, Hastie and Tibshirani, 2007; Vaiter et al., 2017).
For the lasso C is zero, and the trace is their number.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import pinvh

from parsimon.arrays import Floats, Mask
from parsimon.kernels.active_set import LOWER, UPPER
from parsimon.methods.penalized.likelihood import LikelihoodSet
from parsimon.methods.penalized.penalty import Penalty
from parsimon.methods.penalized.working_set import WorkingSet, dense

MOST_COLUMNS = 2000


@dataclass(eq=False)
class DeferredFreedom:
    """Each point takes a factorization, so it waits until someone asks."""

    gram: Floats
    penalty: Penalty
    lams: Floats
    coefs: Floats
    inside: Mask
    known: dict[int, float] = field(default_factory=dict)

    def __call__(self, point: int) -> float:
        if point not in self.known:
            free = np.flatnonzero(self.inside[point])
            curvature = self.penalty.take(free).curvature(self.coefs[point, free], self.lams[point])
            self.known[point] = _trace(self.gram[np.ix_(free, free)], curvature)
        return self.known[point]

    def lower_bounds(self) -> Floats:
        """By the Cauchy-Schwarz inequality, with a diagonal that dominates the curvature."""
        inside, penalty = self.inside.astype(float), self.penalty
        bend = np.broadcast_to(penalty.l2, inside.shape)
        if penalty.block_of is not None:
            bend = bend + penalty.l1 / np.where(self.inside, penalty.lengths(self.coefs), 1.0)
        diagonal, bend = self.gram.diagonal(), bend * self.lams[:, None]
        trial = inside / np.maximum(diagonal + bend, 1e-300)
        reach = trial @ diagonal
        cost = np.sum((trial @ self.gram**2 + trial * bend * diagonal) * trial, axis=1)
        return reach**2 / np.maximum(cost, 1e-300) * (1 - 1e-9)


def _trace(gram: Floats, curvature: Floats) -> float:
    try:
        return float(np.trace(np.linalg.solve(gram + curvature, gram)))
    except np.linalg.LinAlgError:
        return float(np.sum(pinvh(gram + curvature) * gram))


def freedom(
    working: WorkingSet, lams: Floats, coefs: Floats, needed: bool
) -> Floats | DeferredFreedom:
    """The degrees of freedom of each point; NaN if they need the rows and are not `needed`."""
    penalty, leading = working.penalty, working.leading
    inside = penalty.lengths(coefs) > 0
    inside &= (penalty.table[LOWER] < coefs) & (coefs < penalty.table[UPPER])
    inside[:, :leading] = False
    if penalty.block_of is None and not penalty.l2.any():
        return inside.sum(axis=1).astype(float)
    used = np.flatnonzero(inside.any(axis=0))
    if not isinstance(working, LikelihoodSet) and len(used) <= MOST_COLUMNS:
        if working.gram is None:
            gram = dense(working.columns[used] @ working.columns[used].T)
        else:
            gram = working.gram[np.ix_(used, used)]
        if working.means.any():
            gram -= np.outer(working.means[used], working.means[used])
        return DeferredFreedom(gram, penalty.take(used), lams, coefs[:, used], inside[:, used])
    if not needed or min(len(used), working.problem.n) > MOST_COLUMNS:
        return np.full(len(lams), np.nan)
    return np.array(
        [_from_rows(working, *point) for point in zip(lams, coefs, inside, strict=True)]
    )


def _from_rows(working: WorkingSet, lam: float, coef: Floats, inside: Mask) -> float:
    working.run.report(f"Finding the degrees of freedom at lam={lam:.3g}")
    free, roots = np.flatnonzero(inside), working.problem.rows.roots
    columns = dense(working.columns[free])
    if isinstance(working, LikelihoodSet):
        spread = np.sqrt(working.variance(coef))
        columns, roots = columns * spread, roots * spread
    if working.leading:
        columns = columns - np.outer(columns @ roots / (roots @ roots), roots)
    penalty = working.penalty.take(free)
    if len(free) > len(roots) and penalty.block_of is None:
        # The same trace from an n x n matrix. A free column acts as one with next to no ridge.
        columns = columns / np.sqrt(lam * np.maximum(penalty.l2, 1e-8 * penalty.l2.max()))[:, None]
        return _trace(columns.T @ columns, np.eye(len(roots)))
    return _trace(columns @ columns.T, penalty.curvature(coef[free], lam))
