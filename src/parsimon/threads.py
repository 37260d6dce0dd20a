"""Running work side by side without BLAS threads fighting ours."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_lock = threading.Lock()
_single_threaded: list[Any] = []  # One entry for each caller that wants one BLAS thread.
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


def count_jobs(n_jobs: int | None) -> int:
    """The threads to use: every core for None, and all but `-n_jobs - 1` if negative."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (n_jobs or -1))


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def one_blas_thread(wanted: bool = True) -> Iterator[None]:
    """Limit BLAS to one thread. The limit is global, so the last caller to leave lifts it."""
    if not wanted:
        yield
        return
    with _lock:
        libraries = [] if _single_threaded else _blas_libraries()
        _single_threaded.append([(library, library.get_num_threads()) for library in libraries])
        for library in libraries:
            library.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            for library, count in _single_threaded.pop():
                library.set_num_threads(count)


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> list[Result]:
    """Apply `function` on up to `jobs` threads. An error or Ctrl-C stops the other calls."""
    if jobs <= 1 or len(items) <= 1:
        return [function(item) for item in items]
    abandoned = threading.Event()
    context = copy_context()
    context.run(_abandoned.set, (*_abandoned.get(), abandoned))
    with one_blas_thread(), ThreadPoolExecutor(min(jobs, len(items))) as pool:
        try:
            calls = [pool.submit(context.copy().run, function, item) for item in items]
            pending = set(calls)
            while pending:  # A wait with no end can sleep through Ctrl-C.
                done, pending = wait(pending, 0.1, FIRST_EXCEPTION)
                for call in filter(done.__contains__, calls):
                    call.result()
            return [call.result() for call in calls]
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The items, each made on another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def in_order(work: Callable[[Item], Result], items: Iterator[Item], jobs: int) -> Iterator[Result]:
    """`map` on threads, with at most `jobs` items waiting. `Executor.map` would take them all."""
    if jobs == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(jobs) as pool:
        calls: deque[Future[Result]] = deque()
        for item in items:
            calls.append(pool.submit(work, item))
            if len(calls) > jobs:
                yield calls.popleft().result()
        yield from (call.result() for call in calls)


def checkpoint() -> None:
    """Call between slices of long work: only the main thread sees Ctrl-C by itself."""
    if any(event.is_set() for event in _abandoned.get()):
        raise KeyboardInterrupt


def spans(length: int, count: int) -> list[slice]:
    """`count` consecutive slices of nearly equal length."""
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
