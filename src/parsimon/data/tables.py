"""One view of every kind of input: named columns, with numeric ones read in blocks."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parsimon.arrays import Floats, Integers, Mask, require_memory
from parsimon.data.columns import Column, Factor, as_numbers, complex_error, factorize, from_array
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

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each name."""
        positions = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(positions) < len(self.names):
            raise _duplicate_error(self.names)
        return positions

    @cached_property
    def numeric(self) -> Mask:
        """The columns that are stored as numbers, and so can be read in blocks."""
        return np.zeros(len(self.names), dtype=bool)

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {}

    def rename(self, names: tuple[str, ...]) -> None:
        """Call the columns by other names, before any is read."""
        self.names = names

    def require(self, names: Iterable[str], error: type[ParsimonError] = DataError) -> None:
        """Refuse names that are not columns."""
        if absent := [name for name in dict.fromkeys(names) if name not in self.positions]:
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
            block = self._mixed_block(positions[start : start + step])
            yield slice(start, start + step), block if rows is None else block[rows]

    def matrix(self, names: Sequence[str], rows: Integers | None) -> Matrix:
        """The columns as one matrix, which shares the input's memory where it can."""
        shape = (self.n_rows if rows is None else len(rows), len(names))
        matrix = allocate(*shape)
        for span, block in self.blocks(names, rows):
            matrix[:, span] = block
        return matrix

    def _locate(self, names: Sequence[str]) -> Integers:
        if names is self.names:
            return np.arange(len(names))
        return np.fromiter(map(self.positions.__getitem__, names), np.intp, len(names))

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
        block = self.array[:, _as_slice(positions)]
        return block.toarray() if is_sparse(block) else block


class _ColumnTable(Table):
    """Columns held one by one: a mapping, or an array that is not numeric."""

    def __init__(self, cells: list[Any], names: tuple[str, ...], named: bool) -> None:
        self.names, self.named = names, named
        self.cells = [read_column(part, name) for part, name in zip(cells, names, strict=True)]
        self.n_rows = len(self.cells[0]) if cells else 0
        for name, column in zip(names, self.cells, strict=True):
            if len(column) != self.n_rows:
                raise DataError(
                    f"Column {name!r} has {len(column):,} values, but {names[0]!r} has "
                    f"{self.n_rows:,}. Give every column one value per row."
                )

    def _read(self, position: int) -> Column:
        return self.cells[position]


class _PandasTable(Table):
    def __init__(self, frame: Any) -> None:
        self.frame, self.n_rows = frame, len(frame)
        self.names = tuple(map(str, frame.columns.tolist()))
        self.dtypes = frame.dtypes.tolist()

    @cached_property
    def numeric(self) -> Mask:
        return np.array([dtype.kind in "fiu" for dtype in self.dtypes], dtype=bool)

    def matrix(self, names: Sequence[str], rows: Integers | None) -> Matrix:
        positions = self._locate(names)
        span = _as_slice(positions)
        if rows is not None or not isinstance(span, slice) or not self.numeric[span].all():
            return super().matrix(names, rows)
        _require_dense(self.n_rows, len(names))
        return _contiguous(self._block(positions))

    def _read(self, position: int) -> Column:
        return _pandas_column(self.frame.iloc[:, position], self.names[position])

    def _block(self, positions: Integers) -> NDArray[Any]:
        part = self.frame.iloc[:, _as_slice(positions)]
        dtypes = {self.dtypes[position] for position in positions.tolist()}
        if not all(isinstance(dtype, np.dtype) for dtype in dtypes):
            return part.to_numpy(np.float64, na_value=np.nan)
        return part.to_numpy(np.float32 if dtypes == {np.dtype(np.float32)} else np.float64)


class _NarwhalsTable(Table):
    def __init__(self, frame: Any) -> None:
        self.frame, self.n_rows, self.names = frame, len(frame), tuple(frame.columns)

    @cached_property
    def numeric(self) -> Mask:
        dtypes = self.frame.schema.dtypes()
        return np.array([dtype.is_float() or dtype.is_integer() for dtype in dtypes], dtype=bool)

    def _read(self, position: int) -> Column:
        return _narwhals_column(self.frame[:, position], self.names[position])

    def _block(self, positions: Integers) -> NDArray[Any]:
        return self.frame[:, positions.tolist()].to_numpy()


def as_table(data: Any, names: tuple[str, ...] | None = None) -> Table:
    """A table over any input. Columns without names take `names`, or x0, x1 and so on."""
    if not isinstance(data, np.ndarray | list | tuple) and not is_sparse(data):
        if _is_pandas(data, "DataFrame"):
            return _PandasTable(data)
        if isinstance(data, Mapping):
            return _ColumnTable(list(data.values()), tuple(map(str, data)), named=True)
        if (frame := _from_native(data, "DataFrame")) is not None:
            return _NarwhalsTable(frame)
    array = data if is_sparse(data) else as_array(data)
    _require_two_dimensions(array, data)
    if names is None:
        names = numbered("x", array.shape[1])
    require_width(array.shape[1], len(names))
    if array.dtype.kind == "c":
        raise complex_error()
    if is_sparse(array):
        return ArrayTable(_compressed(array), names)
    if array.dtype.kind not in "fiub":
        return _ColumnTable(list(array.T), names, named=False)
    if array.dtype.char in "?eg" or not array.dtype.isnative:
        array = array.astype(np.float64)
    return ArrayTable(_contiguous(array), names)


def read_column(cells: Any, name: str) -> Column:
    """A column from a Series of any library, an array, a list or a single value."""
    if isinstance(cells, Factor):
        return cells
    if _is_pandas(cells, "Series", "Categorical", "Index"):
        return _pandas_column(sys.modules["pandas"].Series(cells, copy=False), name)
    if (series := _from_native(cells, "Series")) is not None:
        return _narwhals_column(series, name)
    array = np.atleast_1d(as_array(cells))
    if array.ndim > 1:
        raise DataError(f"{name} has shape {array.shape}. Give one value per row.")
    return from_array(array, name)


