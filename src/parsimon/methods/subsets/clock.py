"""The time that a best subset search has."""

import copy
import time

from parsimon.kernels.compile_time import compiling_since
from parsimon.run import Run

WORK_PER_SECOND = 3e9
"""Work is counted, roughly in multiplications, so that plans depend little on the load."""
SHORTEST_SLICE, LONGEST_SLICE = WORK_PER_SECOND / 500, WORK_PER_SECOND / 20


class Clock:
    """Counts down one solve's share of the fit's time limit. It stands still while compiling."""

    def __init__(self, run: Run, time_limit: float) -> None:
        self.run, self.time_limit = run, time_limit
        self._set, self._work = time.monotonic(), 0.0
        self._seconds = run.deadline(time_limit + compiling_since(run.started)) - self._set

    def left(self) -> float:
        return max(self._seconds + compiling_since(self._set) - (time.monotonic() - self._set), 0.0)

    def half(self) -> "Clock":
        """A clock for one stage, which leaves as much time again for the later ones."""
        stage = copy.copy(self)
        stage._seconds, stage._set, stage._work = self.left() / 2, time.monotonic(), 0.0
        return stage

    def is_out(self, work: float = 0.0) -> bool:
        """Count `work` as done. One slice is free, so that no small problem depends on the load."""
        self._work += work
        return self._work >= LONGEST_SLICE and not self.left()
