"""A first look at a table: how it was read, each column, and what will trouble a model."""

import hashlib
import math
import re
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from parsimon.arrays import Floats
from parsimon.data.columns import Factor, level_label
from parsimon.data.kinds import is_identifier
from parsimon.errors import DataError, counted, listing
from parsimon.report.collinearity import THRESHOLD, nearly_collinear

WIDTH = 80
_STATISTICS = ("min", "q1", "median", "mean", "q3", "max")
_LEVELS_KEPT = 20
_COLUMNS_SHOWN = 200
_TROUBLES_SHOWN = 8  # Of each kind.
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[^a-z])(id|key|index)$)|(ID|[a-z]Id)$")


@dataclass(frozen=True)
class Trouble:
    """Something about some columns that will hinder a model."""

    kind: str
    columns: list[str]
    message: str


@dataclass(frozen=True)
class Description:
    """What `describe` found. Print it, or take `to_dict()` for JSON."""

    rows: int
    complete_rows: int
    reading: list[str]
    notes: list[str]
    columns: list[dict[str, Any]]
    trouble: list[Trouble]

    def to_dict(self) -> dict[str, Any]:
        """Plain values only. A statistic that does not exist is None, and dates are ISO text."""
        return asdict(self)

    def __str__(self) -> str:
        shown = self.columns[:_COLUMNS_SHOWN]
        size = f"{counted(self.rows, 'row')} ({self.complete_rows:,} complete)"
        rest = len(self.columns) - len(shown)
        sections = [
            [
                f"{size}, {counted(len(self.columns), 'column')}",
                *_bullets(self.reading + self.notes),
            ],
            _numbers_table([column for column in shown if column["type"] == "number"]),
            _dates_table([column for column in shown if column["type"] == "date"]),
            _levels_table([column for column in shown if "levels" in column]),
            [f"And {rest:,} more, all in to_dict() (--json)."] if rest else [],
            ["Trouble", *_bullets(list(self._messages()))]
            if self.trouble
            else ["No trouble found."],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    __repr__ = __str__

    def _messages(self) -> Iterator[str]:
        by_kind = defaultdict(list)
        for trouble in self.trouble:
            by_kind[trouble.kind].append(trouble.message)
        for messages in by_kind.values():
            yield from messages[:_TROUBLES_SHOWN]
            if len(messages) > _TROUBLES_SHOWN:
                yield f"And {len(messages) - _TROUBLES_SHOWN:,} more of this kind."


def describe(frame: pd.DataFrame) -> Description:
    """Summarize each column of a pandas frame as R's `summary` does, and look for trouble."""
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"describe takes a pandas frame, not a {type(frame).__name__}.")
    columns, flagged, numeric = [], defaultdict(list), []
    twins: dict[bytes, list[str]] = defaultdict(list)
    incomplete = np.zeros(len(frame), dtype=bool)
    for label, series in frame.items():
        name = str(label)
        values = _values(name, series)
        missing = values.codes < 0 if isinstance(values, Factor) else np.isnan(values)
        incomplete |= missing
        summary, flaw = _summary(name, series, values, missing)
        columns.append(summary)
        if flaw:
            flagged[flaw].append(name)
            continue
        same = twins[_fingerprint(values)]
        same.append(name)
        if len(same) == 1 and not isinstance(values, Factor):
            numeric.append((name, values))
    trouble = [
        *(_flaw_trouble(kind, names) for kind, names in flagged.items()),
        *(_duplicate_trouble(names) for names in twins.values() if len(names) > 1),
        *_collinearity_trouble(numeric),
    ]
    reading, notes = (list(frame.attrs.get(key, [])) for key in ("reading", "notes"))
    return Description(len(frame), int((~incomplete).sum()), reading, notes, columns, trouble)


def _values(name: str, series: pd.Series) -> Floats | Factor:
    """Numbers, with dates and durations in days; or codes in order of appearance."""
    kind = series.dtype.kind
    if kind in "fiu":
        return series.to_numpy(np.float64, na_value=np.nan)
    if kind in "Mm":
        moments = series.to_numpy(f"{kind}8[us]")
        return (moments - np.zeros((), moments.dtype)) / np.timedelta64(1, "D")
    try:
        return Factor(*pd.factorize(series))
    except TypeError:
        raise DataError(f"Column {name!r} holds lists or other containers. Drop it.") from None


