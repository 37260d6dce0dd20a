"""How a path does on rows that it was not fitted to."""

import numpy as np

from parsimon.arrays import Floats
from parsimon.path import Path
from parsimon.problem.problem import Problem
from parsimon.problem.rows import Rows


def linear_predictor(rows: Rows, path: Path) -> Floats:
    """Points by responses by rows."""
    points, responses, width = path.values.shape
    eta = rows.multiply(path.support, path.values.reshape(points * responses, width))
    eta = eta.reshape(points, responses, -1)
    eta += path.intercepts[:, :, None]
    return eta if rows.offset is None else eta + rows.offset


def squared_error(held_out: Problem, path: Path) -> Floats | None:
    """Each point's mean squared error from moments alone; None if rounding would blur it."""
    moments, p, support = held_out.moments, held_out.p, path.support
    cross = moments.cross
    within = cross[:p, :p] if len(support) == p else cross[np.ix_(support, support)]
    values, squares = path.values, cross.diagonal()
    mapped = (values.reshape(len(path) * path.responses, -1) @ within).reshape(values.shape)
    spread = np.sum((mapped - 2 * cross[p:, support]) * values, axis=2) + squares[p:]
    if path.through is None:
        bias = moments.mean[p:] - path.intercepts - values @ moments.mean[support]
    else:
        apart = (moments.origin - path.through[0]) + (moments.shift - path.through[1])
        bias = apart[p:] - values @ apart[support]
    error = np.maximum(spread, 0) + moments.weight * bias**2
    cancelled = values**2 @ squares[support] + squares[p:]
    if held_out.source is not None and (error < 1e-7 * cancelled).any():
        return None
    return error.mean(axis=1) / moments.weight
