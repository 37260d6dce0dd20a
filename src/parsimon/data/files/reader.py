"""Read a file into one frame, or into a stream of frames."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from parsimon.data.files.options import Options, spelled
from parsimon.errors import DataError

if TYPE_CHECKING:
    from collections.abc import Generator

    import pandas as pd

    from parsimon.data.files.grid import Grid


def read_table(
    source: Any,
    *,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    na: Sequence[str] = (),
    columns: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    text: Sequence[str] = (),
    levels: Mapping[str, Sequence[str]] | None = None,
) -> pd.DataFrame:
    """Read a CSV, Excel or Parquet file, as people save them, into a clean frame.

    Parameters
    ----------
    source : path, "-" or file object
        "-" is standard input. The format and any compression are told from the content.
    sheet : str or int, optional
        A sheet's name, or its number from 1. By default the first visible one with a table.
    separator : str, optional
        One character, or "tab".
    decimal : {".", ","}, optional
        The decimal mark, which settles what 1,234 is.
    date_order : {"dmy", "mdy", "ymd"}, optional
        Settles what 03/04/2026 is.
    encoding : str, optional
        Needed for text that is neither Unicode nor Western European.
    header : int, optional
        The line or row with the column names, from 1.
    na : list of str
        More marks for a missing value, such as "-999".
    columns, drop : list of str
        The only columns to read, and columns not to read. A bad cell elsewhere is no error.
    text : list of str
        Columns to keep exactly as written. Only their empty cells are missing.
    levels : mapping from column to list of str, optional
        Columns to read as factors however they look, respelt as the given levels are.

    Returns
    -------
    pandas.DataFrame
        ``attrs["notes"]`` has sentences that a user should see, and ``attrs["reading"]`` has
        plain facts on how the file was read. ``attrs["units"]`` has the units taken off columns.

    Raises
    ------
    DataError
        If the file is not a table, or a cell is unreadable or ambiguous.
    """
    options = Options(
        sheet,
        separator,
        decimal,
        date_order,
        encoding,
        header,
        na,
        columns,
        drop,
        text,
        levels or {},
    )
    with closing(_frames(source, options, whole=True)) as frames:
        return next(frames)


def read_batches(source: Any, **options: Any) -> Iterator[pd.DataFrame]:
    """Read a file in bounded memory, as frames that together equal what `read_table` gives.

    It takes the same options. A first pass settles types, levels and notes for the whole file,
    and a second gives the frames. A workbook comes as one frame.
    """
    given = {name: value for name, value in options.items() if value is not None}
    return _frames(source, Options(**given), whole=False)


def _frames(source: Any, options: Options, *, whole: bool) -> Generator[pd.DataFrame]:
    from parsimon.data.files.grid import StartAgain
    from parsimon.data.files.plan import Plan
    from parsimon.data.files.source import name_of

    try:
        with ExitStack() as stack:
            grid, plan = _grid(source, options, stack), None
            while plan is None:
                with suppress(StartAgain):
                    tables = partial(grid.tables, whole=whole)
                    plan = Plan(grid, list(tables()).copy if whole else tables)
            yield from plan.frames()
    except DataError as error:
        raise type(error)(f"{name_of(source)}: {error}") from None
    except UnicodeError as error:
        message = f"it cannot be decoded ({error}). Open it in binary mode."
        raise DataError(f"{name_of(source)}: {message}") from None
    except OSError as error:
        message = f"it cannot be read ({error.strerror or error})."
        raise DataError(f"{name_of(source)}: {message}") from None


def _grid(source: Any, options: Options, stack: ExitStack) -> Grid:
    from parsimon.data.files.source import format_of, local_file, unpacked

    path, is_decoded = local_file(source, stack)
    if is_decoded:
        options.encoding = "utf-8"
    packing: list[str] = []
    path = unpacked(path, stack, packing)
    kind = format_of(path)
    grid: Grid
    if kind == "workbook":
        from parsimon.data.files.workbook import Workbook

        grid = Workbook(path, options)
    elif options.sheet is not None:
        raise DataError(f"it is not a workbook, so leave out {spelled('sheet', options.sheet)}.")
    elif kind == "parquet":
        from parsimon.data.files.parquet import Parquet

        grid = Parquet(path, options, stack)
    else:
        from parsimon.data.files.delimited import Delimited

        grid = Delimited(path, options, stack)
    grid.reading += packing
    return grid


def take_notes(frame: pd.DataFrame) -> list[str]:
    """Remove and return a frame's notes, since pandas would copy them in every operation."""
    notes, units = frame.attrs["notes"], frame.attrs["units"]
    frame.attrs = {"units": units} if units else {}
    return list(notes)


def with_factors(frame: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    """The columns read as `text` made categorical, or a fit would take digits for numbers."""
    text = options.get("text") or ()
    wanted = {text} if isinstance(text, str) else set(text)
    return frame.astype(dict.fromkeys(wanted & set(frame), "category")) if wanted else frame
