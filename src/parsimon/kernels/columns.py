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
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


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


@routine
def subtract_all(columns: Columns, amounts: Floats, state: Floats) -> None:
    """Four dense columns at a time, since storing the state is most of the cost of one."""
    values, rows, starts, _ = columns
    held, a, b, c = 0, 0, 0, 0
    for d in range(len(amounts)):
        if amounts[d] != 0 and len(rows):
            subtract(columns, d, amounts[d], state)
        elif amounts[d] != 0 and held < 3:
            held, a, b, c = held + 1, d, a, b
        elif amounts[d] != 0:
            one, two, three = values[starts[a] :], values[starts[b] :], values[starts[c] :]
            held, four = 0, values[starts[d] :]
            w, x, y, z = amounts[a], amounts[b], amounts[c], amounts[d]
            for i in range(len(state)):
                state[i] -= w * one[i] + x * two[i] + y * three[i] + z * four[i]
    for _ in range(held):
        subtract(columns, a, amounts[a], state)
        a, b = b, c


@routine
def all_products(columns: Columns, state: Floats, out: Floats) -> None:
    """The same for the products with a residual."""
    values, rows, starts, _ = columns
    blocked = 0 if len(rows) else len(out) - len(out) % 4
    for j in range(0, blocked, 4):
        one, two = values[starts[j] :], values[starts[j + 1] :]
        three, four = values[starts[j + 2] :], values[starts[j + 3] :]
        w, x, y, z = 0.0, 0.0, 0.0, 0.0
        for i in range(len(state)):
            w, x = w + one[i] * state[i], x + two[i] * state[i]
            y, z = y + three[i] * state[i], z + four[i] * state[i]
        out[j], out[j + 1], out[j + 2], out[j + 3] = w, x, y, z
    for j in range(blocked, len(out)):
        out[j] = product(columns, j, state)
