"""Triangular factors that skip each column which depends on earlier ones, as R's `lm` does.

Both kernels leave, in each row of `columns`, that column's coordinates on the orthonormal basis
built so far, and mark the dependent ones.
"""

import numpy as np

from parsimon.arrays import Floats, Mask
from parsimon.kernels.compiler import kernel


@kernel
def _inherited_noise(columns: Floats, j: int, rank: int, noise: Floats, aliased: Mask) -> float:
    """The rounding error in column j and in the combination of earlier ones that is closest."""
    rest, total = columns[j, :rank].copy(), noise[j]
    for earlier in range(j - 1, -1, -1):
        if not aliased[earlier]:
            rank -= 1
            share = rest[rank] / columns[earlier, rank]
            total += abs(share) * noise[earlier]
            for i in range(rank):
                rest[i] -= share * columns[earlier, i]
    return total


@kernel
def reduce_triangle(columns: Floats, noise: Floats, tolerance: float, aliased: Mask) -> int:
    """Householder steps on a triangular factor of unit columns; return the rank."""
    rank, depth = 0, columns.shape[1]
    for j in range(len(aliased)):
        tail = columns[j, rank : min(j + 1, depth)]
        length = 0.0
        for value in tail:
            length += value * value
        length = np.sqrt(length)
        aliased[j] = length <= tolerance or (
            length < 1e-4 and length <= _inherited_noise(columns, j, rank, noise, aliased)
        )
        if not aliased[j] and len(tail) > 1:
            length = -np.copysign(length, tail[0])
            tail[0] -= length
            for later in range(j + 1, len(columns)):
                other, along = columns[later, rank:], 0.0
                for i in range(len(tail)):
                    along += tail[i] * other[i]
                along /= length * tail[0]
                for i in range(len(tail)):
                    other[i] += along * tail[i]
            tail[0] = length
        for i in range(0 if aliased[j] else 1, len(tail)):
            tail[i] = 0.0
        rank += not aliased[j]
    return rank


@kernel
def reduce_gram(gram: Floats, tolerance: float, columns: Floats, aliased: Mask) -> int:
    """Cholesky steps on a Gram matrix with a unit diagonal; return the rank."""
    rank, leaders = 0, np.empty(len(gram), np.int64)
    for j in range(len(gram)):
        row, rest = columns[j], gram[j, j]
        for i in range(rank):
            leader, total = columns[leaders[i]], 0.0
            for k in range(i):
                total += leader[k] * row[k]
            row[i] = (gram[j, leaders[i]] - total) / leader[i]
            rest -= row[i] * row[i]
        aliased[j] = rest <= tolerance
        if not aliased[j]:
            row[rank], leaders[rank] = np.sqrt(rest), j
            rank += 1
    return rank
