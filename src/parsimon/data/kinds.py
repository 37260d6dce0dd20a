"""Deciding whether a column holds numbers, dates, categories or mere identifiers."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from parsimon.data.columns import (
    TRUTHS,
    Column,
    Factor,
    as_factor,
    as_numbers,
    is_date,
    truth_factor,
)
from parsimon.errors import DataError, counted

# What pandas, Polars, readr and Rdatasets call the column that R's write.csv leaves unnamed.
_ROW_NAME_HEADERS = ("", "Unnamed: 0", "...1", "rownames")
PANDAS_INDEX = "__index_level_0__"
"""The last column of an Arrow table or a Parquet file that pandas made with its index."""

_STRAY_SHARE = 0.2
_IDENTIFIER_SHARE = 0.95
_PADDED_CODE = re.compile(r"0[0-9]+")
_LOCAL_DATE = re.compile(r"[0-9]{1,2}([-/.])[0-9]{1,2}\1[0-9]{4}(?:[ T].*)?")


def interpret(column: Column, name: str) -> tuple[Column, str | None]:
    """The column as float64 or as an ordered factor, and a note if that could surprise."""
    if not isinstance(column, Factor):
        unit = {"M": _date_note(name), "m": f"The durations in {name!r} are counted in days."}
        return as_numbers(column, name), unit.get(column.dtype.kind)
    if column.declared:
        return column, None
    if any(text.lower() in TRUTHS for text in column.labels):
        return _truths(column, name), None
    numbers, stray = column.numbers
    words = list(compress(column.labels, stray))
    if words and all(map(_LOCAL_DATE.fullmatch, words)):
        raise DataError(
            f"Column {name!r} holds dates as text, such as {words[0]!r}, where day and month can "
            "be ambiguous. Convert it with pandas.to_datetime(..., format=...)."
        )
    counts = column.counts()
    n_numbers, n_stray = counts[~np.isnan(numbers)].sum(), counts[stray].sum()
    if n_stray and n_numbers <= n_stray:
        return as_factor(column), None
    if n_stray > max(2, _STRAY_SHARE * (n_numbers + n_stray)):
        note = f"{name!r} mixes numbers with text such as {words[0][:60]!r}, so it is a factor."
        return as_factor(column), note
    if all(text.isdigit() for text in column.labels) and any(
        map(_PADDED_CODE.fullmatch, column.labels)
    ):
        return as_factor(column), f"{name!r} holds codes with leading zeros, so it is a factor."
    return as_numbers(column, name), _conversion_note(column, name)


def _truths(column: Factor, name: str) -> Factor:
    """A Boolean factor however the two are spelt, unless the column has other levels as well."""
    numbers, stray = column.numbers
    if stray.any() or not np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
        return as_factor(column)
    return truth_factor(as_numbers(column, name))


def _date_note(name: str) -> str:
    return f"The dates in {name!r} are counted in days since 1970."


def _conversion_note(column: Factor, name: str) -> str | None:
    if any(map(is_date, column.values)):
        return _date_note(name)
    if not any(isinstance(value, str) for value in column.values):
        return None
    marks = np.isnan(column.numbers[0])
    note = f"{name!r} holds numbers as text, and is read as numbers"
    if not marks.any():
        return f"{note}."
    cells = counted(int(column.counts()[marks].sum()), "cell")
    return f"{note}, with {cells} such as {column.labels[np.argmax(marks)]!r} as missing."


def holds_row_names(name: str, names: Sequence[str]) -> bool:
    return name == PANDAS_INDEX or (name == names[0] and name in _ROW_NAME_HEADERS)


def is_identifier(column: Column) -> bool:
    """Whether nearly every row has a level of its own, which could predict no other row."""
    if not isinstance(column, Factor):
        return False
    counts = column.counts()
    return bool(np.count_nonzero(counts) >= max(3, _IDENTIFIER_SHARE * counts.sum()))
