"""Maximum likelihood on chosen columns, by iteratively reweighted least squares.

    estimate = fit_columns(problem, columns, start=neighbour)    # .deviance, .values, .intercept

Where the columns separate the outcomes, the deviance comes to rest at its infimum and the
coefficients mean nothing: see `separation.py`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from parsimon.arrays import Floats, Integers
from parsimon.families import residuals
from parsimon.layout import Layout
from parsimon.lazy import lazy
from parsimon.methods.ols import covariance
from parsimon.problem import Problem, Rows
from parsimon.problem.least_squares import LeastSquares, least_squares
from parsimon.threads import checkpoint

MOST_ITERATIONS = 200
LEAST_VARIANCE = 1e-14
"""Keeps every working weight positive. It changes the steps, but not where they lead."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fit to `design`: the `columns` less the problem's centre, times its scale, unweighted."""

    columns: Integers
    design: Floats
    values: Floats
    intercept: float
    eta: Floats
    deviance: float
    working: Problem
    """The weighted least squares problem of the last iteration; `step` is its solution."""
    step: LeastSquares
    converged: bool

    @lazy
    def spread(self) -> Floats:
        """The covariance of the values at `step.columns` is `spread @ spread.T`."""
        return np.asarray(covariance(self.working, self.step)["factor"])

    def whitened(self) -> Floats:
        """Rows that span the model, intercept last, and are orthonormal in the working weights."""
        working, kept = self.working, self.step.columns
        basis = np.empty((len(kept) + working.intercept, working.n))
        basis[: len(kept)] = self.spread.T @ working.rows.gather(kept, working.centre[kept]).T
        basis[len(kept) :] = working.weight**-0.5
        return basis


def design_of(problem: Problem, columns: Integers) -> Floats:
    """Standardized columns without their weights."""
    design = problem.columns(columns)
    design /= problem.rows.roots[:, None]
    return design


def fit_columns(problem: Problem, columns: Integers, start: Estimate | None = None) -> Estimate:
    """Fit independent columns, setting out from the fit of a similar model if that helps."""
    rows, values = problem.rows, np.zeros(len(columns))
    design, y = design_of(problem, columns), rows.response[:, 0]
    intercept, deviance = problem.remember("null_model", lambda: _null_model(problem))
    if start is not None:
        _, here, there = np.intersect1d(columns, start.columns, True, return_indices=True)
        values[here] = start.values[there]
        eta = predictor(rows, design, values, start.intercept)
        if rows.weights @ problem.family.deviance(y, eta) < deviance:
            intercept = start.intercept
        else:
            values[:] = 0
    return reweight(problem, columns, design, (y, rows.weights), values, intercept)


def reweight(
    problem: Problem,
    columns: Integers,
    design: Floats,
    outcomes: tuple[Floats, Floats],
    values: Floats,
    intercept: float,
) -> Estimate:
    """Newton's method from the given coefficients, for `outcomes`: responses and their weights."""
    family, (y, weights) = problem.family, outcomes
    eta = predictor(problem.rows, design, values, intercept)
    enough = weights.mean() * max(1e-10, 1e-14 * len(y))
    fresh, before = True, np.inf
    for _ in range(MOST_ITERATIONS):
        checkpoint()
        if fresh:
            working = _working_problem(problem, design, outcomes, eta)
            step = least_squares(working)
            change, shift = _newton_step(working, step)
        else:
            change, shift = _chord_step(working, step, design, residuals(family, y, weights, eta))
        move = design @ change + shift
        share = _step_length(problem, outcomes, eta, move)
        values, intercept = values + share * change, intercept + share * shift
        eta = eta + share * move
        gain = float(working.rows.weights @ move**2)
        settled = bool(gain < enough or np.abs(move).max() < 1e-9)
        if converged := settled and fresh:
            break
        # The last Hessian serves while it makes quick progress; a fresh one has the last word.
        fresh = settled or not (working.root.safe and gain < before / 10 and share == 1)
        before = gain
    deviance = max(float(weights @ family.deviance(y, eta)), 0.0)
    if deviance < 1000 * enough:
        deviance = 0.0  # All exact fits tie, however far the iterations happened to get.
    return Estimate(columns, design, values, intercept, eta, deviance, working, step, converged)


def _newton_step(working: Problem, step: LeastSquares) -> tuple[Floats, float]:
    """The changes of the coefficients and of the intercept."""
    change = np.zeros(working.p)
    change[step.columns] = step.values[0] * working.scale[step.columns] * working.norm[-1]
    return change, working.centre[-1] - working.centre[:-1] @ change


def _chord_step(
    working: Problem, step: LeastSquares, design: Floats, pulls: Floats
) -> tuple[Floats, float]:
    """The same for new weighted residuals, with the Hessian of an earlier iteration."""
    centre, scale, change = working.centre[:-1], working.scale[step.columns], np.zeros(working.p)
    level = pulls.sum() / working.weight * working.intercept
    gradient = (pulls @ design / working.weight - level * centre)[step.columns] * scale
    if len(gradient):
        change[step.columns] = lapack.dpotrs(step.triangle, gradient)[0] * scale
    return change, level - centre @ change


def at_rest(problem: Problem, estimate: Estimate) -> Estimate:
    """The estimate with the working problem of its final coefficients, on the real outcomes."""
    outcomes = problem.rows.response[:, 0], problem.rows.weights
    working = _working_problem(problem, estimate.design, outcomes, estimate.eta)
    return replace(estimate, working=working, step=least_squares(working))


def _working_problem(
    problem: Problem, design: Floats, outcomes: tuple[Floats, Floats], eta: Floats
) -> Problem:
    """Least squares whose solution is the Newton step. Solving for the step refines as it goes."""
    (y, weights), mean = outcomes, problem.family.mean(eta)
    if (variance := problem.family.variance(mean)).min() < LEAST_VARIANCE:
        # The floor fades for well-fitted rows far out, or they would outweigh a narrow margin.
        fade = np.maximum((32 / np.maximum(np.abs(eta), 32)) ** 4, np.minimum(np.abs(y - mean), 1))
        variance = np.maximum(variance, LEAST_VARIANCE * fade)
    rows = Rows.of(design, ((y - mean) / variance)[:, None], weights * variance, None)
    return Problem(
        Layout.plain(("",) * design.shape[1]), problem.intercept, rows, jobs=problem.jobs
    )


def _step_length(
    problem: Problem, outcomes: tuple[Floats, Floats], eta: Floats, move: Floats
) -> float:
    """A share of the move that lowers the deviance. A move under 0.5 on every row always does."""
    (y, weights), deviance, reach = outcomes, problem.family.deviance, float(np.abs(move).max())
    if reach < 0.5:
        return 1.0
    share, now = min(1.0, (10 + float(np.abs(eta).max())) / reach), weights @ deviance(y, eta)
    while share * reach >= 0.5 and not weights @ deviance(y, eta + share * move) <= now:
        share /= 2
    return share


def predictor(rows: Rows, design: Floats, values: Floats, intercept: float) -> Floats:
    """The linear predictor, offset included."""
    return design @ values + (intercept if rows.offset is None else intercept + rows.offset)


def _null_model(problem: Problem) -> tuple[float, float]:
    """Its intercept and deviance."""
    rows, family = problem.rows, problem.family
    given = rows.response[:, 0], rows.weights, rows.offset
    intercept = family.null_intercept(*given) if problem.intercept else 0.0
    return intercept, family.null_deviance(*given, problem.intercept)
