"""From a penalty and a grid to standardized solutions, with their diagnostics."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.errors import DataError
from parsimon.families import GAUSSIAN
from parsimon.methods.penalized.following import Follower, open_set
from parsimon.methods.penalized.freedom import DeferredFreedom, freedom
from parsimon.methods.penalized.penalty import Penalty
from parsimon.methods.penalized.working_set import WorkingSet
from parsimon.problem import Problem
from parsimon.problem.least_squares import least_squares
from parsimon.run import Run


@dataclass(eq=False)
class Solution:
    """Points by columns of `support`. Outside the Gaussian family y has not been standardized."""

    support: Integers
    values: Floats
    intercepts: Floats
    rss: Floats
    freedom: Floats | DeferredFreedom
    measures: dict[str, Any] = field(default_factory=dict)


def solve_path(
    follower: Follower, lams: Floats, blends: Floats | None, run: Run, need_freedom: bool
) -> Solution:
    """The solution at each of the descending `lams`, and at each of the `blends` if relaxed."""
    working = follower.working
    coefs = follower.follow(lams)
    if lams[-1] == 0:
        _unpenalized(working, coefs[-1])
    rss = gap = df = np.zeros(len(lams))
    found: Floats | DeferredFreedom = df
    if not run.in_fold:
        rss, gradients = working.misfit(coefs)
        gap = working.penalty.duality_gap(lams, coefs, gradients, rss) / working.null_objective
        found = freedom(working, lams, coefs, need_freedom)
    if blends is not None:
        coefs, found = _relaxed(working, coefs, blends, found, run)
        gap = np.repeat(gap, len(blends))
        rss = np.zeros(len(coefs)) if run.in_fold else working.misfit(coefs)[0]
    intercepts = coefs[:, : working.leading].sum(axis=1) + coefs @ working.means
    slopes = coefs[:, working.leading :]
    used = np.flatnonzero(slopes.any(axis=0))
    used = used[np.argsort(working.index[used])]
    return Solution(working.index[used], slopes[:, used], intercepts, rss, found, {"gap": gap})


def _unpenalized(working: WorkingSet, coef: Floats) -> None:
    """With no penalty, cross-products are not accurate enough: use the least squares solver."""
    if np.isnan(coef).any():
        raise DataError(
            "With lam=0 the likelihood has no maximum: the predictors separate the outcomes. "
            "Use a positive penalty."
        )
    if working.complete and not working.penalty.limited:
        fit = least_squares(working.problem, np.flatnonzero(working.penalty.usable))
        coef[:] = 0
        coef[fit.columns] = fit.values[0]


def _relaxed(
    working: WorkingSet, coefs: Floats, blends: Floats, found: Floats | DeferredFreedom, run: Run
) -> tuple[Floats, Floats]:
    """Blend each point with the unpenalized fit on its columns (Meinshausen, 2007)."""
    problem, allowed = working.problem, working.penalty.lengths(coefs) > 0
    allowed[:, : working.leading] = True
    sizes = allowed.sum(axis=1) - working.leading
    # Near saturation, or under separation, the unpenalized fit means nothing: keep the penalized.
    possible = sizes < problem.n - 2
    fresh = possible & np.append(True, (allowed[1:] != allowed[:-1]).any(axis=1))
    refits = np.vstack([coefs[:1], _refits(working, allowed[fresh], run)])
    plain = refits[np.cumsum(fresh)]
    plain = np.where((possible & np.isfinite(plain).all(axis=1))[:, None], plain, coefs)
    share = blends[None, :, None]
    blended = (share * coefs[:, None] + (1 - share) * plain[:, None]).reshape(
        len(coefs) * len(blends), -1
    )
    if isinstance(found, DeferredFreedom):
        found = np.array([found(point) for point in range(len(coefs))])
    return blended, (np.outer(found, blends) + np.outer(sizes, 1 - blends)).ravel()


def _refits(working: WorkingSet, allowed: Mask, run: Run) -> Floats:
    """Unpenalized fits, within the limits, on each row of `allowed` columns of the working set."""
    # The penalty is taken off only once the new set has the same columns in the same order.
    free = open_set(working.problem, Penalty(working.whole_penalty.table), run)
    if not free.complete:
        free.add(working.index[len(free.index) :])
    free.penalty = free.penalty.scaled(0, 0)
    return free.solve(np.zeros(len(allowed)), allowed)


def response_unit(problem: Problem) -> float:
    """What one unit of the standardized response is worth; likelihoods leave y as it is."""
    if problem.family is not GAUSSIAN:
        return 1.0
    norms = problem.norm[problem.p :]
    return float(np.sqrt(norms @ norms / len(norms))) or 1.0
