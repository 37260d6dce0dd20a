"""Good subsets of every size by local search on swept cross-products."""

from typing import NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.kernels.compiler import kernel, routine
from parsimon.kernels.lanes import Pointer, pointer, shifted

ROOM = 1e-9
"""A column with less than this left of its squared length is not added."""


class Walker(NamedTuple):
    table: Floats
    """The cross-products of the columns and y, swept on those that are `inside`."""
    inside: Mask
    keep: Mask
    room: Floats
    rss: Floats
    members: Mask
    values: Floats
    """With `rss` and `members`, the best model yet of each size."""


@routine
def _toggle(table: Pointer, width: int, inside: Pointer, j: int) -> int:
    """Sweep a column in or out. Returns the change in size."""
    pivot = shifted(table, j * width)
    inverse, sign = 1 / pivot[j], -1 if inside[j] else 1
    for other in range(width):
        if other != j:
            row = shifted(table, other * width)
            share = row[j] * inverse
            for k in range(width):
                row[k] -= share * pivot[k]
            row[j] = sign * share
    for k in range(width):
        pivot[k] *= sign * inverse
    pivot[j], inside[j] = -inverse, sign > 0
    return sign


@routine
def _best_move(table: Pointer, width: int, inside: Pointer, keep: Pointer, adding: bool) -> int:
    y, best, gain = shifted(table, (width - 1) * width), -1, -np.inf
    for j in range(width - 1):
        diagonal = table[j * width + j]
        can_move = diagonal > ROOM if adding else inside[j] and not keep[j]
        if can_move and y[j] * y[j] / diagonal > gain:
            best, gain = j, y[j] * y[j] / diagonal
    return best


@routine
def _best_swap(
    table: Pointer, width: int, inside: Pointer, keep: Pointer, room: Pointer
) -> tuple[int, int]:
    """The column to drop and the one to add that lower the RSS most; -1 if none do."""
    y = shifted(table, (width - 1) * width)
    leaving, entering, gain = -1, -1, 1e-9 * abs(y[width - 1]) + 1e-14
    for j in range(width - 1):
        room[j] = np.inf if inside[j] else table[j * width + j]
    for j in range(width - 1):
        if keep[j] or not inside[j]:
            continue
        row = shifted(table, j * width)
        inverse = 1 / row[j]
        slope, cost, hits = y[j] * inverse, -y[j] * y[j] * inverse, 0
        for k in range(width - 1):  # This loop vectorizes, and usually spares the next.
            rest = y[k] - slope * row[k]
            hits += rest * rest > (gain + cost) * (room[k] - row[k] * row[k] * inverse)
        for k in range(width - 1 if hits else 0):
            rest, left = y[k] - slope * row[k], room[k] - row[k] * row[k] * inverse
            if left > ROOM and rest * rest > (gain + cost) * left:
                leaving, entering, gain = j, k, rest * rest / left - cost
    return leaving, entering


@kernel
def improve(walker: Walker, sizes: Integers) -> None:
    """Walk through `sizes`, swapping at each until no swap helps.

    Where the best model yet of a size beats the walk's, the walk goes on from that one.
    """
    table, inside, keep = pointer(walker.table), pointer(walker.inside), pointer(walker.keep)
    width, rss, size = len(walker.table), pointer(walker.rss), 0
    count, y = width - 1, shifted(table, (width - 1) * width)
    for j in range(count):
        if keep[j] and table[j * width + j] > ROOM:
            _toggle(table, width, inside, j)
        size += inside[j]
    for step in range(len(sizes)):
        wanted = pointer(sizes)[step]
        for _ in range(abs(wanted - size)):
            moving = _best_move(table, width, inside, keep, size < wanted)
            if moving >= 0:
                size += _toggle(table, width, inside, moving)
        best = shifted(pointer(walker.members), wanted * count)
        if rss[wanted] < y[count] * (1 - 1e-9):
            for j in range(count):
                if inside[j] and not (best[j] or keep[j]):
                    size += _toggle(table, width, inside, j)
            for j in range(count):
                if best[j] and table[j * width + j] > ROOM:
                    size += _toggle(table, width, inside, j)
        for _ in range(count):
            leaving, entering = _best_swap(table, width, inside, keep, pointer(walker.room))
            if leaving < 0:
                break
            _toggle(table, width, inside, leaving)
            _toggle(table, width, inside, entering)
        if size == wanted and y[count] < rss[size]:
            rss[size] = y[count]
            for j in range(count):
                best[j] = inside[j]
                pointer(walker.values)[size * count + j] = y[j] if inside[j] else 0.0
