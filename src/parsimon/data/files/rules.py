"""How a column is converted, once it is known what it holds."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from parsimon.data.files.marks import PLAIN_MARKS

Cells: TypeAlias = pa.ChunkedArray
_SLICE_ROWS = 1 << 18


class CellError(Exception):
    """A cell that cannot be read. The reader adds the file, the column and the line."""

    def __init__(self, cell: str, problem: str, *ways_out: str, is_stray: bool = False) -> None:
        super().__init__(cell, problem)
        self.cell, self.problem, self.ways_out = cell, problem, ways_out
        self.is_stray = is_stray  # A word among values, which may be a second header.


@dataclass
class Rule:
    """A conversion, with what to tell the user about it. Sentences follow the column's name."""

    convert: Callable[[Cells], Cells]
    notes: list[str] = field(default_factory=list)
    reading: list[str] = field(default_factory=list)
    may_be_missing: bool = True
    is_numeric: bool = False
    unit: str = ""


def by_distinct(cells: Cells, read: Callable[[str], Any], kind: pa.DataType) -> Cells:
    """Apply a Python function to each distinct cell, not to each row."""
    chunks = []
    for start in range(0, len(cells), _SLICE_ROWS):
        encoded = cells.slice(start, _SLICE_ROWS).combine_chunks().dictionary_encode()
        values = pa.array([read(cell) for cell in encoded.dictionary.to_pylist()], kind)
        chunks.append(values.take(encoded.indices))
    return pa.chunked_array(chunks, kind)


def cast_or_read(
    cells: Cells,
    cast: Callable[[pa.Array], pa.Array | None],
    read: Callable[[str], Any],
    kind: pa.DataType,
    marks: Collection[str],
) -> Cells:
    """Convert with Arrow the chunks that `cast` can take, and with `read` all others."""

    def attempt(chunk: pa.Array) -> pa.Array | None:
        present = without(chunk, [*PLAIN_MARKS, *marks])
        try:  # A cast that fails is slow, so try a few cells first.
            return None if cast(present[:16]) is None else cast(present)
        except pa.ArrowInvalid:
            return None

    chunks: list[pa.Array] = []
    attempts = ((chunk, attempt(chunk)) for chunk in cells.chunks)
    for failed, run in groupby(attempts, key=lambda pair: pair[1] is None):
        raw, converted = zip(*run, strict=True)
        chunks += by_distinct(pa.chunked_array(raw), read, kind).chunks if failed else converted
    return pa.chunked_array(chunks, kind)


def without(cells: Cells, marks: Collection[Any]) -> Cells:
    """The cells, with the marks made missing."""
    if not marks:
        return cells
    is_mark = pc.is_in(cells, pa.array(list(marks), cells.type))
    return pc.if_else(is_mark, None, cells) if pc.any(is_mark).as_py() else cells
