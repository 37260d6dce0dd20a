"""Nodes of the best subset search, built from the data itself with the accuracy of QR.

A well-conditioned node is handed to the fast descent. Any other is split here, on the column that
is most to blame, so that duplicates and near dependence are gone a few levels down.
"""

import numpy as np

from parsimon.kernels.branch_bound import (
    COUNT,
    HIGH,
    LOW,
    SIZE,
    Fixed,
    Stack,
    descend,
    first_pair,
    offer_additions,
)
from parsimon.kernels.compiler import kernel, routine
from parsimon.kernels.lanes import Pointer, pointer, shifted
from parsimon.kernels.sides import COLUMN, DIAGONAL, MATRIX
from parsimon.kernels.subset_book import (
    FREE,
    IN,
    NONE,
    OUT,
    Book,
    decide,
    dot,
    offer,
    reflect,
    regress,
)

OFFERED = -1
"""As the lowest size of a node, says that it is a model to offer, whose bound is its deviance."""
ROUNDING = 1e-15
TRUSTED = 1e-5
"""The descent takes a node if its rounding errors are at most this share of any RSS below."""
SLACK = 1e-6
"""The share by which an RSS from the QR of nearly dependent columns may be off."""


@routine
def _weigh_free(
    book: Book, status: Pointer, fixed: int, count: int, size: int, scratch: Pointer, stride: int
) -> int:
    """Scale the free columns' residuals to length one, and find their correlations with y.

    A lone column with no residual is put out. The others close ranks behind the fixed ones, y
    last. Returns how many there are; `scratch` gets rows of correlations, lengths and numbers.
    """
    depth, block, m = book.vectors.shape[1], pointer(book.block), 0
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


@routine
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


@routine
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


@routine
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
        under[j] = dot(own, shifted(triangle, m * depth), 0, j + 1)
        under[DIAGONAL * stride + j] = 1.0
        for k in range(j, m):
            here, there = (MATRIX + j) * stride + k, (MATRIX + k) * stride + j
            under[here] = under[there] = dot(own, shifted(triangle, k * depth), 0, j + 1)
            above[here] = above[there] = dot(
                shifted(inverse, j * stride), shifted(inverse, k * stride), k, m
            )
    for j in range(m, stride):
        for row in range(MATRIX + m):
            above[row * stride + j] = under[row * stride + j] = row == DIAGONAL


@routine
def _most(values: Pointer, divisors: Pointer, m: int) -> int:
    """Where `values^2 / divisors` is largest."""
    best = 0
    for j in range(1, m):
        if values[j] * values[j] * divisors[best] > values[best] * values[best] * divisors[j]:
            best = j
    return best


@routine
def _highest_open(limit: Pointer, low: int, high: int, rss: float) -> int:
    while high >= low and rss * (1 - SLACK) > limit[high]:
        high -= 1
    return high


@routine
def _strongest_linked(links: Pointer, columns: Pointer, g: Pointer, m: int) -> int:
    best = NONE
    for j in range(m):
        if links[int(columns[j])] >= 0 and (best == NONE or abs(g[j]) > abs(g[best])):
            best = j
    return best


@routine
def _try_pairs(
    book: Book, node: Fixed, free: Pointer, m: int, size: int, span: Pointer, budget: int
) -> int:
    """Try the free columns singly and in pairs, closing the sizes. Returns the work done.

    If the budget ends first, the columns whose pairs have all been tried are left OUT.
    """
    depth, work = book.vectors.shape[1], 0
    kept = shifted(free, (m + 3) * depth)  # Offers take the start of the block.
    for i in range(m * depth):
        kept[i] = free[i]
    if span[LOW] == size + 1:
        work += offer_additions(book, node, NONE, m, size + 1)
    span[LOW] = size + 2
    a = m - 1 if span[HIGH] == size + 2 else 0
    while a > 0 and work < budget:
        for q in range(a):
            node.rows[q] = dot(shifted(kept, a * depth), shifted(kept, q * depth), size, depth)
        work += a * (depth + 40) // 2
        if first_pair(node, a, a + 1, pointer(book.limit)[size + 2]) == a:
            work += offer_additions(book, node, a, a, size + 2)
        node.status[int(node.columns[a])] = OUT
        a -= 1
    span[LOW] += a == 0
    return work


