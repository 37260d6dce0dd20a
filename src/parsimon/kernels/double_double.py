"""Residuals and their correlations in twice the working precision.

Error-free sums and products are those of Dekker (1971), accumulated as in Ogita, Rump and Oishi
(2005), "Accurate sum and dot product".
"""

from parsimon.arrays import Floats
from parsimon.kernels.compiler import strict_kernel


@strict_kernel
def _split(value: float) -> tuple[float, float]:
    spread = 134217729.0 * value
    high = spread - (spread - value)
    return high, value - high


@strict_kernel
def _sum(left: float, right: float) -> tuple[float, float]:
    total = left + right
    part = total - left
    return total, (left - (total - part)) + (right - part)


@strict_kernel
def _product(left: float, right: float) -> tuple[float, float]:
    product = left * right
    (left_high, left_low), (right_high, right_low) = _split(left), _split(right)
    error = left_high * right_high - product + left_high * right_low + left_low * right_high
    return product, error + left_low * right_low


@strict_kernel
def _add_product(high: float, low: float, left: float, right: float) -> tuple[float, float]:
    product, error = _product(left, right)
    high, carry = _sum(high, product)
    return high, low + (carry + error)


@strict_kernel
def add_correlations(
    block: Floats, y: Floats, weights: Floats, coef: Floats, high: Floats, low: Floats
) -> float:
    """With r = y - block @ coef, add (weights * r) @ block to `high + low`; return the RSS."""
    rss = 0.0
    for i in range(len(block)):
        row, residual, tail = block[i], y[i], 0.0
        for j in range(len(coef)):
            residual, tail = _add_product(residual, tail, row[j], -coef[j])
        residual, tail = _sum(residual, tail)
        rss += weights[i] * residual * residual
        pull, error = _product(residual, weights[i])
        error += tail * weights[i]
        for j in range(len(coef)):
            high[j], low[j] = _add_product(high[j], low[j] + row[j] * error, row[j], pull)
    return rss


@strict_kernel
def centre_correlations(high: Floats, low: Floats, centre: Floats) -> None:
    """Take centre[j] times the last correlation, the intercept's, from the others."""
    for j in range(len(centre)):
        high[j], low[j] = _add_product(high[j], low[j] - centre[j] * low[-1], -centre[j], high[-1])
