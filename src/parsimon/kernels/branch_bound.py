"""Two-sided branch and bound below a well-conditioned node.

Bounds from above close the larger sizes of a node; its next two sizes are solved from below.
"""

from typing import NamedTuple

from parsimon.arrays import Floats, Integers
from parsimon.kernels.compiler import routine
from parsimon.kernels.lanes import (
    WIDTH,
    Pointer,
    larger,
    largest,
    leading,
    load,
    pointer,
    shifted,
    spread,
)
from parsimon.kernels.sides import (
    COLUMN,
    MATRIX,
    TINY,
    copy,
    dearest,
    eliminate,
    find_overlaps,
    forget_overlap,
    open_counts,
    swap,
)
from parsimon.kernels.subset_book import ALL, FREE, IN, NONE, OUT, Book, decide, offer

LOW, HIGH, SIZE, COUNT = range(4)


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


class Fixed(NamedTuple):
    """A node from below. Row a of W is `a * step` into `rows`; tests allow a `margin`."""

    status: Pointer
    columns: Pointer
    g: Pointer
    diagonal: Pointer
    rows: Pointer
    step: int
    rss: float
    margin: float


@routine
def first_pair(node: Fixed, start: int, stop: int, limit: float) -> int:
    """The first a from `start` on that may meet `limit` along with an earlier column, or `stop`."""
    g, diagonal, need = node.g, node.diagonal, node.rss - limit
    for a in range(start, stop):
        row, inverse = shifted(node.rows, a * node.step), 1 / diagonal[a]
        slope, lacking = spread(g[a] * inverse), spread(need - g[a] * g[a] * inverse)
        tops = spread(0.0)
        for at in range(0, a, WIDTH):
            links = load(row, at)
            rest = load(g, at) - slope * links
            room = load(diagonal, at) - links * links * spread(inverse)
            excess = rest * rest + spread(node.margin) - lacking * room
            tops = larger(tops, leading(excess, a - at))
        if largest(tops) > 0:
            return a
    return stop


@routine
def _any_single(node: Fixed, m: int, limit: float) -> bool:
    need, tops = spread(node.rss - limit), spread(0.0)
    for at in range(0, m, WIDTH):
        g = load(node.g, at)
        tops = larger(tops, leading(g * g - need * load(node.diagonal, at), m - at))
    return largest(tops) > 0


@routine
def offer_additions(book: Book, node: Fixed, a: int, count: int, size: int) -> int:
    """Offer those of the first `count` columns that may do for `size`, with column a or NONE."""
    g, diagonal, row = node.g, node.diagonal, node.g
    rss, slope, inverse, first, work = node.rss, 0.0, 0.0, NONE, 0
    if a != NONE:
        slope, inverse, first = g[a] / diagonal[a], 1 / diagonal[a], int(node.columns[a])
        rss, row = rss - slope * g[a], shifted(node.rows, a * node.step)
    for q in range(count):
        rest, room = g[q] - slope * row[q], diagonal[q] - row[q] * row[q] * inverse
        if rest * rest + node.margin > (rss - pointer(book.limit)[size]) * room:
            work += offer(book, node.status, first, int(node.columns[q]), 0.0)
    return work


@routine
def descend(book: Book, stack: Stack, base: int, margin: float, budget: int) -> tuple[int, int]:
    """Search below node `base`, whose sides are at level zero, for about `budget` of work.

    A bound must clear a limit by `margin`. It stops early if it runs out of levels.
    Returns the stack's new height and the work done.
    """
    p, stride = len(book.start), stack.sides.shape[3]
    side, linked = stack.sides.shape[2] * stride, len(book.linked) > 0
    limit, scratch = pointer(book.limit), pointer(stack.scratch)
    top, work, fresh = base, 0, True
    while 0 <= top - base < len(stack.sides) - 1 and work < budget:
        span = shifted(pointer(stack.spans), 4 * top)
        bound = shifted(pointer(stack.bounds), 2 * top)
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
                j = place if status[int(columns[place])] != FREE else j

        # Trying every pair costs less than the bounds would.
        if low <= high and not (fresh and high <= 2 and j < 0):
            if borrows:
                eliminate(shifted(above, -2 * side), above, stride, m)
            if fresh:
                find_overlaps(above, stride, m, scratch)
                work += m * (m + WIDTH)
            else:
                forget_overlap(above, stride, m)
            low, high = open_counts(above, stride, m, bound[0] - margin, room, low, high, scratch)
        if low <= high and not fresh:
            bound[1] -= eliminate(own, own, stride, m)
            work += m * (m + WIDTH) // 2

        if j < 0 and low <= high:
            diagonal, rows = shifted(under, stride), shifted(under, MATRIX * stride)
            node = Fixed(status, columns, under, diagonal, rows, stride, bound[1] - margin, TINY)
            if high == m and bound[0] - margin <= room[m]:
                work += offer(book, status, ALL, NONE, 0.0)
            if low <= 0 and node.rss <= room[0]:
                work += offer(book, status, NONE, NONE, 0.0)
            high = min(high, m - 1)
            if low <= 1 <= high and _any_single(node, m, room[1]):
                work += offer_additions(book, node, NONE, m, size + 1)
            low = max(low, 2)
            if low == high == 2:
                a, high = first_pair(node, 1, m, room[2]), 1
                work += m * (m + WIDTH) // 2
                while a < m:
                    work += offer_additions(book, node, a, a, size + 2)
                    a = first_pair(node, a + 1, m, room[2])
        if low > high:
            top, fresh = top - 1, False
            continue

        if borrows:
            copy(under, own, stride, MATRIX + m, m)
        j = dearest(above, own, stride, m, scratch) if j < 0 else j
        m -= 1
        swap(above, stride, m, j)
        swap(own, stride, m, j)
        work += 30 * m
        column = int(columns[m])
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
                decide(book, child, column, OUT)
            span[4 + LOW], span[4 + HIGH] = size + low, size + last
            span[4 + SIZE], span[4 + COUNT] = size, m
            bound[2], bound[3] = dropped, bound[1]
            copy(columns, shifted(columns, 2 * side), stride, 1, m)
            top += 1
        if verdict == FREE:
            status[column] = IN
            if linked:
                decide(book, status, column, IN)
        span[LOW], span[HIGH] = size + max(low, 1), size + high if verdict != OUT else -1
        span[SIZE], span[COUNT] = size + 1, m
    for waiting in range(base, top + 1):
        pointer(stack.bounds)[2 * waiting] -= margin
    return top + 1, work
