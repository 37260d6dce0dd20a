"""A table's description as text that fits a terminal."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rich.cells import cell_len

from parsimon.errors import counted
from parsimon.report.text import WIDTH, printable

STATISTICS = ("min", "q1", "median", "mean", "q3", "max")
_COLUMNS_SHOWN = 200
_TROUBLES_SHOWN = 8  # Of each kind.


def description_text(found: Any) -> str:
    """The text of a `Description`."""
    shown = found.columns[:_COLUMNS_SHOWN]
    size = f"{counted(found.rows, 'row')} ({found.complete_rows:,} complete)"
    rest = len(found.columns) - len(shown)
    sections = [
        [
            f"{size}, {counted(len(found.columns), 'column')}",
            *_bullets(found.reading + found.notes),
        ],
        _numbers_table([column for column in shown if column["type"] == "number"]),
        _dates_table([column for column in shown if column["type"] == "date"]),
        _levels_table([column for column in shown if "levels" in column]),
        [f"And {rest:,} more, all in to_dict() (--json)."] if rest else [],
        ["Trouble", *_bullets(list(_messages(found)))] if found.trouble else ["No trouble found."],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _messages(found: Any) -> Iterator[str]:
    by_kind = defaultdict(list)
    for trouble in found.trouble:
        by_kind[trouble.kind].append(trouble.message)
    for messages in by_kind.values():
        yield from messages[:_TROUBLES_SHOWN]
        if len(messages) > _TROUBLES_SHOWN:
            yield f"And {len(messages) - _TROUBLES_SHOWN:,} more of this kind."


def _fitted(text: str, width: int) -> str:
    """Printable text of exactly this width. The cut is in the middle: names differ at the end."""
    text = printable(text)
    if cell_len(text) > width:
        keep = width - 2
        while cell_len(short := f"{text[: keep - keep // 2]}..{text[-(keep // 2) :]}") > width:
            keep -= 1
        text = short
    return text + " " * (width - cell_len(text))


def _bullets(sentences: list[str]) -> list[str]:
    lines = []
    for sentence in map(printable, sentences):
        width = WIDTH
        while True:
            wrapped = textwrap.wrap(
                sentence, width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False
            )
            if all(cell_len(line) <= WIDTH for line in wrapped):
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
    longest = max(cell_len(printable(row[0])) for row in rows)
    gap = 2 if longest + sum(widths) + 2 * len(widths) <= WIDTH else 1
    room = min(longest, WIDTH - sum(widths) - gap * len(widths))
    return [
        _fitted(name, room) + "".join(map(str.rjust, cells, (width + gap for width in widths)))
        for name, *cells in rows
    ]


def _numbers_table(columns: list[dict[str, Any]]) -> list[str]:
    rows = [
        [column["name"], f"{column['missing']:,}", *(_number(column[key]) for key in STATISTICS)]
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
    room = min(24, max(len("Factor"), *(cell_len(printable(column["name"])) for column in columns)))
    rows = [[_fitted(c["name"], room), f"{c['missing']:,}", f"{c['n_levels']:,}"] for c in columns]
    header, *starts = _table([["Factor", "Missing", "Levels"], *rows])
    return [f"{header}  Most frequent"] + [
        f"{start}  {_commonest(column, WIDTH - cell_len(start) - 2)}".rstrip()
        for start, column in zip(starts, columns, strict=True)
    ]


def _commonest(column: dict[str, Any], room: int) -> str:
    levels = column["levels"].items()
    parts = [f"{_fitted(level, 18).rstrip()} ({count:,})" for level, count in levels]
    while True:
        text = ", ".join(parts + ["..."] * (len(parts) < column["n_levels"]))
        if cell_len(text) <= room:
            return text
        parts.pop()
