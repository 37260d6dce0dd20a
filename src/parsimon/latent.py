"""The components of a fitted PCR or PLS model, and where new rows stand among them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from parsimon.arrays import Floats
from parsimon.errors import OptionError, check_level
from parsimon.model import Model

if TYPE_CHECKING:
    import pandas as pd

BLOCK_CELLS = 1_000_000
"""Rows are centred, and so made dense, this many numbers at a time."""


@dataclass(frozen=True, eq=False)
class Latent:
    """The components at a model's chosen point. Matrices have a row for each component.

    They refer to the processed columns: centred and, if the model standardizes, scaled.
    """

    model: Model

    def __post_init__(self) -> None:
        if "directions" not in self.model.path.details:
            raise OptionError(f"{self.model.title} has no components. Fit PCR or PLS.")

    @property
    def count(self) -> int:
        return int(self.model.tuning["n_components"])

    @property
    def names(self) -> list[str]:
        return [f"component_{number + 1}" for number in range(self.count)]

    def _leading(self, name: str) -> Floats:
        details = self.model.path.details
        # Principal directions are their own rotations and loadings, and are stored once.
        return np.array(details.get(name, details["directions"])[: self.count])

    @property
    def directions(self) -> Floats:
        """Orthonormal weights, each applied to what the earlier components leave of X."""
        return self._leading("directions")

    @property
    def rotations(self) -> Floats:
        """The weights that give the scores from X itself."""
        return self._leading("rotations")

    @property
    def loadings(self) -> Floats:
        """The slope of each column on each score."""
        return self._leading("loadings")

    @property
    def response_loadings(self) -> Floats:
        """The slope of each response on each score."""
        return self._leading("response_loadings")

    @property
    def x_variance(self) -> Floats:
        """The share of the variance of X that each component explains."""
        return self._leading("x_variance")

    @property
    def y_variance(self) -> Floats:
        """The share of each response's variance that each component explains."""
        return self._leading("y_variance")

    @property
    def vip(self) -> Floats:
        """Variable importance in projection. Its mean square over the varying columns is one."""
        explained = np.sum(self.response_loadings**2, axis=1) * self._leading("score_variance")
        shares = explained / (explained.sum() or 1)
        return np.sqrt(self.model.criteria.candidates * (shares @ self.directions**2))

    def scores(self, data: Any) -> Floats:
        """Rows by components; NaN for a row with a missing value."""
        rotations = self.rotations.T
        matrix, centre, factor = self._encoded(data)
        if not isinstance(matrix, np.ndarray):
            return matrix @ (rotations * factor[:, None]) - (centre * factor) @ rotations
        return np.vstack([block @ rotations for block in _processed(matrix, centre, factor)])

    def diagnostics(self, data: Any, level: float = 0.95) -> pd.DataFrame:
        """Each row's `t2` and `q`, their limits, and whether it is `unusual` by either."""
        import pandas as pd

        t2_limit, q_limit = self.t2_limit(level), self.q_limit(level)
        rotations, loadings, criteria = self.rotations.T, self.loadings, self.model.criteria
        precision = self._freedom / (criteria.n * self._leading("score_variance"))
        parts = []
        for block in _processed(*self._encoded(data)):
            scores = block @ rotations
            block -= scores @ loadings
            parts.append([scores**2 @ precision, np.einsum("ij,ij->i", block, block)])
        t2, q = np.hstack(parts)
        columns = {"t2": t2, "q": q, "t2_limit": t2_limit, "q_limit": q_limit}
        index = data.index if isinstance(data, pd.DataFrame) else None
        return pd.DataFrame(columns | {"unusual": (t2 > t2_limit) | (q > q_limit)}, index=index)

    def t2_limit(self, level: float = 0.95) -> float:
        """The T2 that a new row like the training rows stays under with probability `level`."""
        from scipy.special import fdtri

        check_level(level)
        k, freedom, criteria = self.count, self._freedom, self.model.criteria
        if k == 0:
            return 0.0
        factor = (1 + criteria.intercept / criteria.n) * k * freedom / (freedom - k + 1)
        return float(factor * fdtri(k, freedom - k + 1, level))

    def q_limit(self, level: float = 0.95) -> float:
        """The same for Q, from a scaled chi-square with Q's mean and variance (Box, 1954)."""
        from scipy.special import chdtri

        check_level(level)
        details, criteria = self.model.path.details, self.model.criteria
        if (freedom := self._freedom - self.count) <= 0:
            return np.inf  # The training rows are fitted exactly, and say nothing of Q.
        mean, variance = details["q_mean"][self.count], details["q_variance"][self.count]
        rounding = 1e-14 * details["q_mean"][0]
        limit = max(mean, rounding)
        if mean > rounding and variance > 0:
            shape = 2 * mean**2 / variance
            limit *= chdtri(shape, 1 - level) / shape
        # Training residuals fall short of the true ones, and a new row's exceed them.
        return float(limit * (criteria.n + criteria.intercept + self.count) / freedom)

    @property
    def _freedom(self) -> int:
        return self.model.criteria.n - self.model.criteria.intercept

    def _encoded(self, data: Any) -> tuple[Any, Floats, Floats]:
        details = self.model.path.details
        matrix = self.model.encoding.transform(data, np.arange(self.model.path.width))
        return matrix, details["x_centre"], details["x_factor"]


def _processed(matrix: Any, centre: Floats, factor: Floats) -> Iterator[Floats]:
    step = 1 + BLOCK_CELLS // max(len(centre), 1)
    matrix = matrix if isinstance(matrix, np.ndarray) else matrix.tocsr()
    for start in range(0, max(matrix.shape[0], 1), step):
        block = matrix[start : start + step]
        yield ((block if isinstance(block, np.ndarray) else block.toarray()) - centre) * factor
