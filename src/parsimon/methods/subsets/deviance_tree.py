"""The exact search for binomial and Poisson subsets: no model fits better than one that holds it.

The book of best models, and what counts as a model, are those of least squares.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from parsimon.arrays import Integers, Mask
from parsimon.kernels.subset_book import FREE, IN, OUT, Book
from parsimon.methods.likelihood import fit_columns
from parsimon.methods.subsets.candidates import Candidates
from parsimon.methods.subsets.clock import SHORTEST_SLICE
from parsimon.methods.subsets.deviance import DevianceState, deviance_path
from parsimon.methods.subsets.state import Fit, Moves
from parsimon.methods.subsets.tree import WIDEST, Nodes, Room, Tree
from parsimon.path import Grid, Path
from parsimon.problem.least_squares import least_squares

Node = tuple[Integers, tuple[int, int], float]
"""A status for each column, the lowest and highest open size, and a bound on the deviance."""


class DevianceTree(Tree):
    def __init__(self, candidates: Candidates, columns: Integers, ranks: int) -> None:
        super().__init__(candidates, columns, ranks)
        self._units = candidates.layout.term_of[columns]
        problem = candidates.problem
        self._independent = problem.tall and problem.root.rank == candidates.varying.sum()
        self._fits: dict[bytes, Fit] = {}
        # Fits that share their iterations stop a little short, all the more near separation.
        self._margin = 1e-5 * float(problem.rows.weights.mean())

    def _scales(self) -> tuple[float, float, float]:
        return 1.0, 0.0, max(1e-14 * self.candidates.problem.criteria.tss, 1e-300)

    def _offer(self, members: Mask) -> None:
        for model in members:
            self._offer_one(model)

    def _offer_work(self) -> float:
        return 10.0 * self.candidates.problem.n * len(self.book.rss) ** 2

    def _offer_one(self, members: Mask) -> None:
        if members.tobytes() not in self._fits:
            deviance = max(self._fit(members).rss, self.book.floor)
            self._enter(members[None], np.array([deviance]))

    def _fit(self, members: Mask) -> Fit:
        """Always from the null model, so that a deviance depends on the columns alone."""
        if (key := members.tobytes()) not in self._fits:
            problem = self.candidates.problem
            found = fit_columns(problem, least_squares(problem, self.columns[members]).columns)
            self._fits[key] = Fit(found.columns, found.values, found.deviance, found.intercept)
        return self._fits[key]

    def to_path(self, grid: Grid, sizes: Integers, ranks: Integers) -> Path:
        fits = [self._fit(members == IN) for members in self.book.members[sizes, ranks]]
        return replace(deviance_path(self.candidates.problem, fits), grid=grid)

    def _advance(self, book: Book, room: Room, nodes: Nodes, budget: float) -> tuple[Nodes, float]:
        stack: list[Node] = list(zip(*nodes, strict=True))
        work = 0.0
        while stack and work < budget:
            status, (low, high), bound = stack.pop()
            if (high := self._highest_open(low, high, bound)) >= low:
                stack += self._children(status, low, high, bound)
                work += SHORTEST_SLICE + 1000 * self.candidates.problem.n * len(status)
        return Nodes(
            np.array([node[0] for node in stack], np.int8).reshape(len(stack), len(self.columns)),
            np.array([node[1] for node in stack], np.int64).reshape(len(stack), 2),
            np.array([node[2] for node in stack], np.float64),
        ), work

    def _highest_open(self, low: int, high: int, deviance: float) -> int:
        reachable = (deviance - self._margin <= self.book.limit[low : high + 1]).nonzero()[0]
        return low + int(reachable.max(initial=-1))

    def _children(self, status: Integers, low: int, high: int, bound: float) -> list[Node]:
        problem, fixed = self.candidates.problem, status == IN
        free, count = np.unique(self._units[status == FREE]), np.count_nonzero(status != OUT)
        size = int(fixed.sum())
        if not self._independent:
            size = len(least_squares(problem, self.columns[fixed]).columns)
        if size > high:
            return []
        if high <= size + 1 or count > min(WIDEST, problem.n - 2):
            moves = self._weigh(fixed, free, 1)
            if not len(free) or (high <= size + 1 and moves.ranks.all()):
                return []
            order = moves.rss.argsort(kind="stable")
            children = self._split(status, free[order], IN)
            return [(child, (low, high), bound) for child, _ in children][::-1]
        moves = self._weigh(status != OUT, free, -1)
        order = (-moves.rss).argsort(kind="stable")
        nodes: list[Node] = []
        for child, place in self._split(status, free[order], OUT):
            least = int(np.sum(child == IN)) if self._independent else size
            most = size + int(np.sum((child != OUT) & ~fixed))
            deviance = moves.rss[order[place]] - self._margin
            nodes.append((child, (max(low, least), min(high, most)), deviance))
        return nodes

    def _weigh(self, members: Mask, units: Integers, sign: int) -> Moves:
        """Fit a model and all that are a unit more (1) or less (-1), and offer the good ones."""
        candidates, limit = self.candidates, self.book.limit
        state = DevianceState(candidates.problem, candidates.layout)
        if members.any():
            state.add_all(np.unique(self._units[members]).tolist())
        moves = Moves.blank(units)
        if len(units):
            moves = state.additions(units) if sign > 0 else state.removals(units)
        tried = [(state.rss, -1, 0), *zip(moves.rss, moves.units, sign * moves.ranks, strict=True)]
        for deviance, unit, change in sorted(tried):
            size = state.rank + change
            if size < len(limit) and deviance - self._margin <= limit[size]:
                self._offer_one(members ^ (self._units == unit))
        return moves

    def _split(
        self, status: Integers, units: Integers, verdict: int
    ) -> Iterator[tuple[Integers, int]]:
        """For each unit in turn, the node with that verdict on it and the other on those before."""
        for place, unit in enumerate(units):
            column = int((self._units == unit).argmax())
            if status[column] == FREE:
                yield self._decided(status, column, verdict), place
                status = self._decided(status, column, IN + OUT - verdict)

    def _decided(self, status: Integers, column: int, verdict: int) -> Integers:
        """With the column in, and all that it needs; or out, and all that need it."""
        book, status = self.book, status.copy()
        status[column] = verdict
        if (link := book.links[column]) >= 0:
            status[book.linked[book.needs[link] if verdict == IN else book.needs[:, link]]] = (
                verdict
            )
        return status
