"""Two-sided branch and bound below a well-conditioned node; docs/best-subset.md has the bounds.

A node has m free columns, and sees them from two sides. From above, in the model with all of them:
the inverse Gram block V and the coefficients b. From below, in the model with none: the Gram block
W and the correlations g. Dropping a column is a step of elimination on V, and fixing one is the
same step on W. The column is first swapped to the end, so that all work is on leading blocks.

A side is a stack of rows of one `stride`: four vectors, then the matrix. Past the m live places the
vectors are neutral (zero, or one for a divisor), so loops can run on to a whole number of lanes.
"""

from typing import NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.compiler import kernel
from parsimon.kernels.lanes import (
    WIDTH,
    Pointer,
    below,
    larger,
    largest,
    leading,
    load,
    pointer,
    shifted,
    smaller,
    spread,
    store,
    total,
)
from parsimon.kernels.subset_book import FREE, IN, OUT, Book, decide, offer

VECTOR, DIAGONAL, OVERLAP, COLUMN, MATRIX = range(5)
"""The rows of a side. Only the side from above has overlaps and column numbers."""
LOW, HIGH, SIZE, COUNT = range(4)
GAIN_WEIGHT = 0.3
"""Branching weighs what a column gains alone beside what it costs to drop: collinear columns cost
little to drop, however much they matter."""
TINY = 1e-150


class Stack(NamedTuple):
    """Nodes that wait to be searched, and one thread's room to work in."""

    status: Integers
    """Nodes by columns: IN, OUT or FREE."""
    spans: Integers
    """Each node's LOW and HIGH open size; within a descent, also its SIZE and COUNT of free."""
    bounds: Floats
    """Each node's RSS with all its free columns, or less; within a descent, also that with none."""
    sides: Floats
    """Levels by two sides by rows by stride."""
    scratch: Floats
    model: Integers


@kernel
def _swap(side: Pointer, stride: int, m: int, j: int) -> None:
    """Exchange place j with place m, the last."""
    first, second = shifted(side, (MATRIX + j) * stride), shifted(side, (MATRIX + m) * stride)
    for at in range(0, m + 1, WIDTH):
        held = load(first, at)
        store(first, at, load(second, at))
        store(second, at, held)
    for row in range(MATRIX + m + 1):
        at = row * stride
        side[at + j], side[at + m] = side[at + m], side[at + j]


@kernel
def _eliminate(source: Pointer, target: Pointer, stride: int, m: int) -> float:
    """Eliminate place m from the places before it. Returns by how much the RSS changes."""
    pivot, value = shifted(source, (MATRIX + m) * stride), source[m]
    inverse = 1 / source[stride + m]
    for at in range(0, m, WIDTH):
        links = leading(load(pivot, at), m - at)
        shares = links * spread(inverse)
        store(target, at, leading(load(source, at), m - at) - shares * spread(value))
        store(target, stride + at, load(source, stride + at) - shares * links)
        for row in range(m):
            place = (MATRIX + row) * stride + at
            store(target, place, load(source, place) - shares * spread(pivot[row]))
    return value * value * inverse


@kernel
def _find_overlaps(above: Pointer, stride: int, m: int, pulls: Pointer) -> None:
    """For each j, the sum over k of the positive `u[j] V[j, k] u[k]`, where u is `b / diag(V)`."""
    for at in range(0, m, WIDTH):
        store(pulls, at, load(above, at) / load(above, stride + at))
    zero = spread(0.0)
    for at in range(0, m, WIDTH):
        own, sums = load(pulls, at), zero
        for row in range(m):
            entries = load(above, (MATRIX + row) * stride + at)
            sums = sums + larger(entries * own * spread(pulls[row]), zero)
        store(above, OVERLAP * stride + at, sums)


@kernel
def _forget_overlap(above: Pointer, stride: int, m: int) -> None:
    """Place m is fixed, so it no longer overlaps with the others."""
    pull = spread(above[m] / above[stride + m])
    for at in range(0, m, WIDTH):
        vector = leading(load(above, at), m - at)
        part = vector / load(above, stride + at) * pull * load(above, (MATRIX + m) * stride + at)
        place = OVERLAP * stride + at
        # A little is left, so that cancellation cannot make an overlap too small.
        store(above, place, load(above, place) - larger(part, spread(0.0)) * spread(1 - 1e-9))
        store(above, at, vector)


