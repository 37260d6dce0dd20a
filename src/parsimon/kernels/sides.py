"""The two sides of a node of the best subset search, and the bounds that they give.

A node has m free columns. From above, in the model with all of them, it has the inverse Gram block
V and the coefficients b. From below, in the model with none, the Gram block W and the correlations
g. Dropping a column is a step of elimination on V, and fixing one is the same step on W. The column
is first swapped to the end, so that all work is on leading blocks.

A side is a stack of rows of one `stride`: some vectors, then the matrix. Past the m live places the
vectors are neutral (zero, or positive for a divisor), so loops run on to a whole number of lanes.
"""

from parsimon.kernels.compiler import routine
from parsimon.kernels.lanes import (
    WIDTH,
    Pointer,
    below,
    larger,
    largest,
    leading,
    load,
    rough_root,
    shifted,
    smaller,
    spread,
    store,
    total,
)

VECTOR, DIAGONAL, OVERLAP, BALANCE, COLUMN, MATRIX = range(6)
"""The rows of a side. Only the side from above has overlaps, balances and column numbers."""
GAIN_WEIGHT = 0.3
DAMPING = 0.75
"""The step of the second bound, as a share of the one that is best when no column stays."""
TINY = 1e-150


@routine
def swap(side: Pointer, stride: int, m: int, j: int) -> None:
    """Exchange place j with place m, the last."""
    first, second = shifted(side, (MATRIX + j) * stride), shifted(side, (MATRIX + m) * stride)
    for at in range(0, m + 1, WIDTH):
        held = load(first, at)
        store(first, at, load(second, at))
        store(second, at, held)
    for row in range(MATRIX + m + 1):
        at = row * stride
        side[at + j], side[at + m] = side[at + m], side[at + j]


@routine
def eliminate(source: Pointer, target: Pointer, stride: int, m: int) -> float:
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


@routine
def find_overlaps(above: Pointer, stride: int, m: int, pulls: Pointer) -> None:
    """Sum `u[j] V[j, k] u[k]` over k, for u = b / diag(V): the positive terms, and all."""
    for at in range(0, m, WIDTH):
        store(pulls, at, load(above, at) / load(above, stride + at))
    zero = spread(0.0)
    for at in range(0, m, WIDTH):
        own, overlaps, balances = load(pulls, at), zero, zero
        for row in range(m):
            terms = load(above, (MATRIX + row) * stride + at) * spread(pulls[row]) * own
            overlaps, balances = overlaps + larger(terms, zero), balances + terms
        store(above, OVERLAP * stride + at, overlaps)
        store(above, BALANCE * stride + at, balances)


@routine
def forget_overlap(above: Pointer, stride: int, m: int) -> None:
    """Place m is fixed, so its terms leave the sums."""
    pull = spread(above[m] / above[stride + m])
    overlaps, balances = shifted(above, OVERLAP * stride), shifted(above, BALANCE * stride)
    for at in range(0, m, WIDTH):
        vector = leading(load(above, at), m - at)
        terms = vector / load(above, stride + at) * pull * load(above, (MATRIX + m) * stride + at)
        # A little is left, so that cancellation cannot make an overlap too small.
        overlap = load(overlaps, at) - larger(terms, spread(0.0)) * spread(1 - 1e-9)
        store(overlaps, at, leading(overlap, m - at))
        store(balances, at, leading(load(balances, at) - terms, m - at))
        store(above, at, vector)


@routine
def _find_shares(above: Pointer, stride: int, m: int, shares: Pointer, rebates: Pointer) -> float:
    """Two bounds on the cost of a drop, which docs/best-subset.md derives.

    One is the sum of the `shares` of the columns that go. The other is the sum of their `rebates`,
    plus the number that is returned.
    """
    overlaps, balances = shifted(above, OVERLAP * stride), shifted(above, BALANCE * stride)
    all_costs = all_balances = all_rebates = spread(0.0)
    for at in range(0, m, WIDTH):
        vector = load(above, at)
        costs = vector * vector / load(above, stride + at)
        store(shares, at, costs * costs / larger(load(overlaps, at), costs + spread(TINY)))
        store(rebates, at, costs)
        all_costs, all_balances = all_costs + costs, all_balances + load(balances, at)
    cost, balance = total(all_costs), total(all_balances)
    step = DAMPING * cost / max(balance, cost / 2 + TINY)
    for at in range(0, m, WIDTH):
        curvature = load(overlaps, at) - spread(2.0) * load(balances, at)
        found = spread(2 * step) * load(rebates, at) + spread(step * step) * curvature
        store(rebates, at, found)
        all_rebates = all_rebates + found
    return step * (2 * cost - step * balance) - total(all_rebates)


@routine
def open_counts(
    above: Pointer,
    stride: int,
    m: int,
    rss: float,
    limit: Pointer,
    low: int,
    high: int,
    room: Pointer,
) -> tuple[int, int]:
    """Narrow the range of how many free columns a model may keep and still meet its `limit`.

    With any level, the sum of all but the k largest of some numbers is at least
    `sum(min(numbers, level)) - k * level`. Stepping the level down through them needs no sort.
    """
    shares, rebates, zero = room, shifted(room, stride), spread(0.0)
    offset, top_shares, top_rebates = _find_shares(above, stride, m, shares, rebates), zero, zero
    for at in range(0, m, WIDTH):
        top_shares = larger(top_shares, load(shares, at))
        top_rebates = larger(top_rebates, load(rebates, at))
    first, last = (0, 0) if low <= 0 else (high + 1, -1)
    for kept in range(1, high + 1):
        share, rebate = largest(top_shares), largest(top_rebates)
        top_shares = top_rebates = all_shares = all_rebates = zero
        for at in range(0, m, WIDTH):
            all_shares = all_shares + smaller(load(shares, at), spread(share))
            all_rebates = all_rebates + smaller(load(rebates, at), spread(rebate))
            top_shares = larger(top_shares, below(load(shares, at), spread(share)))
            top_rebates = larger(top_rebates, below(load(rebates, at), spread(rebate)))
        cost = max(total(all_shares) - kept * share, offset + total(all_rebates) - kept * rebate)
        is_open = (kept >= low) & (rss + max(cost, 0.0) <= limit[kept])
        first, last = min(first, kept if is_open else first), kept if is_open else last
    return first, last


@routine
def dearest(above: Pointer, under: Pointer, stride: int, m: int, scores: Pointer) -> int:
    """The column to branch on: the dearest to drop, as a rule.

    Collinear columns cost little to drop however much they matter, so what a column gains alone
    counts too, and so does its variance inflation. That halves the tree on such data.
    """
    tops = spread(0.0)
    for at in range(0, m, WIDTH):
        b, g = load(above, at), leading(load(under, at), m - at)
        v, w = load(above, stride + at), load(under, stride + at)
        found = (b * b * w + spread(GAIN_WEIGHT) * g * g * v) / (v * w) * rough_root(v * w)
        store(scores, at, found)
        tops = larger(tops, found)
    top, j = largest(tops), 0
    while j < m - 1 and scores[j] < top:
        j += 1
    return j


@routine
def copy(source: Pointer, target: Pointer, stride: int, rows: int, m: int) -> None:
    for at in range(0, m, WIDTH):
        for row in range(rows):
            store(target, row * stride + at, load(source, row * stride + at))
