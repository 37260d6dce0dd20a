"""Good models of every size, found quickly: the first incumbents of the exact search."""

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.families import GAUSSIAN
from parsimon.kernels import swaps
from parsimon.methods.subsets.base import is_wide
from parsimon.methods.subsets.candidates import Candidates
from parsimon.methods.subsets.deviance import DevianceState
from parsimon.methods.subsets.states import least_squares_state
from parsimon.methods.subsets.walk import Walk
from parsimon.problem import Problem
from parsimon.run import Run

POOL = 400
"""So many columns are searched all at once."""
NEWCOMERS = 120
"""Of more columns, so many join the pool after each pass over the data."""
MOST_PASSES = 6


def swapped_models(candidates: Candidates, run: Run) -> tuple[Mask, Floats]:
    """By size, a model that no swap of single columns improves, and its RSS (infinite if none).

    With many columns, the swaps are within a pool: the members of the best models so far, and the
    columns that their residuals correlate with most.
    """
    problem, sizes = candidates.problem, candidates.largest + 1
    members, rss = np.zeros((sizes, problem.p), np.bool_), np.full(sizes, np.inf)
    if problem.p <= POOL:
        _improve(candidates, np.arange(problem.p), members, rss, run)
        return members | candidates.kept, rss
    scores = np.abs(problem.xy)
    for passes in range(MOST_PASSES + 1):
        pooled, before = members.any(axis=0) | candidates.kept, rss.copy()
        count = min(max(NEWCOMERS, sizes), problem.p)
        pooled[np.argpartition(np.where(pooled, 1, -scores), count - 1)[:count]] = True
        pool = pooled.nonzero()[0]
        values, columns = _improve(candidates, pool, members, rss, run)
        if passes == MOST_PASSES or (rss >= before * (1 - 1e-6)).all():
            break
        found = np.isfinite(rss)
        pulls = _correlations(problem, pool, columns, values[found])
        scores = (np.abs(pulls) / np.sqrt(np.maximum(rss[found, None], 1e-12))).max(axis=0)
    return members | candidates.kept, rss


def _improve(
    candidates: Candidates, pool: Integers, members: Mask, rss: Floats, run: Run
) -> tuple[Floats, Floats | None]:
    """Improve the models in place. Returns their coefficients on the pool, and any rows read."""
    problem, columns = candidates.problem, None
    if problem.tall:
        places = np.append(pool, problem.p)
        table = problem.cross.take(places, axis=0).take(places, axis=1)
    else:
        columns = np.hstack([problem.columns(pool), problem.y])
        table = columns.T @ columns
    inside, room = np.zeros(len(pool), np.bool_), np.empty(len(pool))
    held = members.take(pool, axis=1)
    rss *= 1 + 1e-8  # So that every model is met again, and has its coefficients written.
    walker = swaps.Walker(
        table, inside, candidates.kept[pool], room, rss, held, np.zeros(held.shape)
    )
    rising = np.arange(candidates.smallest, candidates.largest + 1)
    sizes, step = np.concatenate([rising, rising[-2::-1]]), 20_000_000 // table.size + 1
    for start in range(0, len(sizes), step):
        run.report("Best subset: swapping columns")
        swaps.improve(walker, sizes[start : start + step])
    members[:, pool] = held
    return walker.values, columns


def _correlations(
    problem: Problem, pool: Integers, columns: Floats | None, values: Floats
) -> Floats:
    """Each model's residual times every column, from one pass."""
    if columns is None:
        return problem.xy - values @ problem.gram[pool]
    return problem.screen(columns[:, -1] - values @ columns[:, :-1].T)[0]


def stepwise_models(candidates: Candidates, run: Run) -> Mask:
    """The models of a floating forward search and of a backward one, which move whole units."""
    problem, layout = candidates.problem, candidates.layout
    kind = least_squares_state if problem.family is GAUSSIAN else DevianceState
    walk = Walk(kind(problem, layout), layout, candidates.keep, candidates.largest, "aic", run)
    walk.climb(floating=True)
    if problem.p <= POOL and not is_wide(problem):
        walk.enter(list(range(len(layout.terms))))
        walk.shrink()
    models = [candidates.completed(fit.columns) for fit in walk.best.values()]
    return np.array([candidates.kept, *models])
