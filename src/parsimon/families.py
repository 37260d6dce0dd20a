"""The distributions of a response. All use their canonical link."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from parsimon.arrays import Floats


class Family:
    """The Gaussian family, and the interface of the others. `eta` is the linear predictor."""

    name = "gaussian"
    error_name = "mean squared error"
    ratio_name: str | None = None
    """What the exponential of a coefficient is called."""

    def mean(self, eta: Floats) -> Floats:
        return eta

    def link(self, mean: float) -> float:
        return mean

    def variance(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        """Each row's deviance at weight one."""
        return (y - eta) ** 2

    def saturated(self, y: Floats, weights: Floats) -> float:
        """Minus twice the log-likelihood, less the deviance."""
        return 0.0

    def null_intercept(self, y: Floats, weights: Floats, offset: Floats | None) -> float:
        """The intercept of the model with no predictors."""
        intercept = self.link(float(weights @ y / weights.sum()))
        if offset is None:
            return intercept
        intercept -= float(weights @ offset / weights.sum())
        for _ in range(200):
            mean = self.mean(offset + intercept)
            step = float(weights @ (y - mean) / (weights @ self.variance(mean)))
            intercept += min(max(step, -2.0), 2.0)
            if abs(step) < 1e-13:
                break
        return intercept

    def null_deviance(
        self, y: Floats, weights: Floats, offset: Floats | None, intercept: bool
    ) -> float:
        eta = np.full(len(y), self.null_intercept(y, weights, offset) if intercept else 0.0)
        return float(weights @ self.deviance(y, eta if offset is None else eta + offset))

    def __reduce__(self) -> str:
        return self.name.upper()  # Families are compared by identity, so they pickle by name.


class Binomial(Family):
    """A response of zeros and ones."""

    name = "binomial"
    error_name = "mean deviance"
    ratio_name = "odds_ratio"

    def mean(self, eta: Floats) -> Floats:
        odds = np.exp(np.minimum(eta, 700))
        odds /= odds + 1
        return odds

    def link(self, mean: float) -> float:
        mean = min(max(mean, 1e-12), 1 - 1e-12)
        return math.log(mean / (1 - mean))

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        from parsimon.kernels.links import binomial_deviances

        return _by_kernel(binomial_deviances, eta, y)


class Poisson(Family):
    """A response of counts."""

    name = "poisson"
    error_name = "mean deviance"
    ratio_name = "rate_ratio"

    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.minimum(eta, 300))

    def link(self, mean: float) -> float:
        return math.log(max(mean, 1e-12))

    def variance(self, mean: Floats) -> Floats:
        return mean

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        from parsimon.kernels.links import poisson_deviances

        return _by_kernel(poisson_deviances, eta, y, np.log(np.where(y > 0, y, 1)))

    def saturated(self, y: Floats, weights: Floats) -> float:
        from scipy.special import gammaln, xlogy

        return float(-2 * weights @ (xlogy(y, y) - y - gammaln(y + 1)))


def residuals(family: Family, y: Floats, weights: Floats, eta: Floats) -> Floats:
    """`weights * (y - mean)` for a binomial or Poisson family, at the speed that solvers need."""
    from parsimon.kernels import links

    return _by_kernel(partial(links.residuals, family is POISSON), eta, y, weights)


def _by_kernel(kernel: Callable[..., None], eta: Floats, *by_row: Floats) -> Floats:
    """`by_row` have a value for each entry of `eta`'s last axis.

    Every array is passed in one form, so that each kernel is compiled once.
    """
    shape, out = (math.prod(eta.shape[:-1]), eta.shape[-1]), np.empty(eta.shape)
    vectors = [np.require(vector, float, ["C", "W"]).reshape(shape[1]) for vector in by_row]
    kernel(*vectors, np.require(eta, float, ["C", "W"]).reshape(shape), out.reshape(shape))
    return out


GAUSSIAN, BINOMIAL, POISSON = Family(), Binomial(), Poisson()
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON)}
