"""The two solvers for a penalized quadratic. Each keeps its state from one call to the next."""

from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers, Mask, reserved
from parsimon.kernels import active_set
from parsimon.kernels.active_set import COUNT, LOWER
from parsimon.methods.penalized.penalty import Penalty
from parsimon.run import Run

TIGHT_GAP, LOOSE_GAP, MANY_ACTIVE = 1e-9, 1e-6, 2000
"""The relative duality gap is at most the first, or the second with more columns active."""


def target_gap(active: Any) -> Any:
    return np.where(active > MANY_ACTIVE, LOOSE_GAP, TIGHT_GAP)


def _lengthened(array: Any, length: int) -> Any:
    longer = np.zeros((*array.shape[:-1], length), array.dtype)
    longer[..., : array.shape[-1]] = array
    return longer


class ActiveSet:
    """Exact, and indifferent to correlation, but each step costs the square of the model's size."""

    def __init__(self, run: Run) -> None:
        self.run, self.coef, self.free = run, np.zeros(0), np.zeros(0, np.bool_)
        self.members, self.book = np.zeros(0, np.int64), np.zeros((active_set.BOOK_ROWS, 0))
        self.factor, self.counters = np.empty(0), np.zeros(3, np.int64)

    def matrix_changed(self) -> None:
        self.counters[COUNT] = -abs(self.counters[COUNT])

    def _make_room(self, m: int, gram: Floats) -> None:
        if m > len(self.coef):
            self.coef, self.free, self.members, self.book = (
                _lengthened(array, m) for array in (self.coef, self.free, self.members, self.book)
            )
        if len(self.factor) < m * (m + 1) // 2:
            count = abs(int(self.counters[COUNT]))
            used = self.factor[: count * (count + 1) // 2]
            room = min(2 * m, len(gram))
            self.factor = reserved(room, room // 2 + 1).ravel()
            self.factor[: len(used)] = used

    def solve(
        self, gram: Floats, xy: Floats, penalty: Penalty, lams: Floats, allowed: Mask | None
    ) -> Floats:
        m = xy.shape[1]
        self._make_room(m, gram)
        allowed = np.ones((1, m), np.bool_) if allowed is None else allowed
        state = self.coef, self.free, self.factor, self.members, self.book, self.counters
        point, out, scratch = 0, np.empty((len(lams), m)), np.empty((3, m))
        while True:
            point = active_set.solve_points(
                gram, xy, penalty.table, lams, allowed, *state, scratch, point, out
            )
            if point == len(lams):
                return out
            self.run.report(
                f"Solving at lam={lams[point]:.3g}, {self.counters[COUNT]:,} columns in"
            )


class Descent:
    """For groups and for thousands of active columns: each step costs one pass over them."""

    MOST_IDLE_ROUNDS = 60
    """So many rounds that do not halve the gap mean that rounding has the last word."""

    def __init__(self, run: Run, coef: Floats) -> None:
        self.run, self.coef = run, coef
        self.before: list[tuple[float, Floats]] = []
        self.curvature = np.zeros(0)

    def matrix_changed(self) -> None:
        self.before, self.curvature = [], np.zeros(0)

    def solve(
        self,
        matrix: Any,
        is_gram: bool,
        targets: Floats,
        penalty: Penalty,
        lams: Floats,
        allowed: Mask | None,
        null_objective: float,
    ) -> Floats:
        """`matrix` is a Gram matrix with `targets` for Z'y, or columns as rows with y itself."""
        from parsimon.kernels.descent import descend

        columns, known = _packed(matrix, is_gram), len(self.curvature)
        more = _curvature(matrix, is_gram, penalty.blocks[known:])
        self.curvature = curvature = np.append(self.curvature, more)
        # A call lasts a moment, so that Ctrl-C is heard, but never cuts its Newton step too short.
        products = max(1, int(1e8 / max(len(columns[0]), 1)))
        rounds, most = (
            min(max(2, products // 60), 20),
            min(max(products, 50), 4 * matrix.shape[0] + 20),
        )
        out = np.empty((len(lams), matrix.shape[0]))
        for point, lam in enumerate(lams):
            table = penalty.table.copy()
            if allowed is not None:
                table[LOWER:, ~allowed[point % len(allowed)]] = 0
            self.coef = coef = np.clip(self._guess(lam, penalty), *table[LOWER:])
            lowest, idle = np.inf, 0
            while idle < self.MOST_IDLE_ROUNDS:
                self.run.report(f"Solving at lam={lam:.3g}, {np.count_nonzero(coef):,} columns in")
                state = targets[point % len(targets)] - coef @ matrix
                gap = float(target_gap(np.count_nonzero(coef) - 50)) * null_objective
                left = descend(
                    columns, state, penalty.blocks, curvature, table, lam, coef, gap, rounds, most
                )
                if not left > gap:
                    break
                lowest, idle = (left, 0) if left < lowest / 2 else (lowest, idle + rounds)
            out[point] = coef
            self.before = [*self.before[-1:], (lam, coef)]
        return out

    def _guess(self, lam: float, penalty: Penalty) -> Floats:
        """The path is close to linear in `lam`, so continue it from the last two points."""
        m = len(penalty.l1)
        coef = _lengthened(self.coef, m)
        if len(self.before) < 2 or not self.before[0][0] > self.before[1][0] > lam:
            return coef
        (far, older), (near, _) = self.before
        ahead = coef + min((near - lam) / (far - near), 1.0) * (coef - _lengthened(older, m))
        return penalty.short_of_zero(ahead, coef)


def _packed(matrix: Any, is_gram: bool) -> tuple[Any, ...]:
    if isinstance(matrix, np.ndarray):
        starts = np.arange(len(matrix) + 1) * matrix.shape[1]
        return matrix.ravel(), np.zeros(0, np.uint32), starts, is_gram
    return matrix.data, matrix.indices.astype(np.uint32), matrix.indptr.astype(np.int64), is_gram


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
