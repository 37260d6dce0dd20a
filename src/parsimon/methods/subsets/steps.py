"""The record of a stepwise search, in flat arrays that are saved with the model.

A move is coded as `unit + 1` for an addition, its negative for a drop, and zero for none.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.criteria import Criteria
from parsimon.methods.subsets.state import Moves

WHOLE_TABLE = 200
"""With more units than this, a table keeps only its best `SHORT_TABLE` rows."""
SHORT_TABLE = 20


class Step(NamedTuple):
    """A model, the moves weighed from it (None if there was no table), and the move made.

    In `table`, `units` holds coded moves and `ranks` has signs. `hidden` counts rows left out.
    """

    rss: float
    rank: int
    table: Moves | None
    hidden: int
    move: int


@dataclass
class StepLog:
    start: list[int]
    steps: list[Step] = field(default_factory=list)

    def details(self, worth: float) -> dict[str, Any]:
        """The log as a path's details, with an RSS of one being `worth` in original units."""
        tables = [step.table for step in self.steps]
        rows = Moves.join([Moves.blank(np.arange(0)), *(t for t in tables if t is not None)])
        return {
            "trace_start": np.array(self.start, dtype=np.int64),
            "trace_moves": np.array([step.move for step in self.steps]),
            "trace_rss": np.maximum([step.rss for step in self.steps], 0) * worth,
            "trace_ranks": np.array([step.rank for step in self.steps]),
            "trace_hidden": np.array([step.hidden for step in self.steps]),
            "trace_lengths": np.array([-1 if t is None else len(t.units) for t in tables]),
            "trace_row_moves": rows.units,
            "trace_row_rss": np.maximum(rows.rss, 0) * worth,
            "trace_row_ranks": rows.ranks,
        }


def read_steps(details: dict[str, Any]) -> Iterator[Step]:
    """The steps that `StepLog.details` wrote."""
    rows, first = [details[f"trace_row_{name}"] for name in ("moves", "rss", "ranks")], 0
    names = ("rss", "ranks", "lengths", "hidden", "moves")
    for rss, rank, length, hidden, move in zip(
        *(details[f"trace_{name}"].tolist() for name in names), strict=True
    ):
        table = None if length < 0 else Moves(*(row[first : first + length] for row in rows))
        first += max(length, 0)
        yield Step(rss, rank, table, hidden, move)


def p_values(criteria: Criteria, rss: float, rank: int, after: Floats, change: Integers) -> Floats:
    """Partial F tests of moves that `change` the rank; likelihood-ratio tests for a deviance."""
    from scipy.special import chdtrc, fdtrc

    larger = np.maximum(np.minimum(after, rss), criteria.floor)
    gain = np.maximum(np.maximum(after, rss), criteria.floor) - larger
    if criteria.saturated is not None:
        return chdtrc(np.abs(change), gain)
    freedom = criteria.n - criteria.intercept - rank - np.maximum(change, 0)
    return fdtrc(np.abs(change), freedom, gain / np.abs(change) / larger * freedom)
