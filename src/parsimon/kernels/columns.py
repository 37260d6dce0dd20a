"""Reading a column, which is all that depends on how a solver's data is held.

`columns` is `(values, rows, starts, is_gram)`: column j is `values[starts[j]:starts[j + 1]]`, at
`rows` or, if there are none, dense. `state` is a residual; for a Gram matrix it is the gradient.
"""

from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.kernels.compiler import routine

Columns = tuple[Floats, Integers, Integers, bool]


def packed(matrix: Any, is_gram: bool) -> Columns:
    """From a matrix with a row for each column."""
    if isinstance(matrix, np.ndarray):
        starts = np.arange(len(matrix) + 1) * matrix.shape[1]
        return matrix.ravel(), np.zeros(0, np.uint32), starts, is_gram
    return matrix.data, matrix.indices.astype(np.uint32), matrix.indptr.astype(np.int64), is_gram


@routine
def product(columns: Columns, j: int, state: Floats) -> float:
    values, rows, starts, is_gram = columns
    if is_gram:
        return state[j]
    total, first = 0.0, np.uint64(starts[j])
    if len(rows) == 0:
        for i in range(np.uint64(len(state))):
            total += values[first + i] * state[i]
    else:
        for i in range(first, np.uint64(starts[j + 1])):
            total += values[i] * state[rows[i]]
    return total


@routine
def subtract(columns: Columns, j: int, amount: float, state: Floats) -> None:
    values, rows, starts, _ = columns
    first = np.uint64(starts[j])
    if len(rows) == 0:
        for i in range(np.uint64(len(state))):
            state[i] -= amount * values[first + i]
    else:
        for i in range(first, np.uint64(starts[j + 1])):
            state[rows[i]] -= amount * values[i]
