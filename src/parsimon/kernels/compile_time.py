"""How long Numba has spent compiling kernels or loading them, which no time limit counts."""

import time
from typing import Any

from numba.core import event


class _Spells(event.Listener):
    """When the compiler's lock, which is re-entrant, was held."""

    def __init__(self) -> None:
        self.open: list[float] = []
        self.closed: list[tuple[float, float]] = []

    def on_start(self, _: Any) -> None:
        self.open.append(time.monotonic())

    def on_end(self, _: Any) -> None:
        if self.open:  # Empty if another thread was compiling when this module was imported.
            start = self.open.pop()
            if not self.open:
                self.closed.append((start, time.monotonic()))


_spells = _Spells()
event.register("numba:compiler_lock", _spells)


def compiling_since(moment: float) -> float:
    """Seconds of compiling after a `moment` on the monotonic clock."""
    seconds = sum(time.monotonic() - max(start, moment) for start in _spells.open[:1])
    for start, end in reversed(_spells.closed):
        if end <= moment:
            break
        seconds += end - max(start, moment)
    return seconds
