"""Where batches come from, and how a pass over them runs on one machine."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from parsimon.errors import DataError
from parsimon.streaming import is_dask
from parsimon.streaming.batches import Batch

Columns = Sequence[str] | None
Work = Callable[[Iterator[Batch], int], Any]
"""What a pass makes of the batches of one part, given the part's number."""


class Source:
    """Batches in a fixed order. `columns` are all that a pass needs, or None for every one."""

    parts = 1
    """How many stretches of the rows are worked on independently."""
    remote = False
    repeatable = True
    any_thread = False
    """Whether another thread may do the reading, which a database cursor does not allow."""
    _begun: tuple[Columns, Iterator[Batch]] | None = None

    def batches(self, columns: Columns) -> Iterator[Batch]:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        return (batch.data for batch in self.batches(None))

    def head(self, columns: Columns) -> Batch:
        """The first batch that has rows. The next pass goes on from it, if it can."""
        batches = filter(len, self.batches(columns))
        if (first := next(batches, None)) is None:
            raise DataError(
                "The data has no rows. If it is an iterator that was already read, make a new one."
            )
        self._begun = columns, chain([first], batches)
        return first

    def reduce(self, work: Work, merge: Callable[[list[Any]], Any], columns: Columns) -> Any:
        """One pass: the merged results of `work` on each part."""
        begun, self._begun = self._begun, None
        if begun is not None and (begun[0] == columns or not self.repeatable):
            return work(begun[1], 0)
        self.require_another_pass("This fit")
        return work(filter(len, self.batches(columns)), 0)

    def unify_spellings(self, counts: Mapping[str, Mapping[str, int]]) -> bool:
        """From now on, read each counted level in one spelling. Returns whether that is new."""
        return False

    def require_another_pass(self, what: str) -> None:
        if not self.repeatable:
            raise DataError(
                f"{what} takes a further pass over the data, but this source can be read only "
                "once. Pass a list, a path, or a function that returns the batches afresh."
            )


class Batches(Source):
    """An Arrow dataset, or an iterable of tables or of pairs (X, y), or a function giving one."""

    def __init__(self, given: Any) -> None:
        self.given = given
        self.repeatable = not (isinstance(given, Iterator) or hasattr(given, "read_next_batch"))

    def batches(self, columns: Columns) -> Iterator[Batch]:
        start, borrowed = 0, not hasattr(self.given, "to_batches")
        for item in self._items(columns):
            data, y = item if isinstance(item, tuple) and len(item) == 2 else (item, None)
            batch = Batch(data, y, start=start, borrowed=borrowed)
            start += len(batch)
            yield batch

    def _items(self, columns: Columns) -> Iterator[Any]:
        given = self.given
        if not hasattr(given, "to_batches"):
            yield from given() if callable(given) else given
            return
        import pyarrow as pa

        try:
            if hasattr(given, "scanner"):
                known = given.schema.names
                names = None if columns is None else [name for name in known if name in columns]
                given = given.scanner(columns=names, batch_readahead=2, fragment_readahead=1)
            yield from given.to_batches()
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"The dataset cannot be read ({error}). Export it again.") from None


def source_of(data: Any, y: Any = None, weights: Any = None, groups: Any = None) -> Source:
    """The source for any streamed input. Weights and groups that name a column are not its job."""
    weights, groups = (None if isinstance(role, str) else role for role in (weights, groups))
    if is_dask(data):
        from parsimon.streaming.cluster import Collection

        return Collection(data, y, weights, groups)
    if not (y is None and weights is None and groups is None):
        raise DataError(
            "With streamed data, the response, the weights and the groups must be among its "
            "columns. Name the response in a formula such as 'price ~ .', and the others by name."
        )
    if isinstance(data, Source):
        return data
    first = data[0] if isinstance(data, list | tuple) else data
    if isinstance(first, str | os.PathLike):
        from parsimon.streaming.files import Files

        return Files(data)
    return Batches(data)
