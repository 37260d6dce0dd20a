"""What a solver is told about the fit that it is part of."""

import math
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from parsimon.threads import checkpoint, count_jobs, one_blas_thread

QUIET_SECONDS = 3.0


class Progress:
    """A status line on standard error that appears only once a run has taken a while."""

    def __init__(self) -> None:
        self._due = time.monotonic() + QUIET_SECONDS
        self._width = 0

    def show(self, text: str) -> None:
        if time.monotonic() < self._due or sys.stderr is None:
            return
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            text = text[: shutil.get_terminal_size().columns - 1]
            print(f"\r{text:<{self._width}}", end="", file=sys.stderr, flush=True)
            self._width, self._due = len(text), time.monotonic() + 0.2
        else:
            print(text, file=sys.stderr, flush=True)
            self._due = time.monotonic() + 10

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':<{self._width}}\r", end="", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Run:
    """Threads, time and progress for one solve.

    With `in_fold`, only the path's coefficients will be read, so diagnostics can be skipped.
    `share` is the part of the remaining time that this solve may take: others are yet to come.
    """

    jobs: int = 1
    in_fold: bool = False
    share: float = 1.0
    started: float = field(default_factory=time.monotonic)
    progress: Progress | None = None
    reported: bool = True
    """Whether the user will see the model. If not, it needs no intervals and no final polish."""
    enough: float = math.inf
    """Once a point has more columns than this, later ones will not be read, and may repeat it."""

    def deadline(self, time_limit: float) -> float:
        """When, on the monotonic clock, this solve must end for the fit to keep its limit."""
        now = time.monotonic()
        return now + self.share * max(0.0, self.started + time_limit - now)

    def report(self, text: str) -> None:
        """Say how far the work is, and stop here if it was interrupted."""
        checkpoint()
        if self.progress is not None:
            self.progress.show(text)


@contextmanager
def running(n_jobs: int | None) -> Iterator[Run]:
    """The run of one public call."""
    progress, jobs = Progress(), count_jobs(n_jobs)
    try:
        with one_blas_thread(jobs == 1):
            yield Run(jobs=jobs, progress=progress)
    finally:
        progress.clear()
