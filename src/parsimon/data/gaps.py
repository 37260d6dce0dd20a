"""Finding missing and infinite values, and choosing the rows that a fit uses."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from parsimon.arrays import Integers, Mask
from parsimon.data.columns import is_missing, row_name
from parsimon.data.design import Sample
from parsimon.data.tables import BLOCK_CELLS, Matrix, is_sparse
from parsimon.data.variables import Variable, label
from parsimon.errors import DataError, counted, listing


def first_cell(matrix: Matrix, test: Callable[[Any], Mask]) -> tuple[int, int] | None:
    """The row and column of the first cell, by rows, that passes the test."""
    if is_sparse(matrix):
        entries = np.flatnonzero(test(matrix.data))
        if not len(entries):
            return None
        entry = entries[np.argmin(matrix.indices[entries])]
        return int(matrix.indices[entry]), int(np.searchsorted(matrix.indptr, entry, "right")) - 1
    step = max(1, BLOCK_CELLS // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), step):
        found = test(matrix[start : start + step])
        if np.count_nonzero(found):
            row, column = np.argwhere(found)[0]
            return start + int(row), int(column)
    return None


def cell_error(name: str, value: float, row: int, rows: Integers | None = None) -> DataError:
    """The error for a NaN or an infinity, in the row at a position among `rows`."""
    where = row_name(row if rows is None else rows[row])
    if np.isnan(value):
        return DataError(
            f"Column {name!r} has a missing value (NaN) in {where}. Pass missing='drop' to leave "
            "out such rows, or missing='impute' to fill in the predictors."
        )
    return DataError(f"Column {name!r} has an infinity in {where}. Correct or remove that row.")


def refuse_cells(
    matrix: Matrix, test: Callable[[Any], Mask], names: Sequence[str], rows: Integers | None = None
) -> None:
    """Raise the error for the first cell that passes the test."""
    if cell := first_cell(matrix, test):
        raise cell_error(names[cell[1]], matrix[cell], cell[0], rows)


def is_not_finite(values: Any) -> Mask:
    """NaN or infinite."""
    return ~np.isfinite(values)


def find_gaps(sample: Sample, variables: tuple[Variable, ...]) -> dict[Variable, Integers]:
    """For each variable with missing values, their positions in the sample. Refuses infinity."""
    gaps: dict[Variable, Integers] = {}
    names = sample.plain(variables)
    if sample.table.is_sparse:
        matrix = sample.table.matrix(names, sample.rows)
        refuse_cells(matrix, np.isinf, names, sample.rows)
        entries = np.flatnonzero(np.isnan(matrix.data))
        columns, firsts = np.unique(np.searchsorted(matrix.indptr, entries, "right") - 1, True)
        parts = np.split(matrix.indices[entries], firsts)[1:]
        gaps = {names[column]: np.sort(rows) for column, rows in zip(columns, parts, strict=True)}
    else:
        for span, block in _doubtful_blocks(sample, names):
            finite = np.isfinite(block)
            if not finite.all():
                refuse_cells(block, np.isinf, names[span], sample.rows)
                for column in np.flatnonzero(~finite.all(axis=0)):
                    gaps[names[span.start + column]] = np.flatnonzero(~finite[:, column])
    for variable in sample.values:
        if len(rows := np.flatnonzero(is_missing(sample.value(variable)))):
            gaps[variable] = rows
    return gaps


def _doubtful_blocks(sample: Sample, names: tuple[str, ...]) -> Iterable[tuple[slice, Matrix]]:
    """A table of plain numbers is converted once, for the fit too, and cleared by its sum."""
    if not sample.values and sample.rows is None:
        with np.errstate(over="ignore", invalid="ignore"):
            if np.isfinite(sample.table.matrix(names, None).sum()):
                return ()
    return sample.table.blocks(names, sample.rows)


def complete_rows(gaps: dict[Variable, Integers], n_rows: int) -> Integers:
    """The rows without a gap."""
    complete = np.ones(n_rows, dtype=bool)
    for rows in gaps.values():
        complete[rows] = False
    return np.flatnonzero(complete)


def dropped_note(gaps: Mapping[Variable, Sized], complete: int, n_rows: int) -> str:
    """A note on the rows that have a gap; an error if those are over half."""
    if (lost := n_rows - complete) > n_rows / 2:
        raise DataError(
            f"Dropping incomplete rows would lose {lost:,} of {n_rows:,}. Values are missing in "
            f"{describe(gaps)}. Leave out those columns, or pass missing='impute'."
        )
    return f"Dropped {counted(lost, 'row')} with missing values in {describe(gaps)}."


def refuse_gaps(gaps: dict[Variable, Integers], rows: Integers | None) -> None:
    """Raise the error for the earliest gap."""
    first = min(gaps, key=lambda variable: gaps[variable][0])
    raise cell_error(label(first), np.nan, gaps[first][0], rows)


def describe(gaps: Mapping[Variable, Sized]) -> str:
    """The variables with their counts of missing values, the worst first."""
    worst = sorted(gaps, key=lambda variable: -len(gaps[variable]))
    return listing([f"{label(variable)} ({len(gaps[variable]):,})" for variable in worst])
