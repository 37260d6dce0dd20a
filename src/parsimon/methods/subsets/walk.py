"""The rules of a stepwise search, over any state."""

import numpy as np

from parsimon.arrays import Floats
from parsimon.layout import Layout
from parsimon.methods.subsets.scope import Scope
from parsimon.methods.subsets.state import Fit, Moves, State
from parsimon.methods.subsets.steps import (
    SHORT_TABLE,
    WHOLE_TABLE,
    Step,
    StepLog,
    p_values,
)
from parsimon.run import Run
from parsimon.selection.choice import first_lowest

TIE = 1e-11
"""Fits whose RSS differ by less than this share are equally good."""
NO_MOVES = Moves.blank(np.arange(0))
Weighed = tuple[Moves, Moves]
"""Drops and additions."""


class Walk:
    """Moves a state about, keeping the best model seen of each size up to `cap`.

    `criterion` compares moves that change the size differently.
    """

    def __init__(
        self, state: State, layout: Layout, keep: list[int], cap: int, criterion: str, run: Run
    ) -> None:
        self.state, self.cap, self.criterion, self.run = state, cap, criterion, run
        self.best: dict[int, Fit] = {}
        self.log: StepLog | None = None
        self.circled = False
        """Whether `descend` came back to a model that it had left."""
        self._scope, self._criteria = Scope(layout, keep), state.problem.criteria
        self._worth = state.worth
        self._floor = self._criteria.floor / self._worth if self._worth else 1.0
        problem = state.problem
        self._widths = np.bincount(layout.term_of, problem.norm[: problem.p] > 0, len(layout.terms))
        self._singles = bool((self._widths <= 1).all())
        self._model = 0
        """A bit for each unit in the model."""
        self.enter(keep)

    def enter(self, units: list[int]) -> None:
        """Put units in the model before the search starts."""
        units = [unit for unit in units if not self.state.inside[unit]]
        if units:
            self.state.add_all(units)
        for unit in units:
            self._note_move(unit, 1)
        self._remember()

    def allow(self, size: int) -> None:
        """Raise the cap, if need be, for a model that the user asked for."""
        self.cap = max(self.cap, size)
        self._remember()

    def descend(self, direction: str, thresholds: tuple[float, float] | None = None) -> Weighed:
        """R's rules: move while the criterion falls, or by the p-values to enter and to remove.

        Returns the moves weighed last, none of which was made.
        """
        seen, state = set(), self.state
        while self._model not in seen:
            seen.add(self._model)
            drops = self._drops() if direction != "forward" or self._perfect() else NO_MOVES
            if self._drop_redundant(drops) or self._drop_idle(drops):
                continue
            if state.rank > self.cap and len(drops.units):
                self._step(drops, NO_MOVES, -1 - self._best(drops, -1))
                continue
            adds = self._adds() if direction != "backward" else NO_MOVES
            table = _table(drops, adds)
            move = self._by_tests(table, *thresholds) if thresholds else self._by_criterion(table)
            if not move:
                return drops, adds
            self._step(drops, adds, move)
        self.circled = True
        return NO_MOVES, NO_MOVES

    def shrink(self) -> None:
        """Drop the least useful unit until none can leave."""
        while len((drops := self._drops()).units):
            if not self._drop_redundant(drops):
                self._step(drops, NO_MOVES, -1 - self._best(drops, -1))

    def grow(self) -> None:
        """Add the most useful unit until none can enter."""
        while not self._perfect() and self._add_best():
            pass
        while self._perfect() and self._drop_idle(self._drops()):
            pass
        # A deviance of zero is separation as a rule, and no larger model has estimates either.
        while self._criteria.saturated is None and self._add_best():
            pass

    def finish(self, drops: Moves = NO_MOVES, adds: Moves = NO_MOVES) -> None:
        """Log the last model, and the moves that were weighed from it."""
        self._write(drops, adds, 0)

    # What can move

    def _perfect(self) -> bool:
        """Whether the fit is exact. Then even a forward search sheds its idle units."""
        return self.state.rss <= self._floor

    def _drops(self) -> Moves:
        units = self._scope.droppable()
        return self.state.removals(units) if len(units) else NO_MOVES

    def _adds(self) -> Moves:
        room, units = self.cap - self.state.rank, self._scope.addable()
        if self._criteria.wide and not self._singles:
            units = units[self._widths[units] <= room]  # The others may be very costly to weigh.
        if room <= 0 or not len(units):
            return NO_MOVES
        moves = self.state.additions(units)
        if self._singles and np.count_nonzero(moves.ranks) == len(moves.ranks):
            return moves
        return moves.take((moves.ranks > 0) & (moves.ranks <= room))

    # Which move to make

    def _losses(self, rss: Floats, change: np.ndarray) -> tuple[Floats, float]:
        """The criterion for staying, then for each move; and the difference that is a tie."""
        now = self.state.rss
        rss = np.concatenate(([now * (1 + TIE), now], rss)) * self._worth
        sizes = np.concatenate(([0, 0], change)) + self.state.rank
        losses = self._criteria.loss(self.criterion, rss, sizes)
        return losses[1:], losses[0] - losses[1] if losses[1] < np.inf else 0.0

    def _by_criterion(self, table: Moves) -> int:
        losses, rounding = self._losses(table.rss, table.ranks)
        row = first_lowest(losses, rounding)
        if losses[row] == np.inf and (leaving := table.ranks < 0).any():
            # So near saturation that the criterion is not defined: head for smaller models.
            return int(table.units[np.where(leaving, table.rss, np.inf).argmin()])
        return int(table.units[row - 1]) if row else 0

    def _by_tests(self, table: Moves, enter: float, remove: float) -> int:
        state, worth = self.state, self._worth
        chances = p_values(
            self._criteria, state.rss * worth, state.rank, table.rss * worth, table.ranks
        )
        leaving = np.where((table.ranks < 0) & (chances > remove), -chances, np.inf)
        if leaving.min(initial=np.inf) < np.inf:
            return int(table.units[first_lowest(leaving, 1e-9)])
        entering = np.where((table.ranks > 0) & (chances < enter), chances, np.inf)
        if entering.min(initial=np.inf) == np.inf:
            return 0
        # Tiny p-values all round to zero, so the fit decides among the lowest.
        lowest = table.take(entering <= entering.min() * (1 + 1e-6))
        return self._best(lowest, 1)

    def _best(self, moves: Moves, sign: int) -> int:
        """The unit of the best move, for moves of one direction."""
        if self._singles:
            least = max(moves.rss[moves.rss.argmin()], self._floor)
            return int(moves.units[(moves.rss <= least * (1 + TIE)).argmax()])
        losses, rounding = self._losses(moves.rss, sign * moves.ranks)
        return int(moves.units[first_lowest(losses[1:], rounding)])

    def _drop_redundant(self, drops: Moves) -> bool:
        """Drop, with no table, the last unit that adds nothing to the rank."""
        if np.count_nonzero(drops.ranks) == len(drops.ranks):
            return False
        self._step(NO_MOVES, NO_MOVES, -1 - int(drops.units[drops.ranks == 0][-1]))
        return True

    def _drop_idle(self, drops: Moves) -> bool:
        """Drop a unit that an exact fit can do without."""
        if not self._perfect() or not (idle := drops.rss <= self._floor).any():
            return False
        self._step(drops, NO_MOVES, -1 - self._best(drops.take(idle), -1))
        return True

    def _add_best(self) -> bool:
        if not len((adds := self._adds()).units):
            return False
        self._step(NO_MOVES, adds, 1 + self._best(adds, 1))
        return True

    # Making it

    def _step(self, drops: Moves, adds: Moves, move: int) -> None:
        self._write(drops, adds, move)
        before = self.state.rank
        self._move(move)
        if move > 0 and self.state.rank == before:
            self._scope.bar(move - 1)  # On the very edge of aliasing, it would come and go forever.
        self._remember()

    def _move(self, move: int) -> None:
        unit, state = abs(move) - 1, self.state
        self.run.report(f"Stepping: {state.rank} columns in the model")
        (state.add if move > 0 else state.drop)(unit)
        self._note_move(unit, 1 if move > 0 else -1)

    def _note_move(self, unit: int, sign: int) -> None:
        self._scope.moved(unit, sign)
        self._model ^= 1 << unit

    def _remember(self) -> None:
        state = self.state
        held = self.best.get(state.rank)
        if state.rank <= self.cap and (held is None or state.rss < held.rss * (1 - TIE)):
            self.best[state.rank] = state.fit()

    def _write(self, drops: Moves, adds: Moves, move: int) -> None:
        if self.log is None:
            return
        table = None if drops is NO_MOVES and adds is NO_MOVES else _table(drops, adds)
        hidden = 0
        if table is not None and len(self.state.inside) > WHOLE_TABLE:
            if len(table.units) > SHORT_TABLE:
                losses = self._losses(table.rss, table.ranks)[0][1:]
                losses[table.units == move] = -np.inf
                table = table.take(np.sort(np.argpartition(losses, SHORT_TABLE)[:SHORT_TABLE]))
            offered = len(drops.units) + (0 if adds is NO_MOVES else len(self._scope.addable()))
            hidden = offered - len(table.units)
        self.log.steps.append(Step(self.state.rss, self.state.rank, table, hidden, move))


def _table(drops: Moves, adds: Moves) -> Moves:
    """Drops, then additions, with coded moves for units and signed changes of rank."""
    return Moves(
        np.concatenate((-1 - drops.units, 1 + adds.units)),
        np.concatenate((drops.rss, adds.rss)),
        np.concatenate((-drops.ranks, adds.ranks)),
    )
