"""Find the table among the rows of a sheet or a text file: its header, and where it ends."""

import re
from collections.abc import Sequence
from statistics import median_high

from parsimon.data.files.marks import is_mark, tidy
from parsimon.data.files.numbers import is_known_unit, is_number, parse_number
from parsimon.data.files.options import spelled
from parsimon.errors import DataError, counted

Row = Sequence[str]
EDGE_ROWS = 100  # How far from either end of a file the table is looked for.
_PROBED_COLUMNS = 40
_TOTAL = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|totale|totaal|合计|合計"
    r"|mean|average|avg\.?|mittelwert|moyenne|st(d|andard)\.? ?dev(\.|iation)?):?",
    re.IGNORECASE,
)
_STATISTIC = re.compile(
    r"(median|m(in|ax)(\.|imum)?|s\.?d\.?|std|sem?|var(iance)?|count|n):?", re.IGNORECASE
)
_REMARK = re.compile(r"```|#\s|\*+ ?\w|©|\(\d+ rows?\b|[^\W\d][^:]*: ")
_UNIT = re.compile(r"\(.*\)|\[.*\]|-|units?|s|h|years?|days?|count", re.IGNORECASE)


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip(" \t\0\x1a\xa0"))


def locate(
    rows: Sequence[Row], numbers: Sequence[int], place: str, given: int | None, notes: list[str]
) -> tuple[int, int]:
    """The positions of the header and of the first row of data. Adds what it skips to `notes`.

    `numbers` are those of the lines or rows (the `place`) in the file, and `given` is one of them.
    """
    if given is None:
        header = _find_header(rows[:EDGE_ROWS])
        notes += _check_header(rows[: header + EDGE_ROWS], header, place, numbers[header])
    elif given in numbers and filled(rows[numbers.index(given)]):
        header = numbers.index(given)
    else:
        raise DataError(f"{spelled('header', given)} points at no {place} of names near the top.")
    notes += skipped_note(rows[:header], f"above the header in {place} {numbers[header]}")
    if not _is_units_row(rows[: header + EDGE_ROWS], header + 1):
        return header, header + 1
    notes += skipped_note([rows[header + 1]], "of units below the header")
    return header, header + 2


