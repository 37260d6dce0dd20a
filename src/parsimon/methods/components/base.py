"""The options and the path that PCR and PLS share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from parsimon.arrays import Floats, require_memory
from parsimon.errors import OptionError, counted
from parsimon.methods.base import SelectingMethod, check_count, check_flag
from parsimon.methods.components.components import Components
from parsimon.methods.components.description import describe
from parsimon.path import Grid, Path
from parsimon.problem import Problem
from parsimon.run import Run

SETTLED_GAIN = 1e-9
"""A component that moves the standardized fit by less than this changes nothing."""


@dataclass(eq=False, repr=False, kw_only=True)
class ComponentMethod(SelectingMethod):
    """Least squares on the first few of a sequence of components."""

    standardize: bool = True
    n_components: int | None = None
    max_components: int | None = None

    takes_several_responses = True

    def extract(self, problem: Problem, stretch: Floats, count: int, run: Run) -> Components:
        """The first `count` components of `Z * stretch`, or as many as there are."""
        raise NotImplementedError

    def first_count(self, problem: Problem) -> int:
        """How far the path goes at first, if the options do not say."""
        raise NotImplementedError

    def freedom(self, found: Components) -> Floats:
        """Each point's degrees of freedom, or a lower bound if `found` has the exact ones."""
        return np.arange(len(found) + 1.0)

    def check(self) -> None:
        super().check()
        check_flag("standardize", self.standardize)
        check_count("n_components", self.n_components, 0)
        check_count("max_components", self.max_components, 1)
        if self.max_components is not None and (self.n_components or 0) > self.max_components:
            raise OptionError(
                f"n_components={self.n_components} is above max_components="
                f"{self.max_components}. Give only one of them."
            )

    def pinned(self) -> dict[str, Any]:
        return {} if self.n_components is None else {"n_components": self.n_components}

    @property
    def _asked(self) -> int | None:
        return self.max_components or self.n_components

    def solve(self, problem: Problem, grid: Grid | None, run: Run) -> Path:
        if grid is not None:
            wanted = int(np.max(grid["n_components"]))
        else:
            wanted = self.first_count(problem) if self._asked is None else int(self._asked)
        count, stretch = min(wanted, _largest_rank(problem)), self._stretch(problem)
        require_memory(
            (3 + 2 * len(problem.tss)) * count * problem.p,
            f"{count:,} components of {problem.p:,} columns",
            "Give a smaller max_components.",
        )
        found = self.extract(problem, stretch, count, run)
        values, rss, freedom = found.coefficients(stretch), found.rss, self.freedom(found)
        rss[0] = problem.tss > 0  # Exactly, so that the null model's R2 is zero.
        counts = np.arange(len(found) + 1)
        if grid is not None and run.in_fold and not np.array_equal(grid["n_components"], counts):
            counts = np.asarray(grid["n_components"])
            points = np.minimum(counts, len(found))
            values, rss, freedom = values[points], rss[points], freedom[points]
        path = problem.to_path({"n_components": counts}, values, rss, freedom)
        path.exact_freedom = found.exact_freedom
        path.details["exhausted"] = len(found) < wanted or len(found) == _largest_rank(problem)
        if len(found) < wanted:
            self._stop_short(path, found, in_fold=grid is not None and run.in_fold)
        if not run.in_fold:
            path.details |= describe(problem, stretch, found)
            path.measures["x_variance"] = np.append(0.0, np.cumsum(path.details["x_variance"]))
        return path

    def extend(self, problem: Problem, path: Path, best: int) -> Grid | None:
        last = len(path) - 1
        if self._asked is not None or path.details["exhausted"] or best < 0.9 * last:
            return None
        return {"n_components": np.arange(min(3 * last, _largest_rank(problem)) + 1)}

    def _stretch(self, problem: Problem) -> Floats:
        """The length of each processed column."""
        norm, deviation = problem.norm[: problem.p], problem.deviation[: problem.p]
        if not self.standardize:
            return norm
        # Without an intercept a constant is a column like any other, with no deviation to use.
        return np.divide(norm, deviation, out=np.sign(norm), where=deviation > 0)

    def _stop_short(self, path: Path, found: Components, in_fold: bool) -> None:
        if in_fold:
            if not len(found) or np.abs(found.gains[-1]).max() > SETTLED_GAIN:
                path.notes.append(
                    "A training set allows fewer components than all the rows do (its rank is "
                    "lower), so the errors of the largest counts are those of its largest."
                )
        elif self._asked is not None:
            path.notes.append(
                f"The path stops at {counted(len(found), 'component')}, not {self._asked:,}. "
                "It has reached the least squares fit, at or before the numerical rank of X, and "
                "more components would be rounding error."
            )
            if (self.n_components or 0) > len(found):
                path.chosen = len(found)


def _largest_rank(problem: Problem) -> int:
    return min(problem.n - problem.intercept, int(np.count_nonzero(problem.norm[: problem.p])))
