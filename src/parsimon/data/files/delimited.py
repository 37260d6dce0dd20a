"""CSV and its kin.

A sample from each end gives the byte range of the data and the columns that hold plain numbers.
Arrow then parses that range once, with threads. Only if the sample misled is it read again.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from parsimon.arrays import Mask
from parsimon.data.files import dialect, outline, source
from parsimon.data.files.dialect import Record
from parsimon.data.files.grid import BATCH_BYTES, Grid, StartAgain, no_rows
from parsimon.data.files.marks import PLAIN_MARKS, tidy
from parsimon.data.files.numbers import is_number, marks_in_sample
from parsimon.data.files.options import SEPARATOR_NAMES, Options, spelled
from parsimon.data.files.rules import without
from parsimon.errors import DataError, counted

# Arrow pays for every column in every block, so a block should hold many rows.
_ROWS_PER_BLOCK = 256
_LARGEST_BLOCK = 1 << 25


class Delimited(Grid):
    def __init__(self, path: Path, options: Options, stack: ExitStack) -> None:
        super().__init__(options)
        self.path, self.encoding = source.as_utf8(path, options.encoding, stack)
        lines = dialect.first_lines(self.path)
        self.separator: str = options.separator or dialect.sniff_separator(lines)
        spacing = "  " if self.separator == " " else f'{self.separator} "'
        if any(
            spacing in re.sub(r'(?<! )"[^"]*"', "", line) for line in lines[: outline.EDGE_ROWS]
        ):
            copy = source.scratch_file(stack)
            self.path = dialect.without_spacing(self.path, self.separator, copy)
            lines = dialect.first_lines(self.path)
        kind = SEPARATOR_NAMES.get(self.separator, repr(self.separator))
        self.reading.append(f"Text in {self.encoding}, {kind}-separated.")
        if options.encoding is None and not self.encoding.startswith("utf"):
            self.notes.append(
                f"Read as {self.encoding}. If letters look wrong, name the encoding, as in"
                f" {spelled('encoding', 'cp1250')}."
            )
        sample = self._find_table(lines)
        self._choose_types(sample)
        # With one column, an empty line is how an empty cell is written.
        self.keeps_empty_lines = len(self.names) == 1 and bool(sample)
        # Allowing for line breaks in cells costs Arrow a serial pass, so it waits for a sign.
        cells = "".join(cell for record in sample for cell in record.cells)
        self.has_line_breaks = any(sign in cells for sign in '"\t\r\n')
        self.is_checked = False
        self.file = stack.enter_context(pa.OSFile(os.fsencode(self.path)))
        row_bytes = max(map(len, lines))
        self.block_size = max(1 << 20, min(_ROWS_PER_BLOCK * row_bytes, _LARGEST_BLOCK))

    def tables(self, *, whole: bool) -> Iterator[pa.Table]:
        self.blank_rows = 0
        try:
            for table in self._parsed(self.plain, whole=whole):
                self._check_quotes(table)
                yield self._without_blank_rows(table).select(self.wanted)
        except pa.ArrowInvalid as error:
            if self.is_checked:
                raise self._explained(error) from None
            self._check_types()
            raise StartAgain from None

    def place(self, column: int, cell: str) -> str:
        lines = (
            record.line for record in self._body() if cell in record.cells[column : column + 1]
        )
        return f"line {next(lines, '?')}"

    def _find_table(self, lines: list[str]) -> list[Record]:
        """Set the names and the byte range of the data. Returns a sample of its rows."""
        sample = list(dialect.records(lines, self.separator))
        if re.match(r'\ufeff?"?sep=', lines[0]):
            sample[0] = Record([], 1, 1)
        numbers = [record.line for record in sample]
        rows = [record.cells for record in sample]
        header, first = outline.locate(rows, numbers, "line", self.options.header, self.notes)
        self.header_line = sample[header].line
        self.first_number = sample[first - 1].last_line + 1
        self.start = dialect.size_of(lines[: self.first_number - 1])
        tail = dialect.last_lines(self.path, self.start)
        tail_rows = [next(dialect.records([line], self.separator)).cells for line in tail]
        kept = len(tail) - outline.footer_length(tail_rows, len(rows[header]))
        self.notes += outline.skipped_note(tail_rows[kept:], "below the table")
        self.end = self.path.stat().st_size - dialect.size_of(tail[kept:])
        if self.end <= self.start:
            raise no_rows()
        last_line = len(lines)
        if dialect.size_of(lines) == self.path.stat().st_size:
            last_line -= len(tail) - kept
        body = [
            row for row in sample[first:] if row.line <= last_line and outline.filled(row.cells)
        ]
        if re.search("[\ud800-\udfff]", "".join(lines)):
            raise source.wrong_encoding(self.encoding)
        self.name_columns(_aligned(rows[header], body, lines))
        return [record for record in body if len(record.cells) == len(self.names)]

    def _choose_types(self, sample: list[Record]) -> None:
        """Find the columns that Arrow can convert with no misreading and no note."""
        cells = pa.array([cell for record in sample for cell in record.cells], pa.string())
        self.marks = marks_in_sample(cells)
        self.mark = self.likely_mark
        is_doubtful = len(self.marks) == 2 or (not self.marks and self.separator == ";")
        if is_doubtful and not self.options.decimal:
            self.number_type, number = pa.int64(), r"-?\d+"
        else:
            self.number_type = pa.float64()
            number = rf"-?(\d+[{self.mark}]?\d*|[{self.mark}]\d+)([eE][-+]?\d+)?"

        def matches(pattern: str) -> Mask:
            found = pc.match_substring_regex(cells, f"^ *({pattern}) *$")
            return np.asarray(found).reshape(-1, len(self.names))

        missing = np.asarray(pc.is_in(cells, pa.array(PLAIN_MARKS))).reshape(-1, len(self.names))
        is_plain = (matches(number) & ~matches(r"0\d{2,}|\d{16,}") | missing).all(axis=0)
        if self.separator != ",":  # A column such as 950 and 1.200 needs a closer look.
            may_be_grouped = (matches(r"-?\d{1,3}(\.\d{3})?") | missing).all(axis=0)
            has_both = matches(r"-?\d{3}").any(axis=0) & matches(r".*\..*").any(axis=0)
            is_plain &= ~(may_be_grouped & has_both)
        self.plain = set(np.flatnonzero(is_plain).tolist()) - self.textual_columns()
        self.plain &= set(self.wanted)

    def _parsed(self, plain: set[int], *, whole: bool) -> Iterator[pa.Table]:
        names = [str(column) for column in range(len(self.names))]
        wanted = set(self.wanted)
        types = {
            name: self.number_type if at in plain else pa.string() if at in wanted else pa.binary()
            for at, name in enumerate(names)
        }
        settings = (
            csv.ReadOptions(column_names=names, block_size=self.block_size),
            csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=self.has_line_breaks,
                ignore_empty_lines=not self.keeps_empty_lines,
                invalid_row_handler=self._skip_if_blank if self.is_checked else None,
            ),
            csv.ConvertOptions(
                column_types=types, null_values=PLAIN_MARKS, decimal_point=self.mark
            ),
        )
        stream = self.file.get_stream(self.start, self.end - self.start)
        if whole:
            yield csv.read_csv(stream, *settings)
            return
        with closing(csv.open_csv(stream, *settings)) as reader:
            batches: list[pa.RecordBatch] = []
            for batch in reader:
                batches.append(batch)
                if len(batches) * self.block_size >= BATCH_BYTES:
                    yield pa.Table.from_batches(batches)
                    batches = []
            if batches:
                yield pa.Table.from_batches(batches)

    def _skip_if_blank(self, row: csv.InvalidRow) -> str:
        return "error" if outline.filled(row.text.split(self.separator)) else "skip"

    def _check_types(self) -> None:
        """Pass over the whole file as text, and keep as plain only the columns that are so."""
        source.check_utf8(self.path)  # Arrow cannot hand a line with stray bytes to Python.
        self.is_checked = self.has_line_breaks = True
        self.block_size = max(self.block_size, BATCH_BYTES)
        try:
            for table in self._parsed(set(), whole=False):
                self.plain = {at for at in self.plain if self._converts(table.column(at))}
        except pa.ArrowInvalid as error:
            raise self._explained(error) from None

    def _converts(self, cells: pa.ChunkedArray) -> bool:
        cells = pc.ascii_trim(without(cells, PLAIN_MARKS), " ")
        if self.mark == ",":
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        try:
            cells.cast(self.number_type)
        except pa.ArrowInvalid:
            return False
        return True

    def _without_blank_rows(self, table: pa.Table) -> pa.Table:
        width = table.num_columns
        if width == 1 or any(table.column(at).null_count == 0 for at in self.plain):
            return table
        if len(self.plain) == width:
            if not pc.any(reduce(pc.and_, map(pc.is_null, table.columns))).as_py():
                return table
            self.plain.remove(0)  # Only its text tells a blank row from a row of NA.
            raise StartAgain
        blank = pa.scalar(True)
        for at in sorted(range(width), key=lambda at: at not in self.plain):
            cells = table.column(at)
            empty = (
                cells.is_null() if at in self.plain else pc.match_substring_regex(cells, r"^\s*$")
            )
            blank = pc.and_(blank, empty)
            if not pc.any(blank).as_py():
                return table
        self.blank_rows += pc.sum(blank).as_py()
        return table.filter(pc.invert(blank))

    def _check_quotes(self, table: pa.Table) -> None:
        """Refuse a cell in which a stray quote has swallowed the rows that follow it."""
        for column in set(range(table.num_columns)) - self.plain:
            for chunk in table.column(column).chunks:
                content = np.frombuffer(chunk.buffers()[2] or b"", np.uint8)
                if not ((content <= ord("\r")) | (content == ord('"'))).any():
                    continue
                if not self.has_line_breaks:
                    # Arrow may have cut a cell between blocks, which leaves a quote behind.
                    self.has_line_breaks = True
                    raise StartAgain
                for cell in chunk.filter(pc.match_substring_regex(chunk, "[\r\n]")).to_pylist():
                    text = cell if isinstance(cell, str) else cell.decode(errors="surrogateescape")
                    if self._holds_rows(text):
                        raise DataError(
                            f"a quote in {self.place(column, text)} is not closed, so the lines"
                            " after it would become one cell. Close it or remove it."
                        )

    def _holds_rows(self, cell: str) -> bool:
        breaks = sum(1 for line in cell.splitlines()[1:] if line)
        separators = cell.count(self.separator)
        is_prose = self.separator + " " in cell or (self.separator + "\n" in cell and breaks == 1)
        return separators == breaks * (len(self.names) - 1) > 0 and not is_prose

    def _body(self) -> Iterator[Record]:
        everything = dialect.records(dialect.open_text(self.path), self.separator)
        return (record for record in everything if record.line >= self.first_number)

    def _explained(self, error: pa.ArrowInvalid) -> DataError:
        for cells, line, last_line in self._body():
            if len(cells) != len(self.names) and outline.filled(cells):
                quote = " A quote opens there and does not close on that line." * (last_line > line)
                return DataError(
                    f"line {line} has {counted(len(cells), 'field')}, but the header in line"
                    f" {self.header_line} has {len(self.names)}:"
                    f" {self.separator.join(cells)[:60]!r}.{quote} Correct the line, quoting any"
                    f" value that contains {self.separator!r}; or name another separator, as in"
                    f" {spelled('separator', ';' if self.separator == ',' else ',')}."
                )
        return DataError(
            f"it cannot be parsed ({str(error)[:100]!r}). Look for a quote that is not closed."
        )


def _aligned(header: list[str], body: list[Record], lines: list[str]) -> list[str]:
    """The header, fitted to rows that end in a separator or begin with R's row names."""
    widths = Counter(len(record.cells) for record in body)
    width = max(widths, key=widths.__getitem__, default=len(header))
    rows = [record for record in body if len(record.cells) == width]
    if width <= len(header):
        return header if outline.filled(header[width:]) else header[:width]
    if len(header) in widths:
        return header
    if not any(outline.filled(row.cells[len(header) :]) for row in rows):
        return header + [""] * (width - len(header))
    labels = [row.cells[0] for row in rows]
    are_row_names = len(set(labels)) == len(labels) and (
        all(lines[row.line - 1].startswith('"') for row in rows)
        or not any(is_number(tidy(label)) for label in labels)
        or labels == [str(number + 1) for number in range(len(labels))]
    )
    return ["", *header] if width == len(header) + 1 and are_row_names else header
