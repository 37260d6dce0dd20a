"""One view of every kind of input: named columns, with numeric ones read in blocks."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parsimon.arrays import Floats, Integers, Mask, require_memory
from parsimon.data.columns import Column, as_numbers
from parsimon.errors import DataError, ParsimonError, listing, suggestion

# A dense array, or a SciPy sparse one.
Matrix = Any

BLOCK_CELLS = 2_000_000


class Table:
    """Columns by name. Subclasses read one kind of input, which they never change."""

    names: tuple[str, ...]
    n_rows: int
    named = True
    is_sparse = False
    units: Mapping[str, str] = {}
    """What a file had beside each column's numbers, such as `kg`."""

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each name."""
        positions = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(positions) < len(self.names):
            raise duplicate_error(self.names)
        return positions

    @cached_property
    def numeric(self) -> Mask:
        """The columns that are stored as numbers, and so can be read in blocks."""
        return np.zeros(len(self.names), dtype=bool)

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {}

    @cached_property
    def _blocks(self) -> dict[bytes, Floats]:
        return {}

    def rename(self, names: tuple[str, ...]) -> None:
        """Call the columns by other names, before any is read."""
        self.names = names

    def require(self, names: Iterable[str], error: type[ParsimonError] = DataError) -> None:
        """Refuse names that are not columns."""
        if absent := list(dict.fromkeys(filterfalse(self.positions.__contains__, names))):
            raise error(
                f"The data has no column {listing([repr(name) for name in absent])}."
                + (suggestion(absent[0], self.names) or f" Its columns are {listing(self.names)}.")
            )

    def column(self, name: str) -> Column:
        """One column, as it is stored."""
        if name not in self._columns:
            self._columns[name] = self._read(self.positions[name])
        return self._columns[name]

    def blocks(self, names: Sequence[str], rows: Integers | None) -> Iterator[tuple[slice, Floats]]:
        """The columns as float64, a few at a time, so that no second copy of the table is held."""
        positions = self._locate(names)
        step = max(1, BLOCK_CELLS // max(1, self.n_rows))
        for start in range(0, len(names), step):
            block = self._kept_block(positions[start : start + step])
            yield slice(start, start + step), block if rows is None else block[rows]

    def matrix(self, names: Sequence[str], rows: Integers | None) -> Matrix:
        """The columns as one matrix, which shares the input's memory where it can."""
        positions = self._locate(names)
        if rows is None and len(names) and self.numeric[positions].all():
            require_dense(self.n_rows, len(names))
            if (key := b"whole" + positions.tobytes()) not in self._blocks:
                self._blocks[key] = contiguous(self._block(positions))
            return self._blocks[key]
        matrix = allocate(self.n_rows if rows is None else len(rows), len(names))
        for span, block in self.blocks(names, rows):
            matrix[:, span] = block
        return matrix

    def _locate(self, names: Sequence[str]) -> Integers:
        if names is self.names:
            return np.arange(len(names))
        return np.fromiter(map(self.positions.__getitem__, names), np.intp, len(names))

    def _kept_block(self, positions: Integers) -> Floats:
        """A small table is converted once, since there the calls cost more than the copying."""
        if self.n_rows * len(self.names) > BLOCK_CELLS // 10:
            return self._mixed_block(positions)
        if (key := positions.tobytes()) not in self._blocks:
            self._blocks[key] = self._mixed_block(positions)
        return self._blocks[key]

    def _mixed_block(self, positions: Integers) -> Floats:
        numeric = self.numeric[positions]
        if numeric.all():
            return self._block(positions).astype(np.float64, copy=False)
        block = np.empty((self.n_rows, len(positions)), order="F")
        if numeric.any():
            block[:, numeric] = self._block(positions[numeric])
        for place in np.flatnonzero(~numeric):
            name = self.names[positions[place]]
            block[:, place] = as_numbers(self.column(name), name)
        return block

    def _read(self, position: int) -> Column:
        raise NotImplementedError

    def _block(self, positions: Integers) -> NDArray[Any]:
        raise NotImplementedError


class ArrayTable(Table):
    """A numeric array, dense or compressed by columns."""

    named = False

    def __init__(self, array: Matrix, names: tuple[str, ...]) -> None:
        self.array, self.names, self.n_rows = array, names, array.shape[0]
        self.is_sparse = is_sparse(array)

    @cached_property
    def numeric(self) -> Mask:
        return np.ones(len(self.names), dtype=bool)

    def matrix(self, names: Sequence[str], rows: Integers | None) -> Matrix:
        whole = names is self.names or names == self.names
        array = self.array if whole else self.array[:, self._locate(names)]
        return array if rows is None else array[rows]

    def _read(self, position: int) -> Column:
        return self._block(np.array([position]))[:, 0]

    def _block(self, positions: Integers) -> NDArray[Any]:
        block = self.array[:, as_slice(positions)]
        return block.toarray() if is_sparse(block) else block


def is_sparse(data: Any) -> bool:
    """Whether this is a SciPy sparse array; it cannot be unless SciPy is already loaded."""
    if isinstance(data, np.ndarray) or "scipy.sparse" not in sys.modules:
        return False
    from scipy.sparse import issparse

    return bool(issparse(data))


def allocate(n_rows: int, n_columns: int) -> Floats:
    """An empty matrix in Fortran order, if it fits in memory."""
    require_dense(n_rows, n_columns)
    return np.empty((n_rows, n_columns), order="F")


def require_dense(n_rows: int, n_columns: int) -> None:
    """Refuse a dense matrix that would not fit in memory."""
    require_memory(
        n_rows * n_columns,
        f"A matrix of {n_rows:,} rows and {n_columns:,} columns",
        "Use fewer interactions, or leave out the factors that have the most levels.",
    )


def contiguous(array: NDArray[Any]) -> NDArray[Any]:
    return array if array.flags.forc else np.asfortranarray(array)


def as_slice(positions: Integers) -> slice | Integers:
    """A slice if the positions are consecutive, since that gives a view."""
    if len(positions) and (np.diff(positions) == 1).all():
        return slice(int(positions[0]), int(positions[-1]) + 1)
    return positions


def duplicate_error(names: Iterable[str]) -> DataError:
    """The refusal of names that occur twice."""
    repeated = [repr(name) for name, count in Counter(names).items() if count > 1]
    return DataError(f"The data has duplicate column names: {listing(repeated)}. Rename them.")
