"""Array types, and the guard against arrays that cannot fit in memory."""

import os
from functools import cache
from typing import Any

from numpy.typing import NDArray

from parsimon.errors import DataError

# The names are for the reader: NumPy's stubs lose track of dtypes in ordinary arithmetic.
Floats = NDArray[Any]
Integers = NDArray[Any]
Mask = NDArray[Any]


@cache
def _machine_memory() -> float:
    if not hasattr(os, "sysconf"):
        return float("inf")
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def fits_in_memory(numbers: float) -> bool:
    """Whether so many float64 numbers take at most half of the memory."""
    return 8 * numbers <= _machine_memory() / 2


def require_memory(numbers: float, what: str, way_out: str) -> None:
    """Refuse at once a job whose float64 `numbers` would take over half of the memory."""
    if not fits_in_memory(numbers):
        raise DataError(
            f"{what} would need {8 * numbers / 1e9:,.1f} GB, more than half of this machine's "
            f"{_machine_memory() / 1e9:,.1f} GB. {way_out}"
        )
