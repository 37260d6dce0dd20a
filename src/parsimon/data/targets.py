"""The response, the weights and the groups: everything about a row but its predictors."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.data.columns import (
    MISSING,
    Column,
    Factor,
    as_factor,
    as_numbers,
    is_missing,
    level_label,
    row_name,
)
from parsimon.data.files.levels import alike_spellings
from parsimon.data.gaps import refuse_cells
from parsimon.data.inputs import as_array, as_table, is_frame, numbered, read_column
from parsimon.data.syntax import Node, spell
from parsimon.data.tables import Table, is_sparse
from parsimon.data.variables import Variable, evaluate, label, sources_of
from parsimon.errors import DataError, FormulaError, listing

_FEW_CLASSES = 10


def read_y(y: Any, n_rows: int) -> dict[str, Column]:
    """The columns of a response that was passed by itself."""
    if y is None or isinstance(y, str):
        raise DataError(
            "The model requires y to be passed, but the target y is None or only a name. Pass its "
            "values, or name it in a formula such as 'price ~ .'."
        )
    if is_sparse(y):
        y = y.toarray()
    if is_frame(y):
        table = as_table(y)
        columns = {name: table.column(name) for name in table.positions}
    elif (array := as_array(y)).ndim == 2:
        names = ("y",) if array.shape[1] == 1 else numbered("y", array.shape[1])
        columns = {name: read_column(array[:, k], name) for k, name in enumerate(names)}
    else:
        name = getattr(y, "name", None)
        name = name if isinstance(name, str) and name else "y"
        columns = {name: read_column(y, name)}
    _require_length(len(next(iter(columns.values()), ())), n_rows, "y")
    return columns


def read_response(
    variables: Sequence[Variable], table: Table, y: Any, rows: Integers | None = None
) -> dict[str, Column]:
    """The response by label: the formula's left side if it has one, else y.

    With both, y stands in for the left side's columns if the table lacks them, and must otherwise
    agree with them.
    """
    if not variables:
        return read_y(y, table.n_rows)
    names = sources_of(variables)
    given = [] if y is None else list(read_y(y, table.n_rows).values())
    if len(given) == len(names) and not any(name in table.positions for name in names):
        table, given = as_table(dict(zip(names, given, strict=True))), []
    table.require(names, FormulaError)
    response = {label(variable): value_of(variable, table, rows) for variable in variables}
    originals = [table.column(name) for name in names]
    if given and not (agree(given, originals) or agree(given, list(response.values()))):
        raise DataError(
            f"The formula's response is {listing(list(response))}, but y holds other values. "
            "Pass no y, or use a one-sided formula such as '~ a + b'."
        )
    return response


def value_of(variable: Variable, table: Table, rows: Integers | None) -> Column:
    """A column or a call, in every row of the table."""
    return table.column(variable) if isinstance(variable, str) else evaluate(variable, table, rows)


def agree(first: Sequence[Column], second: Sequence[Column]) -> bool:
    """Whether two lists of columns hold the same values."""
    return len(first) == len(second) and all(map(_same_values, first, second))


def _same_values(first: Column, second: Column) -> bool:
    if isinstance(first, Factor) or isinstance(second, Factor):
        first, second = as_factor(first), as_factor(second)
        return np.array_equal(first.codes, second.positions_in(first.labels))
    numbers = as_numbers(first, "y"), as_numbers(second, "y")
    return np.allclose(*numbers, rtol=1e-6, atol=0, equal_nan=True)


def find_classes(response: dict[str, Column], rows: Integers | None) -> tuple[Any, Any]:
    """The two labels of a binomial response, the event last."""
    if len(response) > 1:
        raise DataError(
            f"family='binomial' takes one response, not {listing(list(response))}. For counts of "
            "successes and failures, repeat each row for each trial, with a 0/1 response. For GLM, "
            "the counts may instead be weights on rows of 0 and 1."
        )
    ((name, column),) = response.items()
    factor = as_factor(column)
    factor = factor if rows is None else factor[rows]
    classes = [factor.values[position] for position in np.flatnonzero(factor.counts()).tolist()]
    if len(classes) == 2:
        first, second = (c if isinstance(c, str | int | float) else level_label(c) for c in classes)
        return first, second
    shown = listing([level_label(value) for value in classes[:1000]], 5)
    if len(classes) < 2:
        raise DataError(f"The response {name!r} has only one class ({shown}); it needs two.")
    if any(isinstance(value, float) and not value.is_integer() for value in classes):
        raise DataError(
            f"Unknown label type: the response {name!r} is continuous, and family='binomial' needs "
            "two classes. Use family='gaussian'."
        )
    raise DataError(
        f"Only binary classification is supported. The response {name!r} has {len(classes):,} "
        f"classes ({shown}). {_way_to_two(name, list(map(level_label, classes)))}"
    )


def _way_to_two(name: str, labels: list[str]) -> str:
    """How to make a yes/no outcome of a response with more classes."""
    if alike := alike_spellings(labels):
        return f"If {alike[0][0]!r} and {alike[0][1]!r} mean the same, spell them alike."
    is_call = re.fullmatch(r"\w+\(.*\)", name)
    left, event = name if is_call else spell(Node("name", name)), spell(Node("text", labels[-1]))
    return f"Choose one as the event, as in I({left} == {event}) ~ ."


def encode_response(response: dict[str, Column], classes: tuple[Any, Any] | None) -> Floats:
    """A float64 column for each response, NaN where it is missing; the event is 1."""
    if classes is None:
        return np.stack([_numbers(column, name) for name, column in response.items()]).T
    codes = as_factor(next(iter(response.values()))).positions_in(list(map(level_label, classes)))
    return np.where(codes < 0, np.where(codes == MISSING, np.nan, np.inf), codes)[:, None]


def _numbers(column: Column, name: str) -> Floats:
    if isinstance(column, Factor):
        counts, stray = column.counts(), column.numbers[1]
        if 2 * counts[stray].sum() >= max(1, counts.sum()) or (
            counts[stray].any() and np.count_nonzero(counts) == 2
        ):
            labels = [column.labels[position] for position in np.flatnonzero(counts)]
            way_out = "Choose a numeric column as the response."
            if len(labels) == 2:
                way_out = "For a yes/no outcome, pass family='binomial'."
            elif 2 < len(labels) <= _FEW_CLASSES:
                way_out += f" Or pass family='binomial'. {_way_to_two(name, labels)}"
            raise DataError(f"The response {name!r} holds text ({listing(labels, 4)}). {way_out}")
    return as_numbers(column, name)


def check_response(
    values: Floats, names: Sequence[str], family: str, rows: Integers | None
) -> list[str]:
    """Refuse a complete response that does not suit the family; return any notes."""
    refuse_cells(values, np.isinf, names, rows)
    if family == "poisson":
        if values.min() < 0:
            row, column = np.argwhere(values < 0)[0]
            raise DataError(
                f"family='poisson' needs counts, but {names[column]!r} is {values[row, column]:g} "
                f"in {row_name(row if rows is None else rows[row])}. Use family='gaussian'."
            )
        if (values != np.round(values)).any():
            return [f"The response {listing(names)} has fractions, though Poisson models counts."]
    elif family == "gaussian" and values.shape[1] == 1 and values[0, 0] in (0, 1):
        ones = np.count_nonzero(values == 1)
        if 0 < ones < len(values) and ones == np.count_nonzero(values):
            return [binary_note(names[0])]
    return []


def binary_note(name: str) -> str:
    return f"The response {name!r} is 0 or 1; family='binomial' models probabilities."


def read_weights(weights: Any, table: Table) -> Floats:
    """Finite, non-negative weights, not all zero."""
    values = weight_values(weights, table)
    if not values.any():
        name = weights if isinstance(weights, str) else "sample_weight"
        raise DataError(f"The weights {name!r} are all zero. At least one must be positive.")
    return values


def weight_values(weights: Any, table: Table) -> Floats:
    """Finite, non-negative weights."""
    name, column = _row_values(weights, table, "sample_weight")
    values = np.array(as_numbers(column, name))
    if not (valid := np.isfinite(values) & (values >= 0)).all():
        row = int(np.argmin(valid))
        raise DataError(
            f"The weights {name!r} have {values[row]:g} in {row_name(row)}. Weights cannot be "
            "negative, NaN or infinite; give a row weight 0 to leave it out."
        )
    return values


def read_groups(groups: Any, table: Table, rows: Integers | None) -> Integers:
    """A code from 0 for the group of each of these rows."""
    return np.unique(group_factor(groups, table, rows).codes, return_inverse=True)[1]


def group_factor(groups: Any, table: Table, rows: Integers | None) -> Factor:
    """The group, or the fold, of each of these rows."""
    name, column = _row_values(groups, table, "groups")
    factor = as_factor(column if rows is None else column[rows])
    if (gaps := is_missing(factor)).any():
        row = int(np.argmax(gaps) if rows is None else rows[np.argmax(gaps)])
        raise DataError(f"The groups {name!r} have no value in {row_name(row)}. Give it a group.")
    return factor


def _row_values(given: Any, table: Table, option: str) -> tuple[str, Column]:
    if isinstance(given, str):
        table.require([given])
        return given, table.column(given)
    column = read_column(given, option)
    _require_length(len(column), table.n_rows, option)
    return option, column


def _require_length(length: int, n_rows: int, name: str) -> None:
    if length != n_rows:
        raise DataError(
            f"Found inconsistent numbers of samples: {name} has {length:,} values and the data "
            f"has {n_rows:,} rows. Give one value per row."
        )


def total_offset(offsets: Sequence[Variable], table: Table, rows: Integers | None) -> Floats:
    """The sum of the offsets in every row of the table."""
    parts = [as_numbers(value_of(offset, table, rows), label(offset)) for offset in offsets]
    matrix = np.column_stack(parts)
    names = [label(offset) for offset in offsets]
    refuse_cells(matrix if rows is None else matrix[rows], np.isinf, names, rows)
    with np.errstate(invalid="ignore"):
        return matrix.sum(axis=1)
