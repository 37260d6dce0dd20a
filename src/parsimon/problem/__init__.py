"""A training set in the form that methods need, however its rows are held."""

from typing import Any

import numpy as np

from parsimon.arrays import Floats
from parsimon.families import GAUSSIAN, Family
from parsimon.problem.problem import Problem
from parsimon.problem.rows import Rows

__all__ = ["Problem", "Rows", "rows_of"]


def rows_of(
    matrix: Any,
    response: Floats,
    weights: Floats | None = None,
    offset: Floats | None = None,
    family: Family = GAUSSIAN,
) -> Rows:
    """Wrap a dense or sparse matrix. A Gaussian offset is simply taken from the response."""
    if offset is not None and family is GAUSSIAN:
        response, offset = response - offset[:, None], None
    if isinstance(matrix, np.ndarray):
        return Rows.of(matrix, response, weights, offset)
    from parsimon.problem.sparse_rows import SparseRows

    return SparseRows.of(matrix, response, weights, offset)
