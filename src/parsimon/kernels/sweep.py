"""The symmetric sweep operator (Goodnight, 1979), on a lower triangle whose last row is y's.

Once some columns are swept, their block holds minus their inverse cross-products, the last row
holds their coefficients, and the rest holds the cross-products of residuals.
"""

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.compiler import kernel


@kernel
def sweep(table: Floats, first: int, stop: int) -> int:
    """Move the columns `first:stop` into the model or out of it; return how many vary."""
    size, count = len(table), 0
    line = np.empty(size)
    for k in range(first, stop):
        pivot = table[k, k]
        if pivot == 0:
            continue
        count += 1
        for i in range(size):
            line[i] = table[k, i] if i < k else table[i, k]
        for i in range(size):
            row, share = table[i], line[i] / pivot
            for j in range(i + 1):
                row[j] -= share * line[j]
        for i in range(size):
            table[max(i, k), min(i, k)] = line[i] / abs(pivot)
        table[k, k] = -1 / pivot
    return count


@kernel
def try_sweeps(
    table: Floats, starts: Integers, units: Integers, rss: Floats, ranks: Integers
) -> None:
    """The RSS after sweeping each unit, and how many columns that would move."""
    last = len(table) - 1
    for number, unit in enumerate(units):
        first, width = starts[unit], starts[unit + 1] - starts[unit]
        if width == 1 and table[first, first] != 0:
            rss[number] = table[last, last] - table[last, first] ** 2 / table[first, first]
            ranks[number] = 1
            continue
        block = np.empty((width + 1, width + 1))
        for i in range(width + 1):
            row = table[first + i if i < width else last]
            for j in range(i + 1):
                block[i, j] = row[first + j if j < width else last]
        ranks[number] = sweep(block, first - first, width)  # A literal 0 would compile twice.
        rss[number] = block[width, width]
