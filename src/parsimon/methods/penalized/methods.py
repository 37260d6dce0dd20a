"""Ridge, the lasso and the elastic net (Zou and Hastie, 2005). They minimize

    RSS / (2 n) + lam * sum of v (l1_ratio |c| + (1 - l1_ratio) c^2 / (2 s))

for penalty factors v. With `standardize`, c are the coefficients of standardized columns and s is
the deviation of y, as in glmnet. Without, c are the raw coefficients and s is 1, as in
scikit-learn. Other families put half the mean deviance first, and have s = 1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from parsimon.arrays import Floats
from parsimon.errors import OptionError, listing
from parsimon.methods.base import SelectingMethod, check_flag, check_number, names_in
from parsimon.methods.penalized import grids, paths, shapes
from parsimon.methods.penalized.options import blends_of, descending, per_column
from parsimon.methods.penalized.penalty import Penalty
from parsimon.methods.penalized.ridge import has_closed_form, rests_on_one_row
from parsimon.methods.penalized.solution import response_unit
from parsimon.path import Grid, Path
from parsimon.problem import Problem
from parsimon.run import Run
from parsimon.selection.choice import VALIDATED

PerColumn = float | Sequence[float] | Mapping[str, float] | None


@dataclass(eq=False, repr=False, kw_only=True)
class PenalizedMethod(SelectingMethod):
    family: str = "gaussian"
    lam: float | Sequence[float] | None = None
    standardize: bool = True
    keep: Sequence[str | int] | str | None = None
    penalty_factor: PerColumn = None
    lower: PerColumn = None
    upper: PerColumn = None
    bound: float | None = None

    mix: ClassVar[float]

    def _mixes(self) -> Floats:
        return np.array([self.mix])

    def _blends(self) -> Floats | None:
        return None

    def takes_sparse(self) -> bool:
        return True

    def check(self) -> None:
        super().check()
        check_flag("standardize", self.standardize)
        check_number("bound", self.bound, 0)
        if self.lam is not None:
            descending("lam", self.lam)
        mixes, blends = self._mixes(), self._blends()
        if self.bound is None:
            return
        if self.lam is not None:
            raise OptionError("bound and lam each fix the penalty. Give only one of them.")
        if mixes.tolist() not in ([0], [1]) or blends is not None:
            raise OptionError("bound needs a plain ridge or lasso penalty. Use lam instead.")

    def pinned(self) -> dict[str, Any]:
        if self.bound is not None:
            return {"bound": self.bound}
        if not isinstance(self.lam, Real):
            return {}
        blends = self._blends()
        alone = len(self._mixes()) == 1 and (blends is None or len(blends) == 1)
        return {"lam": self.lam} if alone else {}

    def solve(self, problem: Problem, grid: Grid | None, run: Run) -> Path:
        request = paths.Request(
            problem,
            self._shape(problem, run),
            run,
            self._blends(),
            need_freedom=self.select is not None and self.select not in VALIDATED,
            leave_one_out=self.select == "loo"
            and self.scores_itself("loo", problem)
            and not run.in_fold,
        )
        norms = problem.norm[problem.p :]
        if len(norms) > 1 and self.standardize:
            relative = response_unit(problem) / np.where(norms > 0, norms, 1.0)
            if self.lam is None:  # One tuned penalty must shrink all alike, whatever their units.
                path = self._path(request, grid)
                path.details["lam_factors"] = 1 / relative
                return path
            request = replace(request, relative=relative)
        return self._path(request, grid)

    def _path(self, request: paths.Request, grid: Grid | None) -> Path:
        problem, run = request.problem, request.run
        if self.bound is not None:
            return paths.bounded(request, self._mixes()[0], self.bound)
        given = None if self.lam is None else descending("lam", self.lam)
        parts = []
        for mix in self._mixes():
            lams = given if grid is None else grids.lams_of(grid, mix)
            part = paths.for_mix(request, mix, lams)
            if grid is not None and not run.in_fold and mix > 0:
                part = grids.within_precision(part, problem.deviation, response_unit(problem))
            parts.append(part)
        return paths.joined(parts, self._mixes() if self.name == "elastic-net" else None)

    def extend(self, problem: Problem, path: Path, best: int) -> Grid | None:
        norms = problem.norm[: problem.p][problem.norm[: problem.p] > 0]
        spread = 1 if self.standardize or not len(norms) else norms.max() / norms.min()
        return grids.extended(path, best, spread) if self.lam is None else None

    def remarks(self, problem: Problem, path: Path, point: int) -> list[str]:
        chosen = not self.pinned() and self.lam is not None
        notes = grids.remarks(path, point if chosen else None)
        if self.standardize and not problem.intercept:
            level = (problem.deviation == 0) & (problem.norm > 0)
            dropped = np.flatnonzero(level[: problem.p] & ~path.coefficients(point).any(axis=0))
            if len(dropped):
                shown = listing([problem.layout.names[j] for j in dropped])
                notes.append(
                    f"Constant, and so given a coefficient of zero: {shown}. For an intercept, "
                    "use fit_intercept=True or name the column in keep."
                )
        return notes

    def _factors(self, problem: Problem) -> Floats:
        """Rescaled, as glmnet does, to a mean of one. An infinite factor shuts its column out."""
        if self.penalty_factor is None and self.keep is None:
            return np.ones(problem.p)
        factors = per_column("penalty_factor", self.penalty_factor, problem.layout, 1.0, 0, np.inf)
        factors[problem.layout.find_columns(names_in(self.keep), "keep")] = 0
        total = np.where(np.isinf(factors), 1, factors).sum()
        return factors * (problem.p / total) if total else factors

    def _shape(self, problem: Problem, run: Run) -> shapes.Shape:
        """The lasso's and ridge's penalties together, before they are mixed."""
        p, unit = problem.p, response_unit(problem)
        norm, scale = problem.norm[:p], problem.scale[:p]
        if not self.standardize:
            size = scale
        else:
            size = np.sign(norm) if problem.intercept else problem.deviation[:p] * scale
        factors = self._factors(problem)
        # With no intercept, a constant has no deviation to be penalized by, but it may be kept.
        usable = np.where(factors == 0, norm > 0, size > 0) & np.isfinite(factors)
        factors = np.where(usable, factors, 0.0)
        table = np.empty((4, p))
        table[0] = factors * size / unit
        table[1] = factors * size**2 / (unit if self.standardize else 1)
        table[2], table[3] = -np.inf, np.inf
        if self.lower is not None or self.upper is not None:
            to_standard = np.where(usable, norm / unit, 1)
            table[2] = (
                per_column("lower", self.lower, problem.layout, -np.inf, -np.inf, 0) * to_standard
            )
            table[3] = (
                per_column("upper", self.upper, problem.layout, np.inf, 0, np.inf) * to_standard
            )
        table[2:, ~usable] = 0
        return shapes.Shape(problem, Penalty(table), size * (factors > 0))

    def scores_itself(self, rule: str, problem: Problem) -> bool:
        plain = self.lower is None and self.upper is None and self.bound is None
        closed = self.name == "ridge" and plain and has_closed_form(problem)
        if not (rule == "loo" and closed and self.scoring in ("deviance", "mse")):
            return False
        free = self._factors(problem) == 0
        if self.lam is not None and problem.n > problem.p + 1:
            free |= descending("lam", self.lam)[-1] == 0
        return not rests_on_one_row(problem, np.flatnonzero(free))


@dataclass(eq=False, repr=False, kw_only=True)
class RidgeMethod(PenalizedMethod):
    name = "ridge"
    title = "Ridge"
    mix = 0.0
    takes_several_responses = True


@dataclass(eq=False, repr=False, kw_only=True)
class LassoMethod(PenalizedMethod):
    relax: bool | float | Sequence[float] = False
    adaptive: bool | float = False
    whole_terms: bool = False
    term_groups: Sequence[Any] | None = None

    name = "lasso"
    title = "Lasso"
    mix = 1.0
    gains_from_blas_threads = False

    def _blends(self) -> Floats | None:
        return blends_of(self.relax)

    def _grouped(self) -> bool:
        return self.whole_terms or self.term_groups is not None

    def takes_sparse(self) -> bool:
        return not self._grouped()

    def check(self) -> None:
        super().check()
        check_flag("whole_terms", self.whole_terms)
        check_number("adaptive", self.adaptive, 0, 10)
        if self._grouped() and not (
            self.lower is None and self.upper is None and self.bound is None
        ):
            raise OptionError(
                "Limits and bound apply to single coefficients, so they cannot be combined with "
                "whole_terms or term_groups. Leave one of them out."
            )

    def _shape(self, problem: Problem, run: Run) -> shapes.Shape:
        shape = super()._shape(problem, run)
        if self._grouped():
            shape = shapes.grouped(shape, *self._groups(problem), self._per_unit_of_fit(problem))
        if self.adaptive:
            shape = shapes.adapted(shape, float(self.adaptive), replace(run, in_fold=True))
        return shape

    def _per_unit_of_fit(self, problem: Problem) -> Floats:
        """The penalties on a unit of fit, in which a group of several columns is measured."""
        factors, unit = self._factors(problem), response_unit(problem)
        return np.array([factors / unit, factors / (unit if self.standardize else 1)])

    def _groups(self, problem: Problem) -> tuple[Any, Mapping[int, Sequence[int]]]:
        layout = problem.layout
        if self.term_groups is None:
            return layout.term_of, layout.margins
        labels = np.asarray(self.term_groups).astype(str)
        if labels.shape != (len(layout.terms),):
            raise OptionError(
                f"term_groups has {labels.size:,} labels for {len(layout.terms):,} terms. "
                "Give one label for each term; in an array, each column is a term."
            )
        return np.unique(labels, return_inverse=True)[1][layout.term_of], {}


@dataclass(eq=False, repr=False, kw_only=True)
class ElasticNetMethod(LassoMethod):
    l1_ratio: float | Sequence[float] = 0.5

    name = "elastic-net"
    title = "Elastic net"

    def _mixes(self) -> Floats:
        return descending("l1_ratio", self.l1_ratio, high=1)
