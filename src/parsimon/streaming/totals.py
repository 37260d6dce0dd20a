"""The moments of each fold, added up batch by batch."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers, require_memory
from parsimon.data.variables import Variable
from parsimon.errors import OptionError, counted
from parsimon.problem import Rows
from parsimon.problem.moments import Moments
from parsimon.run import Run
from parsimon.selection.folds import SHUFFLED_BLOCK, shuffled_labels
from parsimon.streaming.batches import Batch, batch_rows
from parsimon.streaming.encoder import Encoded, Ledger, changed_error, encode
from parsimon.streaming.levels import Tally
from parsimon.streaming.plan import Plan
from parsimon.threads import ahead, in_order

MOST_FOLDS = 100
NARROW, MOST_LANES = 500, 4
"""Below so many columns, so many batches may be summed side by side."""
KEPT_ROWS = 10_000
"""So many rows, over all folds, tell how held-out errors are spread."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Examples:
    """A few rows: predictors, responses and weight. Those kept depend on their positions alone."""

    positions: Integers
    cells: Floats

    @staticmethod
    def priority(positions: Integers) -> Integers:
        """Multiples of the golden ratio, whose smallest are spread evenly over any stretch."""
        return positions.astype(np.uint64) * _GOLDEN

    @classmethod
    def of(cls, rows: Rows, positions: Integers) -> "Examples":
        cells = [rows.gather(np.arange(rows.width)), rows.response, rows.weights[:, None]]
        return cls(positions, np.hstack(cells))

    def joined(self, other: "Examples", most: int) -> "Examples":
        positions = np.concatenate([self.positions, other.positions])
        kept = np.sort(np.argsort(self.priority(positions))[:most])
        return Examples(positions[kept], np.vstack([self.cells, other.cells])[kept])


@dataclass(frozen=True, eq=False)
class Fold:
    moments: Moments
    levels: dict[Variable, Floats]
    """The weight of each level of each factor."""
    examples: Examples

    def joined(self, other: "Fold", most: int) -> "Fold":
        return Fold(
            Moments.merge([self.moments, other.moments]),
            {variable: self.levels[variable] + other.levels[variable] for variable in self.levels},
            self.examples.joined(other.examples, most)
            if len(other.examples.positions)
            else self.examples,
        )


@dataclass(eq=False)
class Totals:
    """What a pass found. Folds go by their number or their label."""

    kept: int
    """The most examples of each fold."""
    folds: dict[Any, Fold] = field(default_factory=dict)
    ledger: Ledger = field(default_factory=Ledger)

    def add(self, key: Any, fold: Fold) -> None:
        self.folds[key] = self.folds[key].joined(fold, self.kept) if key in self.folds else fold

    @staticmethod
    def merge(parts: list["Totals"]) -> "Totals":
        """Leaves the parts as they are, since Dask may need them again."""
        merged = Totals(parts[0].kept)
        for part in parts:
            merged.ledger.add(part.ledger)
            for key, fold in part.folds.items():
                merged.add(key, fold)
        return merged


