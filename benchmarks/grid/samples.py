"""The data of the cells, and the forms in which it can be handed over."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyarrow import Table, csv

from benchmarks import workloads
from benchmarks.workloads import Shape

SEED_SHIFT = 100  # Not the draws that the other suites use.
ARRAYS = ("C array", "Fortran array", "float32")
COMMAND = "command line"
FORMS = (*ARRAYS, "pandas", "Polars", "formula", COMMAND)


@dataclass(frozen=True)
class Source:
    description: str
    make: Callable[[int, bool], dict]
    """From a seed, and whether to shrink, to X and y. X is a frame if it has factors."""
    form: str = "C array"
    """The natural one."""


def simulated(shape: Shape) -> Source:
    return Source(str(shape), partial(workloads.simulated, shape))


SOURCES = {
    "tiny": simulated(Shape(120, 12, 4, rho=0.3)),
    "tall": simulated(Shape(50_000, 80, 15, rho=0.3)),
    "square": simulated(Shape(360, 300, 25, rho=0.3)),
    "wide": simulated(Shape(120, 3_000, 8, rho=0.3)),
    "correlated": simulated(Shape(1_500, 120, 15, rho=0.95, equal=True)),
    "factor-heavy": Source(
        "6,000 rows of 12 factors and 4 numbers, 136 columns encoded", workloads.factors, "pandas"
    ),
    "real": Source("College, 777 x 17 with one factor", workloads.college, "pandas"),
}


class Sample:
    """One draw from a source, in one form. Nothing is converted until it is asked for."""

    def __init__(self, source: Source, form: str, seed: int, quick: bool, scratch: Path) -> None:
        self.form, self.seed, self.scratch = form, seed + SEED_SHIFT, scratch
        data = source.make(self.seed, quick)
        self.table, self.y = data["X"], data["y"]
        self.formula = "y ~ ." if form in ("formula", COMMAND) else None

    @cached_property
    def matrix(self) -> np.ndarray:
        """Row-major doubles, with factors as dummies."""
        if isinstance(self.table, np.ndarray):
            return np.ascontiguousarray(self.table)
        return np.ascontiguousarray(pd.get_dummies(self.table, drop_first=True), dtype=float)

    @cached_property
    def X(self) -> Any:
        match self.form:
            case "C array":
                return self.matrix
            case "Fortran array":
                return np.asfortranarray(self.matrix)
            case "float32":
                return self.matrix.astype(np.float32)
        frame = pd.DataFrame(self.table)
        if isinstance(self.table, np.ndarray):
            frame = frame.add_prefix("x")
        if self.form == "Polars":
            import polars

            return polars.from_pandas(frame)
        return frame.assign(y=self.y) if self.formula else frame

    @property
    def inputs(self) -> tuple:
        """The arguments of `fit`."""
        return (self.X,) if self.formula else (self.X, self.y)

    def response(self, family: str) -> np.ndarray:
        """Another response, drawn around y."""
        return workloads.response(self.y - self.y.mean(), family, self.seed + 1)

    def file(self, rows: Any) -> Path:
        path = self.scratch / f"{len(rows)} rows.csv"
        csv.write_csv(Table.from_pandas(rows, preserve_index=False), path)
        return path
