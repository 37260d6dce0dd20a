"""The exact search for least squares subsets: its book of best models, and its threads."""

import math
import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers, Mask, require_memory
from parsimon.kernels import subset_book, subset_nodes
from parsimon.kernels.branch_bound import Stack
from parsimon.kernels.lanes import WIDTH
from parsimon.kernels.sides import MATRIX
from parsimon.kernels.subset_book import FREE, IN, Book
from parsimon.methods.subsets.candidates import Candidates
from parsimon.methods.subsets.clock import LONGEST_SLICE, SHORTEST_SLICE, Clock
from parsimon.methods.subsets.states import alias_tolerance
from parsimon.path import Grid, Path
from parsimon.problem.roots import ALIAS_TOLERANCE
from parsimon.run import Run
from parsimon.threads import checkpoint, parallel_map, spans

WIDEST = 400
"""Bounds from above take O(m^3) for m free columns, and with more than this they prove little."""

Room = tuple[Floats, Floats]
"""The parts of a `Stack` that a thread keeps from slice to slice."""


class Nodes(NamedTuple):
    """Parts of the search still to do: a status for each column, the open sizes, and a bound."""

    status: Integers
    spans: Integers
    bounds: Floats

    def take(self, which: slice | Mask) -> "Nodes":
        return Nodes(*(part[which] for part in self))

    def join(self, other: "Nodes") -> "Nodes":
        return Nodes(*map(np.concatenate, zip(self, other, strict=True)))


