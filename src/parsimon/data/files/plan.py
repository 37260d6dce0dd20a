"""The decisions for a whole file, made once and then applied to each of its batches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from parsimon.arrays import Floats
from parsimon.data.files import totals
from parsimon.data.files.columns import TextColumn, typed_rule, verbatim_rule
from parsimon.data.files.grid import Grid, no_rows
from parsimon.data.files.marks import tidy
from parsimon.data.files.numbers import proven_marks
from parsimon.data.files.options import spelled
from parsimon.data.files.rules import CellError, Rule
from parsimon.data.files.survey import Survey
from parsimon.errors import DataError, counted, listing

_MOST_SENTENCES = 20  # pandas copies a frame's attrs in every operation.
_THREADED_ROWS = 50_000
_SUMMED_COLUMNS = 40
_TAIL_ROWS = 1000


class Plan:
    """Surveys the tables of a grid, and chooses a rule for every column."""

    def __init__(self, grid: Grid, tables: Callable[[], Iterable[pa.Table]]) -> None:
        self.grid, self.tables, self.rows = grid, tables, 0
        self.notes, self.reading = list(grid.notes), list(grid.reading)
        self.row_names: int | None = None
        surveys, tail = self._surveys()
        self.rules = self._rules(self._named(surveys))
        if grid.first_number and self._ends_in_total(tail):
            self.rows -= 1
            self.notes.append(
                "Skipped the last row, whose numbers are the totals of their columns. If it is"
                " data, move it up."
            )
        if grid.blank_rows:
            self.reading.append(f"Skipped {counted(grid.blank_rows, 'blank row')}.")
        self.notes += self._sentences({at: rule.notes for at, rule in self.rules.items()})
        self.reading += self._sentences({at: rule.reading for at, rule in self.rules.items()})

    def frames(self) -> Iterator[pd.DataFrame]:
        """The rows of data, converted."""
        return (self._frame(table, first_row) for table, first_row in self._first(self.rows))

    def _first(self, rows: int) -> Iterator[tuple[pa.Table, int]]:
        """The tables that hold so many of the first rows, each with the number before it."""
        start = 0
        for table in self.tables():
            if table.num_rows and start < rows:
                yield table.slice(0, rows - start), start
            start += table.num_rows

    def _frame(self, table: pa.Table, first_row: int) -> pd.DataFrame:
        cells = dict(zip(self.grid.wanted, table.columns, strict=True))
        arrays = self._each(lambda at: self.rules[at].convert(cells[at]), self.rules, len(table))
        names = [self.grid.label(at) for at in arrays]
        frame = pa.table(list(arrays.values()), names=names).to_pandas()
        for at, array in arrays.items():
            if pa.types.is_boolean(array.type) and self.rules[at].may_be_missing:
                frame[self.grid.label(at)] = frame[self.grid.label(at)].astype("boolean")
        if self.row_names is None:
            frame.index = pd.RangeIndex(first_row, first_row + table.num_rows)
        else:
            frame.index = pd.Index(cells[self.row_names].to_pandas()).rename(None)
        units = {self.grid.label(at): rule.unit for at, rule in self.rules.items() if rule.unit}
        frame.attrs = {"notes": list(self.notes), "reading": list(self.reading), "units": units}
        return frame

    def _surveys(self) -> tuple[dict[int, Survey], pa.Table]:
        """A survey of each column, and the last rows."""
        surveys: dict[int, Survey] = {}
        last: list[pa.Table] = []
        for table in self.tables():
            kinds = zip(self.grid.wanted, table.schema.types, strict=True)
            surveys = surveys or {at: Survey(kind) for at, kind in kinds}
            _mapped(Survey.add, table.num_rows, surveys.values(), table.columns)
            self.rows += table.num_rows
            last = [*last[-1:], table] if table.num_rows < _TAIL_ROWS else [table]
        if not self.rows:
            raise no_rows()
        return surveys, pa.concat_tables(last)

    def _ends_in_total(self, tail: pa.Table) -> bool:
        places = {at: place for place, at in enumerate(self.grid.wanted)}
        summed = [at for at, rule in self.rules.items() if rule.is_numeric][:_SUMMED_COLUMNS]

        def numbers(table: pa.Table, start: int = 0) -> Floats:
            def convert(at: int) -> Floats:
                return self.rules[at].convert(table.column(places[at])[start:]).to_numpy()

            return np.column_stack(list(self._each(convert, summed).values()))

        if not summed or not totals.may_be_total(last := numbers(tail, -_TAIL_ROWS)):
            return False
        return totals.is_total(last[-1], (numbers(each) for each, _ in self._first(self.rows - 1)))

    def _named(self, surveys: dict[int, Survey]) -> dict[int, Survey]:
        """Leave out the columns with no name that are empty, or hold row names."""
        options = self.grid.options
        for at in [at for at in surveys if not self.grid.names[at]]:
            label = self.grid.label(at)
            if label in (*options.text, *(options.columns or ())):
                continue
            if not any(map(tidy, surveys[at].counts)):
                del surveys[at]
            elif at == 0:
                del surveys[at]
                self.row_names = at
                self.notes.append(
                    "The first column has no name, so it was taken as row names and not as data."
                    f" Keep it with {spelled('text', [label])}."
                )
            else:
                self.notes.append(f"Column {at + 1} has no name, and is called {label!r}.")
        return surveys

    def _rules(self, surveys: dict[int, Survey]) -> dict[int, Rule]:
        grid, options = self.grid, self.grid.options
        verbatim = set(options.text)
        texts = {
            at: TextColumn(grid.label(at), survey, options)
            for at, survey in surveys.items()
            if pa.types.is_string(survey.kind) and grid.label(at) not in verbatim
        }
        numeric = [column for column in texts.values() if column.kind == "numbers"]
        marks = grid.marks.union(*(proven_marks(column.numbers.values()) for column in numeric))
        dated = [column for column in texts.values() if column.kind == "dates"]
        orders = {column.orders[0] for column in dated if len(column.orders) == 1}

        def rule(at: int) -> Rule:
            if at in texts:
                return texts[at].rule(marks, grid.separator, orders)
            return (
                verbatim_rule() if grid.label(at) in verbatim else typed_rule(surveys[at], options)
            )

        return self._each(rule, surveys)

    def _each(
        self, work: Callable[[int], Any], columns: Iterable[int], rows: int = 0
    ) -> dict[int, Any]:
        """Do the work for each column, and report the cells that cannot be read in one error."""

        def attempt(at: int) -> Any:
            try:
                return work(at)
            except CellError as error:
                return error

        results = dict(zip(columns, _mapped(attempt, rows, columns), strict=True))
        if errors := {at: error for at, error in results.items() if isinstance(error, CellError)}:
            raise self._explained(errors)
        return results

    def _explained(self, errors: dict[int, CellError]) -> DataError:
        (at, error), *others = errors.items()
        name = self.grid.label(at)
        ways_out = [
            *error.ways_out,
            f"keep the column as text with {spelled('text', [name])}",
            f"or leave it out with {spelled('drop', [name])}",
        ]
        place = self.grid.place(at, error.cell)
        if error.is_stray and place.endswith(f" {self.grid.first_number}"):
            header = spelled("header", self.grid.first_number)
            ways_out.insert(1, f"if {place} has the names, give {header}")
        names = listing([repr(self.grid.label(other)) for other, _ in others])
        return DataError(
            f"column {name!r}, {place}: {error.cell[:60]!r}"
            f" {error.problem}. You can {'; '.join(ways_out)}."
            + f" Other columns with cells that cannot be read: {names}."
            * bool(others)
        )

    def _sentences(self, by_column: Mapping[int, list[str]]) -> list[str]:
        """One sentence for all the columns of which the same is said."""
        names = defaultdict(list)
        for at, remarks in by_column.items():
            for remark in remarks:
                names[remark].append(repr(self.grid.label(at)))
        sentences = [
            f"Column{'s' * (len(columns) > 1)} {listing(columns)}: {remark}"
            for remark, columns in names.items()
        ]
        if rest := sentences[_MOST_SENTENCES:]:
            return [*sentences[:_MOST_SENTENCES], f"And {len(rest):,} more remarks on columns."]
        return sentences


def _mapped(work: Callable[..., Any], rows: int, *arguments: Iterable[Any]) -> list[Any]:
    """`map` over columns, in threads if they are long: Arrow's kernels release the GIL."""
    if rows < _THREADED_ROWS:
        return list(map(work, *arguments))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, *arguments))
