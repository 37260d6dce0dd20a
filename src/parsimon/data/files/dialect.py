"""The ends of a UTF-8 text file as records, and the separator that splits them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from parsimon.data.files.numbers import is_number
from parsimon.data.files.outline import EDGE_ROWS
from parsimon.data.files.source import SAMPLE_BYTES, not_a_table
from parsimon.errors import DataError

_SEPARATORS = "\t;,|"  # In order of preference: a decimal comma can be as regular as a semicolon.
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_MARKUP = re.compile(r"""\s*(<[?!]|<(html|table)|%PDF|\[\s*[\[{]|\{\s*["'\\])""", re.IGNORECASE)
_FIELD_LIMIT = 1 << 30


class Record(NamedTuple):
    cells: list[str]
    line: int  # Where it starts, counted from 1.
    last_line: int


def open_text(path: Path) -> Iterator[str]:
    """Lines that keep their ends and stray bytes, so that their sizes add up to offsets."""
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        yield from file


def size_of(lines: Iterable[str]) -> int:
    return sum(len(line.encode(errors="surrogateescape")) for line in lines)


def first_lines(path: Path) -> list[str]:
    """A sample from the start, with a few lines at least however wide they are."""
    lines: list[str] = []
    size = 0
    for line in open_text(path):
        lines.append(line)
        size += len(line)
        if size > SAMPLE_BYTES and len(lines) >= 8:
            break
    start = "".join(lines)[:4096].rstrip("\0")
    if 20 * len(_BINARY.findall(start)) > len(start) + 20 or _MARKUP.match(start):
        raise not_a_table()
    if not start:
        raise DataError("it is empty. Export the table again.")
    return lines


def last_lines(path: Path, start: int) -> list[str]:
    """The last whole lines after byte `start`, back to any that ends a cell of several lines."""
    offset = max(start, path.stat().st_size - SAMPLE_BYTES)
    with path.open("rb") as file:
        file.seek(offset)
        lines = file.read().splitlines(keepends=True)[offset > start :][-EDGE_ROWS:]
    begin = max((at + 1 for at, line in enumerate(lines) if line.count(b'"') % 2), default=0)
    return [line.decode(errors="surrogateescape") for line in lines[begin:]]


def records(lines: Iterable[str], separator: str, *, spaced: bool = False) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _FIELD_LIMIT))
    unmarked = (line.removeprefix("\ufeff") for line in lines)
    reader = csv.reader(unmarked, delimiter=separator, skipinitialspace=spaced)
    line = 1
    for cells in reader:
        yield Record(cells, line, reader.line_num)
        line = reader.line_num + 1


def sniff_separator(lines: list[str]) -> str:
    """The mark of the typical line that most lines have as often, so that titles have no say.

    `csv.Sniffer` takes a short table under a title for one column, and apostrophes for quotes.
    """
    if declared := re.fullmatch(r'\ufeff?"?sep=([ -~\t])"?\s*', lines[0]):
        return declared[1]
    unquoted = re.sub(r'"[^"]*"', "x", "".join(lines[:EDGE_ROWS]))
    used = [line for line in unquoted.splitlines() if line.strip()] or [""]
    candidates = _SEPARATORS if re.search(f"[{_SEPARATORS}]", unquoted) else " "
    shapes = [re.sub(f"[^{candidates}]+", "", line.strip(" ")) for line in used]
    counts = Counter(shapes)
    typical = max(shapes[len(shapes) // 2 :], key=lambda shape: (bool(shape), counts[shape]))
    if not typical and len(shapes) > 1 and candidates != " ":
        typical = max(shapes, key=len)
    if not shapes[0] and "," in typical and all(is_number(line.strip()) for line in used[1:]):
        return ";"  # A single column, with decimal commas.
    is_prose = candidates == " " and not (shapes[0] and re.search(r'[\d"]', "".join(lines[1:])))
    if not typical or is_prose:
        return ","  # A single column.
    return max(
        (mark for mark in candidates if mark in typical),
        key=lambda mark: sum(shape.count(mark) == typical.count(mark) for shape in shapes),
    )


def without_spacing(path: Path, separator: str, copy: Path) -> Path:
    """Rewrite a file that has spaces before its quotes or between aligned columns."""
    lines = (line.rstrip("\r\n").rstrip(" ") + "\n" for line in open_text(path))
    with copy.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = (record.cells for record in records(lines, separator, spaced=True))
        csv.writer(file, delimiter=separator).writerows(rows)
    return copy
