"""One piece of a stream."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.data.columns import Column, first_row
from parsimon.data.inputs import as_table, read_column, text_factor
from parsimon.data.tables import Table
from parsimon.errors import DataError
from parsimon.selection.folds import SHUFFLED_BLOCK

BATCH_CELLS = 4_000_000


def batch_rows(width: int) -> int:
    """Enough rows to outweigh the cost of each call, and few enough to keep memory small."""
    return min(max(BATCH_CELLS // max(width, 1), 4096), SHUFFLED_BLOCK)


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows, and where they stand: `start` rows into the file or partition called `place`."""

    data: Any
    y: Any = None
    weights: Any = None
    groups: Any = None
    place: str = ""
    start: int = 0
    notes: Sequence[str] = ()
    borrowed: bool = False
    """Whether the source may fill the same memory with its next batch."""

    def __len__(self) -> int:
        if hasattr(self.data, "shape"):
            return self.data.shape[0]
        return self.table.n_rows

    @cached_property
    def table(self) -> Table:
        arrow = sys.modules.get("pyarrow")
        if arrow is not None and isinstance(self.data, arrow.Table | arrow.RecordBatch):
            return _ArrowTable(self.data)
        return as_table(self.data)

    def cut(self, rows: int) -> Iterator["Batch"]:
        """Views of at most so many rows."""
        if len(self) <= rows:
            yield self
            return
        for start in range(0, len(self), rows):
            # The last span is open, so that a y that is too long is still refused.
            span = slice(start, start + rows if start + rows < len(self) else None)
            parts = {name: _rows(getattr(self, name), span) for name in _BY_ROW}
            yield replace(self, start=self.start + start, **parts)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Have errors name the place, and count rows from its start."""
        token = first_row.set(self.start)
        try:
            yield
        except DataError as error:
            raise DataError(f"{self.place}: {error}" if self.place else str(error)) from None
        finally:
            first_row.reset(token)


_BY_ROW = ("data", "y", "weights", "groups")


def _rows(values: Any, span: slice) -> Any:
    if isinstance(values, Mapping):
        return {name: _rows(column, span) for name, column in values.items()}
    return None if values is None else getattr(values, "iloc", values)[span]


class _ArrowTable(Table):
    """Arrow columns, copied once, straight into the matrix."""

    def __init__(self, batch: Any) -> None:
        self.batch, self.n_rows, self.names = batch, batch.num_rows, tuple(batch.schema.names)

    @cached_property
    def numeric(self) -> Mask:
        from pyarrow import types

        kinds = self.batch.schema.types
        return np.array([types.is_floating(kind) or types.is_integer(kind) for kind in kinds])

    def matrix(self, names: Sequence[str], rows: Integers | None) -> Floats:
        block = self._mixed_block(self._locate(names))
        return block if rows is None else block[rows]

    def _read(self, position: int) -> Column:
        import pyarrow as pa

        cells = pa.table(self.batch.select([position])).column(0)
        if self.numeric[position]:
            return cells.to_numpy()
        if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
            return text_factor(cells.combine_chunks())
        return read_column(cells, self.names[position])

    def _block(self, positions: Integers) -> Floats:
        block = np.empty((self.n_rows, len(positions)), order="F")
        for place, position in enumerate(positions.tolist()):
            block[:, place] = self.batch.column(position).to_numpy(zero_copy_only=False)
        return block