@routine
def _visit(book: Book, stack: Stack, top: int, budget: int) -> tuple[int, int, float]:
    """Settle or split node `top`, or make it ready for the descent.

    Returns the stack's new height, the work done, and the margin for a descent or else zero.
    """
    p, depth, limit = len(book.start), book.vectors.shape[1], pointer(book.limit)
    status = shifted(pointer(stack.status), p * top)
    span, bound = shifted(pointer(stack.spans), 4 * top), shifted(pointer(stack.bounds), 2 * top)
    if span[LOW] == OFFERED:
        return top, offer(book, status, NONE, NONE, bound[0]), 0.0
    low, high = span[LOW], _highest_open(limit, span[LOW], span[HIGH], bound[0])
    if low > high:
        return top, 50, 0.0

    fixed, size, count, none = regress(book, status, True)
    work = 1000 + (fixed + 6) * count * depth
    for row in range(fixed):
        column = ~pointer(book.order)[row]
        if column >= 0 and pointer(book.links)[column] < 0 and pointer(book.start)[column] == FREE:
            return top, work, 0.0  # Every model below has an idle column.
    if low <= size <= high and none * (1 - SLACK) <= limit[size]:
        span[LOW] = size + 1  # The offer takes the block, so the node is built anew.
        return top + 1, work + offer(book, status, NONE, NONE, 0.0), 0.0

    g, width = pointer(stack.scratch), stack.scratch.shape[1]
    ones, columns, lengths = shifted(g, width), shifted(g, 2 * width), shifted(g, 3 * width)
    m = _weigh_free(book, status, fixed, count, size, g, width)
    low, high = max(low, size + 1), min(high, size + m)
    if low > high:
        return top, work, 0.0
    free = shifted(pointer(book.block), fixed * depth)
    j = _strongest_linked(pointer(book.links), columns, g, m)
    if j == NONE and high <= size + 2:
        span[LOW], span[HIGH], rss = low, high, none * (1 - SLACK)
        node = Fixed(status, columns, g, ones, lengths, 0, rss, 100 * ROUNDING * none)
        work += _try_pairs(book, node, free, m, size, span, max(budget, 4 * work))
        return top + (span[LOW] <= high), work, 0.0

    stride, side = stack.sides.shape[3], stack.sides.shape[2] * stack.sides.shape[3]
    j = _most(g, ones, m) if j < 0 else j
    if m <= stride and size + m < depth:
        rank, dependent = _factor(free, depth, size, m, lengths, book.tolerance)
        y = shifted(free, m * depth)
        bound[0] = max(dot(y, y, rank, depth), book.floor)
        high = _highest_open(limit, low, min(high, rank), bound[0])
        work += m * m * (depth + 40)
        if low > high:
            return top, work, 0.0
        j = dependent
        if dependent < 0:
            above, triangle = pointer(stack.sides), shifted(free, size)
            inverse, diagonal = shifted(above, 2 * side), shifted(above, DIAGONAL * stride)
            _invert(triangle, depth, m, inverse, above, stride)
            inflation = dot(diagonal, ones, 0, m)
            margin = ROUNDING * m * inflation * none
            if margin < TRUSTED * bound[0]:
                _fill_sides(triangle, depth, m, inverse, above, shifted(above, side), stride)
                for place in range(m):
                    above[COLUMN * stride + place] = columns[place]
                span[LOW], span[HIGH], span[SIZE], span[COUNT], bound[1] = low, high, size, m, none
                return top + 1, work, margin
            collinear = inflation * bound[0] > none
            j = _most(diagonal, ones, m) if collinear else _most(above, diagonal, m)

    span[LOW], span[HIGH], span[4 + LOW], span[4 + HIGH], bound[2] = low, high, low, high, bound[0]
    for column in range(p):
        status[p + column] = status[column]
    decide(book, status, int(columns[j]), OUT)
    decide(book, shifted(status, p), int(columns[j]), IN)
    return top + 2, work, 0.0


@kernel
def explore(book: Book, stack: Stack, height: int, budget: int) -> tuple[int, int]:
    """Search the stack for about `budget` of work. Returns the height left, and the work."""
    work = 0
    while height > 0 and work < budget:
        height, more, margin = _visit(book, stack, height - 1, budget - work)
        work += more
        if margin > 0:  # The descent gets time enough to repay its preparation.
            height, more = descend(book, stack, height - 1, margin, max(budget - work, more))
            work += more
    return height, work
