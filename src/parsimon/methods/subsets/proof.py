"""Which sizes to search, in what order and for how long, and what has been proven of each."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from parsimon.arrays import Floats, Mask
from parsimon.kernels.subset_book import IN, OUT, TIED
from parsimon.kernels.subset_nodes import SLACK
from parsimon.methods.subsets.candidates import FEW_ALIASED
from parsimon.methods.subsets.clock import SHORTEST_SLICE, WORK_PER_SECOND, Clock
from parsimon.methods.subsets.tree import WIDEST, Nodes, Tree

TRIAL = 1 / 200
"""The share of the time that one trial of the search's difficulty may take."""
HOPE = 30
"""Forecasts run high, so a proof is out of reach only at so many times the work that is left."""
LEAST_GROWTH = 0.25
"""Per size, in the logarithm of the cost. The first sizes understate it: they are mostly set-up."""

Ceiling = Callable[[], Floats]
"""For each size, the RSS above which a model does not matter, given the best models so far."""


class Proof:
    """Below `bound[size]`, the tree's book holds every model that belongs in it."""

    def __init__(self, tree: Tree, clock: Clock) -> None:
        self.tree, self._clock, self._run = tree, clock, clock.run
        candidates = tree.candidates
        self.bound = np.where(candidates.possible_sizes(), tree.book.floor, np.inf)
        problem = candidates.problem
        if tree.least and len(tree.columns) - problem.root.rank > FEW_ALIASED:
            # Every basis of the columns fits alike, and there are too many to break the tie.
            self.bound[problem.root.rank :] += tree.least * (1 + SLACK)
        self.bound[candidates.smallest] = np.inf
        self._timed = False

    def open_sizes(self, ceiling: Floats | float) -> Mask:
        return self.bound * TIED < np.minimum(ceiling, self.tree.book.rss[:, -1])

    def begin(self, ceiling: Ceiling) -> bool:
        """One slice of work, whatever the time. Returns whether that was enough."""
        self._attempt(self.open_sizes(ceiling()), ceiling, SHORTEST_SLICE)
        return not self.open_sizes(ceiling()).any()

    def fill_ranks(self, ceiling: Ceiling) -> None:
        """Look just above each size's best RSS, then ever further.

        With no such limit, the search would fill the lower ranks with poor models, and then
        replace them countless times.
        """
        rss, gap = self.tree.book.rss, 0.25 / self.tree.candidates.problem.n
        budget = min(self._filling(), WORK_PER_SECOND * self._clock.left() / 10)
        while budget > 0 and gap < 1e3:
            near = np.minimum(ceiling(), rss[:, 0] * (1 + gap))
            wanted = self.open_sizes(near) & np.isinf(rss[:, -1])
            if wanted.any():
                budget -= self._attempt(wanted, near.copy, budget)[1]
            gap *= 3

    def add_neighbours(self) -> None:
        """Fill the lower ranks from the models a column or a term away from the best ones."""
        book = self.tree.book
        sizes = np.isfinite(book.rss[:, 0]).nonzero()[0]
        inside = book.members[sizes, 0] == IN
        grown, shrunk = np.where(inside, IN, book.start), np.where(inside, book.start, OUT)
        status = np.concatenate([grown[:-1], shrunk[1:]]).astype(np.int8)
        spans = np.concatenate([sizes[1:], sizes[:-1]]).repeat(2).reshape(-1, 2)
        book.limit[:] = np.where(self.open_sizes(np.inf), book.rss[:, -1], -np.inf)
        self._search(Nodes(status, spans, np.zeros(len(spans))), WORK_PER_SECOND / 4, alone=True)

    def complete(self, ceiling: Ceiling, winner: Ceiling | None) -> None:
        """Prove all that is in reach under the `ceiling`, the `winner` before any long search."""
        self._timed = True
        left = self._attempt(self.open_sizes(ceiling()), ceiling, self._trial())[0]
        in_reach = self._in_reach(ceiling)
        if in_reach and self.tree.candidates.tangled:
            winner = None  # Its proof would go through the same subsets.
        if winner is not None and winner is not ceiling and self.open_sizes(winner()).any():
            self.complete(winner, None)
        if in_reach:
            self._attempt(self.open_sizes(ceiling()), ceiling, math.inf, left)

    def _in_reach(self, ceiling: Ceiling) -> bool:
        """Prove the easy sizes at both ends, and judge from their cost what the rest take."""
        candidates = self.tree.candidates
        if candidates.tangled:
            return self._can_enumerate(ceiling)
        forecast = self._close_in(ceiling, 1)
        if len(self.tree.columns) <= WIDEST and candidates.problem.tall:
            forecast = np.minimum(forecast, self._close_in(ceiling, -1))
        remaining = forecast[self.open_sizes(ceiling())]
        hope = HOPE if len(remaining) > 2 else 1
        return len(remaining) > 0 and remaining.max() <= math.log(hope * self._work_left() + 1)

    def _can_enumerate(self, ceiling: Ceiling) -> bool:
        """With no pruning, each subset takes a product, and a fit but for its last two columns."""
        tree, largest = self.tree, self.open_sizes(ceiling()).nonzero()[0].max(initial=0)
        free, added = int(tree.candidates.widths.sum()), largest - tree.candidates.smallest
        work = sum(
            math.comb(free - 2, count) * tree.fit_work
            + math.comb(free, count + 2) * tree.book.vectors.shape[1] * 2
            for count in range(added - 1)
        )
        if work <= self._work_left():
            return True
        self._close_in(ceiling, 1)
        return False

    def _close_in(self, ceiling: Ceiling, direction: int) -> Floats:
        """Prove sizes from one end for one trial. Returns the logarithm of each size's cost."""
        allowance, count = self._trial(), 1
        edges, costs = [], [0.0]
        while len(sizes := self.open_sizes(ceiling()).nonzero()[0][::direction][:count]):
            wanted = np.zeros(len(self.bound), np.bool_)
            wanted[sizes] = True
            left, work = self._attempt(wanted, ceiling, allowance - costs[-1])
            if len(left.bounds):
                break
            count = count + 1 if work < costs[-1] / 2 else max(count - 1, 1)
            edges.append(sizes[-1])
            costs.append(costs[-1] + work + 1)
        everything = np.arange(len(self.bound))
        if not len(sizes):
            return np.zeros(len(everything))
        growth = math.log(len(self.tree.columns))
        if len(edges) > 1:
            growth = math.log(costs[-1] / costs[-2]) / abs(edges[-1] - edges[-2])
        if edges:
            growth = max(growth, math.log(allowance / costs[-1]) / abs(sizes[-1] - edges[-1]))
        growth = max(growth, LEAST_GROWTH)
        first = max(math.log(allowance), math.log(costs[-1] + 1) + growth * len(sizes))
        return first + growth * direction * (everything - sizes[-1])

    def _trial(self) -> float:
        left = min(self._work_left(), 1e13)
        return max(TRIAL * left + min(self._filling(), left / 10), SHORTEST_SLICE)

    def _filling(self) -> float:
        """The lower ranks take many fits, which say nothing of how hard the proof is."""
        return 50.0 * self.tree.book.rss[:, 1:].size * self.tree.fit_work

    def _work_left(self) -> float:
        return self._clock.left() * WORK_PER_SECOND * self._run.jobs

    def _is_late(self) -> bool:
        return self._timed and not self._clock.left()

    def _attempt(
        self, wanted: Mask, ceiling: Ceiling, budget: float, nodes: Nodes | None = None
    ) -> tuple[Nodes, float]:
        """Search the `wanted` sizes, from the root or from the nodes that an attempt left."""
        book, sizes, most = self.tree.book, wanted.nonzero()[0], ceiling()
        if nodes is None:
            span = sizes[[0, -1]] if len(sizes) else np.array([1, 0])
            nodes = Nodes(book.start[None], span[None], np.zeros(1))
        if self._is_late():
            return nodes, 0.0
        book.limit[:] = np.where(wanted, np.minimum(most, book.rss[:, -1]) * TIED, -np.inf)
        nodes, work = self._search(nodes, budget)
        reached, everything = np.minimum(most, book.rss[:, -1]), np.arange(len(wanted))
        if len(nodes.bounds):
            waits = (nodes.spans[:, :1] <= everything) & (everything <= nodes.spans[:, 1:])
            lowest = np.where(waits, nodes.bounds[:, None] * (1 - SLACK), np.inf).min(axis=0)
            reached = np.minimum(reached, lowest)
        np.maximum(self.bound, reached, out=self.bound, where=wanted)
        return nodes, work

    def _search(self, nodes: Nodes, budget: float, alone: bool = False) -> tuple[Nodes, float]:
        models = np.isfinite(self.tree.book.rss[:, 0])
        done = np.count_nonzero(models & ~self.open_sizes(np.inf))
        status = f"Best subset: {done} of {np.count_nonzero(models)} sizes proven"
        run = replace(self._run, jobs=1) if alone else self._run
        return self.tree.search(nodes, budget, self._is_late, run, status)

    def lower_bounds(self) -> Floats:
        """For each size, an RSS that no model outside the book is below."""
        book, candidates = self.tree.book, self.tree.candidates
        bound = np.maximum(self.bound, self.tree.least * (1 - SLACK))
        if not candidates.linked.any():  # A column can always be added, at no loss of fit.
            lowest = np.minimum(bound, book.rss[:, 0])
            lowest[np.isinf(lowest)] = 0
            bound = np.maximum(bound, np.maximum.accumulate(lowest[::-1])[::-1])
        return bound * TIED
