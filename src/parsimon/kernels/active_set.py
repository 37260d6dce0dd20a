"""The elastic net on a Gram matrix, exactly, by an active set with an updated Cholesky factor.

The method is that of Osborne, Presnell and Turlach (2000), with limits on the coefficients. Each
free coefficient is held to one side of zero, where the objective is quadratic. A step goes to the
minimum of that quadratic, or to where a coefficient meets an end of its interval and leaves. At
the minimum, columns that violate the optimality conditions become free.

As the penalty moves, the ridge terms in the factor go stale. The factor then preconditions
conjugate gradients until those have cost as much as a new one would.
"""

from parsimon.arrays import Floats, Integers, Mask
from parsimon.kernels.compiler import lean_kernel, routine
from parsimon.kernels.factor import (
    COUNT,
    RIDGE,
    SIGN,
    SOLVED,
    SOLVED_PRICE,
    SOLVED_XY,
    STALE_SOLVES,
    TARGET,
    append,
    remove,
    solve_stale,
)
from parsimon.kernels.triangular import backward, forward, solve

L1, L2, LOWER, UPPER = 0, 1, 2, 3


@routine
def _find_target(
    gram: Floats,
    xy: Floats,
    penalty: Floats,
    lam: float,
    coef: Floats,
    free: Mask,
    factor: Floats,
    members: Integers,
    book: Floats,
    counters: Integers,
    scratch: Floats,
    rough: bool,
) -> bool:
    """The minimum over the free coefficients, with their signs and all others fixed.

    A `rough` one will do while the set is still changing. Returns whether it is only that.
    """
    count, target, drift, start = counters[COUNT], book[TARGET], scratch[0], scratch[1]
    stale = False
    for i in range(count):
        j = members[i]
        drift[i], start[i] = lam * penalty[L2, j] - book[RIDGE, i], coef[j]
        stale |= drift[i] != 0
    if stale and counters[STALE_SOLVES] >= count // 8 - 4:
        for i in range(count):
            book[RIDGE, i] = lam * penalty[L2, members[i]]
        append(gram, factor, members, book, 0, count, False)
        stale, counters[STALE_SOLVES], counters[SOLVED] = False, 0, 0
    at_limits = False
    for j in range(len(coef)):
        at_limits |= coef[j] != 0 and not free[j]
    if not (stale or at_limits or counters[SOLVED] < 0):
        for i in range(counters[SOLVED], count):
            book[SOLVED_XY, i] = xy[members[i]]
            book[SOLVED_PRICE, i] = penalty[L1, members[i]] * book[SIGN, i]
        for line in range(SOLVED_XY, SOLVED_PRICE + 1):
            forward(factor, counters[SOLVED], count, book[line])
        counters[SOLVED] = count
        for i in range(count):
            target[i] = book[SOLVED_XY, i] - lam * book[SOLVED_PRICE, i]
        backward(factor, count, target)
        return False
    for i in range(count):
        target[i] = xy[members[i]] - lam * penalty[L1, members[i]] * book[SIGN, i]
    for j in range(len(coef) * at_limits):
        if coef[j] != 0 and not free[j]:
            for i in range(count):
                target[i] -= gram[j, members[i]] * coef[j]
    if stale:
        tolerance = 1e-3 * lam * penalty[L1, members[0]] if rough else 0.0
        solves = solve_stale(factor, count, book, drift, start, max(tolerance, 3e-13))
        counters[STALE_SOLVES] += solves - 1
    else:
        solve(factor, count, target)
    return stale and rough


@routine
def _step(
    penalty: Floats,
    coef: Floats,
    free: Mask,
    factor: Floats,
    members: Integers,
    book: Floats,
    counters: Integers,
    scratch: Floats,
) -> float:
    """Move towards the target, and release what meets an end. Return the share of the way gone."""
    count, target, reach, ends = counters[COUNT], book[TARGET], scratch[0], scratch[1]
    share = 1.0
    for i in range(count):
        j = members[i]
        low = 0.0 if book[SIGN, i] > 0 else penalty[LOWER, j]
        high = 0.0 if book[SIGN, i] < 0 else penalty[UPPER, j]
        ends[i], reach[i] = min(max(target[i], low), high), 2.0
        if ends[i] != target[i]:
            reach[i] = min(max((ends[i] - coef[j]) / (target[i] - coef[j]), 0.0), 1 - 1e-16)
            share = min(share, reach[i])
    for i in range(count - 1, -1, -1):
        j = members[i]
        if reach[i] <= share:
            coef[j], free[j] = ends[i], False
            remove(factor, members, book, counters, i)
        else:
            coef[j] = target[i] if share == 1 else coef[j] + share * (target[i] - coef[j])
    return share


@routine
def _find_gradient(
    gram: Floats, xy: Floats, coef: Floats, free: Mask, count: int, out: Floats
) -> None:
    """`xy - gram @ coef` on the columns that are not free, by whichever way reads less."""
    m = len(coef)
    for j in range(m):
        out[j] = xy[j]
    for j in range(m):
        row, value, total = gram[j], coef[j], 0.0
        if 2 * count > m and not free[j]:
            for i in range(m):
                total += row[i] * coef[i]
            out[j] -= total
        elif 2 * count <= m and value != 0:
            for i in range(m):
                out[i] -= value * row[i]


