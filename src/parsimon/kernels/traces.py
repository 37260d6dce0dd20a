"""Degrees of freedom along a whole path, for so few columns that calling LAPACK would dominate."""

import numpy as np

from parsimon.arrays import Floats, Mask
from parsimon.kernels.compiler import kernel


@kernel
def ridge_traces(gram: Floats, ridges: Floats, inside: Mask, out: Floats) -> None:
    """For each row, `trace(G (G + R)^-1)` on the columns `inside`, by Gauss-Jordan steps."""
    swept, members = np.empty(gram.shape), np.empty(len(gram), np.int64)
    for point in range(len(out)):
        count = 0
        for j in range(len(gram)):
            members[count], count = j, count + inside[point, j]
        for i in range(count):
            for j in range(count):
                swept[i, j] = gram[members[i], members[j]]
            swept[i, i] += ridges[point, members[i]]
        for k in range(count):
            pivot = swept[k]
            inverse, pivot[k] = 1 / max(pivot[k], 1e-14), 1.0
            for j in range(count):
                pivot[j] *= inverse
            for i in range(count):
                if i != k:
                    row, factor = swept[i], swept[i, k]
                    row[k] = 0.0
                    for j in range(count):
                        row[j] -= factor * pivot[j]
        out[point] = count
        for i in range(count):
            out[point] -= ridges[point, members[i]] * swept[i, i]
