"""Separation: columns that predict some outcomes perfectly, so that no finite estimate exists.

The iterations then drive those rows' fitted values onto their outcomes, along a direction that
leaves all other rows as they are (Albert and Anderson, 1984). Such a model is given Firth's (1993)
bias-reduced estimates, which are always finite.
"""

from dataclasses import replace

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.errors import counted, listing
from parsimon.families import BINOMIAL
from parsimon.methods.likelihood import (
    Estimate,
    at_rest,
    design_of,
    fit_columns,
    predictor,
    reweight,
)
from parsimon.path import Path
from parsimon.problem import Problem
from parsimon.problem.least_squares import least_squares

ON_THE_EDGE = 1e-6
"""A fitted value this close to an outcome of zero (or a binomial one) may be separated."""
FEW_TERMS = 3
"""The most that a penalized fit's note names. Ordinary data is separated by many chosen terms."""


def _on_the_edge(problem: Problem, eta: Floats) -> Mask:
    # The iterations push a light row less far before the deviance stops falling.
    rows = problem.rows
    y, shares = rows.response[:, 0], np.clip(rows.weights / rows.weights.mean(), 1e-3, 1)
    edge = np.abs(y - problem.family.mean(eta)) * shares < ON_THE_EDGE
    return edge if problem.family is BINOMIAL else edge & (y == 0)


def finite_fit(
    problem: Problem, columns: Integers, values: Floats, intercept: float
) -> Estimate | None:
    """Firth's estimates for a maximum-likelihood fit that is separated; None if it is not."""
    design, rows = design_of(problem, columns), problem.rows
    if not _on_the_edge(problem, predictor(rows, design, values, intercept)).any():
        return None
    outcomes = rows.response[:, 0], rows.weights
    estimate = reweight(problem, columns, design, outcomes, values, intercept)
    return bias_reduced(problem, estimate) if separation(problem, estimate)[0] else None


def separation(problem: Problem, estimate: Estimate) -> tuple[int, Mask]:
    """How many rows are separated, and which of the estimate's columns take part."""
    edge, width = _on_the_edge(problem, estimate.eta), len(estimate.columns)
    if not edge.any() or not width + problem.intercept:
        return 0, np.zeros(width, np.bool_)
    design = np.hstack([estimate.design, np.ones((problem.n, int(problem.intercept)))])
    # In a basis that is orthonormal on all rows, only separation makes a direction short.
    basis, triangle = np.linalg.qr(design)
    toward = np.where(problem.rows.response[:, 0] > 0, 1.0, -1.0)
    fitted = basis.T @ (
        design @ np.append(estimate.values, [estimate.intercept] * problem.intercept)
    )
    free = _leaving_still(basis[~edge])
    edge[edge] = _can_all_gain(basis[edge] @ free * toward[edge, None], fitted @ free)
    loadings = np.abs(np.linalg.solve(triangle, _leaving_still(basis[~edge]))).max(
        axis=1, initial=0
    )
    return int(np.count_nonzero(edge)), loadings[:width] > 1e-6 * loadings.max()


def _leaving_still(rows: Floats) -> Floats:
    """Orthonormal directions that move none of these rows."""
    lengths, directions = np.linalg.eigh(rows.T @ rows)
    return directions[:, lengths < 1e-12]


def _can_all_gain(gains: Floats, guess: Floats) -> Mask:
    """The most rows of `gains @ direction` that can be positive while none is negative.

    Rows that are fitted well but pull against each other are not separated. Unless the `guess`
    settles it, this takes a linear program.
    """
    reach = np.abs(gains).max(axis=1, initial=0)
    moved = reach > 1e-8
    gains = gains[moved] / reach[moved, None]
    if (gains @ guess > 1e-8 * np.abs(guess).sum()).all():
        return moved
    from scipy import sparse
    from scipy.optimize import linprog

    count, width = gains.shape
    best = linprog(
        np.repeat([0.0, -1.0], [width, count]),
        sparse.hstack([-gains, sparse.eye_array(count)]),
        np.zeros(count),
        bounds=[(None, None)] * width + [(0, 1)] * count,
    )
    moved[moved] = best.x[width:] > 0.5 if best.success else True
    return moved


