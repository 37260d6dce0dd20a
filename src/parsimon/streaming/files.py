"""A file, a folder or a glob, as one table."""

import glob
import os
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from parsimon.data.files import read_batches, read_table
from parsimon.data.files.options import Options
from parsimon.errors import DataError
from parsimon.streaming.batches import Batch, batch_rows
from parsimon.streaming.sources import Columns, Source, Work

LARGE_BYTES = 100_000_000
"""A compressed file of this size can take several gigabytes to read whole and to fit."""

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class Files(Source):
    """Files that hold the same columns, streamed in the order of their names.

    Parameters
    ----------
    path : file, folder, glob, or a list of these
    dask : bool
        Read each file in a Dask task, on the current scheduler. Its workers must see the files.
    **options
        Those of `read_table`.
    """

    def __init__(self, path: Paths, *, dask: bool = False, **options: Any) -> None:
        self.options = {name: value for name, value in options.items() if value is not None}
        Options(**self.options)
        self.paths = [os.path.abspath(each) if dask else each for each in find_files(path)]
        self.remote, self.parts = dask, len(self.paths) if dask else 1
        self.any_thread = not dask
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

    def _narrowed(self, columns: Columns) -> dict[str, Any]:
        return self.options if columns is None else self.options | {"columns": list(columns)}


def find_files(path: Paths) -> list[str]:
    """The files meant. A name that fits none is kept, for the reader to explain."""
    if not isinstance(path, str | os.PathLike):
        return [found for each in path for found in find_files(each)]
    name = os.path.expanduser(path)
    if os.path.isdir(name):
        # Names that begin with a dot or an underscore are checksums and markers such as _SUCCESS.
        inside = (each.relative_to(name) for each in Path(name).rglob("*") if each.is_file())
        kept = [each for each in inside if not any(part[0] in "._" for part in each.parts)]
        if keyed := [part for each in kept for part in each.parts[:-1] if "=" in part]:
            raise DataError(
                f"{name} keeps a column in the names of its folders ({keyed[0]}). Open it with "
                "pyarrow.dataset.dataset(path, partitioning='hive'), or give a glob to do without."
            )
        found = [os.path.join(name, each) for each in kept]
    elif os.path.exists(name) or not any(mark in name for mark in "*?["):
        return [name]
    else:
        found = list(filter(os.path.isfile, glob.glob(name, recursive=True)))
    if not found:
        raise DataError(f"{name}: no files are there. Name a file, or a folder or glob of files.")
    return sorted(sorted(found), key=_natural)


def is_large(path: Paths) -> bool:
    """Whether the input is streamed by default: a folder, a glob, or a file of over 100 MB."""
    files = find_files(path)
    if not isinstance(path, str | os.PathLike) or files != [os.path.expanduser(path)]:
        return True
    return os.path.isfile(files[0]) and os.path.getsize(files[0]) > LARGE_BYTES


def read_if_small(data: Any) -> Any:
    """The frame of a single file that is not large, for which nothing need be refused; or None."""
    is_small = isinstance(data, str | os.PathLike) and not is_large(data)
    return read_table(data) if is_small else None


def _natural(name: str) -> list[Any]:
    """Puts part.2 before part.10."""
    pieces = re.split("([0-9]+)", name)
    return [int(piece) if k % 2 else piece for k, piece in enumerate(pieces)]


def _read(path: str, options: dict[str, Any]) -> Iterator[Batch]:
    if (yield from _numeric_parquet(path, Options(**options))):
        return
    start = 0
    for frame in read_batches(path, **options):
        notes, frame.attrs = frame.attrs["notes"], {}
        yield Batch(frame, place=path, start=start, notes=notes)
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
