"""A path: the candidate models of one method, from simple to complex."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.criteria import Criteria
from parsimon.lazy import lazy

if TYPE_CHECKING:
    import pandas as pd

Grid = dict[str, Any]
"""Tuning values by name (`size`, `lam`, `n_components`, ...), each an array with one per point."""


@dataclass(eq=False)
class Path:
    """Coefficients in original units, and how well each point fits the training rows.

    Only the columns in `support` are stored: `values` is points by responses by support.
    """

    width: int
    support: Integers
    values: Floats
    intercepts: Floats
    grid: Grid
    rss: Floats
    freedom: Floats
    """Degrees of freedom without the intercept; a lower bound if `exact_freedom` is given."""
    exact_freedom: Callable[[int], float] | None = None
    """A point's degrees of freedom, where they cost too much to find unasked."""
    measures: dict[str, Any] = field(default_factory=dict)
    """More columns for the table, such as `gap`, `proven` or `cv`."""
    details: dict[str, Any] = field(default_factory=dict)
    """What else the method found: arrays and plain JSON values, never one per training row."""
    notes: list[str] = field(default_factory=list)
    chosen: int | None = None
    """The point at which a search that applies its own stopping rule ended."""
    criteria: Criteria | None = None
    sparse: bool = False
    through: tuple[Floats, Floats] | None = None
    """The means, as origin and shift, if every fit passes through them. Where they are large, an
    intercept holds too few digits to rank the points by."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def responses(self) -> int:
        return self.values.shape[1]

    @lazy
    def coef(self) -> Any:
        """Points by columns; points by responses by columns if there are several responses."""
        if self.sparse and self.responses == 1:
            from scipy.sparse import csr_array

            held = csr_array(self.values[:, 0])
            shape = (len(self), self.width)
            return csr_array((held.data, self.support[held.indices], held.indptr), shape=shape)
        dense = self._spread(self.values)
        return dense[:, 0] if self.responses == 1 else dense

    @property
    def intercept(self) -> Floats:
        return self.intercepts[:, 0] if self.responses == 1 else self.intercepts

    def coefficients(self, point: int) -> Floats:
        """One point's coefficients, responses by columns."""
        return self._spread(self.values[point])

    def only(self, point: int) -> Path:
        """One point's coefficients and intercepts as a path, for predicting and nothing else."""
        one = slice(point, point + 1)
        return replace(self, values=self.values[one], intercepts=self.intercepts[one])

    def _spread(self, values: Floats) -> Floats:
        if len(self.support) == self.width:
            return values
        dense = np.zeros((*values.shape[:-1], self.width))
        dense[..., self.support] = values
        return dense

    @lazy
    def sizes(self) -> Integers:
        """How many columns each point uses."""
        return np.count_nonzero(self.values.any(axis=1), axis=1)

    def df_at(self, point: int) -> float:
        return self.exact_freedom(point) if self.exact_freedom else float(self.freedom[point])

    @lazy
    def df(self) -> Floats:
        return np.array([self.df_at(point) for point in range(len(self))])

    def r2(self, rss: Any) -> Any:
        """The share of the null model's RSS, or deviance, that a fit explains."""
        assert self.criteria is not None
        return 1 - rss / self.criteria.tss if self.criteria.tss else 0.0 * rss

    @lazy
    def table(self) -> pd.DataFrame:
        """A row per point: tuning values, fit, every criterion that applies, and diagnostics."""
        import pandas as pd

        assert self.criteria is not None
        columns = dict(self.grid)
        columns.setdefault("size", self.sizes)
        columns |= {"df": self.df, "rss": self.rss, "r2": self.r2(self.rss)}
        if not np.isnan(self.df).all():
            for name in self.criteria.names:
                columns[name] = self.criteria.value(name, self.rss, self.df)
        return pd.DataFrame(columns | self.measures)
