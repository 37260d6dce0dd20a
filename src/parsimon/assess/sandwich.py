"""Standard errors that do not trust the model's variance, or independence within groups.

They are the jackknife over groups (or rows), one Newton step from the fit: HC3 and CR3, which hold
their level with few groups (MacKinnon, Nielsen and Webb, 2023).
"""

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.classical import wald_columns
from parsimon.errors import DataError
from parsimon.model import Model
from parsimon.problem import Problem
from parsimon.problem.scoring import linear_predictor


def robust_columns(
    plain: Model, problem: Problem, groups: Integers | None, level: float
) -> dict[str, Floats]:
    """Columns of the coefficient table, for the intercept and then the columns in the model."""
    units = np.arange(problem.n) if groups is None else np.unique(groups, return_inverse=True)[1]
    if (freedom := int(units.max())) < 1:
        raise DataError(
            "The rows that test are all in one group, which says nothing of how groups vary. "
            "Give more groups, or lower share."
        )
    estimate = np.append(plain.intercept, plain.coef[0, plain.columns])
    error = _jackknife(*_whitened(plain, problem), units)
    if not problem.intercept:
        error = np.append(np.nan, error)
    return wald_columns(estimate, error, freedom, level)


def _whitened(plain: Model, problem: Problem) -> tuple[Floats, Floats, Floats]:
    """An orthonormal basis of the weighted columns, its map to coefficients, and the residuals."""
    rows, family, centre = problem.rows, problem.family, problem.centre[plain.columns]
    mean = family.mean(linear_predictor(rows, plain.path)[0, 0])
    roots = np.sqrt(rows.weights * np.maximum(family.variance(mean), 1e-300))
    matrix = rows.gather(plain.columns, centre, roots=roots)
    basis, triangle = np.linalg.qr(
        np.column_stack([roots, matrix]) if problem.intercept else matrix
    )
    mapping = np.linalg.inv(triangle)
    if problem.intercept:
        mapping[0] -= centre @ mapping[1:]
    return basis, mapping, rows.weights * (rows.response[:, 0] - mean) / roots


def _jackknife(basis: Floats, mapping: Floats, residuals: Floats, units: Integers) -> Floats:
    """NaN for a coefficient that rests on a single unit. Units of one size are done together."""
    sizes, order = np.bincount(units), np.argsort(units, kind="stable")
    squares, lengths = np.zeros(len(mapping)), np.linalg.norm(mapping, axis=1)
    for size in np.unique(sizes) if len(mapping) else ():
        members = order[sizes[units[order]] == size].reshape(-1, size)
        left, values, right = np.linalg.svd(basis[members], full_matrices=False)
        rest = 1 - values**2
        alone = rest < 1e-9
        pull = np.einsum("urk,ur->uk", left, residuals[members]) * values
        steps = np.einsum("uk,ukc->uc", pull / np.where(alone, np.inf, rest), right)
        squares += np.sum((steps @ mapping.T) ** 2, axis=0)
        squares[(np.abs(right[alone] @ mapping.T) > 1e-6 * lengths).any(axis=0)] = np.nan
    return np.sqrt(squares * (1 - 1 / len(sizes)))
