"""The shape of a penalty before it is mixed and scaled: plain, grouped or adaptive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.families import GAUSSIAN
from parsimon.kernels.active_set import L1, LOWER, UPPER
from parsimon.methods.penalized.following import Follower
from parsimon.methods.penalized.penalty import Penalty
from parsimon.methods.penalized.ridge import RidgeSolver, has_closed_form
from parsimon.methods.penalized.solution import solve_path
from parsimon.problem import Problem
from parsimon.run import Run


@dataclass(frozen=True, eq=False)
class Shape:
    """The lasso's and ridge's penalties on the columns of `problem`.

    `size` turns standardized coefficients into those whose norm a `bound` limits. If the problem
    is a recombination of the user's, `mapping` takes its coefficients back.
    """

    problem: Problem
    penalty: Penalty
    size: Floats
    mapping: Any = None


def grouped(
    shape: Shape, group_of: Integers, margins: Mapping[int, Sequence[int]], per_fit: Floats
) -> Shape:
    """Penalize each group by the length of its fit, times the root of its rank.

    `per_fit` has each column's two penalties on a unit of fit. A column alone keeps its own.
    """
    from parsimon.methods.penalized.groups import orthonormal_groups

    counts = np.bincount(group_of)
    alone = (counts[group_of] == 1) & ~np.isin(group_of, list(margins))
    if alone.all():
        return shape
    mapping, block_of, leaders = orthonormal_groups(shape.problem, group_of, margins)
    own = np.where(alone, shape.penalty.table[:LOWER], per_fit)
    means = np.array([np.bincount(group_of, row) for row in own]) / np.maximum(counts, 1)
    usable = np.isfinite(means[L1, block_of]) & (shape.penalty.usable | ~alone)[leaders]
    table = np.zeros((4, len(block_of)))
    table[:LOWER, usable] = means[:, block_of[usable]]
    table[L1] *= np.sqrt(np.bincount(block_of))[block_of]
    table[LOWER, usable], table[UPPER, usable] = -np.inf, np.inf
    problem = shape.problem.recombined(mapping)
    return Shape(problem, Penalty(table, block_of), np.ones(problem.p), mapping)


def adapted(shape: Shape, power: float, run: Run) -> Shape:
    """Divide each L1 penalty by a power of a first estimate over the largest (Zou, 2006)."""
    penalty = shape.penalty
    lengths = penalty.lengths(_first_estimate(shape.problem, penalty, replace(run, enough=np.inf)))
    penalized = penalty.usable & (penalty.l1 > 0)
    relative = (lengths / (lengths[penalized].max(initial=0.0) or 1.0)) ** power
    table = penalty.table.copy()
    table[L1, penalized] /= np.maximum(relative[penalized], 1e-30)
    return replace(shape, penalty=Penalty(table, penalty.block_of))


def _first_estimate(problem: Problem, penalty: Penalty, run: Run) -> Floats:
    """Least squares given two rows for each column; otherwise, or for a likelihood, ridge."""
    table = np.where(penalty.usable, [[0.0], [1.0], [-np.inf], [np.inf]], 0.0)
    ample = problem.n >= 2 * problem.p
    if has_closed_form(problem):
        solution = RidgeSolver(problem, Penalty(table)).solve(
            np.array([0.0 if ample else 1.0]), run
        )
    else:
        lam = np.array([1e-4 if ample else 1.0 if problem.family is GAUSSIAN else 0.25])
        solution = solve_path(Follower(problem, Penalty(table), run), lam, None, run, False)
    estimate = np.zeros(problem.p)
    estimate[solution.support] = solution.values.ravel()
    return estimate


def in_row_space(shape: Shape) -> Shape:
    """A ridge solution is a combination of the rows, so wide data needs only n coordinates."""
    problem, penalty = shape.problem, shape.penalty
    solver = RidgeSolver(problem, penalty)
    mapping = solver.to_left()
    table = np.zeros((4, mapping.shape[1]))
    table[1, : len(solver.spectrum.values)] = solver.unit / solver.spectrum.values
    table[LOWER], table[UPPER] = -np.inf, np.inf
    return Shape(problem.recombined(mapping), Penalty(table), shape.size, mapping)
