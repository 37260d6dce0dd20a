"""Standard errors, tests and intervals for a fit in which nothing was selected or shrunk."""

from dataclasses import dataclass

import numpy as np

from parsimon.arrays import Floats
from parsimon.errors import DataError
from parsimon.families import GAUSSIAN, Family
from parsimon.path import Path


@dataclass(frozen=True, eq=False)
class Classical:
    """Reads the covariance that a plain fit leaves in its path. Arrays have a row per response."""

    path: Path
    family: Family
    n: int
    intercept: bool

    @property
    def residual_df(self) -> int:
        return self.n - len(self.path.support) - self.intercept

    def require_residuals(self) -> None:
        if self.residual_df < 1:
            raise DataError(
                f"{self.n} rows leave nothing to estimate the error from, so there are no "
                "intervals or tests. Use fewer columns, or the lasso or ridge."
            )

    @property
    def sigma(self) -> Floats:
        """The residual standard error; one for a family that fixes its dispersion."""
        if self.family is not GAUSSIAN:
            return np.ones(1)
        return np.sqrt(self.path.details["rss"] / (self.residual_df or np.nan))

    def leverage(self, matrix: Floats) -> Floats:
        """The variance of the fit at rows of the model's columns, in units of `sigma ** 2`."""
        details = self.path.details
        spread = np.sum(((matrix - details["centre"]) @ details["factor"]) ** 2, axis=1)
        return spread + self.intercept / details["weight"]

    @property
    def standard_errors(self) -> Floats:
        """Of the intercept (NaN if there is none), then of the model's columns."""
        at_zero = self.leverage(np.zeros((1, len(self.path.support))))
        slopes = np.sum(self.path.details["factor"] ** 2, axis=1)
        return np.outer(
            self.sigma, np.sqrt(np.append(at_zero if self.intercept else np.nan, slopes))
        )

    @property
    def freedom(self) -> float:
        """Of the t statistics; infinite, which makes them normal, if the dispersion is fixed."""
        return self.residual_df if self.family is GAUSSIAN else np.inf

    def critical(self, level: float) -> float:
        return _critical(self.freedom, level)

    def f_test(self) -> tuple[Floats, Floats]:
        """The F statistic against the null model, and its p-value."""
        from scipy.special import fdtrc

        details, count = self.path.details, len(self.path.support)
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = np.maximum(details["tss"] - details["rss"], 0) / (count or np.nan)
            statistic /= self.sigma**2
        return statistic, fdtrc(count, self.residual_df, statistic)


def _critical(freedom: float, level: float) -> float:
    from scipy.special import ndtri, stdtrit

    tail = (1 + level) / 2
    return float(stdtrit(freedom, tail) if freedom < np.inf else ndtri(tail))


def wald_columns(
    estimate: Floats, error: Floats, freedom: float, level: float
) -> dict[str, Floats]:
    """The columns of a coefficient table that follow from its standard errors."""
    from scipy.special import ndtr, stdtr

    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = estimate / error
    low, reach = -np.abs(statistic), _critical(freedom, level) * error
    return {
        "std_error": error,
        "statistic": statistic,
        "p_value": 2 * (stdtr(freedom, low) if freedom < np.inf else ndtr(low)),
        "conf_low": estimate - reach,
        "conf_high": estimate + reach,
    }
