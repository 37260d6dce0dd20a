"""Good models of every size, found quickly: the first incumbents of the exact search."""

from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.families import GAUSSIAN
from parsimon.kernels import swaps
from parsimon.methods.subsets.base import is_wide
from parsimon.methods.subsets.candidates import Candidates
from parsimon.methods.subsets.clock import LONGEST_SLICE, Clock
from parsimon.methods.subsets.deviance import DevianceState
from parsimon.methods.subsets.scope import Scope
from parsimon.methods.subsets.state import Moves
from parsimon.methods.subsets.states import least_squares_state
from parsimon.problem import Problem
from parsimon.run import Run

POOL = 400
"""So many columns are searched all at once."""
NEWCOMERS = 120
"""Of more columns, so many join the pool after each pass over the data."""
MOST_PASSES = 6
SWEEPS = 8
"""About so many passes over the table settle one size."""


def swapped_models(candidates: Candidates, clock: Clock) -> tuple[Mask, Floats]:
    """By size, a model that no swap of single columns improves, and its RSS (infinite if none).

    With many columns, the swaps are within a pool: the members of the best models so far, and the
    columns that their residuals correlate with most.
    """
    problem, sizes = candidates.problem, candidates.largest + 1
    members, rss = np.zeros((sizes, problem.p), np.bool_), np.full(sizes, np.inf)
    if problem.p <= POOL:
        _improve(candidates, np.arange(problem.p), members, rss, clock)
        return members | candidates.kept, rss
    scores = np.abs(problem.xy)
    for passes in range(MOST_PASSES + 1):
        pooled, before = members.any(axis=0) | candidates.kept, rss.copy()
        count = min(max(NEWCOMERS, sizes), problem.p)
        pooled[np.argpartition(np.where(pooled, 1, -scores), count - 1)[:count]] = True
        pool = pooled.nonzero()[0]
        values, columns = _improve(candidates, pool, members, rss, clock)
        if (
            passes == MOST_PASSES
            or clock.is_out(problem.n * problem.p)
            or (rss >= before * (1 - 1e-6)).all()
        ):
            break
        pulls = _correlations(problem, pool, columns, values[np.isfinite(rss)])
        pulls *= pulls
        # Each model is given an equal say, by how far a column stands out among the others.
        pulls /= pulls.sum(axis=1, keepdims=True) + 1e-300
        scores = pulls.max(axis=0)
    return members | candidates.kept, rss


def _improve(
    candidates: Candidates, pool: Integers, members: Mask, rss: Floats, clock: Clock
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
    sizes, step = (
        np.concatenate([rising, rising[-2::-1]]),
        int(LONGEST_SLICE / SWEEPS / table.size) + 1,
    )
    for start in range(0, len(sizes), step):
        clock.run.report("Best subset: swapping columns")
        swaps.improve(walker, batch := sizes[start : start + step])
        late = clock.is_out(SWEEPS * len(batch) * table.size)
        if late and candidates.smallest + start + step > candidates.needed:
            break
    members[:, pool] = held
    return walker.values, columns


def _correlations(
    problem: Problem, pool: Integers, columns: Floats | None, values: Floats
) -> Floats:
    """Each model's residual times every column, from one pass."""
    if columns is None:
        return problem.xy - values @ problem.gram[pool]
    return problem.screen(columns[:, -1] - values @ columns[:, :-1].T)[0]


def stepwise_models(candidates: Candidates, clock: Clock) -> Mask:
    """The models of a floating forward search and of a backward one, which move whole units.

    After each addition, floating search drops units while that sets a record for their size, which
    swaps terms (Pudil, Novovicova and Kittler, 1994).
    """
    search, problem = _Floating(candidates, clock.run), candidates.problem
    work = problem.p * (
        min(problem.n, problem.p) if problem.family is GAUSSIAN else 100 * problem.n
    )
    while (search.state.rank < candidates.needed or not clock.is_out(work)) and search.add_best():
        while not clock.is_out(work) and search.drop_best(for_record=True):
            pass
    if problem.p <= POOL and not is_wide(problem) and not clock.is_out():
        search.enter((~search.state.inside).nonzero()[0].tolist())
        while not clock.is_out(work) and search.drop_best(for_record=False):
            pass
    return np.array(list(search.models.values()))


class _Floating:
    """A state, and the best model of each size among all that were one move from it."""

    def __init__(self, candidates: Candidates, run: Run) -> None:
        problem, layout = candidates.problem, candidates.layout
        kind = least_squares_state if problem.family is GAUSSIAN else DevianceState
        self.state, self._scope = kind(problem, layout), Scope(layout, candidates.keep)
        self._candidates, self._run = candidates, run
        self._rss, self._visited = np.full((2, problem.p + 1), np.inf)
        self.models: dict[int, Mask] = {}
        self.enter(candidates.keep)

    def enter(self, units: list[int]) -> None:
        if units:
            self.state.add_all(units)
        for unit in units:
            self._scope.moved(unit, 1)
        self._visit()

    def add_best(self) -> bool:
        state, units = self.state, self._scope.addable()
        room = self._candidates.largest - state.rank
        if room <= 0 or not len(units):
            return False
        moves = state.additions(units)
        moves = moves.take((moves.ranks > 0) & (moves.ranks <= room))
        if len(moves.units):
            self._record(moves, 1)
            self.enter([int(moves.units[((moves.rss - state.rss) / moves.ranks).argmin()])])
        return bool(len(moves.units))

    def drop_best(self, for_record: bool) -> bool:
        state, units = self.state, self._scope.droppable()
        if not len(units):
            return False
        moves = state.removals(units)
        self._record(moves, -1)
        if for_record:
            to_beat = np.minimum.accumulate(self._visited)[state.rank - moves.ranks]
            moves = moves.take(np.maximum(moves.rss, 1e-14) < to_beat * (1 - 1e-6))
        if not len(moves.units):
            return False
        best = ((moves.rss - state.rss) / np.maximum(moves.ranks, 1)).argmin()
        # The forecast counts as seen, so that rounding cannot bring the search back here.
        size = state.rank - moves.ranks[best]
        self._visited[size] = min(self._visited[size], moves.rss[best])
        state.drop(int(moves.units[best]))
        self._scope.moved(int(moves.units[best]), -1)
        self._visit()
        return True

    def _visit(self) -> None:
        state = self.state
        self._run.report(f"Best subset: stepping through models of {state.rank} columns")
        self._visited[state.rank] = min(self._visited[state.rank], state.rss)
        self._keep(state.rank, state.rss, [])

    def _record(self, moves: Moves, sign: int) -> None:
        order = moves.rss.argsort(kind="stable")
        for best in order[np.unique(moves.ranks[order], return_index=True)[1]]:
            self._keep(
                self.state.rank + sign * moves.ranks[best], moves.rss[best], moves.units[best]
            )

    def _keep(self, size: int, rss: float, moved: Any) -> None:
        if size <= self._candidates.largest and rss < self._rss[size] - 1e-10 * abs(rss):
            inside, candidates = self.state.inside.copy(), self._candidates
            inside[moved] ^= True
            self._rss[size] = rss
            self.models[size] = inside[candidates.layout.term_of] & candidates.varying
