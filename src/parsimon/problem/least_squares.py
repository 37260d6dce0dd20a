"""The least squares fit on chosen columns, refined against the rows."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from parsimon.arrays import Floats, Integers
from parsimon.kernels import double_double
from parsimon.problem import roots
from parsimon.problem.problem import Problem


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """A standardized fit on the `columns` that are not `aliased` with earlier ones.

    `triangle` is their R factor, `values` is responses by columns, and `rss` is per response.
    """

    columns: Integers
    aliased: Integers
    triangle: Floats
    values: Floats
    rss: Floats


def least_squares(problem: Problem, columns: Integers | None = None) -> LeastSquares:
    """Fit on the given columns, or on all. Of dependent columns, the earliest are kept."""
    if columns is None:
        columns, root = np.arange(problem.p), problem.root
    else:
        root = root_of(problem, columns)
    triangle = root.x[: root.rank, ~root.aliased]
    values = root.y[: root.rank]
    if root.rank:
        values = solve_triangular(triangle, values, check_finite=False)
    return LeastSquares(columns[~root.aliased], columns[root.aliased], triangle, values.T, root.rss)


def root_of(problem: Problem, columns: Integers) -> roots.Root:
    """The root for some columns, in the order given, and the responses."""
    if problem.tall:
        block = np.hstack([problem.root.x[:, columns], problem.root.y])
    else:
        block = np.hstack([problem.columns(columns), problem.y])
    return roots.from_triangle(roots.stack([block]), len(columns), problem.noise[columns])


def worth_refining(problem: Problem, fit: LeastSquares) -> bool:
    """Refinement takes passes over the rows: do it when they are few, or digits are in doubt."""
    if problem.source is None:
        return False
    return problem.n * len(fit.columns) < 200_000 or bool(
        np.abs(fit.triangle.diagonal()).min(initial=1.0) < 1e-2
    )


def refine(
    problem: Problem, fit: LeastSquares, response: int, coef: Floats, intercept: float
) -> tuple[Floats, float, float]:
    """Improve coefficients and intercept in original units; return them with their RSS.

    This is iterative refinement with the semi-normal equations (Bjorck, 1987). Residuals and their
    correlations are both found in double-double arithmetic, so the result is the exact solution
    for the given numbers to nearly the last digit.
    """
    scale, centre = problem.scale[fit.columns], problem.centre[fit.columns]
    both = np.append(coef, intercept)
    for _ in range(4):
        pull, rss = _correlations(problem, fit.columns, response, both)
        pull /= problem.weight
        step = pull[:-1] * scale
        if len(step):
            step = cho_solve((fit.triangle, False), step, check_finite=False) * scale
        step = np.append(step, pull[-1] - centre @ step if problem.intercept else 0.0)
        both += step
        if (np.abs(step) <= 1e-11 * np.abs(both)).all():
            break
    return both[:-1], float(both[-1]), rss


def _correlations(
    problem: Problem, columns: Integers, response: int, both: Floats
) -> tuple[Floats, float]:
    """The weighted residuals' products with the centred columns and with ones, and the RSS."""
    high, low, rss = np.zeros(len(both)), np.zeros(len(both)), 0.0
    for _, rows in problem.rows.blocks(len(both)):
        block = np.ones((len(rows), len(both)))
        block[:, :-1] = rows.gather(columns)
        y = np.array(rows.response[:, response])
        rss += double_double.add_correlations(block, y, rows.weights, both, high, low)
    double_double.centre_correlations(high, low, problem.centre[columns])
    return high + low, rss
