"""Ordinary least squares: a path of one point."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from parsimon.arrays import Floats, Integers
from parsimon.errors import DataError
from parsimon.methods.base import Method
from parsimon.path import Grid, Path
from parsimon.problem import Problem
from parsimon.problem.least_squares import LeastSquares, least_squares, refine, worth_refining
from parsimon.run import Run


@dataclass(eq=False, repr=False, kw_only=True)
class OLSMethod(Method):
    name = "ols"
    title = "Least squares"
    takes_several_responses = True

    def solve(self, problem: Problem, grid: Grid | None, run: Run) -> Path:
        return plain_fit(problem)


def plain_fit(problem: Problem, columns: Integers | None = None) -> Path:
    """The unpenalized fit on some or all columns, with what classical inference needs."""
    count = problem.p if columns is None else len(columns)
    if columns is None and not problem.tall and problem.p > 2 * problem.n:
        raise _too_wide(problem.n, count)
    fit = least_squares(problem, columns)
    varying = len(fit.columns) + np.count_nonzero(problem.norm[fit.aliased])
    if len(fit.columns) + problem.intercept >= problem.n and varying > len(fit.columns):
        raise _too_wide(problem.n, count)
    path = problem.to_path({}, fit.values[None], fit.rss[None], [len(fit.columns)], fit.columns)
    rss = fit.rss * problem.tss
    if worth_refining(problem, fit):
        rss = polish(problem, fit, path, 0)
    path.details = {"aliased": fit.aliased, "rss": rss, **covariance(problem, fit)}
    return path


def polish(problem: Problem, fit: LeastSquares, path: Path, point: int) -> Floats:
    """Refine, in place, a point that holds `fit`. Returns its RSS for each response."""
    where, rss = np.searchsorted(path.support, fit.columns), np.empty(path.responses)
    for response, values in enumerate(path.values[point]):
        values[where], path.intercepts[point, response], rss[response] = refine(
            problem, fit, response, values[where], path.intercepts[point, response]
        )
    path.rss[point] = rss.sum()
    return rss


def covariance(problem: Problem, fit: LeastSquares) -> dict[str, object]:
    """The slopes' covariance is `factor @ factor.T` times the residual variance."""
    inverse = lapack.dtrtri(fit.triangle)[0] if len(fit.columns) else fit.triangle
    return {
        "factor": inverse * (problem.scale[fit.columns, None] / np.sqrt(problem.weight)),
        "centre": problem.centre[fit.columns],
        "weight": problem.weight,
        "inflation": np.sum(inverse**2, axis=1),
        "tss": problem.tss,
    }


def _too_wide(n: int, p: int) -> DataError:
    return DataError(
        f"Least squares has no single answer with n_samples={n} and {p:,} columns: it needs more "
        "rows than columns. Use the lasso, ridge, the elastic net, PLS or forward selection."
    )
