"""Array types, and the guard against arrays that cannot fit in memory."""

import mmap
import os
from functools import cache
from typing import Any

import numpy as np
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


def reserved(rows: int, columns: int) -> Floats:
    """Room to grow into, of which only the parts that are written to take memory.

    NumPy asks for huge pages, so that writing the start of each row would commit them all.
    """
    if rows * columns < 500_000:
        return np.empty((rows, columns))
    pages = mmap.mmap(-1, 8 * rows * columns, access=mmap.ACCESS_COPY)
    return np.frombuffer(pages).reshape(rows, columns)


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
