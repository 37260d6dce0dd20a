"""The exact solver for a penalized quadratic, and the accuracy that every solver must reach."""

from typing import Any

import numpy as np

from parsimon.arrays import Floats, Mask, reserved
from parsimon.kernels.active_set import solve_points
from parsimon.kernels.factor import BOOK_ROWS, COUNT
from parsimon.methods.penalized.penalty import Penalty
from parsimon.run import Run

TIGHT_GAP, LOOSE_GAP, MANY_ACTIVE = 1e-9, 1e-6, 2000
"""The relative duality gap is at most the first, or the second with more columns active."""


def target_gap(active: Any) -> Any:
    return np.where(active > MANY_ACTIVE, LOOSE_GAP, TIGHT_GAP)


def lengthened(array: Any, length: int) -> Any:
    longer = np.zeros((*array.shape[:-1], length), array.dtype)
    longer[..., : array.shape[-1]] = array
    return longer


class ActiveSet:
    """Exact, and indifferent to correlation, but each step costs the square of the model's size."""

    def __init__(self, run: Run) -> None:
        self.run, self.coef, self.free = run, np.zeros(0), np.zeros(0, np.bool_)
        self.members, self.book = np.zeros(0, np.int64), np.zeros((BOOK_ROWS, 0))
        self.factor, self.counters = np.empty(0), np.zeros(3, np.int64)

    def matrix_changed(self) -> None:
        self.counters[COUNT] = -abs(self.counters[COUNT])

    def _make_room(self, m: int, gram: Floats) -> None:
        if m > len(self.coef):
            self.coef, self.free, self.members, self.book = (
                lengthened(array, m) for array in (self.coef, self.free, self.members, self.book)
            )
        if len(self.factor) < m * (m + 1) // 2:
            count = abs(int(self.counters[COUNT]))
            used = self.factor[: count * (count + 1) // 2]
            room = min(2 * m, len(gram))
            self.factor = reserved(room, room // 2 + 1).ravel()
            self.factor[: len(used)] = used

    def state(self, m: int, gram: Floats, allowed: Mask | None = None) -> tuple[Any, ...]:
        """What the kernel works on, with room for `m` columns."""
        self._make_room(m, gram)
        allowed = np.ones((1, m), np.bool_) if allowed is None else allowed
        kept = self.coef, self.free, self.factor, self.members, self.book, self.counters
        return allowed, *kept, np.empty((3, m))

    def solve(
        self, gram: Floats, xy: Floats, penalty: Penalty, lams: Floats, allowed: Mask | None
    ) -> Floats:
        state = self.state(xy.shape[1], gram, allowed)
        point, out = 0, np.empty((len(lams), xy.shape[1]))
        while True:
            point = solve_points(gram, xy, penalty.table, lams, point, out, *state)
            if point == len(lams):
                return out
            self.run.report(
                f"Solving at lam={lams[point]:.3g}, {self.counters[COUNT]:,} columns in"
            )