def _summary(
    name: str, series: pd.Series, values: Floats | Factor, missing: Any
) -> tuple[dict[str, Any], str | None]:
    """The column's entry, and the flaw, if any, that it has by itself."""
    if isinstance(values, Factor):
        kind = "boolean" if series.dtype.kind == "b" else "factor"
        details = _levels(values)
        flaw = "constant" if len(values.values) == 1 else None
        if is_identifier(values):
            kind, flaw = "text", "identifier"
    else:
        kind = "date" if series.dtype.kind == "M" else "number"
        ordered = np.sort(values[~missing])
        details = _statistics(ordered, kind)
        flaw = _numeric_flaw(name, ordered, kind)
    count = int(missing.sum())
    if 2 * count > len(missing):
        flaw = "empty" if count == len(missing) else "mostly_missing"
    return {"name": name, "type": kind, "missing": count, **details}, flaw


def _levels(factor: Factor) -> dict[str, Any]:
    counts = factor.counts()
    commonest = np.argsort(-counts, kind="stable")[:_LEVELS_KEPT]
    levels = {level_label(factor.values[at]): int(counts[at]) for at in commonest}
    return {"n_levels": len(counts), "levels": levels}


def _statistics(ordered: Floats, kind: str) -> dict[str, Any]:
    """R's default quantiles (type 7), and the mean, of the finite values."""
    finite = ordered[np.isfinite(ordered)]
    if not finite.size:
        return dict.fromkeys(_STATISTICS)
    scale = 2.0 ** min(math.frexp(max(-finite[0], finite[-1]))[1], 1023)  # No sum overflows.
    low, q1, median, q3, high = (_quantile(finite, quarter / 4) for quarter in range(5))
    values = (low, q1, median, float((finite / scale).mean()) * scale, q3, high)
    return dict(zip(_STATISTICS, map(_iso, values) if kind == "date" else values, strict=True))


def _quantile(ordered: Floats, share: float) -> float:
    whole, part = divmod(share * (len(ordered) - 1), 1)
    below, above = float(ordered[int(whole)]), float(ordered[math.ceil(whole + part)])
    return below if below == above else (1 - part) * below + part * above


def _iso(days: float) -> str:
    return str(np.datetime64(round(days * 86400), "s")).removesuffix("T00:00:00")


def _numeric_flaw(name: str, ordered: Floats, kind: str) -> str | None:
    if not ordered.size:
        return "empty"
    if np.isinf(ordered[[0, -1]]).any():
        return "infinite"
    if ordered[0] == ordered[-1]:
        return "constant"
    if kind == "date" or len(ordered) < 10:
        return None
    is_counter = ordered[0] in (0, 1) and ordered[-1] == ordered[0] + len(ordered) - 1
    if not (is_counter or _IDENTIFIER_NAME.search(name)):
        return None
    are_distinct_and_whole = (ordered[1:] > ordered[:-1]).all() and not (ordered % 1).any()
    return "identifier" if are_distinct_and_whole else None


def _fingerprint(values: Floats | Factor) -> bytes:
    """Equal for equal numbers, and for factors that group the rows alike."""
    if isinstance(values, Factor):
        return hashlib.sha256(np.ascontiguousarray(values.codes).data).digest()
    return hashlib.sha256(np.where(np.isnan(values), np.nan, values + 0.0).data).digest()


def _quoted(names: list[str]) -> str:
    return listing([repr(name) for name in names])


def _flaw_trouble(kind: str, names: list[str]) -> Trouble:
    what, consequence = {
        "empty": ("No values", "There is nothing to learn from"),
        "constant": ("Constant", "A single value explains nothing"),
        "infinite": ("Infinite values", "The statistics leave them out, and a fit refuses them"),
        "identifier": ("Identifier", "A value for each row predicts no other row; use --drop"),
        "mostly_missing": (
            "Missing in most rows",
            'Few rows would be left; use --drop, or missing="impute" (--missing impute)',
        ),
    }[kind]
    return Trouble(kind, names, f"{what}: {_quoted(names)}. {consequence}.")


def _duplicate_trouble(names: list[str]) -> Trouble:
    return Trouble("duplicate", names, f"Duplicates: {_quoted(names)}. Keep one of them.")


