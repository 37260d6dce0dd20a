"""Passes as Dask graphs. Scheduling, transport and the rerun of lost work are all Dask's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from parsimon.errors import DataError, OptionError
from parsimon.streaming import is_dask
from parsimon.streaming.batches import Batch
from parsimon.streaming.sources import Columns, Source, Work
from parsimon.threads import one_blas_thread

try:
    import dask
    import dask.array
except ImportError:
    raise OptionError("This needs Dask. Install it with: pip install 'parsimon[dask]'") from None

BRANCHES = 4


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Make the scheduler at an address the current one."""
    from distributed import Client

    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise OptionError(
            f"There is no Dask scheduler at {address!r} ({error}). Start one with "
            "'dask scheduler', and give the address that it prints."
        ) from None
    with client:
        yield


def reduce_parts(work: Work, merge: Callable[[list[Any]], Any], parts: Sequence[Any]) -> Any:
    """Merge in a tree, in order. A part is a function that gives batches, and its arguments."""
    shared = dask.delayed(partial(work), traverse=False)
    level = [dask.delayed(_work_on)(shared, number, *part) for number, part in enumerate(parts)]
    while len(level) > 1:
        starts = range(0, len(level), BRANCHES)
        level = [dask.delayed(merge)(level[start : start + BRANCHES]) for start in starts]
    return level[0].compute()


def _work_on(work: Work, number: int, read: Callable[..., Any], *arguments: Any) -> Any:
    with one_blas_thread():
        return work(filter(len, read(*arguments)), number)


class Collection(Source):
    """A Dask frame or array, and any y, weights and groups that are partitioned as it is."""

    remote = True

    def __init__(self, data: Any, *beside: Any) -> None:
        self.data = _by_rows(data)
        self.beside = [None if each is None else _aligned(each, self.data) for each in beside]
        self.parts = self.data.npartitions

    def batches(self, columns: Columns) -> Iterator[Batch]:
        for read, *arguments in self._parts(columns):
            yield from read(*dask.compute(*arguments))

    def reduce(self, work: Work, merge: Callable[[list[Any]], Any], columns: Columns) -> Any:
        self._begun = None
        return reduce_parts(work, merge, self._parts(columns))

    def _parts(self, columns: Columns) -> list[Any]:
        data = self.data
        if columns is not None and hasattr(data, "columns"):
            data = data[[name for name in data.columns if str(name) in columns] or data.columns]
        pieces = [
            [None] * self.parts if each is None else _partitions(each)
            for each in (data, *self.beside)
        ]
        if any(len(each) != self.parts for each in pieces):
            raise _misaligned()
        rows = enumerate(zip(*pieces, strict=True))
        return [(partial(_batch, f"Partition {number}"), *row) for number, row in rows]


def _batch(place: str, data: Any, y: Any, weights: Any, groups: Any) -> list[Batch]:
    return [Batch(data, y, weights, groups, place)]


def _partitions(data: Any) -> list[Any]:
    if isinstance(data, dask.array.Array):
        return data.to_delayed().ravel().tolist()
    # Simplifying drops unused columns. Optimizing would also fuse partitions, unlike those of y.
    return data.simplify().to_delayed(optimize_graph=False)


def _by_rows(data: Any) -> Any:
    is_split = isinstance(data, dask.array.Array) and data.ndim == 2 and data.numblocks[1] > 1
    return data.rechunk({1: -1}) if is_split else data


def _aligned(values: Any, data: Any) -> Any:
    if isinstance(data, dask.array.Array) and not np.isnan(data.shape[0]):
        values = values if is_dask(values) else dask.array.from_array(np.asarray(values))
        if isinstance(values, dask.array.Array) and values.shape[0] == data.shape[0]:
            values = values.rechunk({0: data.chunks[0]})
    if not is_dask(values) or (values := _by_rows(values)).npartitions != data.npartitions:
        raise _misaligned()
    return values


def _misaligned() -> DataError:
    return DataError(
        "y, the weights and the groups must be Dask collections with the rows and partitions of "
        "X. Take them from the same frame, or name them as its columns."
    )


def predict_lazily(
    predict: Callable[[Any], Any], data: Any, names: Sequence[str], kind: Any
) -> Any:
    """A Dask array for an array; for a frame, a Series or frame with the same index."""
    data = _by_rows(data)
    if not isinstance(data, dask.array.Array):
        labelled = partial(_labelled, predict, names, kind)
        return data.map_partitions(labelled, meta=labelled(data._meta))
    tail = (len(names),) if len(names) > 1 else ()
    return data.map_blocks(
        partial(_predicted, predict, names, kind),
        chunks=(data.chunks[0], *zip(tail)),
        drop_axis=[] if tail else [1],
        meta=np.empty((0, *tail), kind),
    )


def _predicted(predict: Callable[[Any], Any], names: Sequence[str], kind: Any, rows: Any) -> Any:
    if len(rows):
        return predict(rows).astype(kind)
    return np.empty((0, len(names)) if len(names) > 1 else 0, kind)


def _labelled(predict: Callable[[Any], Any], names: Sequence[str], kind: Any, frame: Any) -> Any:
    import pandas as pd

    values = _predicted(predict, names, kind, frame)
    if len(names) > 1:
        return pd.DataFrame(values, frame.index, list(names))
    return pd.Series(values, frame.index, kind, "prediction")
