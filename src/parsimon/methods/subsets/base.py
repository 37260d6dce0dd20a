"""The options and conventions that stepwise and best subset selection share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from parsimon.arrays import Integers
from parsimon.layout import Layout
from parsimon.methods.base import SelectingMethod, check_count, check_flag, names_in
from parsimon.problem import Problem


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


def points_for(sizes: Integers, wanted: Integers) -> Integers:
    """For each wanted size, the last of the ascending `sizes` that does not exceed it."""
    return np.maximum(np.searchsorted(sizes, wanted, side="right") - 1, 0)
