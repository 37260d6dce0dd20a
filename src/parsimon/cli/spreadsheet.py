"""Writing rows, as CSV in which nothing can become a formula, or as JSON."""

import csv
import json
import re
from collections.abc import Iterable
from typing import IO, Any

Block = dict[str, list[Any]]
"""Some rows, by column: text, finite numbers and None."""

# A spreadsheet set to another separator starts a new cell at a semicolon, a tab or a line's end.
_CELL_START = r"(?:\A|(?<=[;\t\r\n]))"
_SIGN = "[-+=@\uff0d\uff0b\uff1d\uff20]"
_NUMBER = r"[-+][0-9.,]+(?:[eE][-+]?[0-9]+)?%? *\Z"
_FORMULA = re.compile(rf'{_CELL_START}(?![ ]*{_NUMBER})(?=(?:[^\S\t\r\n]|")*{_SIGN})|\A(?=[\t\r])')


def harmless(cell: Any) -> Any:
    """An apostrophe before text that a spreadsheet would compute. Numbers stay numbers."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def write_csv(blocks: Iterable[Block], file: IO[str]) -> None:
    # With "\n" to end lines, the writer would leave a cell's lone "\r" unquoted.
    writer = csv.writer(_UnixLines(file), lineterminator="\r\n")
    for number, block in enumerate(blocks):
        if number == 0:
            writer.writerow(map(harmless, block))
        writer.writerows(zip(*(map(harmless, cells) for cells in block.values()), strict=True))


class _UnixLines:
    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, row: str) -> int:
        return self._file.write(f"{row[:-2]}\n")


def write_json(blocks: Iterable[Block], file: IO[str]) -> None:
    """A list with an object for each row, written as it comes."""
    before = "[\n"
    for block in blocks:
        for row in zip(*block.values(), strict=True):
            file.write(before + json.dumps(dict(zip(block, row, strict=True)), allow_nan=False))
            before = ",\n"
    file.write("\n]\n")
