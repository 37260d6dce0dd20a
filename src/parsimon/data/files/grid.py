"""What every format hands over: named columns of cells, not yet interpreted."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa

from parsimon.data.files.marks import tidy
from parsimon.data.files.options import Options, spelled
from parsimon.errors import DataError, NoRowsError, listing, suggestion

BATCH_BYTES = 1 << 23


class StartAgain(Exception):
    """The sample was not like the rest. The grid has corrected itself, and must be read anew."""


class Grid(ABC):
    """A table in a file. Its columns come as text, or typed where nothing is in doubt."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.names: list[str] = []  # Empty for a column that has none.
        self.wanted: list[int] = []
        self.marks: set[str] = set()  # The decimal marks that a sample of all columns proves.
        self.separator: str | None = None
        self.reading: list[str] = []
        self.notes: list[str] = []
        self.blank_rows = 0
        self.first_number = 0  # Of the line or row below the header, if there is a header.

    @abstractmethod
    def tables(self, *, whole: bool) -> Iterator[pa.Table]:
        """The wanted columns, as one table if `whole` and else in pieces of bounded size."""

    @abstractmethod
    def place(self, column: int, cell: str) -> str:
        """Where the cell first occurs in the column, such as "line 12"."""

    def name_columns(self, header: list[str]) -> None:
        """Set the names, and choose the columns that the options ask for."""
        self.names = [tidy(name) for name in header]
        if self.names[0] == "Unnamed: 0":  # Row names that have been through pandas.
            self.names[0] = ""
        labels = [self.label(column) for column in range(len(header))]
        options, known = self.options, set(labels)
        for name in (*(options.columns or ()), *options.drop, *options.text):
            if name not in known:
                hint = suggestion(name, labels) or f" It has {listing(list(map(repr, labels)))}."
                raise DataError(f"there is no column {name!r}.{hint}")
        chosen = (known if options.columns is None else set(options.columns)) - set(options.drop)
        self.wanted = [column for column, label in enumerate(labels) if label in chosen]
        name, count = max(
            Counter(labels[column] for column in self.wanted).items(),
            key=lambda item: item[1],
            default=("", 0),
        )
        if count > 1:
            numbers = [str(column + 1) for column, label in enumerate(labels) if label == name]
            raise DataError(
                f"the name {name!r} is a duplicate: columns {listing(numbers)} have it. Rename"
                f" them, or leave them out with {spelled('drop', [name])}."
            )

    @property
    def likely_mark(self) -> str:
        """The decimal mark for a column that shows none of its own."""
        return self.options.decimal or ("," if self.marks == {","} else ".")

    def label(self, column: int) -> str:
        return self.names[column] or f"column_{column + 1}"

    def textual_columns(self) -> set[int]:
        """The columns that are not to be typed, however they look."""
        named = {*self.options.text, *self.options.levels}
        return {
            column
            for column, name in enumerate(self.names)
            if not name or name in named or self.label(column) in named
        }


def no_rows() -> DataError:
    return NoRowsError("it has a header but no rows of data. Export the table again.")
