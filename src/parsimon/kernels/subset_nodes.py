"""Nodes of the best subset search, built from the data itself with the accuracy of QR.

A well-conditioned node is handed to the fast descent. Any other is split here, on the column that
is most to blame, so that duplicates and near dependence are gone a few levels down.
"""

import numpy as np

from parsimon.kernels.branch_bound import (
    COLUMN,
    COUNT,
    DIAGONAL,
    HIGH,
    LOW,
    MATRIX,
    SIZE,
    Stack,
    descend,
    next_hit,
    offer_extensions,
    offer_with,
)
from parsimon.kernels.compiler import kernel
from parsimon.kernels.lanes import Pointer, pointer, shifted
from parsimon.kernels.subset_book import FREE, IN, OUT, Book, decide, dot, reflect, regress

ROUNDING = 1e-15
TRUSTED = 1e-5
"""The descent takes a node if its rounding errors are at most this share of any RSS below."""
SLACK = 1e-6
"""The share by which an RSS from the QR of nearly dependent columns may be off."""


@kernel
def _weigh_free(
    book: Book, status: Pointer, fixed: int, count: int, size: int, scratch: Pointer, stride: int
) -> int:
    """Scale the free columns' residuals to length one, and find their correlations with y.

    A lone column with no residual is put out. The others close ranks behind the fixed ones, y
    last. Returns how many there are; `scratch` gets rows of correlations, lengths and numbers.
    """
    depth, block, m = np.int64(book.vectors.shape[1]), pointer(book.block), 0
    y = shifted(block, count * depth)
    for row in range(fixed, count + 1):
        source, column = shifted(block, row * depth), pointer(book.order)[row]
        length = np.sqrt(dot(source, source, size, depth)) if row < count else 1.0
        if length <= book.tolerance and pointer(book.links)[column] < 0:
            status[column] = OUT
            continue
        target = shifted(block, (fixed + m) * depth)
        scale = 1 / length if length > book.tolerance else 0.0
        for i in range(size, depth):
            target[i] = source[i] * scale
        scratch[m], scratch[stride + m] = dot(target, y, size, depth), 1.0
        scratch[2 * stride + m], scratch[3 * stride + m] = column, length
        m += 1
    return m - 1


@kernel
def _factor(
    free: Pointer, depth: int, size: int, m: int, lengths: Pointer, tolerance: float
) -> tuple[int, int]:
    """Continue the QR through the free columns. Returns the rank, and a dependent one or -1."""
    rank, dependent = size, -1
    for j in range(m):
        own = shifted(free, j * depth)
        if np.sqrt(dot(own, own, rank, depth)) * lengths[j] > tolerance:
            reflect(free, depth, j, m + 1, rank, depth)
            rank += 1
        elif dependent < 0:
            dependent = j
    return rank, dependent


@kernel
def _invert(
    triangle: Pointer, depth: int, m: int, inverse: Pointer, above: Pointer, stride: int
) -> None:
    """Fill the rows of the inverse of R, and from them b and the diagonal of V."""
    for j in range(m):
        row = shifted(inverse, j * stride)
        for k in range(j, m):
            column = shifted(triangle, k * depth)
            row[k] = ((k == j) - dot(row, column, j, k)) / column[k]
        above[j] = dot(row, shifted(triangle, m * depth), j, m)
        above[DIAGONAL * stride + j] = dot(row, row, j, m)


@kernel
def _fill_sides(
    triangle: Pointer,
    depth: int,
    m: int,
    inverse: Pointer,
    above: Pointer,
    under: Pointer,
    stride: int,
) -> None:
    for j in range(m):
        own = shifted(triangle, j * depth)
        under[j] = dot(own, shifted(triangle, m * depth), np.int64(0), j + 1)
        under[DIAGONAL * stride + j] = 1.0
        for k in range(j, m):
            here, there = (MATRIX + j) * stride + k, (MATRIX + k) * stride + j
            under[here] = under[there] = dot(own, shifted(triangle, k * depth), np.int64(0), j + 1)
            above[here] = above[there] = dot(
                shifted(inverse, j * stride), shifted(inverse, k * stride), k, m
            )
    for j in range(m, stride):
        for row in range(MATRIX + m):
            above[row * stride + j] = under[row * stride + j] = row == DIAGONAL


@kernel
def _most(values: Pointer, divisors: Pointer, m: int) -> int:
    """Where `values^2 / divisors` is largest."""
    best = 0
    for j in range(1, m):
        if values[j] * values[j] * divisors[best] > values[best] * values[best] * divisors[j]:
            best = j
    return best


