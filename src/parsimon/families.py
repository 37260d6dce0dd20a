"""The distributions of a response. All use their canonical link."""

import math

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
        return 2 * (np.maximum(eta, 0) - y * eta + np.log1p(np.exp(-np.abs(eta))))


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
        return 2 * (y * (np.log(np.where(y > 0, y, 1)) - eta) - y + self.mean(eta))

    def saturated(self, y: Floats, weights: Floats) -> float:
        from scipy.special import gammaln, xlogy

        return float(-2 * weights @ (xlogy(y, y) - y - gammaln(y + 1)))


GAUSSIAN, BINOMIAL, POISSON = Family(), Binomial(), Poisson()
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON)}