@dataclass(frozen=True, eq=False)
class Dealing:
    """How rows go to folds: by a column's labels (no `count`), by group, or by position."""

    count: int | None = 1
    seed: int = 0
    fold_of_group: dict[str, int] | None = None
    starts: Sequence[int] | None = None
    """The rows used before each part, and in all; None if there is one part."""

    def labels(self, encoded: Encoded, start: int, total: int) -> tuple[Sequence[Any], Integers]:
        """The folds, and each row's position among them. At least `total` rows are used."""
        if self.count == 1:
            return [0], np.zeros(len(encoded), np.int64)
        if (keys := encoded.keys) is not None:
            if self.count is None:
                return keys.labels, keys.codes
            assert self.fold_of_group is not None
            folds = np.array([self.fold_of_group.get(text, -1) for text in keys.labels])[keys.codes]
            if folds.min() < 0:
                raise changed_error("there is a new group")
            return range(self.count), folds
        assert self.count is not None
        stop, first = start + len(encoded), start - start % SHUFFLED_BLOCK
        if stop > total:
            raise changed_error("there are more rows")
        blocks = [
            _shuffled(at // SHUFFLED_BLOCK, min(SHUFFLED_BLOCK, total - at), self.count, self.seed)
            for at in range(first, stop, SHUFFLED_BLOCK)
        ]
        return range(self.count), np.concatenate(blocks)[start - first : stop - first]


_shuffled = lru_cache(maxsize=4)(shuffled_labels)


def require_room(plan: Plan, folds: int) -> None:
    """Refuse moments that cannot be held. Each fold has its total and a batch's sums."""
    if folds > MOST_FOLDS:
        raise OptionError(
            f"Streamed data takes at most {MOST_FOLDS:,} folds, as each has moments of its own. "
            "Use cv=10, with groups if rows belong together."
        )
    require_memory(
        (3 * folds + 4) * plan.width**2,
        f"The cross-products of {plan.width:,} columns in {counted(folds, 'fold')}",
        "Use fewer folds or columns, or leave out the factors that have the most levels.",
    )


def census(plan: Plan, batches: Iterator[Batch], part: int) -> tuple[list[int], Tally]:
    """The number of rows used, and the size of each group."""
    used, groups = 0, Tally()
    for encoded in _encoded(plan, batches):
        used += len(encoded)
        if encoded.keys is not None and plan.roles.folds is None:
            groups.add(Tally.of(encoded.keys))
    return [used], groups


def merge_censuses(parts: list[tuple[list[int], Tally]]) -> tuple[list[int], Tally]:
    groups = Tally()
    for _, tally in parts:
        groups.add(tally)
    return [count for counts, _ in parts for count in counts], groups


def accumulate(
    plan: Plan,
    dealing: Dealing,
    run: Run,
    overlap: bool,
    batches: Iterator[Batch],
    part: int,
) -> Totals:
    """The totals of one part. With `overlap`, another thread reads and encodes the next batch."""
    totals = Totals(0 if dealing.count == 1 else -(-KEPT_ROWS // (dealing.count or 5)))
    pieces = _encoded(plan, batches)
    # Each batch in hand has sums of its own, so wide ones are shared out by rows instead.
    lanes = min(run.jobs, MOST_LANES) if plan.width < NARROW else 1
    work = partial(_folds_of, totals, plan, dealing, run.jobs // lanes)
    placed = _placed(ahead(pieces) if overlap else pieces, dealing, part)
    for ledger, folds in in_order(work, placed, lanes):
        totals.ledger.add(ledger)
        require_room(plan, len({*totals.folds, *folds}))
        for key, fold in folds.items():
            totals.add(key, fold)
        run.report(f"Read {totals.ledger.rows['read']:,} rows")
    return totals


def _encoded(plan: Plan, batches: Iterator[Batch]) -> Iterator[Encoded]:
    rows = batch_rows(plan.width)
    return (encode(plan, piece) for batch in batches for piece in batch.cut(rows))


def _placed(
    batches: Iterable[Encoded], dealing: Dealing, part: int
) -> Iterator[tuple[Encoded, int, int]]:
    """Each batch, the rows used before it, and a total that settles its blocks' lengths.

    The last block is shuffled by its own length. So where the total is unknown, a batch waits
    until its block is full or the stream ends.
    """
    start = seen = dealing.starts[part] if dealing.starts else 0
    waiting: deque[Encoded] = deque()
    for encoded in batches:
        waiting.append(encoded)
        seen += len(encoded)
        settled = seen if dealing.starts or dealing.count == 1 else seen - seen % SHUFFLED_BLOCK
        while waiting and start + len(waiting[0]) <= settled:
            ready = waiting.popleft()
            yield ready, start, dealing.starts[-1] if dealing.starts else seen
            start += len(ready)
    for ready in waiting:
        yield ready, start, seen
        start += len(ready)
    if dealing.starts and seen != dealing.starts[part + 1]:
        raise changed_error("the number of rows differs")


def _folds_of(
    totals: Totals, plan: Plan, dealing: Dealing, jobs: int, placed: tuple[Encoded, int, int]
) -> tuple[Ledger, dict[Any, Fold]]:
    """One batch's share of each fold."""
    encoded, start, total = placed
    if (rows := encoded.rows) is None:
        return encoded.ledger, {}
    keys, labels = dealing.labels(encoded, start, total)
    present, folds = np.flatnonzero(np.bincount(labels)).tolist(), {}
    require_room(plan, len(present))  # Before the sums are made; the caller counts all batches.
    members = [np.flatnonzero(labels == k) for k in present]
    for k, own, moments in zip(present, members, rows.moments(members, jobs), strict=True):
        levels = {
            variable: np.bincount(codes[own], rows.weights[own], len(plan.factors[variable].levels))
            for variable, codes in encoded.codes.items()
        }
        own = own[_promising(start + own, totals.folds.get(keys[k]), totals.kept)]
        folds[keys[k]] = Fold(moments, levels, Examples.of(rows.take(own), start + own))
    return encoded.ledger, folds


def _promising(positions: Integers, fold: Fold | None, most: int) -> Integers:
    """Which of these rows may be among a fold's examples."""
    priority = Examples.priority(positions)
    if most and fold is not None and len(fold.examples.positions) == most:
        return np.flatnonzero(priority < Examples.priority(fold.examples.positions).max())
    return np.sort(np.argsort(priority)[:most]) if most else np.arange(0)
