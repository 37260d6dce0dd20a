"""A subset model that can weigh every move from where it stands, and make one.

    state = least_squares_state(problem, layout)     # from states.py; starts as the null model
    moves = state.additions(np.flatnonzero(~state.inside))
    state.add(moves.units[moves.rss.argmin()])
    columns, values, rss, _ = state.fit()

What moves is a *unit*: a term of the `layout`, with all its columns. Use `Layout.plain` for single
columns. A state knows nothing of marginality, forced terms or criteria: pass it the units that may
move. Least squares numbers are standardized, as `Problem.to_path` takes them. Of dependent columns,
the one that entered first is fitted; the others wait, and take over if it leaves.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.layout import Layout
from parsimon.path import Path
from parsimon.problem import Problem
from parsimon.threads import checkpoint


class Moves(NamedTuple):
    """For each unit, the RSS after it moves and by how much the rank changes, without sign."""

    units: Integers
    rss: Floats
    ranks: Integers

    @classmethod
    def blank(cls, units: Integers) -> "Moves":
        return cls(units, np.empty(len(units)), np.empty(len(units), np.int64))

    @classmethod
    def join(cls, parts: Sequence["Moves"]) -> "Moves":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: np.ndarray) -> "Moves":
        return Moves(self.units[which], self.rss[which], self.ranks[which])


class Fit(NamedTuple):
    """Independent columns, in any order, and their coefficients."""

    columns: Integers
    values: Floats
    rss: float
    intercept: float = 0.0
    """At the columns' centre; least squares has no need of it."""


class State:
    """`inside` marks the units in the model, and `rank` counts its independent columns."""

    rss: float

    def __init__(self, problem: Problem, layout: Layout) -> None:
        self.problem = problem
        self.starts = np.array(layout.starts, dtype=np.int64)
        self.inside = np.zeros(len(layout.terms), np.bool_)
        self.rank = 0

    @property
    def worth(self) -> float:
        """What an `rss` of one is in original units."""
        return float(self.problem.tss[0])

    def additions(self, units: Integers) -> Moves:
        """The result of adding each of `units`, which ascend.

        On a large wide problem only a shortlist comes back. It holds every unit of several
        columns, and the best single column with all that tie with it.
        """
        raise NotImplementedError

    def every_addition(self, units: Integers) -> Moves:
        """`additions` with no shortlist, whatever that costs."""
        return self.additions(units)

    def removals(self, units: Integers) -> Moves:
        """The result of dropping each of `units`."""
        raise NotImplementedError

    def add(self, unit: int) -> None:
        raise NotImplementedError

    def add_all(self, units: Iterable[int]) -> None:
        for unit in units:
            checkpoint()
            self.add(unit)

    def drop(self, unit: int) -> None:
        raise NotImplementedError

    def fit(self) -> Fit:
        """The current model, in arrays that later moves leave alone."""
        raise NotImplementedError

    def to_path(self, fits: Sequence[Fit]) -> Path:
        """The path, in original units, with a point for each fit."""
        support, values = spread(fits, self.problem.p)
        sizes = np.array([len(fit.columns) for fit in fits])
        rss = np.array([fit.rss for fit in fits])
        return self.problem.to_path({"size": sizes}, values, rss, sizes, support)


def spread(fits: Sequence[Fit], width: int) -> tuple[Integers, Floats]:
    """The columns that any fit uses, and a row of coefficients on them for each fit."""
    used = np.zeros(width, np.bool_)
    for fit in fits:
        used[fit.columns] = True
    places = np.cumsum(used) - 1
    values = np.zeros((len(fits), np.count_nonzero(used)))
    for row, fit in zip(values, fits, strict=True):
        row[places[fit.columns]] = fit.values
    return np.flatnonzero(used), values
