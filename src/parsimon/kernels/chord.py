"""A penalized likelihood along a path, with one Hessian H for many steps (the chord method).

A step minimizes the penalized quadratic with matrix H and a linear term, the *target*. The solution
is the point whose own target, `gradient + H coef`, is the one that produced it. Targets change more
smoothly than coefficients, which turn a corner whenever a column enters. So it is the targets that
are continued from one penalty to the next, and mixed as in Anderson (1965).

`follow` runs the whole loop where the columns fit in cache. For more rows, the caller runs the same
parts on several penalties at once, so that one pass over the rows serves them all.
"""

from typing import Any, NamedTuple

import numpy as np

from parsimon.arrays import Floats
from parsimon.kernels.active_set import solve_points
from parsimon.kernels.columns import Columns, all_products, dot, subtract_all
from parsimon.kernels.compiler import lean_kernel, routine
from parsimon.kernels.continuation import continue_rows
from parsimon.kernels.links import residuals

REMEMBERED = 6
COEF, MISS, AIM = 0, 1, 2
LOWEST, LAST = 0, 1
PRICE, SPENT, SERVED, STALE = 0, 1, 2, 3


class Trail(NamedTuple):
    """A row for each point, solved or to come. `history` and `sizes` are by place in a batch."""

    lams: Floats
    coefs: Floats
    gradients: Floats
    targets: Floats
    history: Floats
    """The last step's coefficients, miss and aim, and then their changes in recent steps."""
    sizes: Floats
    account: Floats
    """In steps: what a Hessian costs, and what has been spent on the points that it has served."""
    l1: Floats
    gap: float


@lean_kernel
def guess(trail: Trail, start: int, stop: int) -> None:
    continue_rows(trail.lams, trail.coefs, start, stop)
    continue_rows(trail.lams, trail.gradients, start, stop)


@routine
def _own_target(gram: Floats, coef: Floats, gradient: Floats, out: Floats) -> None:
    for j in range(len(coef)):
        out[j] = gradient[j]
    for j in range(len(coef)):
        row, value = gram[j], coef[j]
        if value != 0:
            for i in range(len(coef)):
                out[i] += value * row[i]


@lean_kernel
def aim(trail: Trail, gram: Floats, start: int, stop: int) -> None:
    """The first targets of a batch, from its guesses."""
    for point in range(start, stop):
        _own_target(gram, trail.coefs[point], trail.gradients[point], trail.targets[point])


@routine
def _clear(change: Floats, step: Floats) -> None:
    """Move a step along an earlier change, until its miss is at right angles to that."""
    bend = dot(change[COEF], change[MISS])
    if bend < 0:
        share = dot(change[COEF], step[MISS]) / bend
        for part in range(3):
            for j in range(step.shape[1]):
                step[part, j] -= share * change[part, j]


@routine
def _mix(history: Floats, steps: int, now: Floats) -> None:
    """Improve a step with what the recent ones have shown of the true Hessian."""
    last, newest = history[0], history[1 + steps % REMEMBERED]
    for part in range(3):
        for j in range(now.shape[1]):
            newest[part, j], last[part, j] = now[part, j] - last[part, j], now[part, j]
    if steps == 0:
        return
    oldest, bend = max(steps - REMEMBERED + 1, 1), dot(newest[COEF], newest[MISS])
    for step in range(oldest, steps):
        _clear(history[1 + step % REMEMBERED], newest)
    if not dot(newest[COEF], newest[MISS]) < 1e-4 * bend < 0:  # It shows nothing new.
        for j in range(now.shape[1]):
            newest[COEF, j] = 0.0
    for step in range(oldest, steps + 1):
        _clear(history[1 + step % REMEMBERED], now)


@routine
def _excess(trail: Trail, lam: float, coef: Floats, miss: Floats) -> float:
    """The largest miss, in units of what the duality gap allows. NaN if any miss is.

    A miss bounds the violation of a column's optimality condition. That costs in proportion to the
    coefficients, and the rescaling that makes the dual point feasible costs a share of the penalty.
    """
    total, paid, largest = 0.1, 1e-300, 0.0
    for j in range(len(coef)):
        total, paid = total + abs(coef[j]), paid + lam * trail.l1[j] * abs(coef[j])
    share = lam * min(trail.gap / (10 * paid), 1e-5)
    for j in range(len(coef)):
        allowed = min(trail.gap / (10 * total), share * trail.l1[j] if trail.l1[j] else np.inf)
        largest = max(largest, abs(miss[j]) / max(allowed, 1e-6 * trail.gap))
    return largest + 0 * dot(miss, miss)