@kernel
def _open_counts(
    above: Pointer,
    stride: int,
    m: int,
    rss: float,
    limit: Pointer,
    low: int,
    high: int,
    shares: Pointer,
) -> tuple[int, int]:
    """Narrow the range of how many free columns a model may keep and still meet its `limit`.

    Dropping a set costs at least the sum of its shares. For any level, the least such sum when
    `kept` columns stay is at least `sum(min(shares, level)) - kept * level`.
    """
    tops = spread(0.0)
    for at in range(0, m, WIDTH):
        vector = load(above, at)
        costs = vector * vector / load(above, stride + at)
        found = costs * costs / larger(load(above, OVERLAP * stride + at), costs + spread(TINY))
        store(shares, at, found)
        tops = larger(tops, found)
    first, last = (0, 0) if low <= 0 else (high + 1, -1)
    for kept in range(1, high + 1):
        level = largest(tops)
        levels, sums, tops = spread(level), spread(0.0), spread(0.0)
        for at in range(0, m, WIDTH):
            found = load(shares, at)
            sums, tops = sums + smaller(found, levels), larger(tops, below(found, levels))
        is_open = (kept >= low) & (rss + max(total(sums) - kept * level, 0.0) <= limit[kept])
        first, last = min(first, kept if is_open else first), kept if is_open else last
    return first, last


@kernel
def _dearest(above: Pointer, under: Pointer, stride: int, m: int, scores: Pointer) -> int:
    tops = spread(0.0)
    for at in range(0, m, WIDTH):
        b, g = load(above, at), leading(load(under, at), m - at)
        gains = spread(GAIN_WEIGHT) * g * g / load(under, stride + at)
        found = b * b / load(above, stride + at) + gains
        store(scores, at, found)
        tops = larger(tops, found)
    top, j = largest(tops), 0
    while j < m - 1 and scores[j] < top:
        j += 1
    return j


@kernel
def next_hit(
    g: Pointer,
    diagonal: Pointer,
    rows: Pointer,
    stride: int,
    start: int,
    stop: int,
    need: float,
    margin: float,
) -> int:
    """The first a from `start` on that may gain `need` along with an earlier column, or `stop`.

    Row a of the Gram matrix is `stride * a` into `rows`. There is no division in the inner loop.
    """
    for a in range(start, stop):
        row, inverse = shifted(rows, a * stride), 1 / diagonal[a]
        slope, lacking = spread(g[a] * inverse), spread(need - g[a] * g[a] * inverse)
        tops = spread(0.0)
        for at in range(0, a, WIDTH):
            links = load(row, at)
            rest = load(g, at) - slope * links
            room = load(diagonal, at) - links * links * spread(inverse)
            tops = larger(tops, leading(rest * rest + spread(margin) - lacking * room, a - at))
        if largest(tops) > 0:
            return a
    return stop


@kernel
def offer_with(book: Book, status: Pointer, model: Pointer, first: int, second: int) -> int:
    """Offer the columns that are IN with up to two more (-1 is none), or with all the free (-2)."""
    for column in range(len(book.start)):
        wanted = (first == -2) | (column == first) | (column == second)
        model[column] = (status[column] == IN) | ((status[column] == FREE) & wanted)
    return offer(book, model)


@kernel
def offer_extensions(
    book: Book,
    status: Pointer,
    model: Pointer,
    columns: Pointer,
    g: Pointer,
    diagonal: Pointer,
    row: Pointer,
    a: int,
    count: int,
    rss: float,
    limit: Pointer,
    margin: float,
) -> int:
    """Offer each of the first `count` columns that may meet `limit[0]`: with column a, unless -1."""
    slope, inverse, first, work = 0.0, 0.0, -1, 0
    if a >= 0:
        slope, inverse, first = g[a] / diagonal[a], 1 / diagonal[a], np.int64(columns[a])
        rss -= slope * g[a]
    for q in range(count):
        rest, room = g[q] - slope * row[q], diagonal[q] - row[q] * row[q] * inverse
        if rest * rest + margin > (rss - limit[0]) * room:
            work += offer_with(book, status, model, first, np.int64(columns[q]))
    return work


@kernel
def _any_single(under: Pointer, stride: int, m: int, need: float) -> bool:
    tops = spread(0.0)
    for at in range(0, m, WIDTH):
        g = load(under, at)
        tops = larger(tops, leading(g * g - spread(need) * load(under, stride + at), m - at))
    return need <= 0 or largest(tops) > 0


@kernel
def _copy(source: Pointer, target: Pointer, stride: int, rows: int, m: int) -> None:
    for at in range(0, m, WIDTH):
        for row in range(rows):
            store(target, row * stride + at, load(source, row * stride + at))


