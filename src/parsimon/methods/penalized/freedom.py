"""Effective degrees of freedom: the trace of the derivative of the fit with respect to y.

On the columns that are neither zero nor at a limit this is `trace(G (G + R)^-1)`, for their Gram
matrix G and ridge penalties R (Zou, Hastie and Tibshirani, 2007). For the lasso it is their number.
Groups are counted as if they were uncorrelated with one another (Yuan and Lin, 2006).
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import lapack, pinvh

from parsimon.arrays import Floats, Mask
from parsimon.kernels.active_set import LOWER, UPPER
from parsimon.kernels.traces import ridge_traces
from parsimon.methods.penalized.likelihood import LikelihoodSet
from parsimon.methods.penalized.working_set import WorkingSet, dense
from parsimon.threads import one_blas_thread

FEW_COLUMNS, CHEAP_INVERSE, MOST_COLUMNS = 28, 700, 2000


@dataclass(eq=False)
class DeferredFreedom:
    """Each point takes a factorization, so it waits until someone asks."""

    gram: Floats
    ridges: Floats
    inside: Mask
    known: dict[int, float] = field(default_factory=dict)

    def __call__(self, point: int) -> float:
        if point not in self.known:
            free = self.inside[point].nonzero()[0]
            self.known[point] = _trace(self.gram[free][:, free], self.ridges[point, free])
        return self.known[point]

    def lower_bounds(self) -> Floats:
        """Cheap bounds, which spare a criterion most of the factorizations.

        One is by the Cauchy-Schwarz inequality. The other has each column of the last point keep
        only the variance that the others there leave it, and is nearly exact near that point.
        """
        inside, ridges, diagonal = self.inside.astype(float), self.ridges, self.gram.diagonal()
        trial = inside / (diagonal + ridges)
        cost = np.sum((trial @ self.gram**2 + trial * ridges * diagonal) * trial, axis=1)
        bounds = (trial @ diagonal) ** 2 / np.maximum(cost, 1e-300)
        last = self.inside[-1].nonzero()[0]
        if 0 < len(last) <= CHEAP_INVERSE:
            least = ridges[-1, last]
            if (inverse := _inverse_diagonal(self.gram[last][:, last], least)) is not None:
                self.known[len(bounds) - 1] = float(len(last) - inverse @ least)
                left = np.maximum(1 / inverse - least - 1e-9, 1e-300)
                shares = inside[:, last] * left / (left + ridges[:, last])
                bounds = np.maximum(bounds, shares.sum(axis=1))
        return bounds * (1 - 1e-9)


def _inverse_diagonal(gram: Floats, ridge: Floats) -> Floats | None:
    """The diagonal of `(gram + diag(ridge))^-1`; None if that is too near singular."""
    with one_blas_thread(len(gram) > 60):  # Or SciPy's threads would fight NumPy's.
        factor, failed = lapack.dpotrf((gram + np.diag(ridge)).T, overwrite_a=True)
        if failed or factor.diagonal().min() < 1e-6:
            return None
        inverse = lapack.dtrtri(factor, overwrite_c=True)[0]
    return np.einsum("ij,ij->i", inverse, inverse)


def _trace(gram: Floats, ridge: Floats) -> float:
    if not len(gram):
        return 0.0
    if (inverse := _inverse_diagonal(gram, ridge)) is None:
        return float(np.sum(pinvh(gram + np.diag(ridge)) * gram))
    return float(len(gram) - inverse @ ridge)


def _of_groups(working: WorkingSet, lams: Floats, coefs: Floats) -> Floats:
    """A group's length is only shrunk by the ridge part; its direction by the lasso's too."""
    penalty, problem = working.penalty, working.problem
    starts, sizes = penalty.blocks[working.leading : -1], np.diff(penalty.blocks)[working.leading :]
    typical = problem.family.variance(problem.margins.mean[problem.p :])[0]
    lengths, lams = penalty.lengths(coefs)[:, starts], lams[:, None] / max(typical, 1e-12)
    along = 1 + lams * penalty.l2[starts]
    across = along + lams * penalty.l1[starts] / np.where(lengths > 0, lengths, 1.0)
    return np.sum((lengths > 0) * (1 / along + (sizes - 1) / across), axis=1)


def freedom(
    working: WorkingSet, lams: Floats, coefs: Floats, needed: bool
) -> Floats | DeferredFreedom:
    """The degrees of freedom of each point; NaN if they need the rows and are not `needed`."""
    penalty, leading = working.penalty, working.leading
    if penalty.block_of is not None:
        return _of_groups(working, lams, coefs)
    inside = coefs != 0
    inside &= (penalty.table[LOWER] < coefs) & (coefs < penalty.table[UPPER])
    inside[:, :leading] = False
    if not penalty.l2.any():
        return inside.sum(axis=1).astype(float)
    used = np.flatnonzero(inside.any(axis=0))
    if not isinstance(working, LikelihoodSet) and len(used) <= MOST_COLUMNS:
        if working.gram is None:
            gram = dense(working.columns[used] @ working.columns[used].T)
        else:
            gram = working.gram[np.ix_(used, used)]
        if working.means.any():
            gram -= np.outer(working.means[used], working.means[used])
        parts = gram, np.outer(lams, penalty.l2[used]), np.ascontiguousarray(inside[:, used])
        if len(used) > FEW_COLUMNS or lams[-1] == 0:
            return DeferredFreedom(*parts)
        ridge_traces(*parts, traces := np.empty(len(lams)))
        return traces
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
    ridge = lam * working.penalty.l2[free]
    if len(free) <= len(roots):
        return _trace(columns @ columns.T, ridge)
    # The same trace from an n x n matrix. A free column acts as one with next to no ridge.
    columns = columns / np.sqrt(np.maximum(ridge, 1e-8 * ridge.max()))[:, None]
    return _trace(columns.T @ columns, np.ones(len(roots)))
