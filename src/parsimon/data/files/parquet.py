"""Parquet files. Their types are trusted, and only their text is interpreted."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet, types

from parsimon.data.files.grid import BATCH_BYTES, Grid
from parsimon.data.files.options import Options, spelled
from parsimon.data.kinds import PANDAS_INDEX
from parsimon.errors import DataError


class Parquet(Grid):
    def __init__(self, path: Path, options: Options, stack: ExitStack) -> None:
        super().__init__(options)
        try:
            # Without these settings a whole row group, of any size, is held at once.
            self.file = stack.enter_context(
                parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)
            )
        except (pa.ArrowException, OSError) as error:
            raise _damaged(error) from None
        self.reading.append("A Parquet file.")
        stored = self.file.schema_arrow.names
        self.stored = sorted(stored, key=lambda name: name != PANDAS_INDEX)
        if not self.stored:
            raise DataError("it is empty. Export the table again.")
        self.name_columns(["" if name == PANDAS_INDEX else name for name in self.stored])
        self.textual = self.textual_columns()

    def tables(self, *, whole: bool) -> Iterator[pa.Table]:
        return self._tables(self.wanted, whole=whole)

    def place(self, column: int, cell: str) -> str:
        rows = 0
        for table in self._tables([column], whole=False):
            if (found := pc.index(table.column(0), cell).as_py()) >= 0:
                rows += found
                break
            rows += table.num_rows
        return f"row {rows + 1}"

    def _tables(self, columns: list[int], *, whole: bool) -> Iterator[pa.Table]:
        names = [self.stored[column] for column in columns]
        rows = max(256, BATCH_BYTES // (8 * len(self.stored)))
        try:
            pieces = [self.file.read(names)] if whole else self.file.iter_batches(rows, None, names)
            for piece in pieces:
                arrays = {str(at): self._simplified(at, piece[self.stored[at]]) for at in columns}
                yield pa.table(arrays) if arrays else pa.table(piece)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(error) from None

    def _simplified(self, column: int, cells: pa.Array) -> pa.Array:
        """The column as numbers, truth values, moments, declared levels or text."""
        kind, name = cells.type, self.label(column)
        if types.is_nested(kind) or types.is_binary(kind) or types.is_large_binary(kind):
            raise DataError(
                f"column {name!r} is of type {kind}, which a model cannot use. Leave it out with"
                f" {spelled('drop', [name])}."
            )
        if column in self.textual:
            return cells.cast(pa.string())
        if types.is_timestamp(kind) or types.is_date(kind):
            return cells.cast(pa.timestamp("us"), safe=False)
        if types.is_duration(kind):
            return pc.divide(cells.cast(pa.duration("us"), safe=False).cast(pa.int64()), 1e6)
        if types.is_decimal(kind):
            return cells.cast(pa.string()).cast(pa.float64())  # The direct cast is not exact.
        if types.is_integer(kind) or types.is_floating(kind) or types.is_null(kind):
            return cells.cast(pa.float64(), safe=False)
        return (
            cells if types.is_boolean(kind) or types.is_dictionary(kind) else cells.cast("string")
        )


def _damaged(error: Exception) -> DataError:
    return DataError(f"it cannot be read as Parquet ({str(error)[:120]!r}). Export it again.")
