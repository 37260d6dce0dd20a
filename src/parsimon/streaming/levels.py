"""What the columns that are not numbers hold, decided for the whole stream."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parsimon.arrays import Floats
from parsimon.data.coders import MAX_LEVELS
from parsimon.data.columns import Column, Factor, as_factor
from parsimon.data.targets import value_of
from parsimon.data.variables import Variable, sources
from parsimon.streaming.batches import Batch


@dataclass(frozen=True, eq=False)
class Distinct(Factor):
    """Each value of a column once, standing for all the rows that hold it."""

    totals: Sequence[float] = ()

    def counts(self, weights: Floats | None = None) -> Floats:
        return np.array(self.totals, dtype=np.float64)


@dataclass(eq=False)
class Tally:
    """The rows that hold each value, and the orders in which batches declared their levels."""

    counts: Counter[str] = field(default_factory=Counter)
    values: dict[str, Any] = field(default_factory=dict)
    orders: set[tuple[str, ...] | None] = field(default_factory=set)

    @classmethod
    def of(cls, column: Column) -> "Tally":
        factor, tally = column if isinstance(column, Factor) else as_factor(column), cls()
        for text, value, count in zip(factor.labels, factor.values, factor.counts(), strict=True):
            if count:
                tally.counts[text] += int(count)
                tally.values[text] = value
        if tally.counts:
            declared = factor is column and factor.declared
            tally.orders = {tuple(factor.labels) if declared else None}
        return tally

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.values |= other.values
        if len(self.orders) < 2 or None in other.orders:
            self.orders |= other.orders

    def column(self) -> Distinct:
        """Levels keep their declared order if all batches agree on it, and are otherwise sorted."""
        texts, declared = list(self.counts), bool(self.orders) and None not in self.orders
        if declared:
            order, *others = self.orders
            loose = Factor(np.arange(len(texts)), list(self.values.values()))
            ordered = as_factor(loose).labels if others or order is None else order
            texts = [text for text in ordered if text in self.counts]
        values, totals = [self.values[t] for t in texts], [self.counts[t] for t in texts]
        return Distinct(np.arange(len(texts)), values, declared, totals)


Tallies = dict[Variable, Tally]


def survey(variables: Sequence[Variable], batches: Iterator[Batch], part: int) -> Tallies:
    """Count the values of each variable, until it has more than a factor may."""
    tallies, no_rows = {variable: Tally() for variable in variables}, np.arange(0)
    for batch in batches:
        with batch.locating():
            table = batch.table
            for variable, tally in tallies.items():
                table.require(sources(variable))
                if len(tally.counts) <= MAX_LEVELS:
                    tally.add(Tally.of(value_of(variable, table, no_rows)))
    return tallies


def merge_tallies(parts: list[Tallies]) -> Tallies:
    merged = {variable: Tally() for variable in parts[0]}
    for part in parts:
        for variable, tally in merged.items():
            if len(tally.counts) <= MAX_LEVELS:
                tally.add(part[variable])
    return merged
