"""The least squares states: swept cross-products where they are safe, else a QR factorization."""

from itertools import pairwise

import numpy as np
from scipy.linalg import lapack, solve_triangular

from parsimon.arrays import Floats, Integers, require_memory
from parsimon.kernels import orthogonal, sweep
from parsimon.layout import Layout
from parsimon.methods.subsets.base import is_wide
from parsimon.methods.subsets.state import Fit, Moves, State
from parsimon.problem import Problem
from parsimon.problem.roots import ALIAS_TOLERANCE
from parsimon.problem.spectrum import stand_in
from parsimon.threads import checkpoint

SMALL_CELLS = 200_000
"""So many numbers are cheaper to copy and keep up to date than to screen."""
BIG_UNIT = 64
"""A unit with more columns than this is worth blocked linear algebra."""
LEADERS = 8
"""So many of the most promising columns are settled first after a screening pass."""


def least_squares_state(problem: Problem, layout: Layout) -> State:
    """The null model, in the state that suits the problem."""
    if problem.sparse and not is_wide(problem) and np.diff(layout.starts).max(initial=0) > BIG_UNIT:
        # A big factor's columns, made dense, would cost more than all the cross-products.
        problem = problem if problem.tall else problem.on(problem.rows, problem.moments)
    if problem.tall and problem.root.safe:
        return SweptState(problem, layout)
    if problem.tall or problem.n * problem.p <= SMALL_CELLS:
        return ResidualState(problem, layout)
    return ScreenedState(problem, layout)


class SweptState(State):
    """For well-conditioned tall data: O(p) to weigh all the moves, O(p^2) to make one."""

    def __init__(self, problem: Problem, layout: Layout) -> None:
        super().__init__(problem, layout)
        self._table = np.array(problem.cross, order="C")
        self.rss = float(self._table[-1, -1])
        self._big = np.diff(self.starts) > BIG_UNIT
        self._any_big = bool(self._big.any())

    def additions(self, units: Integers) -> Moves:
        moves = Moves.blank(units)
        if not self._any_big:
            sweep.try_sweeps(self._table, self.starts, *moves)
            return moves
        for row, unit in enumerate(units):
            if self._big[unit]:
                columns, sign, factor = self._factor(unit)
                half = solve_triangular(factor, self._table[-1, columns], lower=True)
                moves.rss[row], moves.ranks[row] = self.rss - sign * (half @ half), len(columns)
            else:
                sweep.try_sweeps(self._table, self.starts, *(a[row : row + 1] for a in moves))
        return moves

    removals = additions

    def add(self, unit: int) -> None:
        self.rank += self._toggle(unit)

    def drop(self, unit: int) -> None:
        self.rank -= self._toggle(unit)

    def _toggle(self, unit: int) -> int:
        if self._big[unit]:
            count = self._sweep_block(unit)
        else:
            count = sweep.sweep(self._table, self.starts[unit], self.starts[unit + 1])
        self.inside[unit] = not self.inside[unit]
        self.rss = self._table.item(-1)
        return count

    def _factor(self, unit: int) -> tuple[Integers, int, Floats]:
        """A unit's varying columns, the sign of their block, and its Cholesky factor."""
        checkpoint()
        first, sign = self.starts[unit], -1 if self.inside[unit] else 1
        columns = first + self._table.diagonal()[first : self.starts[unit + 1]].nonzero()[0]
        return columns, sign, np.linalg.cholesky(sign * self._table[np.ix_(columns, columns)])

    def _sweep_block(self, unit: int) -> int:
        table, (columns, sign, factor) = self._table, self._factor(unit)
        inverse = solve_triangular(factor, np.eye(len(columns)), lower=True)
        below = np.arange(len(table)) > columns[:, None]
        half = inverse @ np.where(below, table[:, columns].T, table[columns])
        table -= sign * (half.T @ half)
        table[columns] = inverse.T @ half
        table[:, columns] = table[columns].T
        table[np.ix_(columns, columns)] = -sign * (inverse.T @ inverse)
        return len(columns)

    def fit(self) -> Fit:
        columns = (self._table.diagonal() < 0).nonzero()[0]
        return Fit(columns, self._table[-1][columns], self.rss)


