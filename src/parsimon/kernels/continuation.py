"""Guessing the next points of a path from the last ones."""

import numpy as np

from parsimon.arrays import Floats
from parsimon.kernels.compiler import routine


@routine
def _weights(lams: Floats, point: int, near: int, apart: int) -> tuple[float, float]:
    """The weights of the two earlier points in a parabola, or failing that a line, through them."""
    if near < apart or not lams[near] * 1.000001 < lams[near - apart] < np.inf:
        return 0.0, 0.0
    ahead, first = lams[point] - lams[near], lams[near - apart] - lams[near]
    if near >= 2 * apart and lams[near - apart] * 1.000001 < lams[near - 2 * apart] < np.inf:
        second = lams[near - 2 * apart] - lams[near]
        weight = ahead * (ahead - second) / (first * (first - second))
        if abs(weight) < 12:
            return weight, ahead * (ahead - first) / (second * (second - first))
    return max(ahead / first, -12.0), 0.0


@routine
def continue_rows(lams: Floats, rows: Floats, start: int, stop: int) -> None:
    """Fill the rows `start` to `stop` from those before. A longer reach takes a wider base."""
    near = start - 1
    apart = max(min((stop - start + 1) // 2, near // 2), 1)
    last, older, oldest = rows[near], rows[max(near - apart, 0)], rows[max(near - 2 * apart, 0)]
    for point in range(start, stop):
        first, second = _weights(lams, point, near, apart)
        for j in range(len(last)):
            rows[point, j] = last[j] + first * (older[j] - last[j]) + second * (oldest[j] - last[j])
