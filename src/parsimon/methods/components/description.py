"""What a fitted model keeps of its components, in the form that `parsimon.latent` reads."""

from typing import Any

import numpy as np

from parsimon.arrays import Floats
from parsimon.methods.components.components import Components, tail_sums
from parsimon.problem import Problem

SAMPLED_CELLS = 20_000_000
"""How Q varies in a wide table is judged from about this many numbers, and 100 rows at least."""


def describe(problem: Problem, stretch: Floats, found: Components) -> dict[str, Any]:
    """Components in their usual scaling, in which each direction has length one."""
    p, total = problem.p, float(stretch @ stretch)
    deviations = 1 / np.einsum("kj,kj->k", found.rotations, found.directions)
    explained = np.einsum("kj,kj->k", found.loadings, found.loadings)
    signs = _signs(found)[:, None]
    details = {
        "x_centre": problem.centre[:p],
        "x_factor": problem.scale[:p] * stretch,
        "directions": found.directions * signs,
        "response_loadings": found.gains * problem.norm[p:] * (signs / deviations[:, None]),
        "score_variance": deviations**2,
        "x_variance": explained / (total or 1),
        "y_variance": found.gains**2,
        "q_mean": tail_sums(explained) + max(total - explained.sum(), 0),
        "q_variance": (_q_variance_from_gram if problem.tall else _q_variance_from_rows)(
            problem, stretch, found
        ),
    }
    loadings = found.loadings * (signs / deviations[:, None])
    # For principal components all three are the same, and one copy is enough to save.
    if not np.allclose(loadings, details["directions"], rtol=1e-13, atol=0):
        details["rotations"] = found.rotations * (signs * deviations[:, None])
        details["loadings"] = loadings
    return details


def _signs(found: Components) -> Floats:
    """Scores rise with the first response; failing that, large entries of a direction are positive.

    Neither rule looks at the order of the columns.
    """
    gains, directions = found.gains[:, 0], found.directions
    skew = np.einsum("kj,kj,kj->k", directions, directions, directions)
    return np.where(np.where(np.abs(gains) > 1e-10, gains, skew) < 0, -1.0, 1.0)


def _q_variance_from_gram(problem: Problem, stretch: Floats, found: Components) -> Floats:
    """Twice the squared norm of the residual covariance, as for Gaussian rows, at each point.

    The covariance is built up from the last point, so that every term is positive.
    """
    loadings = found.loadings
    last = problem.gram * stretch
    last *= stretch[:, None]
    last -= loadings.T @ loadings
    overlaps = (loadings @ loadings.T) ** 2
    added = 2 * np.einsum("kj,kj->k", loadings @ last, loadings)
    added += 2 * np.triu(overlaps).sum(axis=1) - overlaps.diagonal()
    return 2 * np.maximum(tail_sums(added) + np.vdot(last, last), 0)


def _q_variance_from_rows(problem: Problem, stretch: Floats, found: Components) -> Floats:
    """The variance of Q among training rows, where their covariance is too large to form."""
    p, loadings = problem.p, found.loadings
    step = max(1, problem.n // max(100, SAMPLED_CELLS // p))
    rows = problem.rows.take(slice(None, None, step))
    overlaps = loadings @ loadings.T
    overlaps = 2 * np.triu(overlaps) - np.diag(overlaps.diagonal())
    parts = []
    for _, block in rows.blocks(p, least=16):
        matrix = block.gather(np.arange(p), problem.centre[:p], problem.scale[:p] * stretch)
        scores = matrix @ found.rotations.T
        changes = scores * (scores @ overlaps - 2 * (matrix @ loadings.T))
        parts.append(np.column_stack([np.einsum("ij,ij->i", matrix, matrix), changes]))
    q, shares = np.cumsum(np.vstack(parts), axis=1), rows.roots**2
    return shares @ (q - shares @ q) ** 2
