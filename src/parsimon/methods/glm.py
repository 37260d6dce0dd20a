"""The plain maximum-likelihood fit of a generalized linear model: a path of one point."""

from dataclasses import dataclass

import numpy as np

from parsimon.arrays import Integers
from parsimon.errors import DataError
from parsimon.families import GAUSSIAN, POISSON
from parsimon.methods.base import Method
from parsimon.methods.likelihood import MOST_ITERATIONS, at_rest, fit_columns
from parsimon.methods.ols import covariance, plain_fit
from parsimon.methods.separation import (
    bias_reduced,
    penalized_separation_notes,
    separation,
    separation_note,
)
from parsimon.path import Grid, Path
from parsimon.problem import Problem
from parsimon.problem.scoring import linear_predictor
from parsimon.run import Run

OVERDISPERSED = 1.25
"""Counts that vary this many times more than a Poisson's, beyond chance, earn a note."""


@dataclass(eq=False, repr=False, kw_only=True)
class GLMMethod(Method):
    family: str = "binomial"

    name = "glm"
    title = "Generalized linear model"

    def solve(self, problem: Problem, grid: Grid | None, run: Run) -> Path:
        return maximum_likelihood(problem)


def maximum_likelihood(problem: Problem, columns: Integers | None = None) -> Path:
    """The unpenalized fit on some or all columns, with what classical inference needs."""
    if problem.family is GAUSSIAN:
        return plain_fit(problem, columns)
    linear = _linear_fit(problem, columns)
    estimate, notes = fit_columns(problem, linear.support), []
    if not estimate.converged:
        notes.append(f"The fit did not settle in {MOST_ITERATIONS} iterations. Use ridge.")
    if separation(problem, estimate)[0]:
        notes.append(separation_note(problem, estimate))
        estimate = bias_reduced(problem, estimate)
    else:
        estimate = at_rest(problem, estimate)
    columns, deviance = estimate.columns, np.array([estimate.deviance])
    path = problem.to_likelihood_path(
        {}, columns, estimate.values[None], [estimate.intercept], deviance, [len(columns)]
    )
    kept, factor = estimate.step.columns, np.full((len(columns),) * 2, np.nan)
    factor[kept] = np.pad(estimate.spread, ((0, 0), (0, len(columns) - len(kept))))
    path.notes = notes
    path.details = covariance(estimate.working, estimate.step) | {
        "aliased": linear.details["aliased"],
        "factor": factor * problem.scale[columns, None],
        "centre": problem.centre[columns] + estimate.working.centre[:-1] * problem.norm[columns],
        "rss": deviance,
        "tss": np.array([problem.criteria.tss]),
    }
    return path


def _linear_fit(problem: Problem, columns: Integers | None) -> Path:
    """Columns are aliased, or too many, whatever the response: least squares finds out."""
    try:
        return plain_fit(problem, columns)
    except DataError:
        count = problem.p if columns is None else len(columns)
        if count + problem.intercept <= problem.n:
            raise
        raise DataError(
            f"An unpenalized {problem.family.name} model has no single answer with "
            f"n_samples={problem.n} and {count:,} columns: it needs more rows than columns. Use "
            "the lasso, ridge, the elastic net or forward selection, with the same family."
        ) from None


def family_notes(problem: Problem, path: Path, point: int) -> list[str]:
    """What the user should know about the chosen point of a binomial or Poisson path."""
    notes = _dispersion_notes(problem, path, point) if problem.family is POISSON else []
    columns = path.support[path.values[point, 0] != 0]
    if "lam" in path.grid:
        notes += penalized_separation_notes(problem, path, columns)
    elif "separated" in path.measures and path.measures["separated"][point]:
        notes.append(separation_note(problem, fit_columns(problem, columns)))
    return notes


def _dispersion_notes(problem: Problem, path: Path, point: int) -> list[str]:
    from scipy.special import chdtrc

    rows = problem.rows
    freedom = problem.n - problem.intercept - np.nan_to_num(path.freedom[point])
    mean = np.maximum(POISSON.mean(linear_predictor(rows, path.only(point))[0, 0]), 1e-12)
    pearson = float(rows.weights @ ((rows.response[:, 0] - mean) ** 2 / mean))
    if freedom < 1 or pearson < OVERDISPERSED * freedom or chdtrc(freedom, pearson) > 0.01:
        return []
    return [
        f"Overdispersion: the counts vary {pearson / freedom:,.1f} times as much as a Poisson "
        f"model allows. Standard errors are about {np.sqrt(pearson / freedom):,.1f} times too "
        "small, and AIC and BIC keep too many terms; cross-validation is not misled."
    ]