@lean_kernel
def digest(
    trail: Trail, gram: Floats, start: int, first: int, stop: int, steps: int
) -> tuple[int, int]:
    """New targets for the points `first` to `stop` of a batch, whose gradients have been found.

    Returns the first point that will not be settled by its next solve, and the first to give up.
    """
    unsettled, now = stop, trail.history[-1, 0]
    for point in range(first, stop):
        coef, target, sizes = trail.coefs[point], trail.targets[point], trail.sizes[point - start]
        _own_target(gram, coef, trail.gradients[point], now[AIM])
        for j in range(len(coef)):
            now[COEF, j], now[MISS, j] = coef[j], now[AIM, j] - target[j]
        size = _excess(trail, trail.lams[point], coef, now[MISS])
        if steps == 0:
            sizes[LOWEST], sizes[LAST] = 1e16, 0.0
        if not (size <= 1 or size < sizes[LOWEST] * (2.0 if steps < 20 else 0.8)):
            return min(unsettled, point), point
        rate = min(max(2 * size / sizes[LAST], 0.1), 1.0) if sizes[LAST] > 0 else 1.0
        sizes[LOWEST], sizes[LAST] = min(sizes[LOWEST], size), size
        if size > 1:  # Below that, the changes may be rounding.
            _mix(trail.history[point - start], steps, now)
        for j in range(len(coef)):
            now[MISS, j], target[j] = now[AIM, j] - target[j], now[AIM, j]
        if not rate * max(size, _excess(trail, trail.lams[point], coef, now[MISS]) / 2) <= 1:
            unsettled = min(unsettled, point)
    return unsettled, stop


@lean_kernel
def charge(account: Floats, steps: float, points: int) -> None:
    """A new Hessian is due once a point costs more than the average, its own price included."""
    account[STALE] = steps * account[SERVED] > account[PRICE] + account[SPENT] + account[SERVED] / 2
    account[SPENT] += steps * points
    account[SERVED] += points


@routine
def _evaluate(
    columns: Columns, outcomes: Floats, poisson: bool, coef: Floats, eta: Floats, out: Floats
) -> None:
    y, roots, offset, row = outcomes[0], outcomes[1], outcomes[2], eta[0]
    for i in range(len(row)):
        row[i] = 0.0
    subtract_all(columns, coef, row)
    for i in range(len(row)):
        row[i] = offset[i] - row[i] / roots[i]
    residuals(poisson, y, roots, eta[:1], eta[1:])
    all_products(columns, eta[1], out)


@lean_kernel
def follow(
    trail: Trail,
    gram: Floats,
    columns: Columns,
    outcomes: Floats,
    poisson: bool,
    penalty: Floats,
    solver: Any,
    eta: Floats,
    start: int,
    end: int,
) -> tuple[int, bool]:
    """Solve from the guess at `start` until the Hessian is stale, or for a slice of time.

    Returns the next point, and whether it has failed. `solver` is the active set's state.
    """
    work, size = 0, len(columns[0]) + len(gram) * trail.coefs.shape[1]
    for point in range(start, end):
        one = slice(point, point + 1)
        lam, target, coef = trail.lams[one], trail.targets[one], trail.coefs[one]
        if point > start:
            if trail.account[STALE] or work > 200_000_000:
                return point, False
            guess(trail, point, point + 1)
        aim(trail, gram, point, point + 1)
        steps, unsettled = 0, point
        while True:
            solve_points(gram, target, penalty, lam, 0 * point, coef, *solver)
            if unsettled > point:
                break
            _evaluate(columns, outcomes, poisson, trail.coefs[point], eta, trail.gradients[point])
            unsettled, stop = digest(trail, gram, point, point, point + 1, steps)
            if stop == point:
                return point, True
            steps += 1
        charge(trail.account, float(steps), 1)
        work += steps * size
    return end, False
