"""Penalized paths in the user's units: which solver serves, and on which grid."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from parsimon.arrays import Floats
from parsimon.errors import DataError, OptionError
from parsimon.families import GAUSSIAN
from parsimon.intervals import residual_quantiles
from parsimon.methods.penalized.following import Follower
from parsimon.methods.penalized.freedom import DeferredFreedom
from parsimon.methods.penalized.ridge import RidgeSolver, has_closed_form
from parsimon.methods.penalized.shapes import Shape, in_row_space
from parsimon.methods.penalized.solution import Solution, solve_path
from parsimon.path import Grid, Path
from parsimon.problem import Problem
from parsimon.run import Run

LEAST_MIX = 1e-3
"""Ridge has no penalty at which it is null, so its grid starts where this mix would."""


@dataclass(frozen=True, eq=False)
class Request:
    problem: Problem
    shape: Shape
    run: Run
    blends: Floats | None = None
    need_freedom: bool = False
    leave_one_out: bool = False
    relative: Floats | None = None
    """With several responses, each one's penalty over the shape's."""


def for_mix(request: Request, mix: float, lams: Floats | None) -> Path:
    """The path for one `l1_ratio`, on `lams` or on a grid of its own."""
    problem, shape, run = request.problem, request.shape, request.run
    smooth = mix == 0 and not shape.penalty.limited and request.blends is None
    if smooth and has_closed_form(shape.problem):
        return _closed_form(request, lams)
    if len(problem.norm) > problem.p + 1:
        raise OptionError(
            "Ridge takes several responses only without limits, and on data small enough to "
            "decompose. Fit them one at a time."
        )
    if lams is not None and lams[-1] == 0 and problem.n <= problem.p and not shape.penalty.limited:
        raise OptionError("lam=0 has no single solution with more columns than rows. Use lam > 0.")
    if lams is None and mix < LEAST_MIX:
        lams = _default_grid(Follower(shape.problem, shape.penalty, run).top / LEAST_MIX, 7)
    if smooth and shape.mapping is None and not (problem.tall or problem.sparse):
        shape = in_row_space(shape)
    follower = Follower(shape.problem, shape.penalty.scaled(mix, 1 - mix), run)
    if lams is None:
        lams = _default_grid(follower.top, 4 if problem.n >= problem.p else 2)
    solution = solve_path(follower, lams, request.blends, run, request.need_freedom)
    grid: Grid = {"lam": lams}
    if (blends := request.blends) is not None:
        grid = {"lam": np.repeat(lams, len(blends)), "gamma": np.tile(blends, len(lams))}
    return _in_original_units(request, shape, solution, grid)


def _default_grid(top: float, decades: int) -> Floats:
    if not top:
        return np.ones(1)  # Nothing is left to explain, so every penalty gives the same model.
    return top * 10 ** np.linspace(0, -decades, 100)


def _closed_form(request: Request, lams: Floats | None) -> Path:
    shape, run = request.shape, request.run
    solver = RidgeSolver(shape.problem, shape.penalty, request.relative)
    lams = solver.default_grid() if lams is None else lams
    path = _in_original_units(request, shape, solver.solve(lams, run), {"lam": lams})
    path.details["whole_range"] = True
    if request.leave_one_out:
        path.measures["loo"], residuals = solver.leave_one_out(lams, run)
        path.details |= residual_quantiles(residuals)
    return path


def _in_original_units(request: Request, shape: Shape, solution: Solution, grid: Grid) -> Path:
    problem = request.problem
    support, values, freedom = solution.support, solution.values, solution.freedom
    if shape.mapping is not None:
        values = values.reshape(len(values), len(support)) @ shape.mapping[:, support].T
        support = np.flatnonzero(values.any(axis=0))
        values = values[:, support]
    more: dict[str, Any] = {"measures": solution.measures}
    if isinstance(freedom, DeferredFreedom):
        more["exact_freedom"] = freedom
        freedom = freedom.lower_bounds() if request.need_freedom else np.zeros(len(values))
    if problem.family is GAUSSIAN:
        return problem.to_path(grid, values, solution.rss, freedom, support, **more)
    deviances = solution.rss * problem.weight
    return problem.to_likelihood_path(
        grid, support, values, solution.intercepts, deviances, freedom, **more
    )


def bounded(request: Request, mix: float, bound: float) -> Path:
    """The solution whose penalized coefficients have a norm of `bound`, or less if unpenalized."""
    from scipy.optimize import brentq

    problem = request.problem
    quick = replace(request, run=replace(request.run, in_fold=True))
    unit = request.shape.size * problem.norm[: problem.p]

    def excess(path: Path) -> Floats:
        flat = (path.values * unit[path.support]).reshape(len(path), -1)
        return np.linalg.norm(flat, 1 if mix else 2, axis=1) - bound

    def excess_at(lam: float) -> float:
        return float(excess(for_mix(quick, mix, np.array([lam])))[0])

    def least_penalty() -> float:
        """Zero, unless the data is wide or separated and so has no single unpenalized fit."""
        if problem.n > problem.p:
            with suppress(DataError):
                excess_at(0.0)
                return 0.0
        prices = request.shape.penalty.l1[request.shape.penalty.l1 > 0]
        return 1e-5 * lams[-1] * (prices.min() / prices.max() if len(prices) else 1)

    survey = for_mix(quick, mix, None)
    lams, over = survey.grid["lam"], excess(survey) > 0
    high = lams[~over][-1] if not over[0] else lams[0]
    low = lams[over][0] if over.any() else least_penalty()
    while excess_at(high) > 0 and high < 1e30 * lams[0]:
        low, high = high, high * 1e3
    if bound == 0 or excess_at(high) >= 0:
        lam = lams[0] if bound == 0 and mix else high
    else:
        lam = low if excess_at(low) <= 0 else brentq(excess_at, low, high, xtol=1e-300, rtol=1e-13)
    path = for_mix(request, mix, np.array([lam]))
    path.grid["bound"] = np.array([float(bound)])
    return path


@dataclass(frozen=True, eq=False)
class _JoinedFreedom:
    parts: list[Path]

    def __call__(self, point: int) -> float:
        for part in self.parts:
            if point < len(part):
                break
            point -= len(part)
        return part.df_at(point)


def joined(parts: list[Path], mixes: Floats | None) -> Path:
    """The paths of several mixes, one after another."""
    if mixes is not None:
        for part, mix in zip(parts, mixes, strict=True):
            part.grid = {"l1_ratio": np.full(len(part), mix), **part.grid}
    if len(parts) == 1:
        return parts[0]
    support = np.unique(np.concatenate([part.support for part in parts]))
    values, start = np.zeros((sum(map(len, parts)), 1, len(support))), 0
    for part in parts:
        values[start : start + len(part), :, np.searchsorted(support, part.support)] = part.values
        start += len(part)
    return replace(
        parts[0],
        support=support,
        values=values,
        intercepts=np.concatenate([part.intercepts for part in parts]),
        grid={name: np.concatenate([part.grid[name] for part in parts]) for name in parts[0].grid},
        rss=np.concatenate([part.rss for part in parts]),
        freedom=np.concatenate([part.freedom for part in parts]),
        exact_freedom=_JoinedFreedom(parts) if any(part.exact_freedom for part in parts) else None,
        measures={"gap": np.concatenate([part.measures.get("gap", []) for part in parts])},
        details={"whole_range": any(part.details for part in parts if part.grid["l1_ratio"][0])},
    )
