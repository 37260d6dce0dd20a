"""Which files a path, a folder or a glob means."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from parsimon.errors import DataError

LARGE_BYTES = 100_000_000
"""A compressed file of this size can take several gigabytes to read whole and to fit."""

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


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


def _natural(name: str) -> list[Any]:
    """Puts part.2 before part.10."""
    pieces = re.split("([0-9]+)", name)
    return [int(piece) if k % 2 else piece for k, piece in enumerate(pieces)]
