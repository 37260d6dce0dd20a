"""A first look at a table: how it was read, each column, and what will trouble a model."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from parsimon.arrays import Floats
from parsimon.data.columns import Factor, as_numbers, factorize, is_missing, level_label
from parsimon.data.kinds import is_identifier
from parsimon.errors import DataError, listing
from parsimon.report.collinearity import THRESHOLD, nearly_collinear
from parsimon.report.describe_text import STATISTICS, description_text

_LEVELS_KEPT = 20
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
        return description_text(self)

    __repr__ = __str__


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
        missing = is_missing(values)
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
        *_gap_trouble(columns, int(incomplete.sum()), len(frame)),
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
        return as_numbers(series.to_numpy(f"{kind}8[us]"), name)
    return factorize(series, name)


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
        return dict.fromkeys(STATISTICS)
    scale = 2.0 ** min(math.frexp(max(-finite[0], finite[-1]))[1], 1023)  # No sum overflows.
    low, q1, median, q3, high = (_quantile(finite, quarter / 4) for quarter in range(5))
    values = (low, q1, median, float((finite / scale).mean()) * scale, q3, high)
    return dict(zip(STATISTICS, map(_iso, values) if kind == "date" else values, strict=True))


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


def _gap_trouble(columns: list[dict[str, Any]], lost: int, rows: int) -> Iterator[Trouble]:
    """Gaps that cost many rows, though no one column is mostly missing."""
    gappy = sorted((c for c in columns if c["missing"]), key=lambda c: -c["missing"])
    if 4 * lost > rows >= 2 * gappy[0]["missing"]:
        names = [column["name"] for column in gappy]
        message = (
            f"Gaps in {lost:,} of {rows:,} rows: {_quoted(names)}. A fit drops those rows; to keep "
            'them use --drop, or missing="impute" (--missing impute).'
        )
        yield Trouble("incomplete", names, message)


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
