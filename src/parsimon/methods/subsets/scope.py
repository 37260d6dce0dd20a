"""Which terms a stepwise search may add and drop."""

from collections import defaultdict

import numpy as np

from parsimon.arrays import Integers
from parsimon.layout import Layout


class Scope:
    """Marginality: a term enters after the terms that it contains, and leaves before them."""

    def __init__(self, layout: Layout, keep: list[int]) -> None:
        count = len(layout.terms)
        self._margins, self._holders = layout.margins, defaultdict(list)
        # Each counts the reasons why a unit cannot move.
        self._against_adding = np.zeros(count, np.int64)
        self._against_dropping = np.ones(count, np.int64)
        self._against_dropping[keep] += 1
        for unit, margins in layout.margins.items():
            self._against_adding[unit] = len(margins)
            for margin in margins:
                self._holders[margin].append(unit)
        self._entered, self._clock = np.zeros(count, np.int64), 0

    def moved(self, unit: int, sign: int) -> None:
        """Record that a unit was added (1) or dropped (-1)."""
        self._against_adding[unit] += sign
        self._against_dropping[unit] -= sign
        margins = self._margins.get(unit, ())
        for margin in margins:
            self._against_dropping[margin] += sign
        for holder in self._holders.get(unit, ()):
            self._against_adding[holder] -= sign
        self._clock += 1
        self._entered[unit] = (len(margins) << 40) + self._clock

    def bar(self, unit: int) -> None:
        """Never offer this unit again."""
        self._against_adding[unit] += 1

    def addable(self) -> Integers:
        """In the formula's order."""
        return (self._against_adding == 0).nonzero()[0]

    def droppable(self) -> Integers:
        """In the model's order: main effects before interactions, then as they entered."""
        units = (self._against_dropping == 0).nonzero()[0]
        return units[self._entered[units].argsort()]
