"""What the assessments return: plain values, with no training rows."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from parsimon.arrays import Floats
from parsimon.families import GAUSSIAN, Family
from parsimon.lazy import lazy
from parsimon.model import Model

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Standing:
    """How one method predicted. If it could not run, `reason` says why and the numbers are NaN."""

    method: str
    error: float = math.nan
    error_se: float = math.nan
    r2: float = math.nan
    """The share of the null model's held-out squared error, or deviance, that was explained."""
    size: float = math.nan
    """Columns in the model, averaged over the folds."""
    difference: float = math.nan
    """This error less the lowest."""
    difference_se: float = math.nan
    seconds: float = math.nan
    clearly_worse: bool = False
    """Than any other method."""
    reason: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    formula: str
    family: Family
    rows: int
    columns: int
    design: str
    """How the errors were measured, such as "10-fold cross-validation"."""
    standings: tuple[Standing, ...]
    """In the order that the methods were listed, starting with the null model and the plain fit."""
    lowest_method: str
    best_method: str
    """The simplest method that predicts about as well as `lowest_method`."""
    model: Model
    """`best_method`, fitted to all rows."""
    verdict: str
    notes: tuple[str, ...]

    @property
    def error_name(self) -> str:
        return "root mean squared error" if self.family is GAUSSIAN else self.family.error_name

    @lazy
    def table(self) -> pd.DataFrame:
        """A row per method."""
        import pandas as pd

        return pd.DataFrame(map(asdict, self.standings)).set_index("method")

    def to_dict(self) -> dict[str, Any]:
        return {
            "formula": self.formula,
            "family": self.family.name,
            "rows": self.rows,
            "columns": self.columns,
            "design": self.design,
            "error_name": self.error_name,
            "methods": [_finite(asdict(standing)) for standing in self.standings],
            "lowest": self.lowest_method,
            "best": self.best_method,
            "verdict": self.verdict,
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class StandIns:
    """Correlated terms, of which a selection tends to hold one or the other."""

    terms: tuple[str, str]
    correlation: float
    either: float
    both: float


@dataclass(frozen=True)
class FrequentModel:
    terms: tuple[str, ...]
    frequency: float


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    title: str
    formula: str
    family: Family
    rows: int
    halves: int
    """How many half-samples were fitted."""
    terms: tuple[str, ...]
    """Every term, the most often selected first."""
    frequencies: Floats
    threshold: float
    mean_size: float
    """Terms selected in a half-sample, on average."""
    cap: int | None
    """The most terms that a half-sample was allowed to select, if they were limited."""
    bound: float | None
    """At most so many of the stable terms are expected to be noise; None without a cap."""
    stand_ins: tuple[StandIns, ...]
    models: tuple[FrequentModel, ...]
    notes: tuple[str, ...]

    @property
    def stable(self) -> list[str]:
        """The terms whose frequency reaches the threshold."""
        return list(self.terms[: int((self.frequencies >= self.threshold).sum())])

    @lazy
    def frequency(self) -> pd.Series:
        """The share of half-samples that selected each term, highest first."""
        import pandas as pd

        return pd.Series(self.frequencies, pd.Index(self.terms, name="term"), name="frequency")

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.title,
            "formula": self.formula,
            "family": self.family.name,
            "rows": self.rows,
            "halves": self.halves,
            "frequency": dict(zip(self.terms, self.frequencies.tolist(), strict=True)),
            "threshold": self.threshold,
            "stable": self.stable,
            "mean_size": self.mean_size,
            "cap": self.cap,
            "bound": self.bound,
            "stand_ins": [asdict(pair) for pair in self.stand_ins],
            "models": [asdict(model) for model in self.models],
            "notes": list(self.notes),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Inference:
    title: str
    formula: str
    family: Family
    method: str
    """Either "split" or "conditional"."""
    level: float
    selection_rows: int
    inference_rows: int
    model: Model
    """The fit that chose the terms."""
    table: pd.DataFrame
    """The columns of `coef_table_`, for the chosen terms."""
    covers: str
    """Exactly what the intervals are for, in a sentence."""
    notes: tuple[str, ...]

    @property
    def selected(self) -> list[str]:
        return list(self.model.selected)

    def to_dict(self) -> dict[str, Any]:
        return {
            "selector": self.title,
            "formula": self.formula,
            "family": self.family.name,
            "method": self.method,
            "level": self.level,
            "selection_rows": self.selection_rows,
            "inference_rows": self.inference_rows,
            "selected": self.selected,
            "table": {name: _finite(row) for name, row in self.table.to_dict("index").items()},
            "covers": self.covers,
            "notes": list(self.notes),
        }


def _finite(record: dict[Any, Any]) -> dict[str, Any]:
    """JSON has no NaN or infinity."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in record.items()
    }
