"""Passes over the rows of a dense matrix, in whichever order its memory lies.

Each `_down` kernel takes the transpose of a column-major matrix and does the job of its twin.
"""

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.compiler import kernel


@kernel
def gather(
    matrix: Floats,
    rows: Integers,
    columns: Integers,
    centre: Floats,
    scale: Floats,
    roots: Floats,
    out: Floats,
) -> None:
    """out[i, j] = (matrix[rows[i], columns[j]] - centre[j]) * scale[j] * roots[i]."""
    first, count = columns[0], len(columns)
    consecutive = True
    for j in range(count):
        consecutive &= columns[j] == first + j
    for i in range(len(rows)):
        source, target, root = matrix[rows[i]], out[i], roots[i]
        if consecutive:
            source = source[first:]
            for j in range(count):
                target[j] = (source[j] - centre[j]) * scale[j] * root
        else:
            for j in range(count):
                target[j] = (source[columns[j]] - centre[j]) * scale[j] * root


@kernel
def gather_down(
    matrix: Floats,
    rows: Integers,
    columns: Integers,
    centre: Floats,
    scale: Floats,
    roots: Floats,
    out: Floats,
) -> None:
    for j in range(len(columns)):
        source, target, middle, factor = matrix[columns[j]], out[j], centre[j], scale[j]
        for i in range(len(rows)):
            target[i] = (source[np.uint64(rows[i])] - middle) * factor * roots[i]


@kernel
def column_sums(
    matrix: Floats, rows: Integers, origin: Floats, weights: Floats, pull: Floats, out: Floats
) -> None:
    """With d = matrix[rows] - origin, add weights @ d, weights @ d**2 and pull @ d to `out`."""
    sums, squares, products = out[0], out[1], out[2]
    for i in range(len(rows)):
        source, weight, force = matrix[rows[i]], weights[i], pull[i]
        for j in range(len(origin)):
            value = source[j] - origin[j]
            sums[j] += weight * value
            squares[j] += weight * value * value
            products[j] += force * value


@kernel
def column_sums_down(
    matrix: Floats, rows: Integers, origin: Floats, weights: Floats, pull: Floats, out: Floats
) -> None:
    for j in range(len(origin)):
        source, total, square, product = matrix[j], 0.0, 0.0, 0.0
        for i in range(len(rows)):
            value = source[np.uint64(rows[i])] - origin[j]
            total += weights[i] * value
            square += weights[i] * value * value
            product += pull[i] * value
        out[0, j] += total
        out[1, j] += square
        out[2, j] += product


@kernel
def mirror_less_outer(lower: Floats, vector: Floats) -> None:
    """Subtract `outer(vector, vector)` from a lower triangle, and copy that to the upper one."""
    size = len(vector)
    for top in range(0, size, 8):  # Eight rows fill a cache line of each row above them.
        for i in range(top, min(top + 8, size)):
            row, amount = lower[i], vector[i]
            for j in range(i + 1):
                row[j] -= amount * vector[j]
        for j in range(min(top + 8, size)):
            row = lower[j]
            for i in range(max(top, j), min(top + 8, size)):
                row[np.uint64(i)] = lower[np.uint64(i), np.uint64(j)]
