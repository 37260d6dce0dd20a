"""Which subsets of the columns are models: whole terms, marginality and forced terms."""

from dataclasses import dataclass

import numpy as np

from parsimon.arrays import Integers, Mask
from parsimon.families import GAUSSIAN
from parsimon.layout import Layout
from parsimon.lazy import lazy
from parsimon.methods.subsets.base import is_wide
from parsimon.problem import Problem

FEW_ALIASED = 8


@dataclass(frozen=True, eq=False)
class Candidates:
    """Models of `smallest` to `largest` independent columns that hold the units in `keep`."""

    problem: Problem
    layout: Layout
    keep: list[int]
    smallest: int
    largest: int
    needed: int = 0
    """The size that the user fixed, which is reached even when time is out."""

    @lazy
    def varying(self) -> Mask:
        return self.problem.norm[: self.problem.p] > 0

    @lazy
    def kept(self) -> Mask:
        kept = np.zeros(self.problem.p, np.bool_)
        kept[self.layout.columns_of(self.keep)] = True
        return kept & self.varying

    @lazy
    def widths(self) -> Integers:
        """How many columns each unit may add to a model."""
        free = self.layout.term_of[self.varying & ~self.kept]
        return np.bincount(free, minlength=len(self.layout.terms))

    @lazy
    def pairs(self) -> list[tuple[int, int]]:
        """Each unit with one that it needs, where both are free to move."""
        margins, widths = self.layout.margins, self.widths
        return [(a, b) for a in margins for b in margins[a] if widths[a] and widths[b]]

    @lazy
    def linked(self) -> Mask:
        """The columns that cannot come and go alone."""
        units = self.widths > 1
        units[[unit for pair in self.pairs for unit in pair]] = True
        return units[self.layout.term_of] & self.varying

    @lazy
    def tangled(self) -> bool:
        """Whether many columns are aliased, each with most others, as when rows are repeated.

        Dropping columns then costs nothing until few are left, so bounds from above prune nothing.
        """
        problem = self.problem
        if problem.family is not GAUSSIAN or is_wide(problem) or self.linked.any():
            return False
        if not problem.tall or self.varying.sum() - problem.root.rank <= FEW_ALIASED:
            return False
        columns, aliased = problem.root.x, problem.root.aliased
        mixes = np.linalg.lstsq(columns[:, ~aliased], columns[:, aliased & self.varying])[0]
        return bool(np.mean(np.abs(mixes) > 1e-6) > 0.5)

    def needs(self, columns: Integers) -> Mask:
        """For linked columns, whether each can only be in a model that has each other."""
        units, places = np.unique(self.layout.term_of[columns], return_inverse=True)
        place_of = {unit: place for place, unit in enumerate(units.tolist())}
        needs = np.eye(len(units), dtype=np.bool_)
        for unit, margin in self.pairs:
            if unit in place_of:
                needs[place_of[unit], place_of[margin]] = True
        return np.ascontiguousarray(needs[places][:, places])

    def possible_sizes(self) -> Mask:
        """False for a size that no model can have, which a search would be slow to find out."""
        sizes = np.arange(self.largest + 1) - self.smallest
        problem = self.problem
        if not self.linked.any() or (problem.tall and problem.root.rank < self.varying.sum()):
            return sizes >= 0
        sums = 1  # A bit for each total that some of the widths have.
        for width in self.widths[self.widths > 0].tolist():
            sums |= sums << width
        return np.array([size >= 0 and bool(sums >> size & 1) for size in sizes.tolist()])
