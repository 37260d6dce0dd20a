"""The partial least squares recurrence, on cross-products or on rows."""

from collections.abc import Callable

import numpy as np

from parsimon.arrays import Floats
from parsimon.kernels import partial_least_squares as kernels
from parsimon.methods.components.components import Components
from parsimon.problem.roots import SAFE_EIGENVALUE
from parsimon.threads import checkpoint

Product = Callable[[Floats], Floats]

CELLS_PER_CALL = 100_000_000
"""The kernel returns to Python, where Ctrl-C is seen, after about this much work."""


def from_gram(
    cross: Floats, factors: Floats, pull: Floats, importance: Floats, sizes: Floats, count: int
) -> Components | None:
    """Components from `A'A = factors * cross * factors` and `pull = Y'A`, which is overwritten.

    `sizes` are the lengths of A's columns and `importance` those of the responses before they were
    standardized. None if a component is too small to survive the squaring.
    """
    vectors, gains = np.zeros((3, count, len(sizes))), np.zeros((count, len(pull)))
    arguments = cross, factors, pull, importance, sizes, sizes * np.sqrt(SAFE_EIGENVALUE)
    found, step = 0, 1 + CELLS_PER_CALL // (1 + cross.size)
    for start in range(0, count, step):
        checkpoint()
        stop = min(start + step, count)
        found = kernels.advance_on_gram(
            start, stop, *arguments, vectors[0], vectors[1], vectors[2], gains
        )
        if found < 0:
            return None
        if found < stop:
            break
    directions, rotations, loadings = vectors[:, :found]
    rest = np.sign(importance) - np.sum(gains**2, axis=0)
    return Components(directions, rotations, loadings, gains[:found], rest)


def from_rows(
    multiply: Product,
    correlate: Product,
    y: Floats,
    importance: Floats,
    sizes: Floats,
    blur: Floats,
    count: int,
) -> tuple[Components, Floats, Floats]:
    """Components, their scores and the residuals, from the products `v @ A.T` and `u @ A`.

    `blur` is the rounding error of each column: a score no larger than that ends the sequence.
    """
    directions, rotations, loadings = np.zeros((3, count, len(sizes)))
    scores, gains = np.zeros((count, len(y))), np.zeros((count, len(importance)))
    probes = np.zeros((1 + len(importance), len(y)))  # One pass serves a score and the residuals.
    residuals = probes[1:]
    residuals[:] = y.T
    pull, k = correlate(residuals), 0
    while k < count:
        checkpoint()
        # Residuals are put on a unit scale, so that a close fit can still be improved.
        lengths = np.sqrt(np.einsum("ri,ri->r", residuals, residuals))
        lengths[lengths < kernels.ROUNDING] = np.inf
        pull = np.ascontiguousarray(pull / lengths[:, None])
        weights = np.where(lengths < np.inf, lengths, 0) * importance
        if not kernels.aim(k, pull, weights, sizes, directions, rotations, loadings):
            break
        scores[k] = multiply(rotations[k : k + 1])[0]
        if not kernels.absorb(k, scores, residuals, blur, rotations, gains):
            break
        probes[0] = scores[k]
        products = correlate(probes)
        loadings[k], pull, k = products[0], products[1:], k + 1
    rest = np.sum(residuals**2, axis=1)
    found = Components(directions[:k], rotations[:k], loadings[:k], gains[:k], rest)
    return found, scores[:k], residuals