def bias_reduced(problem: Problem, estimate: Estimate) -> Estimate:
    """Firth's estimates, by refitting with each row's leverage shared out as extra outcomes.

    The deviance stays that of `estimate`, the lowest that these columns can approach.
    """
    y, weights = problem.rows.response[:, 0], problem.rows.weights
    columns, design = estimate.columns, estimate.design
    leverage: Floats = np.full(problem.n, (len(columns) + problem.intercept) / problem.n)
    values, intercept, eta = np.zeros(len(columns)), 0.0, estimate.eta
    for _ in range(100):
        heavier = weights + leverage if problem.family is BINOMIAL else weights
        outcomes = (weights * y + leverage / 2) / heavier, heavier
        found = reweight(problem, columns, design, outcomes, values, intercept)
        found = at_rest(problem, found)
        if np.abs(found.eta - eta).max() < 1e-7:
            break
        values, intercept, eta = found.values, found.intercept, found.eta
        leverage = np.sum(found.whitened() ** 2, axis=0) * found.working.rows.weights
    return replace(found, deviance=estimate.deviance)


def separation_note(problem: Problem, estimate: Estimate) -> str:
    return (
        f"{_perfect(problem, estimate)}, so there are no finite maximum-likelihood estimates. The "
        "coefficients are Firth's bias-reduced ones, and the deviance is the limit that the "
        "likelihood approaches. Use ridge, merge rare levels, or check that the outcome has not "
        "leaked into a predictor."
    )


def penalized_separation_notes(problem: Problem, path: Path, columns: Integers) -> list[str]:
    """For a penalized fit on some columns. With few rows for each, any would separate."""
    if not 0 < 3 * len(columns) < problem.n or problem.n * len(columns) ** 2 > 1e10:
        return []
    # Under separation, a tenth of the penalty adds about log(10) to some row's predictor.
    lams = path.grid["lam"]
    if len(earlier := np.flatnonzero(lams > 10 * lams[-1])):
        ends = [earlier[-1], -1]
        first, last = (
            problem.rows.multiply(path.support, path.values[ends, 0]) + path.intercepts[ends]
        )
        if np.abs(last - first).max() < 1:
            return []
    estimate = fit_columns(problem, least_squares(problem, columns).columns)
    if not (leaders := _separating_terms(problem, estimate)[1][-FEW_TERMS:]):
        return []
    estimate = fit_columns(problem, _columns_of(problem, estimate, leaders))
    if not separation(problem, estimate)[0]:
        return []
    return [
        f"{_perfect(problem, estimate)}, so only the penalty keeps the coefficients finite, and "
        "their size reflects lam. Check that the outcome has not leaked into a predictor."
    ]


def _perfect(problem: Problem, estimate: Estimate) -> str:
    """Names a smallest set of terms that separates the same rows."""
    count, terms = _separating_terms(problem, estimate)
    needed = _needed_terms(problem, estimate, terms, count)
    names = listing([problem.layout.terms[term] for term in sorted(needed)]) or "the intercept"
    return f"Separation: the outcome of {counted(count, 'row')} is predicted perfectly by {names}"


def _separating_terms(problem: Problem, estimate: Estimate) -> tuple[int, list[int]]:
    """How many rows are separated, and the terms that take part, the largest coefficient last."""
    count, involved = separation(problem, estimate)
    by_size = np.argsort(-np.abs(estimate.values[involved]))
    terms = problem.layout.term_of[estimate.columns[involved][by_size]]
    return count, list(dict.fromkeys(terms.tolist()))[::-1]


def _columns_of(problem: Problem, estimate: Estimate, terms: list[int]) -> Integers:
    return estimate.columns[np.isin(problem.layout.term_of[estimate.columns], terms)]


def _needed_terms(problem: Problem, estimate: Estimate, terms: list[int], count: int) -> set[int]:
    """Leave out as many terms as possible, trying halves before single ones."""
    needed, trials = set(terms), [terms]
    while trials:
        trial = trials.pop()
        rest = _columns_of(problem, estimate, list(needed.difference(trial)))
        if separation(problem, fit_columns(problem, rest))[0] >= count:
            needed.difference_update(trial)
        elif len(trial) > 1:
            trials += [trial[len(trial) // 2 :], trial[: len(trial) // 2]]
    return needed
