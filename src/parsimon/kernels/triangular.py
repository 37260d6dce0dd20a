"""Solving with a Cholesky factor that is packed by rows, so that it can grow in place."""

from parsimon.arrays import Floats
from parsimon.kernels.compiler import routine


@routine
def forward(factor: Floats, start: int, stop: int, vector: Floats) -> None:
    """Solve for entries `start` to `stop`, four rows of the factor at a time."""
    while start < stop:
        one = factor[start * (start + 1) // 2 :]
        count, a, b, c, d = 4 if start + 4 <= stop else 1, 0.0, 0.0, 0.0, 0.0
        if count == 1:
            for j in range(start):
                a += one[j] * vector[j]
        else:
            two, three, four = one[start + 1 :], one[2 * start + 3 :], one[3 * start + 6 :]
            for j in range(start):
                a += one[j] * vector[j]
                b += two[j] * vector[j]
                c += three[j] * vector[j]
                d += four[j] * vector[j]
        for i in range(start, start + count):
            row = factor[i * (i + 1) // 2 :]
            for j in range(start, i):
                a += row[j] * vector[j]
            vector[i] = (vector[i] - a) / row[i]
            a, b, c = b, c, d
        start += count


@routine
def backward(factor: Floats, stop: int, vector: Floats) -> None:
    while stop > 0:
        start = stop - 4 if stop >= 4 else 0
        for i in range(stop - 1, start - 1, -1):
            row = factor[i * (i + 1) // 2 :]
            vector[i] /= row[i]
            for j in range(start, i):
                vector[j] -= vector[i] * row[j]
        if start > 0:
            one = factor[start * (start + 1) // 2 :]
            two, three, four = one[start + 1 :], one[2 * start + 3 :], one[3 * start + 6 :]
            a, b, c, d = vector[start], vector[start + 1], vector[start + 2], vector[start + 3]
            for j in range(start):
                vector[j] -= a * one[j] + b * two[j] + c * three[j] + d * four[j]
        stop = start


@routine
def solve(factor: Floats, count: int, vector: Floats) -> None:
    forward(factor, 0, count, vector)
    backward(factor, count, vector)
