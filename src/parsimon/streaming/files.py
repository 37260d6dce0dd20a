"""A file, a folder or a glob, as one table."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from parsimon.arrays import fits_in_memory
from parsimon.data.files import read_batches, read_table
from parsimon.data.files.levels import merged_spellings
from parsimon.data.files.options import Options
from parsimon.data.files.reader import take_notes, with_factors
from parsimon.data.inputs import as_table
from parsimon.data.units import require_units, units_in
from parsimon.errors import DataError, NoRowsError
from parsimon.streaming.batches import Batch, batch_rows
from parsimon.streaming.paths import Paths, find_files, is_large
from parsimon.streaming.sources import Columns, Source, Work, source_of


class Files(Source):
    """Files that hold the same columns, streamed in the order of their names.

    Parameters
    ----------
    path : file, folder, glob, or a list of these
    dask : bool
        Read each file in a Dask task, on the current scheduler. Its workers must see the files.
    may_load : bool
        Read the files whole for a request that needs their rows, if they fit in memory.
    **options
        Those of `read_table`.
    """

    def __init__(
        self, path: Paths, *, dask: bool = False, may_load: bool = False, **options: Any
    ) -> None:
        self.options = {name: value for name, value in options.items() if value is not None}
        Options(**self.options)
        self.paths = [os.path.abspath(each) if dask else each for each in find_files(path)]
        self.remote, self.parts = dask, len(self.paths) if dask else 1
        self.any_thread, self.may_load = not dask, may_load
        self.repeatable = all(map(os.path.isfile, self.paths))

    def batches(self, columns: Columns) -> Iterator[Batch]:
        for path in self.paths:
            yield from _read(path, self._narrowed(columns))

    def reduce(self, work: Work, merge: Callable[[list[Any]], Any], columns: Columns) -> Any:
        if not self.remote:
            return super().reduce(work, merge, columns)
        from parsimon.streaming.cluster import reduce_parts

        self._begun, options = None, self._narrowed(columns)
        return reduce_parts(work, merge, [(partial(_read, path, options),) for path in self.paths])

    def unify_spellings(self, counts: Mapping[str, Mapping[str, int]]) -> bool:
        """The reader merges spellings within a file, and other files may prefer other ones."""
        verbatim, levels = Options(**self.options).text, {}
        for name, tally in counts.items():
            if name not in verbatim and (rarer := merged_spellings(tally)):
                levels[name] = [level for level in tally if level not in rarer]
        if levels:
            self.options = self.options | {"levels": levels | dict(self.options.get("levels", {}))}
        return bool(levels)

    def _narrowed(self, columns: Columns) -> dict[str, Any]:
        return self.options if columns is None else self.options | {"columns": list(columns)}


def read_if_small(data: Any) -> Any:
    """The frame of a single file that is not large, for which nothing need be refused; or None."""
    is_small = isinstance(data, str | os.PathLike) and not is_large(data)
    return read_table(data) if is_small else None


def read_if_possible(data: Any) -> Any:
    """The frame of files that were streamed only for their size, if they fit in memory; or None."""
    files = source_of(data) if isinstance(data, str | os.PathLike | list | tuple) else data
    if not isinstance(files, Files) or (files is data and not files.may_load) or files.remote:
        return None
    # Once decompressed, parsed and encoded, a file takes several times its size.
    if not files.repeatable or not fits_in_memory(sum(map(os.path.getsize, files.paths))):
        return None
    import pandas as pd

    frames = {}
    for path in files.paths:
        with suppress(NoRowsError):
            frames[path] = read_table(path, **files.options)
    if not frames:
        return None
    first_path, first = next(iter(frames.items()))
    names = set(first)
    units = units_in(as_table(first), names)
    for path, frame in frames.items():
        with (batch := Batch(frame, place=path)).locating():
            if set(frame) != names:
                raise DataError(f"its columns differ from those of {first_path}.")
            require_units(batch.table, names, units, first_path)
    notes = list(dict.fromkeys(note for frame in frames.values() for note in take_notes(frame)))
    whole = with_factors(pd.concat(frames.values(), ignore_index=True), files.options)
    whole.attrs = {"notes": notes, "units": first.attrs.get("units", {})}
    return whole


def _read(path: str, options: dict[str, Any]) -> Iterator[Batch]:
    if (yield from _numeric_parquet(path, Options(**options))):
        return
    start = 0
    with suppress(NoRowsError):
        for frame in read_batches(path, **options):
            notes = take_notes(frame)
            yield Batch(with_factors(frame, options), place=path, start=start, notes=notes)
            start += len(frame)


def _numeric_parquet(path: str, options: Options) -> Generator[Batch, None, bool]:
    """Read a Parquet file as it stands, if it holds only numbers. Returns whether it did."""
    import pyarrow as pa

    from parsimon.data.files.parquet import Parquet
    from parsimon.data.files.source import format_of

    if options.na or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    if format_of(Path(path)) != "parquet":
        if path.endswith(".parquet"):
            raise DataError(f"{path}: it is not a Parquet file. Export it again, or remove it.")
        return False
    try:
        with ExitStack() as stack:
            grid, start = Parquet(Path(path), options, stack), 0
            # An unnamed column holds the row names that pandas wrote.
            grid.wanted = [at for at in grid.wanted if grid.names[at]]
            schema, stored = grid.file.schema_arrow, [grid.stored[at] for at in grid.wanted]
            kinds = [schema.field(name).type for name in stored]
            numeric = all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in kinds)
            if not (numeric and grid.textual.isdisjoint(grid.wanted)):
                return not grid.file.metadata.num_rows
            names = [grid.label(at) for at in grid.wanted]
            for batch in grid.file.iter_batches(batch_rows(len(names)), columns=stored):
                yield Batch(batch.select(stored).rename_columns(names), place=path, start=start)
                start += batch.num_rows
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{path}: it is damaged ({str(error)[:120]!r}). Export it again.") from None
    return True