def is_frame(data: Any) -> bool:
    """Whether the input has named columns."""
    is_named = isinstance(data, Mapping) or _is_pandas(data, "DataFrame")
    return is_named or _from_native(data, "DataFrame") is not None


def is_sparse(data: Any) -> bool:
    """Whether this is a SciPy sparse array; it cannot be unless SciPy is already loaded."""
    if isinstance(data, np.ndarray) or "scipy.sparse" not in sys.modules:
        return False
    from scipy.sparse import issparse

    return bool(issparse(data))


def as_array(data: Any) -> NDArray[Any]:
    """An array in which masked cells are NaN and numbers that stand beside text stay numbers."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, np.ma.MaskedArray):
        return np.where(
            np.ma.getmaskarray(data), np.nan if data.dtype.kind in "fiub" else None, data
        )  # type: ignore[arg-type]
    try:
        array = np.asarray(data)
    except ValueError:
        raise DataError("The rows differ in length. Give each one value per column.") from None
    return np.asarray(data, dtype=object) if array.dtype.kind == "U" else array


@lru_cache(maxsize=16)
def numbered(prefix: str, count: int) -> tuple[str, ...]:
    """Names for the columns of an array."""
    return tuple([f"{prefix}{position}" for position in range(count)])


def allocate(n_rows: int, n_columns: int) -> Floats:
    """An empty matrix in Fortran order, if it fits in memory."""
    _require_dense(n_rows, n_columns)
    return np.empty((n_rows, n_columns), order="F")


def require_width(found: int, expected: int) -> None:
    """Refuse columns that must be matched by position, but differ in number."""
    if found != expected:
        raise DataError(
            f"X has {found} features, but the model is expecting {expected} features as input. "
            "Pass the columns that it was fitted on, in the same order."
        )


def _require_dense(n_rows: int, n_columns: int) -> None:
    require_memory(
        n_rows * n_columns,
        f"A matrix of {n_rows:,} rows and {n_columns:,} columns",
        "Use fewer interactions, or leave out the factors that have the most levels.",
    )


def _require_two_dimensions(array: Matrix, data: Any) -> None:
    if array.ndim == 0:
        raise DataError(
            f"Expected a data frame or a 2D array, got {type(data).__name__}. Read a file with "
            "parsimon.read_table, and collect a lazy frame first."
        )
    if array.ndim != 2:
        raise DataError(
            f"Expected a 2D array, got {array.ndim}D array instead. Reshape your data: "
            "X.reshape(-1, 1) is a single column, and X.reshape(1, -1) a single row."
        )


def _compressed(matrix: Matrix) -> Matrix:
    from scipy.sparse import csc_array

    compressed = csc_array(matrix).astype(np.float64, copy=False)
    if not compressed.has_canonical_format:
        compressed = compressed.copy()
        compressed.sum_duplicates()
    return compressed


def _contiguous(array: NDArray[Any]) -> NDArray[Any]:
    return array if array.flags.forc else np.asfortranarray(array)


def _as_slice(positions: Integers) -> slice | Integers:
    """A slice if the positions are consecutive, since that gives a view."""
    if len(positions) and (np.diff(positions) == 1).all():
        return slice(int(positions[0]), int(positions[-1]) + 1)
    return positions


def _duplicate_error(names: Iterable[str]) -> DataError:
    repeated = [repr(name) for name, count in Counter(names).items() if count > 1]
    return DataError(f"The data has duplicate column names: {listing(repeated)}. Rename them.")


def _is_pandas(data: Any, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(isinstance(data, getattr(pandas, name)) for name in classes)


def _from_native(data: Any, wanted: str) -> Any:
    """A narwhals DataFrame or Series over the input, or None if it is not one."""
    if isinstance(data, np.ndarray | list | tuple) or _is_pandas(data, "Series"):
        return None
    import narwhals

    try:
        wrapped = narwhals.from_native(data, pass_through=True, allow_series=True)
    except narwhals.exceptions.DuplicateError:
        raise _duplicate_error(data.column_names) from None
    return wrapped if isinstance(wrapped, getattr(narwhals, wanted)) else None


def _pandas_column(series: Any, name: str) -> Column:
    dtype = series.dtype
    if dtype.name == "category":
        codes = series.array.codes.astype(np.intp)
        return Factor(codes, dtype.categories.tolist(), declared=True)
    if isinstance(dtype, np.dtype):
        return from_array(series.to_numpy(), name)
    if dtype.kind in "iu" and not series.hasnans:
        return series.to_numpy(f"{dtype.kind}8")
    if dtype.kind in "fiu":
        return series.to_numpy(np.float64, na_value=np.nan)
    return factorize(series, name)


def _narwhals_column(series: Any, name: str) -> Column:
    import narwhals

    dtype = series.dtype
    if dtype.is_nested():
        return factorize(np.fromiter(series.to_list(), dtype=object), name)
    if dtype not in (narwhals.Categorical, narwhals.Enum):
        return from_array(series.to_numpy(), name)
    factor = factorize(np.array(series.to_list(), dtype=object), name)
    # A Polars Categorical declares no order; an Enum and an Arrow dictionary do.
    if dtype == narwhals.Enum:
        levels = list(dtype.categories)
    elif series.implementation.is_polars():
        levels = sorted(factor.values)
    else:
        levels = series.cat.get_categories().drop_nulls().to_list()
    labels = Factor(factor.codes, levels).labels
    return Factor(factor.positions_in(labels), levels, declared=True)
