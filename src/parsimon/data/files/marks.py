"""Stray characters in cells, and the marks that people use for a missing value."""

import unicodedata

# Exact spellings that mean "missing" in a column of any type, without need of a note.
PLAIN_MARKS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")
_SPREADSHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!")
# Among levels, "Na" is sodium and "-" may be a test result, so these are few and case-sensitive.
TEXT_MARKS = frozenset((*PLAIN_MARKS, *_SPREADSHEET_ERRORS, "N/a", "?", "\\N"))
_FOLDED_MARKS = frozenset(
    {mark.casefold() for mark in TEXT_MARKS}
    | {"n.a.", "n.a", "#na", "nat", "-nan", "missing", "??", ".", "..", "...", "-", "--", "---"}
    | {"\N{EN DASH}", "\N{EM DASH}", "\N{MINUS SIGN}"}
)
_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u200b\u200e\u200f\ufeff"))


def tidy(cell: str) -> str:
    """The cell with single spaces, composed accents and no invisible padding."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    return " ".join(cell.split())


def is_mark(text: str) -> bool:
    """Whether tidy text, among numbers, dates or truth values, stands for a missing one."""
    return text.casefold() in _FOLDED_MARKS
