"""What one pass over a column learns about it, in bounded memory."""

from collections import Counter
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

MOST_DISTINCT = 5000
_SLICE_ROWS = 1 << 16


class Survey:
    """The first distinct cells of a column, which do not depend on how it was cut into batches."""

    def __init__(self, kind: pa.DataType) -> None:
        self.kind = kind
        self.counts: Counter[str] = Counter()  # In order of appearance, or as declared.
        self.is_complete = True
        self.has_nulls = False

    def add(self, cells: pa.ChunkedArray) -> None:
        self.has_nulls |= cells.null_count > 0
        if pa.types.is_dictionary(self.kind):
            for chunk in cells.chunks:
                self.counts.update(chunk.dictionary.to_pylist())
        elif pa.types.is_string(self.kind):
            for start in range(0, len(cells), _SLICE_ROWS):
                if self.is_complete:
                    self._count(cells.slice(start, _SLICE_ROWS))

    def _count(self, cells: pa.ChunkedArray) -> None:
        values, counts = pc.value_counts(cells.drop_null())[: MOST_DISTINCT + 1].flatten()
        self.counts.update(dict(zip(values.to_pylist(), counts.to_pylist(), strict=True)))
        if len(self.counts) > MOST_DISTINCT:
            self.counts = Counter(islice(self.counts, MOST_DISTINCT))
            self.is_complete = False