def _collinearity_trouble(numeric: list[tuple[str, Floats]]) -> Iterator[Trouble]:
    groups, explained = nearly_collinear([values for _, values in numeric])
    for group, strongest in groups:
        names = [numeric[at][0] for at in group]
        strength = "correlation" if len(names) == 2 else "correlations up to"
        message = f"Nearly collinear: {_quoted(names)} ({strength} {strongest:.4f})."
        yield Trouble("collinear", names, message)
    if names := [numeric[at][0] for at in explained]:
        message = (
            f"Nearly a combination of other columns (R2 of {THRESHOLD} or more): {_quoted(names)}."
            " Unless it is the target, its least squares coefficient will be unstable."
        )
        yield Trouble("combination", names, message)


def _printable(text: str) -> str:
    """The text with its control characters written as escapes."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(letter) else 1 + (unicodedata.east_asian_width(letter) in "WF")
        for letter in text
    )


def _fitted(text: str, width: int) -> str:
    """Printable text of exactly this width. The cut is in the middle: names differ at the end."""
    text = _printable(text)
    if _width(text) > width:
        keep = width - 2
        while _width(short := f"{text[: keep - keep // 2]}..{text[-(keep // 2) :]}") > width:
            keep -= 1
        text = short
    return text + " " * (width - _width(text))


def _bullets(sentences: list[str]) -> list[str]:
    lines = []
    for sentence in map(_printable, sentences):
        width = WIDTH
        while True:
            wrapped = textwrap.wrap(
                sentence, width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False
            )
            if all(_width(line) <= WIDTH for line in wrapped):
                break
            width -= 4
        lines += wrapped
    return lines


def _number(value: float | None) -> str:
    """Four significant digits, as R shows, but whole numbers in full."""
    if value is None:
        return "-"
    if 1e3 <= abs(value) < 1e7:
        return f"{value:.0f}"
    texts = (re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}") for digits in (4, 3, 2, 1))
    return next(text for text in texts if len(text) <= 8)


def _table(rows: list[list[str]]) -> list[str]:
    """Names on the left, in the room that the right-aligned cells leave."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)][1:]
    longest = max(_width(_printable(row[0])) for row in rows)
    gap = 2 if longest + sum(widths) + 2 * len(widths) <= WIDTH else 1
    room = min(longest, WIDTH - sum(widths) - gap * len(widths))
    return [
        _fitted(name, room) + "".join(map(str.rjust, cells, (width + gap for width in widths)))
        for name, *cells in rows
    ]


def _numbers_table(columns: list[dict[str, Any]]) -> list[str]:
    rows = [
        [column["name"], f"{column['missing']:,}", *(_number(column[key]) for key in _STATISTICS)]
        for column in columns
    ]
    header = ["Number", "Missing", "Min", "1st Qu", "Median", "Mean", "3rd Qu", "Max"]
    return _table([header, *rows]) if rows else []


def _dates_table(columns: list[dict[str, Any]]) -> list[str]:
    keys = ("min", "median", "mean", "max")
    rows = [
        [column["name"], f"{column['missing']:,}", *((column[key] or "-")[:10] for key in keys)]
        for column in columns
    ]
    return _table([["Date", "Missing", "Min", "Median", "Mean", "Max"], *rows]) if rows else []


def _levels_table(columns: list[dict[str, Any]]) -> list[str]:
    if not columns:
        return []
    room = min(24, max(len("Factor"), *(_width(_printable(column["name"])) for column in columns)))
    rows = [[_fitted(c["name"], room), f"{c['missing']:,}", f"{c['n_levels']:,}"] for c in columns]
    header, *starts = _table([["Factor", "Missing", "Levels"], *rows])
    return [f"{header}  Most frequent"] + [
        f"{start}  {_commonest(column, WIDTH - _width(start) - 2)}".rstrip()
        for start, column in zip(starts, columns, strict=True)
    ]


def _commonest(column: dict[str, Any], room: int) -> str:
    levels = column["levels"].items()
    parts = [f"{_fitted(level, 18).rstrip()} ({count:,})" for level, count in levels]
    while True:
        text = ", ".join(parts + ["..."] * (len(parts) < column["n_levels"]))
        if _width(text) <= room:
            return text
        parts.pop()
