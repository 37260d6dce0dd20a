"""What a matrix of timings is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.grid.operations import OPERATIONS
from benchmarks.grid.samples import Sample, Source
from benchmarks.workers import CORES

_sample = lru_cache(maxsize=2)(Sample)  # A call's own, and the tiny one that warms it up.


@lru_cache
def _own_scratch() -> TemporaryDirectory:
    return TemporaryDirectory(prefix="parsimon-benchmark-")


@dataclass(frozen=True)
class Call:
    operation: str
    source: Source
    form: str = "C array"
    threads: int = CORES

    def bind(
        self, seed: int = 0, quick: bool = False, scratch: Path | None = None
    ) -> Callable[[], Any]:
        """Make the data, and return the function to time. BLAS keeps the process's threads."""
        folder = (scratch or Path(_own_scratch().name)) / ("quick" if quick else "full")
        folder.mkdir(exist_ok=True)
        sample = _sample(self.source, self.form, seed, quick, folder)
        return OPERATIONS[self.operation](sample, self.threads)


@dataclass(frozen=True)
class Rule:
    allowed: Callable[[float], float]
    """From the figure of the call beside a cell, to the most that the cell's own should be."""
    wording: str = "{} times"
    inverted: bool = False
    """Show the other call's figure over the cell's, as for a speed-up."""


@dataclass(frozen=True)
class Cell:
    name: str
    row: tuple[str, ...]
    column: str
    call: Call | None
    """None where the operation does not apply."""
    beside: Call | None = None
    rule: Rule | None = None
    memory: bool = False
    """Peak memory in place of time."""


@dataclass(frozen=True)
class Matrix:
    title: str
    description: str
    headings: tuple[str, ...]
    """Of the columns that label the rows."""
    cells: list[Cell]
