"""The tree that a best subset search starts from: its sizes, its columns and its first models."""

from dataclasses import replace

import numpy as np

from parsimon.arrays import Integers, Mask
from parsimon.families import GAUSSIAN
from parsimon.methods.subsets.candidates import Candidates
from parsimon.methods.subsets.clock import WORK_PER_SECOND, Clock
from parsimon.methods.subsets.deviance_tree import DevianceTree
from parsimon.methods.subsets.heuristics import POOL, stepwise_models, swapped_models
from parsimon.methods.subsets.proof import TRIAL
from parsimon.methods.subsets.tree import Tree
from parsimon.problem import Problem

FIRST_CAP = 100
"""With more than `POOL` columns, a path is no longer than this unless the criterion wants more."""


def seeded_tree(
    candidates: Candidates, ranks: int, criterion: str | None, clock: Clock
) -> tuple[Tree, bool]:
    """A tree with good models in it, and whether it has every column that a proof needs.

    Given a `criterion`, a search of many columns stops at a size well past that one's choice.
    """
    problem, stage = candidates.problem, clock.half()
    if problem.p <= POOL and problem.family is GAUSSIAN:
        models, rss = swapped_models(candidates, stage)
        models = models[np.isfinite(rss)]
    elif criterion is not None:
        candidates, models = _far_enough(candidates, criterion, stage)
    else:
        models = _good_models(candidates, stage)
    exact = problem.p <= POOL or _pairs_in_reach(candidates, clock)
    if not exact and singles_are_known(candidates):
        singles = np.tile(candidates.kept, (min(ranks, problem.p), 1))
        singles[np.arange(len(singles)), _leaders(problem, len(singles))] = True
        models = np.vstack([models, singles])
    return _tree_of(candidates, models, exact, ranks, clock.half()), exact


def _pairs_in_reach(candidates: Candidates, clock: Clock) -> bool:
    """Whether trying every pair of columns, the least that a proof takes, is worth starting."""
    problem, depth = candidates.problem, candidates.largest - candidates.smallest
    work = problem.p ** min(depth, 2) * (problem.p if problem.tall else problem.n) / 4
    if problem.family is not GAUSSIAN:
        work *= 1000
    share = TRIAL if depth > 2 else 1
    return work <= share * clock.run.share * clock.time_limit * WORK_PER_SECOND


def _tree_of(
    candidates: Candidates, models: Mask, every_column: bool, ranks: int, clock: Clock
) -> Tree:
    wanted = candidates.varying & (every_column or models.any(axis=0) | candidates.kept)
    kind = Tree if candidates.problem.family is GAUSSIAN else DevianceTree
    tree = kind(candidates, wanted.nonzero()[0], ranks)
    tree.offer(models, clock)
    return tree


def singles_are_known(candidates: Candidates) -> bool:
    """Whether correlations with y rank the models of one column, with no search."""
    plain = not (candidates.keep or candidates.linked.any())
    return plain and candidates.largest > 0 and candidates.problem.family is GAUSSIAN


def _leaders(problem: Problem, count: int) -> Integers:
    return np.argsort(-np.abs(problem.xy).round(13), kind="stable")[:count]


def _good_models(candidates: Candidates, clock: Clock) -> Mask:
    """Swaps are quicker and better, but know nothing of terms and stop short of near dependence."""
    if candidates.linked.any() or candidates.problem.family is not GAUSSIAN:
        return stepwise_models(candidates, clock)
    models, rss = swapped_models(candidates, clock)
    found = np.isfinite(rss)
    if found[candidates.smallest :].all():
        return models[found]
    return np.vstack([models[found], stepwise_models(candidates, clock)])


def _far_enough(candidates: Candidates, criterion: str, clock: Clock) -> tuple[Candidates, Mask]:
    """Double the largest size until the criterion's choice is well short of it."""
    problem, extra, earlier = candidates.problem, FIRST_CAP, candidates.kept[None]
    while True:
        fewer = replace(candidates, largest=min(candidates.smallest + extra, candidates.largest))
        models = _good_models(fewer, clock)
        if clock.is_out():
            return fewer, np.vstack([earlier, models])
        if fewer.largest == candidates.largest:
            return fewer, models
        tree = _tree_of(fewer, models, False, 1, clock)
        sizes = np.arange(fewer.largest + 1)
        losses = problem.criteria.loss(criterion, tree.book.rss[:, 0] * tree.worth, sizes)
        if not tree.worth or losses.argmin() - fewer.smallest < 0.75 * extra:
            return fewer, models
        extra, earlier = 2 * extra, models
