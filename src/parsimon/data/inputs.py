"""Recognising what the user passed: arrays, sparse matrices, frames, Series and mappings."""

import sys
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parsimon.arrays import Integers, Mask
from parsimon.data.columns import MISSING, Column, Factor, complex_error, factorize, from_array
from parsimon.data.tables import (
    ArrayTable,
    Matrix,
    Table,
    as_slice,
    contiguous,
    duplicate_error,
    is_sparse,
)
from parsimon.errors import DataError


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
        if isinstance(units := frame.attrs.get("units"), dict):  # Others may use this name too.
            self.units = {name: unit for name, unit in units.items() if isinstance(unit, str)}

    @cached_property
    def numeric(self) -> Mask:
        return np.array([dtype.kind in "fiu" for dtype in self.dtypes], dtype=bool)

    def _read(self, position: int) -> Column:
        return _pandas_column(self.frame.iloc[:, position], self.names[position])

    def _block(self, positions: Integers) -> NDArray[Any]:
        part = self.frame.iloc[:, as_slice(positions)]
        dtypes = {self.dtypes[position] for position in positions.tolist()}
        if not all(isinstance(dtype, np.dtype) for dtype in dtypes):
            return part.to_numpy(np.float64, na_value=np.nan)
        return part.to_numpy(np.float32 if dtypes == {np.dtype(np.float32)} else np.float64)


class _NarwhalsTable(Table):
    def __init__(self, frame: Any) -> None:
        self.frame, self.n_rows = frame, len(frame)
        self.names = self._own_names = tuple(frame.columns)

    @cached_property
    def numeric(self) -> Mask:
        # Each distinct type is translated once, since a wide frame has thousands of columns.
        native = self.frame.to_native()
        kinds = native.dtypes if hasattr(native, "dtypes") else native.schema.types
        examples = dict(zip(kinds, self._own_names, strict=True))
        numeric = {kind: _is_number(self.frame[name].dtype) for kind, name in examples.items()}
        return np.fromiter(map(numeric.__getitem__, kinds), bool, len(kinds))

    def _read(self, position: int) -> Column:
        series = self.frame.get_column(self._own_names[position])
        return _narwhals_column(series, self.names[position])

    def _block(self, positions: Integers) -> NDArray[Any]:
        whole = np.array_equal(positions, np.arange(len(self.names)))
        block = (self.frame if whole else self.frame[:, positions.tolist()]).to_numpy()
        return block if block.dtype == np.float32 else block.astype(np.float64, copy=False)


def as_table(data: Any, names: tuple[str, ...] | None = None) -> Table:
    """A table over any input. Columns without names take `names`, or x0, x1 and so on."""
    if not isinstance(data, np.ndarray | list | tuple) and not is_sparse(data):
        if _is_pandas(data, "DataFrame"):
            return _PandasTable(data)
        if isinstance(data, Mapping):
            return _ColumnTable(list(data.values()), tuple(map(str, data)), named=True)
        if hasattr(type(data), "__dask_graph__") and hasattr(data, "columns"):
            raise DataError("Only fit, compare and predict take a Dask frame. Compute it first.")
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
    return ArrayTable(contiguous(array), names)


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


def as_array(data: Any) -> NDArray[Any]:
    """An array in which masked cells are NaN and numbers that stand beside text stay numbers."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, np.ma.MaskedArray):
        dtype = np.float64 if data.dtype.kind in "fiub" else object
        return np.ma.filled(data.astype(dtype), np.nan)
    if (series := _from_native(data, "Series")) is not None and _is_wide(series.dtype):
        return np.array(series.to_list(), dtype=object)
    try:
        array = np.asarray(data)
    except ValueError:
        raise DataError("The rows differ in length. Give each one value per column.") from None
    return np.asarray(data, dtype=object) if array.dtype.kind == "U" else array


@lru_cache(maxsize=16)
def numbered(prefix: str, count: int) -> tuple[str, ...]:
    """Names for the columns of an array."""
    return tuple([f"{prefix}{position}" for position in range(count)])


def require_width(found: int, expected: int) -> None:
    """Refuse columns that must be matched by position, but differ in number."""
    if found != expected:
        raise DataError(
            f"X has {found} features, but parsimon is expecting {expected} features as input. "
            "Pass the columns that the model was fitted on, in the same order."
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


def _is_pandas(data: Any, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(isinstance(data, getattr(pandas, name)) for name in classes)


def _from_native(data: Any, wanted: str) -> Any:
    """A narwhals DataFrame or Series over the input, or None if it is not one."""
    if isinstance(data, np.ndarray | list | tuple) or _is_pandas(data, "Series"):
        return None
    import narwhals

    if type(data).__name__ == "RecordBatch":
        data = sys.modules["pyarrow"].table(data)
    try:
        wrapped = narwhals.from_native(data, pass_through=True, allow_series=True)
    except narwhals.exceptions.DuplicateError:
        raise duplicate_error(data.column_names) from None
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


def _is_number(dtype: Any) -> bool:
    return bool(dtype.is_float() or (dtype.is_integer() and not _is_wide(dtype)))


def _is_wide(dtype: Any) -> bool:
    """Whether these are integers for which NumPy has no type."""
    import narwhals

    return dtype in (narwhals.Int128, narwhals.UInt128)


def text_factor(cells: Any) -> Factor:
    """The distinct cells of an Arrow array, in order of appearance, with no object for each row."""
    coded = cells.dictionary_encode()
    codes = coded.indices.fill_null(MISSING) if coded.null_count else coded.indices
    return Factor(codes.to_numpy().astype(np.intp), coded.dictionary.to_pylist())


def _narwhals_column(series: Any, name: str) -> Column:
    import narwhals

    dtype = series.dtype
    if dtype.is_nested() or _is_wide(dtype):
        return factorize(np.fromiter(series.to_list(), dtype=object), name)
    if dtype == narwhals.String:
        return text_factor(series.to_arrow())
    if dtype not in (narwhals.Categorical, narwhals.Enum):
        return from_array(series.to_numpy(), name)
    factor = text_factor(series.to_arrow().dictionary_decode())
    # A Polars Categorical declares no order; an Enum and an Arrow dictionary do.
    if dtype == narwhals.Enum:
        levels = list(dtype.categories)
    elif series.implementation.is_polars():
        levels = sorted(factor.values)
    else:
        cells = series.to_native().combine_chunks().dictionary.drop_null().to_pylist()
        levels = [cell for cell in cells if cell == cell]  # NaN is missing too, and no level.
    codes = factor.positions_in(Factor(factor.codes, levels).labels)
    return Factor(np.maximum(codes, MISSING), levels, declared=True)