@kernel
def descend(book: Book, stack: Stack, base: int, margin: float, budget: int) -> tuple[int, int]:
    """Search below node `base`, whose sides are at level zero, for about `budget` of work.

    A bound must clear a limit by `margin`. Returns the stack's new height and the work done.
    """
    p, stride = len(book.start), stack.sides.shape[3]
    side, linked = stack.sides.shape[2] * stride, len(book.linked) > 0
    limit, scratch, model = pointer(book.limit), pointer(stack.scratch), pointer(stack.model)
    top, work, fresh = base, 0, True
    while top >= base and work < budget:
        span, bound = (
            shifted(pointer(stack.spans), 4 * top),
            shifted(pointer(stack.bounds), 2 * top),
        )
        status = shifted(pointer(stack.status), p * top)
        above = shifted(pointer(stack.sides), 2 * side * (top - base))
        own, columns = shifted(above, side), shifted(above, COLUMN * stride)
        size, m = span[SIZE], span[COUNT]
        low, high, room = span[LOW] - size, span[HIGH] - size, shifted(limit, size)
        # A node that has just dropped a column reads its parent's W until it must change it.
        borrows = fresh and top > base
        under = shifted(own, -2 * side) if borrows else own
        work += 300 + 8 * m

        j = -1  # A column whose fate was settled along with another's.
        if linked:
            for place in range(m):
                j = place if status[np.int64(columns[place])] != FREE else j

        # Trying every pair costs less than the bounds would.
        if low <= high and not (fresh and high <= 2 and j < 0):
            if borrows:
                _eliminate(shifted(above, -2 * side), above, stride, m)
            if fresh:
                _find_overlaps(above, stride, m, scratch)
                work += m * (m + WIDTH)
            else:
                _forget_overlap(above, stride, m)
            low, high = _open_counts(above, stride, m, bound[0] - margin, room, low, high, scratch)
        if low <= high and not fresh:
            bound[1] -= _eliminate(own, own, stride, m)
            work += m * (m + WIDTH) // 2

        if j < 0 and low <= high:
            g, diagonal, rows = under, shifted(under, stride), shifted(under, MATRIX * stride)
            none, nobody = bound[1] - margin, np.int64(-1)
            if high == m and bound[0] - margin <= room[m]:
                work += offer_with(book, status, model, nobody - 1, nobody)
            if low <= 0 and none <= room[0]:
                work += offer_with(book, status, model, nobody, nobody)
            high = min(high, m - 1)
            if low <= 1 <= high and _any_single(under, stride, m, none - room[1]):
                work += offer_extensions(
                    book,
                    status,
                    model,
                    columns,
                    g,
                    diagonal,
                    g,
                    nobody,
                    m,
                    none,
                    shifted(room, 1),
                    0.0,
                )
            low = max(low, 2)
            if low == high == 2:
                a, high = np.int64(0), 1
                work += m * (m + WIDTH) // 2
                while True:
                    a = next_hit(g, diagonal, rows, stride, a + 1, m, none - room[2], TINY)
                    if a == m:
                        break
                    row = shifted(rows, a * stride)
                    work += offer_extensions(
                        book,
                        status,
                        model,
                        columns,
                        g,
                        diagonal,
                        row,
                        a,
                        a,
                        none,
                        shifted(room, 2),
                        TINY,
                    )
        if low > high:
            top, fresh = top - 1, False
            continue

        if borrows:
            _copy(under, own, stride, MATRIX + m, m)
        j = _dearest(above, own, stride, m, scratch) if j < 0 else j
        m -= 1
        _swap(above, stride, m, j)
        _swap(own, stride, m, j)
        work += 30 * m
        column = np.int64(columns[m])
        verdict, dropped = status[column], bound[0] + above[m] * above[m] / above[stride + m]

        last = min(high, m) if verdict != IN else low - 1
        while last >= low and dropped - margin > room[last]:
            last -= 1
        fresh = last >= max(low, 0)
        if fresh:
            child = shifted(status, p)
            for other in range(p):
                child[other] = status[other]
            child[column] = OUT
            if linked and verdict == FREE:
                decide(book, child, column, np.int64(OUT))
            span[4 + LOW], span[4 + HIGH], span[4 + SIZE], span[4 + COUNT] = (
                size + low,
                size + last,
                size,
                m,
            )
            bound[2], bound[3] = dropped, bound[1]
            _copy(columns, shifted(columns, 2 * side), stride, np.int64(1), m)
            top += 1
        if verdict == FREE:
            status[column] = IN
            if linked:
                decide(book, status, column, np.int64(IN))
        span[LOW], span[HIGH] = size + max(low, 1), size + high if verdict != OUT else -1
        span[SIZE], span[COUNT] = size + 1, m
    for waiting in range(base, top + 1):
        pointer(stack.bounds)[2 * waiting] -= margin
    return top + 1, work
