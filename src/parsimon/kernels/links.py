"""Residuals and deviances of the binomial and Poisson families, for many fits at once.

NumPy and Numba take the exponential of one number at a time on most processors, and that would be
most of a fit. The polynomials here vectorize, and are good to a few units in the last place.
"""

import math

import numpy as np

from parsimon.arrays import Floats
from parsimon.kernels.compiler import inlined, lean_kernel

LARGEST_LOG_MEAN = 300.0
_EXPONENTIAL = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ARCTANH_EVEN = tuple(1 / power for power in range(33, 0, -4))
_ARCTANH_ODD = tuple(1 / power for power in range(31, 0, -4))
_LOG_TWO, _LOG_TWO_REST = 0.6931471803691238, 1.9082149292705877e-10


@inlined
def _exp(x: float) -> float:
    """For x up to 700; what would underflow is tiny instead."""
    x = -700.0 if x < -700.0 else x
    twos = np.floor(x * (1 / math.log(2)) + 0.5)
    rest, total = x - twos * _LOG_TWO - twos * _LOG_TWO_REST, 0.0
    for coefficient in _EXPONENTIAL:
        total = total * rest + coefficient
    bits = np.float64(twos + (2.0**52 + 1023)).view(np.int64) << 52
    return total * np.int64(bits).view(np.float64)


@inlined
def _log1p(x: float) -> float:
    """For x from zero to one."""
    ratio, even, odd = x / (2 + x), 0.0, 0.0
    square = ratio * ratio
    for coefficient in _ARCTANH_EVEN:  # In halves, since a longer loop is not unrolled.
        even = even * (square * square) + coefficient
    for coefficient in _ARCTANH_ODD:
        odd = odd * (square * square) + coefficient
    return 2 * ratio * (even + square * odd)


@inlined
def _capped_exp(eta: float) -> float:
    return _exp(LARGEST_LOG_MEAN if eta > LARGEST_LOG_MEAN else eta)


@lean_kernel
def residuals(poisson: bool, y: Floats, weights: Floats, eta: Floats, out: Floats) -> None:
    """`weights * (y - mean)` for each row of `eta`."""
    for fit in range(len(eta)):
        source, target = eta[fit], out[fit]
        for i in range(len(y)):
            target[i] = _capped_exp(source[i])
        for i in range(len(y)):
            target[i] = weights[i] * (
                y[i] - (target[i] if poisson else target[i] / (target[i] + 1))
            )


@lean_kernel
def binomial_deviances(y: Floats, eta: Floats, out: Floats) -> None:
    for fit in range(len(eta)):
        source, target = eta[fit], out[fit]
        for i in range(len(y)):
            target[i] = _exp(-abs(source[i]))
        for i in range(len(y)):
            target[i] = 2 * (((source[i] > 0) - y[i]) * source[i] + _log1p(target[i]))


@lean_kernel
def poisson_deviances(y: Floats, log_y: Floats, eta: Floats, out: Floats) -> None:
    for fit in range(len(eta)):
        source, target = eta[fit], out[fit]
        for i in range(len(y)):
            target[i] = 2 * (y[i] * (log_y[i] - source[i]) - y[i] + _capped_exp(source[i]))