class Tree:
    """The best `ranks` models of each size among some `columns`, and the means to find better."""

    def __init__(self, candidates: Candidates, columns: Integers, ranks: int) -> None:
        self.candidates, self.columns = candidates, columns
        problem, sizes, count = candidates.problem, candidates.largest + 1, len(columns)
        require_memory(
            sizes * ranks * count, f"{ranks:,} models of each size", "Lower n_best or max_size."
        )
        linked = candidates.linked[columns].nonzero()[0]
        links = np.full(count, -1)
        links[linked] = np.arange(len(linked))
        vectors, reach = self._vectors()
        self.worth, self.least, floor = self._scales()
        self.book = Book(
            vectors,
            reach,
            links,
            linked,
            candidates.needs(columns[linked]) if len(linked) else np.empty((0, 0), np.bool_),
            np.where(candidates.kept[columns], IN, FREE).astype(np.int8),
            ALIAS_TOLERANCE if problem.tall else float(alias_tolerance(problem).max()),
            floor,
            np.full((sizes, ranks), np.inf),
            np.zeros((sizes, ranks, count), np.int8),
            np.full(sizes, np.inf),
            np.empty((2 * count + 4, vectors.shape[1])),
            np.empty(count + 1, np.int64),
            np.empty(3 * count, np.int8),
        )
        self.fit_work = sizes**2 * vectors.shape[1]
        """The most that fitting one model takes."""
        self._room = self._new_room()

    def _scales(self) -> tuple[float, float, float]:
        """What an RSS of one is in original units, the least RSS, and that of an exact fit."""
        problem = self.candidates.problem
        worth, least = float(problem.tss[0]), float(problem.root.rss[0]) if problem.tall else 0.0
        return worth, least, problem.criteria.floor / worth if worth else 1.0

    def _vectors(self) -> tuple[Floats, Integers]:
        problem, columns = self.candidates.problem, self.columns
        if problem.tall:
            vectors = problem.root.matrix.T[np.append(columns, problem.p)]
            if vectors.shape[1] > problem.root.rank + 1 and self.candidates.tangled:
                # With no spare depth, the search tries no futile bounds.
                vectors = vectors[:, : problem.root.rank + 1]
                vectors[-1, -1] = np.sqrt(problem.root.rss[0])
            reach = np.minimum(np.append(columns, problem.p) + 1, vectors.shape[1])
            return np.ascontiguousarray(vectors), reach
        vectors = np.empty((len(columns) + 1, problem.n))
        vectors[:-1], vectors[-1] = problem.columns(columns).T, problem.y[:, 0]
        return vectors, np.full(len(vectors), problem.n)

    def offer(self, models: Mask, clock: Clock) -> None:
        """Enter the good ones among masks over all the columns, the most needed sizes first."""
        candidates = self.candidates
        distance = np.abs(models.sum(axis=1) - candidates.needed)
        ordered = np.vstack([candidates.kept, models[distance.argsort(kind="stable")]])
        members = ordered[:, self.columns]
        work = self._offer_work()
        for batch in _batches(len(members), work):
            self._offer(members[batch])
            if clock.is_out((batch.stop - batch.start) * work) and batch.stop > 1:
                break

    def _offer(self, members: Mask) -> None:
        self._enter(members, np.zeros(len(members)))

    def _offer_work(self) -> float:
        return self.fit_work

    def _enter(self, members: Integers | Mask, deviances: Floats) -> None:
        nodes = Nodes(members, np.full((len(members), 2), subset_nodes.OFFERED), deviances)
        while len(nodes.bounds):
            checkpoint()
            nodes = _run_kernel(self.book, self._room, nodes, LONGEST_SLICE)[0]

    def to_path(self, grid: Grid, sizes: Integers, ranks: Integers) -> Path:
        """The path with the book's model of each size and rank."""
        models = self.book.members[sizes, ranks]
        values = np.zeros(models.shape)
        for batch in _batches(len(models), self.fit_work):
            checkpoint()
            subset_book.solve_all(self.book, models[batch], values[batch])
        used, rss = values.any(axis=0), self.book.rss[sizes, ranks]
        rss = np.where(rss > self.book.floor, rss, 0.0)
        return self.candidates.problem.to_path(
            grid, values[:, used], rss, sizes, self.columns[used]
        )

    def search(
        self, nodes: Nodes, budget: float, is_late: Callable[[], bool], run: Run, status: str
    ) -> tuple[Nodes, float]:
        """Search for about `budget` of work. Returns the nodes that are left, and the work."""
        # Most searches are over before a thread could start.
        nodes, work = self._explore(self.book, self._room, nodes, min(budget, SHORTEST_SLICE))
        if not len(nodes.bounds) or work >= budget:
            return nodes, work
        crew = _Crew(nodes, work, budget, is_late, run, status)
        others = [(self._fork(), self._new_room()) for _ in range(run.jobs - 1)]

        def serve(own: tuple[Book, Room]) -> None:
            while (taken := crew.take()) is not None:
                crew.give_back(*self._explore(*own, taken, crew.slice()))

        parallel_map(serve, [(self.book, self._room), *others], run.jobs)
        for book, _ in others:
            new = book.members[np.isfinite(book.rss) & (book.members != self.book.members).any(2)]
            self._enter(new, np.zeros(len(new)))
        return crew.waiting, crew.work

    def _explore(self, book: Book, room: Room, nodes: Nodes, budget: float) -> tuple[Nodes, float]:
        """One slice of the search, on one thread."""
        perfect = book.rss[:, -1] <= book.floor
        if perfect.any():  # Past the smallest exact fit there are only ties, and too many to see.
            perfect[: np.argmax(book.rss[:, 0] <= book.floor) + 1] = False
            book.limit[perfect] = -np.inf
        return self._advance(book, room, nodes, budget)

    def _advance(self, book: Book, room: Room, nodes: Nodes, budget: float) -> tuple[Nodes, float]:
        return _run_kernel(book, room, nodes, budget)

    def _fork(self) -> Book:
        """A book for another thread. The limits are shared: any value written there is valid."""
        own = ("rss", "members", "block", "order", "model")
        return self.book._replace(**{name: getattr(self.book, name).copy() for name in own})

    def _new_room(self) -> Room:
        count = len(self.columns)
        # An odd number of cache lines keeps the columns of a matrix from sharing cache sets.
        stride = WIDTH * (-(-min(count, WIDEST) // WIDTH) | 1)
        levels = min(stride + 2, 8_000_000 // stride**2)
        shape = (levels, 2, MATRIX + stride, stride)
        sides = np.empty(math.prod(shape) + WIDTH)
        aligned = sides[-sides.ctypes.data // 8 % WIDTH :][: math.prod(shape)]
        return aligned.reshape(shape), np.zeros((4, count + 2 * WIDTH))


def _batches(count: int, work: float) -> list[slice]:
    """Split `count` fits, each of so much `work`, into slices."""
    return spans(count, min(int(count * work / LONGEST_SLICE) + 1, count))


def _run_kernel(book: Book, room: Room, nodes: Nodes, budget: float) -> tuple[Nodes, float]:
    height, count = nodes.status.shape
    most = height + count + 2
    status, sizes = np.empty((most, count), np.int8), np.empty((most, 4), np.int64)
    bounds = np.empty((most, 2))
    status[:height], sizes[:height, :2], bounds[:height, 0] = nodes
    stack = Stack(status, sizes, bounds, *room)
    height, work = subset_nodes.explore(book, stack, height, int(budget))
    return Nodes(status[:height], sizes[:height, :2], bounds[:height, 0]), work


class _Crew:
    """Threads that take nodes from one heap for a slice of work, and put back what is left."""

    def __init__(
        self,
        nodes: Nodes,
        work: float,
        budget: float,
        is_late: Callable[[], bool],
        run: Run,
        status: str,
    ) -> None:
        self.waiting, self.work = nodes, work
        self._budget, self._is_late, self._run, self._status = budget, is_late, run, status
        self._busy, self._changed = 0, threading.Condition()

    def slice(self) -> float:
        """Short at first, since a thread with nothing to do waits for another's slice to end."""
        return min(max(self.work / 8, SHORTEST_SLICE), LONGEST_SLICE)

    def take(self) -> Nodes | None:
        with self._changed:
            while self.work < self._budget and not self._is_late():
                self._run.report(self._status)
                if count := len(self.waiting.bounds):
                    sharers = max(self._run.jobs - self._busy, min(self._run.jobs, 2))
                    mine = np.arange(count) % sharers == 0
                    nodes, self.waiting = self.waiting.take(mine), self.waiting.take(~mine)
                    self._busy += 1
                    return nodes
                if not self._busy:
                    break
                self._changed.wait(0.05)
            return None

    def give_back(self, nodes: Nodes, work: float) -> None:
        with self._changed:
            self.waiting, self.work = self.waiting.join(nodes), self.work + work
            self._busy -= 1
            self._changed.notify_all()
