"""The Cholesky factor of an active set, packed by rows, as its members come and go.

`book` holds, for each member, its sign and the ridge term that its row of the factor was made with.
It also keeps the forward solves of Z'y and of the L1 prices, so that a lasso step is one backward
solve.
"""

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.compiler import routine
from parsimon.kernels.triangular import forward, solve

SIGN, RIDGE, TARGET, SOLVED_XY, SOLVED_PRICE, FIRST_SPARE, BOOK_ROWS = 0, 1, 2, 3, 4, 5, 9
COUNT, STALE_SOLVES, SOLVED = 0, 1, 2
DEPENDENT = 1e-9
SMALLEST_PIVOT = 1e-14


@routine
def _forward_four(factor: Floats, count: int, book: Floats) -> None:
    """Four forward solves, on the spare rows, for the price of reading the factor once."""
    one, two = book[FIRST_SPARE], book[FIRST_SPARE + 1]
    three, four = book[FIRST_SPARE + 2], book[FIRST_SPARE + 3]
    for i in range(count):
        row, a, b, c, d = factor[i * (i + 1) // 2 :], 0.0, 0.0, 0.0, 0.0
        for j in range(i):
            a += row[j] * one[j]
            b += row[j] * two[j]
            c += row[j] * three[j]
            d += row[j] * four[j]
        inverse = 1 / row[i]
        one[i], two[i] = (one[i] - a) * inverse, (two[i] - b) * inverse
        three[i], four[i] = (three[i] - c) * inverse, (four[i] - d) * inverse


@routine
def _rotate(source: Floats, target: Floats, book: Floats, gone: int, stop: int) -> float:
    """Apply the rotations `gone` to `stop` along a row; return what is left of its last entry."""
    cosines, sines, carried = book[FIRST_SPARE, gone:], book[FIRST_SPARE + 1, gone:], source[gone]
    source, target = source[gone + 1 :], target[gone:]
    for j in range(stop - gone):
        right = source[j]
        target[j] = cosines[j] * carried + sines[j] * right
        carried = cosines[j] * right - sines[j] * carried
    return carried


@routine
def remove(factor: Floats, members: Integers, book: Floats, counters: Integers, gone: int) -> None:
    """Delete a row, and restore the triangle with Givens rotations."""
    counters[COUNT] -= 1
    for i in range(gone, counters[COUNT]):
        row, below = factor[i * (i + 1) // 2 :], factor[(i + 1) * (i + 2) // 2 :]
        for j in range(gone):
            row[j] = below[j]
        carried = _rotate(below, row, book, gone, i)
        row[i] = np.sqrt(carried * carried + below[i + 1] * below[i + 1])
        book[FIRST_SPARE, i], book[FIRST_SPARE + 1, i] = carried / row[i], below[i + 1] / row[i]
        members[i] = members[i + 1]
        book[SIGN, i], book[RIDGE, i] = book[SIGN, i + 1], book[RIDGE, i + 1]
    if counters[SOLVED] > gone:
        counters[SOLVED] -= 1
        for line in range(SOLVED_XY, SOLVED_PRICE + 1):
            _rotate(book[line], book[line], book, gone, counters[SOLVED])


@routine
def append(
    gram: Floats, factor: Floats, members: Integers, book: Floats, count: int, stop: int, skip: bool
) -> int:
    """Give rows of the factor to members `count` to `stop`; return the new count.

    With `skip`, those that depend on earlier members are left out. Otherwise they get a tiny
    pivot, so that the next step runs along the dependence until some other member leaves.
    """
    for first in range(count, stop, 4):
        block, solved = min(4, stop - first), count if stop - first > 1 else 0
        for lane in range(4):
            source = gram[members[first + min(lane, block - 1)]]
            for i in range(solved):
                book[FIRST_SPARE + lane, i] = source[members[i]]
        _forward_four(factor, solved, book)
        for lane in range(block):
            column, spare = members[first + lane], book[FIRST_SPARE + lane]
            for i in range(solved, count):
                spare[i] = gram[column, members[i]]
            forward(factor, solved, count, spare)
            row, explained = factor[count * (count + 1) // 2 :], 0.0
            for i in range(count):
                row[i] = spare[i]
                explained += spare[i] * spare[i]
            length = gram[column, column] + book[RIDGE, first + lane]
            if skip and length - explained < DEPENDENT * length:
                continue
            row[count] = np.sqrt(max(length - explained, SMALLEST_PIVOT * length, 1e-300))
            members[count] = column
            book[SIGN, count], book[RIDGE, count] = (
                book[SIGN, first + lane],
                book[RIDGE, first + lane],
            )
            count += 1
    return count


@routine
def solve_stale(
    factor: Floats, count: int, book: Floats, drift: Floats, start: Floats, tolerance: float
) -> int:
    """Solve with `drift` added to the factored matrix; return how many solves that took."""
    target, residual = book[TARGET], book[FIRST_SPARE]
    direction, mapped, guess = book[FIRST_SPARE + 1], book[FIRST_SPARE + 2], book[FIRST_SPARE + 3]
    for i in range(count):
        target[i] -= drift[i] * start[i]
    solve(factor, count, target)
    for i in range(count):
        residual[i], direction[i], mapped[i] = drift[i] * (start[i] - target[i]), 0.0, 0.0
    previous = 1.0
    for solves in range(1, 500):
        largest, energy, curvature = 0.0, 0.0, 0.0
        for i in range(count):
            largest, guess[i] = max(largest, abs(residual[i])), residual[i]
        if largest < tolerance:
            return solves
        solve(factor, count, guess)
        for i in range(count):
            energy += residual[i] * guess[i]
        # The factored matrix maps `guess` to `residual`, so no product with it is needed.
        for i in range(count):
            direction[i] = guess[i] + energy / previous * direction[i]
            mapped[i] = residual[i] + energy / previous * mapped[i]
            curvature += direction[i] * (mapped[i] + drift[i] * direction[i])
        for i in range(count):
            target[i] += energy / curvature * direction[i]
            residual[i] -= energy / curvature * (mapped[i] + drift[i] * direction[i])
        previous = energy
    return 500