@kernel
def _visit(book: Book, stack: Stack, top: int, budget: int) -> tuple[int, int]:
    """Settle, split or hand over node `top`. Returns the stack's new height and the work done."""
    p, depth, limit = len(book.start), np.int64(book.vectors.shape[1]), pointer(book.limit)
    status, model = shifted(pointer(stack.status), p * top), pointer(stack.model)
    span, bound = shifted(pointer(stack.spans), 4 * top), shifted(pointer(stack.bounds), 2 * top)
    low, high, nobody = span[LOW], span[HIGH], np.int64(-1)
    while high >= low and bound[0] * (1 - SLACK) > limit[high]:
        high -= 1
    if low > high:
        return top, 50

    fixed, size, count, none = regress(book, status, np.bool_(True))
    work = 1000 + (fixed + 6) * count * depth
    for row in range(fixed):
        column = ~pointer(book.order)[row]
        if column >= 0 and pointer(book.links)[column] < 0 and pointer(book.start)[column] == FREE:
            return top, work  # Every model below has an idle column.
    if low <= size <= high and none * (1 - SLACK) <= limit[size]:
        span[LOW] = size + 1  # The offer takes the block, so the node is built anew.
        return top + 1, work + offer_with(book, status, model, nobody, nobody)

    g, width = pointer(stack.scratch), stack.scratch.shape[1]
    ones, columns, lengths = shifted(g, width), shifted(g, 2 * width), shifted(g, 3 * width)
    m = _weigh_free(book, status, fixed, count, size, g, width)
    low, high, free = (
        max(low, size + 1),
        min(high, size + m),
        shifted(pointer(book.block), fixed * depth),
    )
    if low > high:
        return top, work
    j = nobody
    for place in range(m):
        if pointer(book.links)[np.int64(columns[place])] >= 0 and (
            j < 0 or abs(g[place]) > abs(g[j])
        ):
            j = place
    if j < 0 and high <= size + 2:
        return _try_pairs(book, stack, top, free, m, size, low, high, none, work, budget)

    stride, side = stack.sides.shape[3], stack.sides.shape[2] * stack.sides.shape[3]
    j = _most(g, ones, m) if j < 0 else j
    if m <= stride and size + m < depth:
        rank, dependent = _factor(free, depth, size, m, lengths, book.tolerance)
        y = shifted(free, m * depth)
        bound[0], high = max(dot(y, y, rank, depth), book.floor), min(high, rank)
        work += m * m * (depth + 40)
        while high >= low and bound[0] * (1 - SLACK) > limit[high]:
            high -= 1
        if low > high:
            return top, work
        j = dependent
        if dependent < 0:
            above, triangle = pointer(stack.sides), shifted(free, size)
            inverse, diagonal = shifted(above, 2 * side), shifted(above, DIAGONAL * stride)
            _invert(triangle, depth, m, inverse, above, stride)
            inflation = dot(diagonal, ones, np.int64(0), m)
            margin = ROUNDING * m * inflation * none
            if margin < TRUSTED * bound[0]:
                _fill_sides(triangle, depth, m, inverse, above, shifted(above, side), stride)
                for place in range(m):
                    above[COLUMN * stride + place] = columns[place]
                span[LOW], span[HIGH], span[SIZE], span[COUNT], bound[1] = low, high, size, m, none
                # The descent gets time enough to repay its preparation.
                height, more = descend(book, stack, top, margin, max(budget - work, work))
                return height, work + more
            collinear = inflation * bound[0] > none
            j = _most(diagonal, ones, m) if collinear else _most(above, diagonal, m)

    span[LOW], span[HIGH], span[4 + LOW], span[4 + HIGH], bound[2] = low, high, low, high, bound[0]
    for column in range(p):
        status[p + column] = status[column]
    decide(book, status, np.int64(columns[j]), np.int64(OUT))
    decide(book, shifted(status, p), np.int64(columns[j]), np.int64(IN))
    return top + 2, work


@kernel
def _try_pairs(
    book: Book,
    stack: Stack,
    top: int,
    free: Pointer,
    m: int,
    size: int,
    low: int,
    high: int,
    none: float,
    work: int,
    budget: int,
) -> tuple[int, int]:
    """Try the free columns singly and in pairs. Columns done when the budget ends are put out."""
    p, depth = len(book.start), np.int64(book.vectors.shape[1])
    status, model = shifted(pointer(stack.status), p * top), pointer(stack.model)
    g, width = pointer(stack.scratch), stack.scratch.shape[1]
    ones, columns, row = shifted(g, width), shifted(g, 2 * width), shifted(g, 3 * width)
    limit, rss = shifted(pointer(book.limit), size + 1), none * (1 - SLACK)
    margin = 100 * ROUNDING * none
    # Offers take the start of the block, so the residuals must not lie there.
    kept = shifted(free, (m + 3) * depth)
    for i in range(m * depth):
        kept[i] = free[i]
    if low == size + 1:
        work += offer_extensions(
            book, status, model, columns, g, ones, g, np.int64(-1), m, rss, limit, margin
        )
    limit, budget = shifted(limit, 1), max(budget, 4 * work)
    for a in range(m - 1 if high == size + 2 else 0, 0, -1):
        if work > budget:
            span = shifted(pointer(stack.spans), 4 * top)
            span[LOW] = span[HIGH] = high
            return top + 1, work
        for q in range(a):
            row[q] = dot(shifted(kept, a * depth), shifted(kept, q * depth), size, depth)
        work += a * (depth + 40) // 2
        if next_hit(g, ones, row, np.int64(0), a, a + 1, rss - limit[0], margin) == a:
            work += offer_extensions(
                book, status, model, columns, g, ones, row, a, a, rss, limit, margin
            )
        status[np.int64(columns[a])] = OUT
    return top, work


@kernel
def explore(book: Book, stack: Stack, height: int, budget: int) -> tuple[int, int]:
    """Search the stacked nodes for about `budget` of work. Returns the height left, and the work."""
    work = 0
    while height > 0 and work < budget:
        height, more = _visit(book, stack, height - 1, budget - work)
        work += more
    return height, work
