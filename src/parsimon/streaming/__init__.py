"""Data that is never held whole: files, batches and Dask collections, reduced to moments by fold.

A `Source` hands out batches. `plan` settles terms and levels, `encoder` turns a batch into rows,
`totals` adds them up by fold, and `sample` presents the totals as any other sample.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Any


def is_dask(data: Any) -> bool:
    return hasattr(type(data), "__dask_graph__")


def is_stream(data: Any) -> bool:
    """Whether the input is a path, a source of batches or a Dask collection. Imports nothing."""
    if isinstance(data, str | os.PathLike) or is_dask(data):
        return True
    if isinstance(data, list | tuple):
        return bool(data) and (isinstance(data[0], str | os.PathLike) or _is_batch(data[0]))
    kind = type(data)
    if isinstance(data, Mapping) or any(hasattr(kind, a) for a in ("shape", "__array__", "read")):
        return False
    return isinstance(data, Iterable) or callable(data) or hasattr(kind, "to_batches")


def _is_batch(item: Any) -> bool:
    if isinstance(item, tuple) and len(item) == 2:
        return getattr(item[0], "ndim", 0) == 2 or _is_batch(item[0])
    return hasattr(type(item), "schema") or hasattr(type(item), "columns")
