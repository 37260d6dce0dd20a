"""Criteria that weigh a model's fit against its size, as defined in docs/selection.md."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from parsimon.arrays import Floats
from parsimon.errors import OptionError

LIKELIHOOD_CRITERIA = ("aic", "aicc", "bic", "ebic")
CRITERIA = ("cp", *LIKELIHOOD_CRITERIA, "bic_islr", "adjr2", "gcv")


@dataclass(frozen=True)
class Criteria:
    """What the criteria need to know of a training set.

    `variance` is the residual variance of the model with every candidate, or None if there is no
    such estimate. An RSS below `floor` is rounding error: all such fits tie, and the smallest
    wins. Outside the Gaussian family RSS and TSS stand for deviances, and minus twice the
    log-likelihood is the deviance plus `saturated`.
    """

    n: int
    candidates: int
    intercept: bool
    tss: float
    floor: float
    variance: float | None = None
    saturated: float | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The criteria that apply."""
        if self.saturated is not None:
            return LIKELIHOOD_CRITERIA
        if self.variance is None:
            return tuple(name for name in CRITERIA if name not in ("cp", "bic_islr"))
        return CRITERIA

    @property
    def wide(self) -> bool:
        """Whether there are enough candidates to fit any response exactly."""
        return self.n <= self.candidates + self.intercept

    def require(self, name: str) -> None:
        """Refuse a criterion that does not apply."""
        if name in self.names:
            return
        if self.saturated is not None:
            raise OptionError(
                f"select={name!r} is defined for the Gaussian family only. "
                "Use 'aic', 'bic' or 'cv'."
            )
        raise OptionError(
            f"select={name!r} needs the residual variance of the full least squares model, which "
            f"is not available for {self.n:,} rows and {self.candidates:,} columns. "
            "Use 'ebic' or 'cv'."
        )

    def value(self, name: str, rss: Any, df: Any) -> Floats:
        """The criterion for models with `df` columns or degrees of freedom, intercept aside."""
        n, rss = self.n, np.maximum(rss, self.floor)
        rank = np.asarray(df, dtype=float) + self.intercept
        if name in ("cp", "bic_islr"):
            price = 2 if name == "cp" else math.log(n)
            return (rss + price * (rank - self.intercept) * self.variance) / n
        if name == "adjr2":
            spread = max(self.tss, self.floor) / max(n - self.intercept, 1)
            return 1 - _per(rss, n - rank) / spread
        if name == "gcv":
            return n * _per(_per(rss, n - rank), n - rank)
        return self._misfit(rss, rank) + self._penalty(name, rank)

    def loss(self, name: str, rss: Any, df: Any) -> Floats:
        """The criterion, signed so that lower is better. It never falls as RSS or `df` rises."""
        value = self.value(name, rss, df)
        return -value if name == "adjr2" else value

    def _misfit(self, rss: Floats, rank: Floats) -> Floats:
        if self.saturated is not None:
            return rss + self.saturated
        # A model with no residual degrees of freedom fits anything, which says nothing.
        return np.where(rank > self.n - 0.5, np.inf, self.n * np.log(rss / self.n))

    def _penalty(self, name: str, rank: Floats) -> Floats:
        if name == "aic":
            return 2 * rank
        if name == "aicc":
            estimated = rank + (self.saturated is None)
            return 2 * rank + _per(2 * estimated * (estimated + 1), self.n - estimated - 1)
        if name == "bic":
            return math.log(self.n) * rank
        # The count of rival models is held at its peak: past it, size would earn a discount.
        from scipy.special import betaln

        total = self.candidates
        size = np.minimum(rank - self.intercept, total / 2)
        log_rivals = -betaln(size + 1, total - size + 1) - math.log(total + 1)
        return math.log(self.n) * rank + 2 * log_rivals


def _per(amount: Any, freedom: Any) -> Floats:
    """`amount / freedom`, and infinite where no freedom is left."""
    return np.where(freedom > 1e-9, amount / np.maximum(freedom, 1e-9), np.inf)