def _find_header(rows: Sequence[Row]) -> int:
    """The position of the row of names, below any title."""
    used = [position for position, row in enumerate(rows) if filled(row)]
    if not used:
        raise DataError("it is empty. Export the table again.")
    width = median_high(filled(rows[position]) for position in used[len(used) // 2 :])
    numeric = _numeric_columns(rows)
    wide = [at for at in used if 2 * _names_in(rows[at]) > width]
    while len(wide) > 1 and _is_comment(rows[wide[0]]) and not _has_data(rows[wide[1]], numeric):
        del wide[0]  # A comment right above the data is its header, as NumPy writes it.
    # Export details and names of column groups come first; the names proper are the fullest row.
    candidates = wide[:1] or used[:1]
    for position in wide[1:]:
        if not numeric or _has_data(rows[position], numeric):
            break
        candidates.append(position)
    return max(
        candidates,
        key=lambda at: (_names_in(rows[at]), at > 0 and not filled(rows[at - 1])),
    )


def _check_header(rows: Sequence[Row], header: int, place: str, number: int) -> list[str]:
    """Refuse a header that is a row of data. Years or wavelengths in order pass, with a note."""
    numeric = _numeric_columns(rows[header + 1 :])
    names = [tidy(rows[header][column]) for column in numeric if column < len(rows[header])]
    names = [name for name in names if not is_mark(name)]
    if not names or not all(map(is_number, names)):
        return []
    if not _are_names(names, is_first_row=not any(map(filled, rows[:header]))):
        raise DataError(
            f"{place} {number} holds numbers, such as {names[0]!r}, where the names of the columns"
            f" should be. Add a {place} of names or, if these are the names, give"
            f" {spelled('header', number)}."
        )
    return [f"The numbers in {place} {number}, such as {names[0]!r}, were taken as column names."]


def _are_names(texts: list[str], *, is_first_row: bool) -> bool:
    """Whether numbers are years, a long series such as wavelengths, or a count from zero."""
    values = [min(number.values.values()) for number in map(parse_number, texts) if number]
    if values not in (sorted(set(values)), sorted(set(values), reverse=True)):
        return False
    are_years = all(re.fullmatch(r"(19|20)\d\d", text) for text in texts)
    is_count = texts == [str(position) for position in range(len(texts))]
    return are_years or len(values) >= 5 or (is_count and is_first_row)


def _is_units_row(rows: Sequence[Row], position: int) -> bool:
    """Whether the row gives units, such as kg or (years), above columns of numbers."""
    if position >= len(rows):
        return False
    numeric = _numeric_columns(rows[position + 1 :])
    cells = [tidy(cell) for column, cell in enumerate(rows[position]) if column in numeric]
    if len(rows[position]) > 1 and set("".join(rows[position])) - {" "} == {"-"}:
        return True
    words = [cell for cell in cells if not is_mark(cell)]
    if not words or any(map(is_number, words)):
        return False
    return 2 * sum(bool(is_known_unit(word) or _UNIT.fullmatch(word)) for word in words) > len(
        words
    )


def footer_length(rows: Sequence[Row], width: int) -> int:
    """How many of the last rows are blank, remarks, totals or other statistics.

    Max may be a person, and SD a state. Such a row counts only beside another, or below a gap or a
    total.
    """
    end, doubtful = len(rows), False
    for at in reversed(range(len(rows) * (width > 1))):
        row, above = rows[at], rows[:at]
        if _is_labelled(row, above, _STATISTIC):
            end, doubtful = at if doubtful else end, True
        elif not filled(row) or _is_remark(row, above, width) or _is_labelled(row, above, _TOTAL):
            end, doubtful = at, False
        else:
            break
    return len(rows) - end


def skipped_note(rows: Sequence[Row], where: str) -> list[str]:
    """A note that quotes the first of the skipped rows, unless all are blank."""
    texts = [tidy(" ".join(row)) for row in rows if filled(row)]
    if not texts:
        return []
    return [f"Skipped {counted(len(texts), 'row')} {where}: {texts[0][:50]!r}."]


def _names_in(row: Row) -> int:
    """Filled cells, where the empty corner above row names counts as one."""
    return filled(row) + (len(row) > 1 and not row[0].strip() and filled(row) == len(row) - 1)


def _is_comment(row: Row) -> bool:
    return row[0].startswith("# ") and not row[0].startswith("# of ")


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Of the first columns, those in which the last rows are mostly numbers."""
    body = [row for row in rows if filled(row[:_PROBED_COLUMNS])]
    body = body[len(body) // 2 :][-10:]
    return [
        column
        for column in range(min(_PROBED_COLUMNS, max(map(len, body), default=0)))
        if 2 * sum(is_number(tidy(row[column])) for row in body if column < len(row)) > len(body)
    ]


def _has_data(row: Row, numeric: list[int]) -> bool:
    cells = [tidy(row[column]) for column in numeric if column < len(row)]
    return any(map(is_number, cells)) or (bool(cells) and all(map(is_mark, cells)))


def _is_remark(row: Row, above: Sequence[Row], width: int) -> bool:
    text = tidy(row[0])
    if filled(row) > 1 or not text or is_number(text) or (len(row) == width == 2):
        return False
    follows_gap = any(not filled(earlier) for earlier in above[-3:])
    return bool(_REMARK.match(text)) or (follows_gap and " " in text)


def _is_labelled(row: Row, above: Sequence[Row], pattern: re.Pattern[str]) -> bool:
    words = [(at, cell) for at, cell in enumerate(row) if filled([cell]) and not is_number(cell)]
    if len(words) != 1 and not (words and filled(row[: words[0][0]]) == 0):
        return False
    column, label = words[0]
    is_level = any(label in earlier[column : column + 1] for earlier in above)
    return pattern.fullmatch(tidy(label)) is not None and not is_level
