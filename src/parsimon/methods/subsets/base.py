"""The options and conventions that stepwise and best subset selection share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from parsimon.arrays import Integers
from parsimon.errors import OptionError
from parsimon.families import GAUSSIAN
from parsimon.layout import Layout
from parsimon.methods.base import SelectingMethod, check_count, check_flag, names_in
from parsimon.methods.ols import polish
from parsimon.path import Path
from parsimon.problem import Problem
from parsimon.problem.least_squares import least_squares, worth_refining


@dataclass(eq=False, repr=False, kw_only=True)
class SubsetMethod(SelectingMethod):
    family: str = "gaussian"
    keep: Sequence[str | int] | str | None = None
    size: int | None = None
    max_size: int | None = None
    whole_terms: bool = True

    def pinned(self) -> dict[str, Any]:
        return {} if self.size is None else {"size": self.size}

    def check(self) -> None:
        super().check()
        check_count("size", self.size, 0)
        check_count("max_size", self.max_size, 0)
        check_flag("whole_terms", self.whole_terms)
        if self.size is not None and self.max_size is not None and self.size > self.max_size:
            raise OptionError(f"size={self.size} exceeds max_size={self.max_size}. Give only one.")

    def refine(self, problem: Problem, path: Path, point: int) -> None:
        columns = path.support[path.values[point, 0] != 0]
        if problem.family is GAUSSIAN and len(columns):
            fit = least_squares(problem, columns)
            if worth_refining(problem, fit) and not len(fit.aliased):
                polish(problem, fit, path, point)

    def units(self, problem: Problem) -> Layout:
        """What enters and leaves: whole terms, or single columns."""
        return problem.layout if self.whole_terms else Layout.plain(problem.layout.names)

    def find_units(self, problem: Problem, wanted: Any, option: str) -> list[int]:
        """The units that an option names, with the lower-order terms that they need."""
        layout = problem.layout
        if not self.whole_terms:
            return layout.find_columns(names_in(wanted), option).tolist()
        terms = layout.find_terms(names_in(wanted), option)
        return sorted({*terms, *(low for term in terms for low in layout.margins.get(term, ()))})


def is_wide(problem: Problem) -> bool:
    """Whether the candidates could fit any response exactly; known before any pass."""
    return problem.n <= problem.p + 1


def sane_size(rows: int) -> int:
    """Fan and Lv's (2008) bound for wide data. Far past it, criteria reward fitting the noise."""
    return int(rows / math.log(max(rows, 3)))


def points_for(sizes: Integers, wanted: Integers) -> Integers:
    """For each wanted size, the last of the ascending `sizes` that does not exceed it."""
    return np.maximum(np.searchsorted(sizes, wanted, side="right") - 1, 0)
