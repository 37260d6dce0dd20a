"""Excel and OpenDocument workbooks. A sheet is read into memory whole."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from parsimon.data.files import outline
from parsimon.data.files.grid import Grid, no_rows
from parsimon.data.files.numbers import marks_in_sample
from parsimon.data.files.options import Options, spelled
from parsimon.errors import DataError, listing, suggestion


class Workbook(Grid):
    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(options)
        rows = self._sheet(path)
        head = _as_text(rows[: outline.EDGE_ROWS + (options.header or 0)])
        numbers = range(1, len(head) + 1)
        header, first = outline.locate(head, numbers, "row", options.header, self.notes)
        self.name_columns(head[header])
        self.first_number = first + 1
        tail = _as_text(rows[first:][-outline.EDGE_ROWS :])
        footer = outline.footer_length(tail, len(self.names))
        self.notes += outline.skipped_note(tail[len(tail) - footer :], "below the table")
        body = range(first, len(rows) - footer)
        self.positions = [at for at in body if any(str(cell).strip() for cell in rows[at])]
        if not self.positions:
            raise no_rows()
        if len(self.names) == 1:  # A blank row is then a missing value.
            self.positions = list(body)
        self.blank_rows = len(body) - len(self.positions)
        self.columns = list(zip(*(rows[at] for at in self.positions), strict=True))
        texts = [cell for cells in self.columns for cell in cells[:1000] if isinstance(cell, str)]
        self.marks = marks_in_sample(pa.array(texts, pa.string()))
        self.textual = self.textual_columns()

    def tables(self, *, whole: bool) -> Iterator[pa.Table]:
        yield pa.table({str(column): self._array(column) for column in self.wanted})

    def place(self, column: int, cell: str) -> str:
        return f"row {self.positions[self._array(column).index(cell).as_py()] + 1}"

    def _array(self, column: int) -> pa.Array:
        cells = self.columns[column]
        is_text = column in self.textual
        if not is_text and all(type(cell) in (int, float) or cell == "" for cell in cells):
            return pa.array([None if cell == "" else float(cell) for cell in cells], pa.float64())
        if not is_text and all(type(cell) is timedelta or cell == "" for cell in cells):
            return pa.array([None if cell == "" else cell for cell in cells], pa.duration("us"))
        # Numbers among text are written with the decimal mark that the text will be read with.
        mark = None if is_text else self.likely_mark
        return pa.array([_text(cell, mark) for cell in cells], pa.string())

    def _sheet(self, path: Path) -> list[list[Any]]:
        try:
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            name = self._sheet_name(book)
            self.reading.append(f"Sheet {name!r} of a workbook.")
            return _cells(book, name).to_python(skip_empty_area=False)
        except CalamineError as error:
            raise DataError(
                f"it cannot be opened as a workbook ({error}). Save it again, without a password."
            ) from None

    def _sheet_name(self, book: CalamineWorkbook) -> str:
        names, given = book.sheet_names, self.options.sheet
        if given is None:
            return self._first_sheet(book)
        if isinstance(given, str) and given in names:
            return given
        if str(given).isdecimal() and 1 <= int(given) <= len(names):
            return names[int(given) - 1]
        raise DataError(
            f"there is no sheet {given!r}.{suggestion(str(given), names)} Give a number from 1, or"
            f" one of {listing(list(map(repr, names)))}, as in {spelled('sheet', names[0])}."
        )

    def _first_sheet(self, book: CalamineWorkbook) -> str:
        sheets = book.sheets_metadata
        shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if not shown:
            raise DataError("it has no visible sheet. Name one with sheet= (--sheet).")
        # A cover or a page of remarks has a single column.
        tables = (name for name in shown if _cells(book, name).width > 1)
        chosen = next(tables, shown[0]) if len(shown) > 1 else shown[0]
        if others := [name for name in shown if name != chosen]:
            self.notes.append(
                f"Read the sheet {chosen!r}, and not {listing(list(map(repr, others)))}."
                f" Choose another as in {spelled('sheet', others[0])}."
            )
        return chosen


def _cells(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _as_text(rows: list[list[Any]]) -> list[list[str]]:
    return [[_text(cell, None) for cell in row] for row in rows]


def _text(cell: Any, mark: str | None) -> str:
    """A cell as text. With a decimal mark, so that 1.234 cannot be taken for 1234."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    if mark is None or "." not in text:
        return text
    return (text if "e" in text else text + "0" * (text[-4:-3] == ".")).replace(".", mark)
