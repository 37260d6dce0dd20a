"""The solver for groups and for thousands of active columns: each step costs a pass over them."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from parsimon.arrays import Floats, Integers, Mask
from parsimon.kernels.active_set import LOWER
from parsimon.kernels.columns import packed
from parsimon.kernels.descent import IDLE, LOWEST, SPENT, Limits, Room, System, descend
from parsimon.kernels.newton_system import ALONG, DIRECTION, Frozen, bend_columns
from parsimon.methods.penalized.engines import LOOSE_GAP, MANY_ACTIVE, TIGHT_GAP, lengthened
from parsimon.methods.penalized.lengths import LengthSolver
from parsimon.methods.penalized.penalty import Penalty
from parsimon.run import Run

LARGEST_FACTOR = 3000
NOTHING_FROZEN = Frozen(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((3, 0)), np.zeros(0))


class Descent:
    """It keeps its last solutions, and a preconditioner, from one call to the next."""

    def __init__(self, run: Run, coef: Floats) -> None:
        self.run, self.lams, self.coefs = run, np.array([np.inf]), coef[None]
        self.curvature, self.frozen, self.progress = np.zeros(0), NOTHING_FROZEN, np.zeros(4)
        self.bent, self.stalled = np.zeros((0, 0), np.float32), False

    @property
    def coef(self) -> Floats:
        return self.coefs[-1]

    def matrix_changed(self) -> None:
        self.lams, self.coefs, self.curvature = np.array([np.inf]), self.coefs[-1:], np.zeros(0)
        self.frozen, self.progress[SPENT] = NOTHING_FROZEN, 0

    def solve(
        self,
        matrix: Any,
        is_gram: bool,
        targets: Floats,
        penalty: Penalty,
        lams: Floats,
        allowed: Mask | None,
        unit: float,
        guesses: Floats | None,
    ) -> Floats:
        """`matrix` is a Gram matrix with `targets` for Z'y, or columns as rows with y itself.

        Duality gaps are relative to `unit`.
        """
        (m, length), more = matrix.shape, penalty.blocks[len(self.curvature) :]
        if len(more) > 1:
            self.curvature = np.append(self.curvature, _curvature(matrix, is_gram, more))
        system = System(packed(matrix, is_gram), penalty.blocks, self.curvature, penalty.table)
        room, self.progress[[LOWEST, IDLE]] = self._room(m, length), (np.inf, 0)
        grouped, slice_ = penalty.block_of is not None, int(1e8 / (len(system.columns[0]) + 1000))
        limits = Limits(
            TIGHT_GAP * unit, LOOSE_GAP * unit, MANY_ACTIVE + 50, 12 if grouped else 60, slice_, 0.0
        )
        point = known = self._append(lams, m, guesses)
        if len(targets) > 1:
            targets = np.concatenate([targets[:1].repeat(known, axis=0), targets])
        has_lengths = (self.lams > 0) & (grouped and penalty.l1.any())
        while point < len(self.lams):
            lam, count = self.lams[point], int(np.count_nonzero(self.coefs[point - 1]))
            self.run.report(f"Solving at lam={lam:.3g}, {count:,} columns in")
            if self.stalled and has_lengths[point]:
                target = targets[point % len(targets)]
                solver = LengthSolver(matrix, is_gram, target, penalty, lam, self.run)
                start = self.coefs[point - (guesses is None)]
                self.coefs[point], point = solver.solve(start, limits.tight_gap), point + 1
                continue
            stop, limits = len(self.lams), limits._replace(price=_price(matrix, is_gram, count))
            if allowed is not None:
                table, stop = penalty.table.copy(), point + 1
                table[LOWER:, ~allowed[(point - known) % len(allowed)]] = 0
                system = system._replace(penalty=table)
            if self.progress[SPENT] > limits.price and room.bends[0, DIRECTION].any():
                self.frozen, self.progress[SPENT] = self._freeze(matrix, system, room.bends[0]), 0
            path = targets, self.lams[:stop], self.coefs
            point = descend(system, *path, point, guesses is not None, limits, self.frozen, room)
            if self.progress[IDLE] >= limits.patience:
                # Near the gap, it is only that rounding has the last word.
                self.stalled |= grouped or self.progress[LOWEST] > 10 * limits.tight_gap
                point += not has_lengths[point]
                self.progress[[LOWEST, IDLE]] = np.inf, 0
        return self.coefs[known:].copy()

    def _room(self, m: int, length: int) -> Room:
        vectors, lists = np.empty((2, length)), np.empty((2, m), np.int64)
        return Room(
            vectors[0], vectors[1], np.zeros((6, m)), np.zeros((2, 3, m)), lists, self.progress
        )

    def _append(self, lams: Floats, m: int, guesses: Floats | None) -> int:
        """Make room for new points after the last few that lead to them; return the first."""
        earlier = np.flatnonzero(self.lams > lams.max(initial=0))[-3:]
        before = self.lams[earlier] if lams.any() and len(earlier) else np.array([np.inf])
        coefs = lengthened(self.coefs[earlier] if before[-1] < np.inf else self.coefs[-1:], m)
        self.lams = np.append(before, lams)
        self.coefs = np.vstack([coefs, np.zeros((len(lams), m)) if guesses is None else guesses])
        return len(before)

    def _freeze(self, matrix: Floats, system: System, bends: Floats) -> Frozen:
        """Factor the Newton system that the kernel has just met."""
        starts, sizes = system.blocks, np.diff(system.blocks)
        inside = np.add.reduceat(np.abs(bends[DIRECTION]), starts[:-1]) > 0
        blocks, members = np.flatnonzero(inside), np.flatnonzero(inside.repeat(sizes))
        inverse, own = bends.copy(), system.curvature.repeat(sizes) + 1e-300
        if system.columns[3]:
            direction, along, across = bends[:, members]
            block_of = blocks.repeat(sizes[blocks])
            whole = np.outer(direction * (along - across), direction)
            whole *= block_of[:, None] == block_of
            whole += matrix[members[:, None], members]
            whole.flat[:: len(whole) + 1] += across + 1e-10 * (own[members] + across)
        else:
            # Single precision halves the cost. The floor and the inflation keep it definite.
            inverse[ALONG:] = 1 / np.maximum(bends[ALONG:], 1e-3 * own)
            if self.bent.size < matrix.size:
                self.bent = np.empty((2 * len(matrix), matrix.shape[1]), np.float32)
            roots, bent = np.vstack([inverse[:ALONG], np.sqrt(inverse[ALONG:])]), self.bent
            bend_columns(matrix, starts, blocks, roots, np.empty(matrix.shape[1]), bent)
            whole = np.multiply(
                bent[: len(members)].T @ bent[: len(members)], 1 + 1e-5, dtype=float
            )
            whole.flat[:: len(whole) + 1] += 1
        factor, failed = lapack.dpotrf(whole.T, overwrite_a=True, clean=False)
        if failed:
            return NOTHING_FROZEN
        return Frozen(blocks, members, inverse, lapack.dtrttp(factor)[0])


def _price(matrix: Any, is_gram: bool, active: int) -> float:
    """What a preconditioner costs, in products with the `active` columns."""
    length, active = matrix.shape[1], max(active, 1)
    order = active if is_gram else length
    if order > LARGEST_FACTOR or not isinstance(matrix, np.ndarray):
        return np.inf
    work = order**3 / 15 + 20 * order**2 + (0 if is_gram else active * order**2 / 10) + 400_000
    return work / ((1 if is_gram else 3) * active * length + 100 * active + 1000)


def _curvature(matrix: Any, is_gram: bool, blocks: Integers) -> Floats:
    """For each block, a bound on the largest eigenvalue of its own Gram matrix."""
    starts, sizes = blocks[:-1], np.diff(blocks)
    if not (is_gram or isinstance(matrix, np.ndarray)):  # Sparse columns form no groups.
        return matrix[blocks[0] :].power(2).sum(axis=1)
    bounds = np.empty(len(starts))
    for size in np.unique(sizes):
        rows = starts[sizes == size, None] + np.arange(size)
        if is_gram:
            own = matrix[rows[:, :, None], rows[:, None, :]]
        else:
            own = matrix[rows] @ matrix[rows].transpose(0, 2, 1)
        bounds[sizes == size] = np.abs(own).sum(axis=2).max(axis=1)
    return bounds
