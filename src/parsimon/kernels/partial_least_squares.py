"""The steps of partial least squares, with every new vector reorthogonalized.

Row k of `directions`, `rotations` and `loadings` holds w, r and A't for component k, whose score
t = A r has length one; row k of `gains` holds Y't. `pull` is Y'A for what is left of Y.
"""

import numpy as np

from parsimon.arrays import Floats
from parsimon.kernels.columns import dot
from parsimon.kernels.compiler import kernel

ROUNDING = 1e-14
"""A correlation below this is rounding error, and gives no direction."""


@kernel
def _add(target: Floats, amount: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] += amount * source[j]


@kernel
def _scale(target: Floats, factor: float) -> None:
    for j in range(len(target)):
        target[j] *= factor


@kernel
def _is_resolved(rotation: Floats, blur: Floats, square: float) -> bool:
    """Whether a score's squared length stands above the errors of the columns that make it."""
    error = 0.0
    for j in range(len(rotation)):
        error += (rotation[j] * blur[j]) ** 2
    return square > error


@kernel
def _leading_blend(pull: Floats, importance: Floats) -> Floats:
    """The blend of responses that pulls hardest: a leading eigenvector, by repeated squaring."""
    count = len(pull)
    power, square = np.empty((count, count)), np.empty((count, count))
    for a in range(count):
        for b in range(count):
            power[a, b] = dot(pull[a], pull[b]) * importance[a] * importance[b]
    for _ in range(60):
        trace, purity = 0.0, 0.0
        for a in range(count):
            trace += power[a, a]
        for a in range(count):
            _scale(power[a], 1 / trace)
        for a in range(count):
            for b in range(count):
                square[a, b] = dot(power[a], power[b])
            purity += square[a, a]
        power, square = square, power
        if purity > 1 - 1e-9:  # The squaring just done has taken the impurity below 1e-18.
            break
    best = 0
    for a in range(count):
        best = a if power[a, a] > power[best, best] else best
    return power[best]


@kernel
def aim(
    k: int,
    pull: Floats,
    importance: Floats,
    sizes: Floats,
    directions: Floats,
    rotations: Floats,
    loadings: Floats,
) -> bool:
    """Set direction k and its rotation, not yet scaled. False if nothing is left to fit."""
    any_left = False
    for response in range(len(pull)):
        row, left = pull[response], False
        for _ in range(2):
            for earlier in range(k):
                _add(row, -dot(row, directions[earlier]), directions[earlier])
        for j in range(len(row)):
            left |= abs(row[j]) > ROUNDING * sizes[j]
        if not left:  # The rounding error of a large response must not drown a small one.
            _scale(row, 0.0)
        any_left |= left
    if not any_left:
        return False
    direction, rotation, blend = directions[k], rotations[k], _leading_blend(pull, importance)
    for response in range(len(pull)):
        _add(direction, blend[response] * importance[response], pull[response])
    _scale(direction, 1 / np.sqrt(dot(direction, direction)))
    _add(rotation, 1.0, direction)
    for earlier in range(k):
        _add(rotation, -dot(rotation, loadings[earlier]), rotations[earlier])
    return True


@kernel
def absorb(
    k: int, scores: Floats, residuals: Floats, blur: Floats, rotations: Floats, gains: Floats
) -> bool:
    """Make score k orthonormal and take it out of the residuals. False if it is only rounding."""
    score, rotation = scores[k], rotations[k]
    for _ in range(2):
        for earlier in range(k):
            overlap = dot(score, scores[earlier])
            _add(score, -overlap, scores[earlier])
            _add(rotation, -overlap, rotations[earlier])
    square = dot(score, score)
    if not _is_resolved(rotation, blur, square):
        return False
    _scale(score, 1 / np.sqrt(square))
    _scale(rotation, 1 / np.sqrt(square))
    for response in range(len(residuals)):
        gains[k, response] = dot(residuals[response], score)
        _add(residuals[response], -gains[k, response], score)
    return True


@kernel
def _apply_gram(cross: Floats, factors: Floats, vector: Floats, out: Floats) -> None:
    """Add `factors * (cross @ (factors * vector))` to zeros, reading only the lower triangle."""
    scaled = np.empty(len(vector))
    for j in range(len(vector)):
        scaled[j] = vector[j] * factors[j]
    for i in range(len(vector)):
        row, amount, total = cross[i], scaled[i], 0.0
        for j in range(i):
            total += row[j] * scaled[j]
            out[j] += row[j] * amount
        out[i] = total + row[i] * amount
    for j in range(len(vector)):
        out[j] *= factors[j]


@kernel
def advance_on_gram(
    start: int,
    stop: int,
    cross: Floats,
    factors: Floats,
    pull: Floats,
    importance: Floats,
    sizes: Floats,
    blur: Floats,
    directions: Floats,
    rotations: Floats,
    loadings: Floats,
    gains: Floats,
) -> int:
    """Find components `start` to `stop` from A'A, which is `cross` scaled by `factors`.

    Returns how many there now are, or -1 if one is too small for cross-products to resolve.
    """
    for k in range(start, stop):
        if not aim(k, pull, importance, sizes, directions, rotations, loadings):
            return k
        rotation, loading = rotations[k], loadings[k]
        _apply_gram(cross, factors, rotation, loading)
        square = dot(rotation, loading)
        if not _is_resolved(rotation, blur, square):
            return -1
        _scale(rotation, 1 / np.sqrt(square))
        _scale(loading, 1 / np.sqrt(square))
        for response in range(len(pull)):
            gains[k, response] = dot(pull[response], rotation)
            _add(pull[response], -gains[k, response], loading)
    return stop
