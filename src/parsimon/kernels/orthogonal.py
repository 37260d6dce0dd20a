"""Orthogonal steps for subset searches. Vectors are the rows of each matrix."""

from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.columns import dot
from parsimon.kernels.compiler import kernel

NONE: Any = np.int64(0)
"""A count of zero. Passing a literal would compile the kernel that takes it a second time."""


@kernel
def _subtract(target: Floats, share: float, vector: Floats) -> None:
    for i in range(len(target)):
        target[i] -= share * vector[i]


@kernel
def _extend(basis: Floats, count: int, vector: Floats, tolerance: float) -> int:
    """Append `vector` to `count` orthonormal rows unless it lies in their span; the new count."""
    new = basis[count]
    for i in range(len(new)):
        new[i] = vector[i]
    for _ in range(2):
        for earlier in range(count):
            _subtract(new, dot(new, basis[earlier]), basis[earlier])
    length = np.sqrt(dot(new, new))
    if length <= tolerance:
        return count
    inverse = 1 / length
    for i in range(len(new)):
        new[i] *= inverse
    return count + 1


@kernel
def _left_over(basis: Floats, count: int, vector: Floats) -> float:
    """The squared distance of `vector` from `count` orthonormal rows; the next row is scratch."""
    rest = basis[count]
    for i in range(len(rest)):
        rest[i] = vector[i]
    for row in range(count):
        _subtract(rest, dot(rest, basis[row]), basis[row])
    return dot(rest, rest)


@kernel
def project(rests: Floats, columns: Floats, direction: Floats, sign: float) -> None:
    """Take each column's part along a unit vector out of its rest, or with sign -1 put it back."""
    for j in range(len(rests)):
        _subtract(rests[j], sign * dot(columns[j], direction), direction)


@kernel
def try_additions(
    rests: Floats,
    tolerance: Floats,
    starts: Integers,
    units: Integers,
    residual: Floats,
    rss: Floats,
    ranks: Integers,
) -> None:
    """The RSS and rise in rank if each unit entered. `rests` are orthogonal to the model."""
    basis = np.empty((2, len(residual)))
    for number, unit in enumerate(units):
        if starts[unit + 1] - starts[unit] >= len(basis):
            basis = np.empty((starts[unit + 1] - starts[unit] + 1, len(residual)))
        count = NONE
        for j in range(starts[unit], starts[unit + 1]):
            count = _extend(basis, count, rests[j], tolerance[j])
        rss[number], ranks[number] = _left_over(basis, count, residual), count


@kernel
def try_removals(
    duals: Floats,
    places: Integers,
    starts: Integers,
    units: Integers,
    heads: Floats,
    spares: Integers,
    tolerance: Floats,
    costs: Floats,
    ranks: Integers,
) -> None:
    """The rise in RSS and the fall in rank if each unit left.

    `duals` is the inverse of the model's R factor, and `places` gives each column's row in it, or
    -1. A unit's rows span what only that unit brings, less what the aliased `spares` of other
    units can bring back. `heads` holds the coordinates of the spares, then those of y.
    """
    for number, unit in enumerate(units):
        first, stop = starts[unit], starts[unit + 1]
        own, count = np.empty((stop - first, len(duals))), NONE
        for j in range(first, stop):
            if places[j] >= 0:
                count = _extend(own, count, duals[places[j]], 0.0)
        regained, back, part = np.empty((count + 1, count)), NONE, np.empty(count)
        for spare in range(len(heads)):
            for i in range(count):
                part[i] = dot(own[i], heads[spare])
            if spare < len(spares) and back < count and not first <= spares[spare] < stop:
                back = _extend(regained, back, part, tolerance[spares[spare]])
        costs[number], ranks[number] = _left_over(regained, back, part), count - back


@kernel
def _rotate(upper: Floats, lower: Floats, cosine: float, sine: float) -> None:
    for i in range(len(upper)):
        a, b = upper[i], lower[i]
        upper[i], lower[i] = cosine * a + sine * b, cosine * b - sine * a


@kernel
def delete_column(triangle: Floats, basis: Floats, rank: int, place: int) -> None:
    """Take a column out of a QR factorization. The direction lost ends in `basis[rank - 1]`."""
    for i in range(rank):
        row = triangle[i]
        for j in range(place, rank - 1):
            row[j] = row[j + 1]
        row[rank - 1] = 0.0
    for i in range(place, rank - 1):
        a, b = triangle[i, i], triangle[i + 1, i]
        length = np.sqrt(a * a + b * b)
        _rotate(triangle[i, i:rank], triangle[i + 1, i:rank], a / length, b / length)
        _rotate(basis[i], basis[i + 1], a / length, b / length)
        triangle[i + 1, i] = 0.0
