"""One column of any table, as numbers or as a factor."""

import datetime
import math
import re
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parsimon.arrays import Floats, Integers, Mask
from parsimon.data.syntax import Node, spell
from parsimon.errors import DataError

MISSING, UNSEEN = -1, -2

TRUTHS = {"false": False, "true": True}

first_row = ContextVar("first_row", default=0)
"""The rows of the input that come before the table at hand, when that is one batch."""

_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?)")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9].*)?")
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_DAY = datetime.timedelta(days=1)


class CellError(DataError, TypeError):
    """A cell holds something that is not data, such as a list."""


@dataclass(frozen=True, eq=False)
class Factor:
    """Each row's position in `values`, or MISSING. A declared factor has its levels in order."""

    codes: Integers
    values: Sequence[Any]
    declared: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Integers) -> "Factor":
        taken = replace(self, codes=self.codes[rows])
        vars(taken)["labels"] = self.labels
        return taken

    @cached_property
    def labels(self) -> list[str]:
        """The text of each value."""
        return [level_label(value) for value in self.values]

    @cached_property
    def numbers(self) -> tuple[Floats, Mask]:
        """Each value as a number or NaN; and which are text other than a mark for missing."""
        numbers = np.array([_cell_number(value) for value in self.values], dtype=np.float64)
        stray = np.isnan(numbers)
        if stray.any():
            from parsimon.data.files.marks import is_mark

            stray[stray] = [not is_mark(text.strip()) for text in compress(self.labels, stray)]
        return numbers, stray

    def counts(self, weights: Floats | None = None) -> Floats:
        """The number, or the weight, of the rows that hold each value."""
        return np.bincount(self.codes + 1, weights, len(self.values) + 1)[1:].astype(np.float64)

    def positions_in(self, levels: Sequence[str]) -> Integers:
        """Each row's position in `levels`, or MISSING or UNSEEN. Exact spelling has precedence."""
        exact = {level: position for position, level in enumerate(levels)}
        found = np.array([*(exact.get(text, UNSEEN) for text in self.labels), MISSING])
        if len(unmatched := np.flatnonzero((found[:-1] == UNSEEN) & self.counts().astype(bool))):
            loose = {_level_key(level): position for level, position in exact.items()}
            found[unmatched] = [loose.get(_level_key(self.labels[i]), UNSEEN) for i in unmatched]
        return found[self.codes]


# An array holds numbers, dates or durations.
Column = NDArray[Any] | Factor


def row_name(row: int) -> str:
    """A row's position in the input, for a message."""
    return f"row {first_row.get() + row + 1:,} (counting from 1)"


def level_label(value: Any) -> str:
    """The same text for 4 and 4.0, and R's for True."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if (
        isinstance(value, float | np.floating)
        and float(value).is_integer()
        and -1e16 < value < 1e16
    ):
        return str(int(value))
    if isinstance(value, datetime.date):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _level_key(text: str) -> str:
    folded = text.strip().lower()
    if folded in TRUTHS:
        return str(int(TRUTHS[folded]))
    # Long runs of digits are codes, which float64 would confuse with their neighbours.
    if _NUMBER.fullmatch(folded) and not (len(folded) > 15 and folded.lstrip("+-").isdigit()):
        return level_label(float(folded))
    return text


def from_array(array: NDArray[Any], name: str) -> Column:
    """A column from a one-dimensional array of any dtype."""
    if array.dtype.kind == "c":
        raise complex_error()
    if array.dtype.kind in "fiuMm":
        return array
    if array.dtype.kind == "b":
        return truth_factor(array.astype(np.float64))
    return factorize(array.astype(object, copy=False), name)


def truth_factor(values: Floats) -> Factor:
    """A Boolean factor from zeros, ones and NaN."""
    return Factor(np.nan_to_num(values, nan=MISSING).astype(np.intp), [False, True], declared=True)


def factorize(cells: Any, name: str) -> Factor:
    """The distinct cells of an object array or a pandas Series, in order of appearance."""
    import pandas as pd

    try:
        codes, values = pd.factorize(cells)
    except TypeError as error:
        raise CellError(
            f"Column {name!r} holds lists or other containers ({error}). Each cell of the argument "
            "must be a string, a date or a number."
        ) from None
    return Factor(codes, values.tolist())


def complex_error() -> DataError:
    """The refusal of complex numbers."""
    return DataError("Complex data not supported. Pass the real and imaginary parts as columns.")


def as_factor(column: Column) -> Factor:
    """The column with its levels in order: as declared, else sorted."""
    if not isinstance(column, Factor):
        return _factor_of_array(column)
    if column.declared:
        return column
    by_label = dict(zip(column.labels, column.values, strict=True))
    # As in R, "apple" comes before "Pear"; and numbers go by size, also when they are text.
    levels = sorted(by_label, key=lambda text: (text.casefold(), text.swapcase()))
    if not any(math.isnan(_cell_number(value)) for value in column.values):
        levels.sort(key=lambda text: _cell_number(by_label[text]))
    return Factor(column.positions_in(levels), [by_label[text] for text in levels], declared=True)


def _factor_of_array(array: NDArray[Any]) -> Factor:
    present = ~np.isnan(array)
    codes = np.full(len(array), MISSING)
    values, codes[present] = np.unique(array[present], return_inverse=True)
    if values.dtype == np.float32:
        values = values.astype(str).astype(np.float64)  # 0.1 is the same level in either precision
    if values.dtype.kind in "Mm":
        values = values.astype(f"{values.dtype.kind}8[us]")
    return Factor(codes, values.tolist(), declared=True)


def as_numbers(column: Column, name: str) -> Floats:
    """The column in float64, dates as days since 1970; an error that names a cell of other text."""
    if isinstance(column, Factor):
        numbers, stray = column.numbers
        if len(rows := np.flatnonzero(np.append(stray, False)[column.codes])):
            cell = column.labels[column.codes[rows[0]]]
            raise DataError(
                f"Column {name!r} should hold numbers, but {row_name(rows[0])} has {cell[:60]!r}. "
                "Correct that cell. If it is a predictor whose values are categories, fit with "
                f"factor({spell(Node('name', name))})."
            )
        return np.append(numbers, np.nan)[column.codes]
    if column.dtype.kind in "Mm":
        moments = column.astype(f"{column.dtype.kind}8[us]")
        return (moments - np.zeros((), moments.dtype)) / np.timedelta64(1, "D")
    return column.astype(np.float64, copy=False)


def is_missing(column: Column) -> Mask:
    """The rows that have no value."""
    return column.codes == MISSING if isinstance(column, Factor) else np.isnan(column)


def is_date(value: Any) -> bool:
    """Whether a cell is a date, or is written as one with the year first."""
    if isinstance(value, str):
        return _ISO_DATE.fullmatch(value.strip()) is not None
    return isinstance(value, datetime.date | np.datetime64)


def _cell_number(value: Any) -> float:
    if isinstance(value, int):
        return float(Decimal(value))  # Infinite, where float() would raise.
    if isinstance(value, Real | Decimal | np.bool_) and not isinstance(value, np.timedelta64):
        return float(value)
    if isinstance(value, datetime.timedelta):
        return value / _DAY
    if is_date(value):
        return _days(str(value).strip())
    text = str(value).strip().lower()
    return float(text if _NUMBER.fullmatch(text) else TRUTHS.get(text, np.nan))


def _days(text: str) -> float:
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        return np.nan
    return (moment.replace(tzinfo=moment.tzinfo or datetime.UTC) - _EPOCH) / _DAY