class OrthogonalState(State):
    """Keeps the QR factorization of the model's columns; subclasses weigh the additions."""

    def __init__(self, problem: Problem, layout: Layout, y: Floats) -> None:
        super().__init__(problem, layout)
        self._y, self._residual, self.rss = y.copy(), y.copy(), float(y @ y)
        self._basis, self._triangle = np.empty((0, len(y))), np.empty((0, 0))
        self._columns: list[int] = []
        self._spares: list[int] = []
        self._turns: list[tuple[Floats, float]] = []
        """Directions that joined (1) or left (-1) the model since additions were last weighed."""
        self._tolerance = alias_tolerance(problem)

    def _fetch(self, columns: Integers) -> Floats:
        """A fresh row for each column."""
        raise NotImplementedError

    def add(self, unit: int) -> None:
        self.inside[unit] = True
        self._offer(np.arange(self.starts[unit], self.starts[unit + 1]))

    def drop(self, unit: int) -> None:
        self.inside[unit] = False
        own = range(self.starts[unit], self.starts[unit + 1])
        for place in reversed([at for at, column in enumerate(self._columns) if column in own]):
            orthogonal.delete_column(self._triangle, self._basis, self.rank, place)
            del self._columns[place]
            self.rank -= 1
            lost = self._basis[self.rank].copy()
            self._residual += (lost @ self._y) * lost
            self._turns.append((lost, -1.0))
        waiting, self._spares = [column for column in self._spares if column not in own], []
        self._offer(np.array(waiting, dtype=np.int64))

    def _offer(self, columns: Integers) -> None:
        """Fit each column that is independent of the model; the others become spares."""
        self._reserve(self.rank + len(columns))
        for column, rest in zip(columns.tolist(), self._fetch(columns), strict=True):
            checkpoint()
            basis, head = self._basis[: self.rank], np.zeros(self.rank)
            for _ in range(2):  # The second round restores orthogonality to the last digit.
                along = basis @ rest
                rest -= along @ basis
                head += along
            length = float(np.sqrt(rest @ rest))
            if length > self._tolerance[column]:
                self._append(column, head, rest / length, length)
            elif self.problem.norm[column]:
                self._spares.append(column)
        self.rss = float(self._residual @ self._residual)

    def _append(self, column: int, head: Floats, direction: Floats, length: float) -> None:
        rank = self.rank
        self._triangle[:rank, rank], self._triangle[rank, rank] = head, length
        self._basis[rank] = direction
        self._residual -= (direction @ self._residual) * direction
        self._turns.append((direction, 1.0))
        self._columns.append(column)
        self.rank += 1

    def _reserve(self, count: int) -> None:
        if count > len(self._basis):
            count = max(count, 3 * len(self._basis) // 2 + 8)
            what = f"A model of {count:,} columns"
            require_memory(count * (len(self._y) + count), what, "Set max_size, or use the lasso.")
            more = count - len(self._basis)
            self._basis = np.pad(self._basis, ((0, more), (0, 0)))
            self._triangle = np.pad(self._triangle, (0, more))

    def removals(self, units: Integers) -> Moves:
        moves, rank = Moves.blank(units), self.rank
        if not rank:
            return Moves(units, np.full(len(units), self.rss), np.zeros(len(units), np.int64))
        duals = np.ascontiguousarray(lapack.dtrtri(self._triangle[:rank, :rank])[0])
        places, spares = np.full(self.problem.p, -1), np.array(self._spares, dtype=np.int64)
        places[self._columns] = np.arange(rank)
        heads = np.vstack([self._fetch(spares), self._y]) @ self._basis[:rank].T
        orthogonal.try_removals(
            duals, places, self.starts, units, heads, spares, self._tolerance, *moves[1:]
        )
        return moves._replace(rss=moves.rss + self.rss)

    def fit(self) -> Fit:
        rank = self.rank
        values = self._basis[:rank] @ self._y
        if rank:
            values = lapack.dtrtrs(self._triangle[:rank, :rank].T, values, lower=1, trans=1)[0]
        return Fit(np.array(self._columns, dtype=np.int64), values, self.rss)

    def _without_model(self, vectors: Floats) -> Floats:
        basis = self._basis[: self.rank]
        return vectors - (vectors @ basis.T) @ basis


class ResidualState(OrthogonalState):
    """For ill-conditioned or small data: keeps every column's residual, as accurate as QR."""

    def __init__(self, problem: Problem, layout: Layout) -> None:
        matrix, y = stand_in(problem)
        super().__init__(problem, layout, y[:, 0])
        self._vectors = np.ascontiguousarray(matrix.T)
        self._rests = self._vectors.copy()

    def _fetch(self, columns: Integers) -> Floats:
        return self._vectors[columns]

    def additions(self, units: Integers) -> Moves:
        if len(self._turns) > self.rank:
            self._rests = self._without_model(self._vectors)
        else:
            for direction, sign in self._turns:
                orthogonal.project(self._rests, self._vectors, direction, sign)
        self._turns.clear()
        moves = Moves.blank(units)
        orthogonal.try_additions(
            self._rests, self._tolerance, self.starts, units, self._residual, *moves[1:]
        )
        return moves


class ScreenedState(OrthogonalState):
    """For wide or sparse data: one cheap pass a step bounds what each column can gain.

    A column gains `(z'r)^2 / |z's residual|^2`. Both parts are updated from the screening pass
    along with a bound on their error, and the columns that could be best are settled exactly.
    """

    def __init__(self, problem: Problem, layout: Layout) -> None:
        super().__init__(problem, layout, problem.y[:, 0])
        self._varies = problem.norm[: problem.p] > 0
        self._room = self._varies.astype(float)
        """A lower bound on the squared length of each column's residual."""
        self._open = self._varies.copy()
        """The columns not known to lie in the model's span."""
        self._pull = np.zeros(problem.p)
        self._error: Floats = np.zeros(problem.p)
        self._pulled, self._slack = np.zeros_like(self._y), np.inf
        """`_pull` is within `_slack * _error` of the columns' products with `_pulled`."""

    def _fetch(self, columns: Integers) -> Floats:
        return np.ascontiguousarray(self.problem.columns(columns).T)

    def additions(self, units: Integers) -> Moves:
        self._catch_up()
        widths = self.starts[units + 1] - self.starts[units]
        found = [self.every_addition(units[widths > 1])]
        units = units[widths == 1]
        units = units[self._open[self.starts[units]]]
        reach = (np.abs(self._pull) + self._slack * self._error) ** 2
        bounds = (reach / np.maximum(self._room, 1e-100))[self.starts[units]]
        count, best = LEADERS, -1.0
        while len(units):
            order = np.argpartition(-bounds, min(count, len(units) - 1))
            moves = self.every_addition(units[order[:count]])
            self._open[self.starts[moves.units[moves.ranks == 0]]] = False
            found.append(moves)
            best = (self.rss - moves.rss[moves.ranks > 0]).max(initial=best)
            rivals = order[count:][bounds[order[count:]] > best - 1e-9 * self.rss]
            units, bounds, count = units[rivals], bounds[rivals], 4 * count
        moves = Moves.join(found)
        return moves.take(np.argsort(moves.units))

    def _catch_up(self) -> None:
        if any(sign < 0 for _, sign in self._turns):
            self._open = self._varies.copy()
        for first in range(0, len(self._turns), LEADERS):
            turns = self._turns[first : first + LEADERS]
            products, error = self.problem.screen(np.array([direction for direction, _ in turns]))
            for (direction, sign), along in zip(turns, products, strict=True):
                self._room -= sign * np.maximum(np.abs(along) + sign * error, 0) ** 2
                share = direction @ (self._pulled if sign > 0 else -self._y)
                self._pulled -= share * direction
                self._pull -= share * along
                self._slack += abs(float(share))
        self._turns.clear()
        length = self.rss**0.5
        if self._slack > 16 * length:
            products, self._error = self.problem.screen(self._residual[None] / (length or 1))
            self._pull, self._slack = products[0] * length, length
            self._pulled = self._residual.copy()

    def every_addition(self, units: Integers) -> Moves:
        """Weigh units exactly, a few at a time."""
        moves, widths = Moves.blank(units), self.starts[units + 1] - self.starts[units]
        batches = np.cumsum(widths) // max(2_000_000 // len(self._y), LEADERS)
        edges = np.flatnonzero(np.diff(batches, prepend=-1, append=-1))
        for first, stop in pairwise(edges):
            checkpoint()
            span = slice(first, stop)
            starts = np.append(0, np.cumsum(widths[span]))
            shifts = np.repeat(self.starts[units[span]] - starts[:-1], widths[span])
            columns = np.arange(starts[-1]) + shifts
            orthogonal.try_additions(
                self._without_model(self._fetch(columns)),
                self._tolerance[columns],
                starts,
                np.arange(stop - first),
                self._residual,
                moves.rss[span],
                moves.ranks[span],
            )
        return moves


def alias_tolerance(problem: Problem) -> Floats:
    """How near to the span of others each unit column must come to count as lying in it."""
    noise = problem.noise[: problem.p]
    # A column inherits the rounding of those that it is made of, and moments lose half the digits.
    inherited = 1e-7 if problem.source is None else ALIAS_TOLERANCE
    return np.maximum(noise, np.clip(noise.max(initial=0), inherited, 1e-6))