@routine
def _list_violators(
    gradient: Floats,
    penalty: Floats,
    lam: float,
    coef: Floats,
    free: Mask,
    allowed: Mask,
    members: Integers,
    book: Floats,
    count: int,
) -> int:
    """Put the worst violators after the members, worst first; return where that list ends."""
    rounding, excess, stop = 1.0, book[TARGET], count
    for j in range(len(coef)):
        rounding += abs(coef[j])
    room = min(len(members), count + 16 + count // 4)
    for j in range(len(coef)):
        if free[j] or not allowed[j]:
            continue
        pull, price = gradient[j] - lam * penalty[L2, j] * coef[j], lam * penalty[L1, j]
        if coef[j] != 0:  # At a limit, from which it may wish to come back.
            sign = 1.0 if coef[j] > 0 else -1.0
            over = price - sign * pull
        else:
            sign = 1.0 if pull > 0 else -1.0
            over = sign * pull - price if penalty[UPPER if pull > 0 else LOWER, j] != 0 else 0.0
        if over <= 1e-11 * price + 4e-16 * rounding or (stop == room and over <= excess[stop - 1]):
            continue
        stop = min(stop + 1, room)
        i = stop - 1
        while i > count and excess[i - 1] < over:
            members[i], excess[i], book[SIGN, i] = members[i - 1], excess[i - 1], book[SIGN, i - 1]
            i -= 1
        members[i], excess[i], book[SIGN, i] = j, over, sign if penalty[L1, j] > 0 else 0.0
    for i in range(count, stop):
        book[RIDGE, i] = lam * penalty[L2, members[i]]
    return stop


@routine
def _admit(
    gram: Floats,
    free: Mask,
    factor: Floats,
    members: Integers,
    book: Floats,
    counters: Integers,
    stop: int,
    skip: bool,
) -> None:
    """Free the listed violators."""
    count = counters[COUNT]
    counters[COUNT] = append(gram, factor, members, book, count, stop, skip)
    for i in range(count, counters[COUNT]):
        free[members[i]] = True


@lean_kernel
def solve_points(
    gram: Floats,
    xy: Floats,
    penalty: Floats,
    lams: Floats,
    point: int,
    out: Floats,
    allowed: Mask,
    coef: Floats,
    free: Mask,
    factor: Floats,
    members: Integers,
    book: Floats,
    counters: Integers,
    scratch: Floats,
) -> int:
    """Fill `out` from row `point` for a slice of time; return the next point to solve.

    `xy` and `allowed` have one row for each point, or one for all. A negative count means that the
    matrix has changed, and that so many members need a new factor.
    """
    m, work, first, gradient = len(coef), 0.0, point, scratch[2]
    steady = len(xy) == 1 and len(lams) > 1  # Otherwise forward solves are not worth keeping.
    counters[SOLVED] = 0 if steady else -1
    if counters[COUNT] < 0:
        counters[COUNT] = append(gram, factor, members, book, 0, -counters[COUNT], False)
    while point < len(lams) and work < 2e8:
        lam, right, open_ = lams[point], xy[point % len(xy)], allowed[point % len(allowed)]
        afresh = False  # Members that a ridge term kept independent may not be so without it.
        for i in range(counters[COUNT]):
            afresh |= lam == 0 and book[RIDGE, i] != 0
        for i in range(counters[COUNT] - 1, -1, -1):
            if afresh or not open_[members[i]]:
                free[members[i]] = False
                remove(factor, members, book, counters, i)
        for j in range(m):
            coef[j] = coef[j] if open_[j] and not afresh else 0.0
        if steady and point > first and len(allowed) == 1 and 2 * counters[COUNT] > m:
            # By now gradients change slowly, so the last ones foretell which columns enter.
            count = counters[COUNT]
            stop = _list_violators(gradient, penalty, lam, coef, free, open_, members, book, count)
            _admit(gram, free, factor, members, book, counters, stop, True)
        count, moved, exchanging = counters[COUNT], True, False
        before = count
        rough = steady
        for attempt in range(1000 + 4 * m):
            share, rough, inexact = 0.0, rough and attempt < 4, False
            while share < 1:
                inexact = _find_target(
                    gram,
                    right,
                    penalty,
                    lam,
                    coef,
                    free,
                    factor,
                    members,
                    book,
                    counters,
                    scratch,
                    rough,
                )
                share = _step(penalty, coef, free, factor, members, book, counters, scratch)
                count = counters[COUNT]
                work += count * (count + m)
                moved |= share > 0 and (share < 1 or count != before)
                if exchanging and 0 < share < 1 and count > 0:  # Now it has a true pivot.
                    append(gram, factor, members, book, count - 1, count, False)
                    counters[SOLVED] = min(counters[SOLVED], count - 1)
                exchanging = False
            if not (moved or inexact):  # What was added left at once: its violation was rounding.
                break
            _find_gradient(gram, right, coef, free, count, gradient)
            stop = _list_violators(gradient, penalty, lam, coef, free, open_, members, book, count)
            if stop == count and not inexact:
                break
            _admit(gram, free, factor, members, book, counters, stop, True)
            stuck = counters[COUNT] == count
            if stuck and lam == 0:  # With no price to save, a dependent column has nothing to add.
                break
            before, moved, exchanging = count, inexact, stuck and not inexact
            rough &= not stuck
            if exchanging:
                _admit(gram, free, factor, members, book, counters, count + 1, False)
            work += (counters[COUNT] - count) * count * count / 4
        for j in range(m):
            out[point, j] = coef[j]
        point += 1
    return point
