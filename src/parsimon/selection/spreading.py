"""Folds and resamples on threads or, if the user has chosen a joblib back end, on its workers."""

import io
import pickle
import sys
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from parsimon.run import Run
from parsimon.threads import one_blas_thread, parallel_map

Result = TypeVar("Result")

_on_worker = ContextVar("on_worker", default=False)


def spread(work: Callable[[int], Result], count: int, jobs: int) -> list[Result]:
    """`work` for each number below `count`. It may run in another process, so it must not write."""
    if count < 2 or not _has_workers():
        return parallel_map(work, range(count), jobs)
    from joblib import Parallel, delayed, effective_n_jobs

    # As an array it is pickled once, and joblib sends it once to each worker.
    packed = np.frombuffer(_pickled(work), np.uint8)
    parallel = Parallel() if effective_n_jobs(None) > 1 else Parallel(-1)
    return parallel(delayed(_call)(packed, number) for number in range(count))


def _has_workers() -> bool:
    """Whether a back end with processes was chosen. It cannot be unless joblib is loaded."""
    if "joblib" not in sys.modules or _on_worker.get():
        return False
    from joblib.parallel import LokyBackend, get_active_backend

    backend, jobs = get_active_backend()
    if getattr(backend, "uses_threads", False) or backend.nesting_level or jobs == 1:
        return False
    return jobs is not None or not isinstance(backend, LokyBackend)


def _pickled(work: Any) -> bytes:
    import cloudpickle  # type: ignore[import-untyped]

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, type(threading.Lock())):
                return threading.Lock, ()
            if isinstance(item, Run):
                # Each machine has a monotonic clock of its own.
                began = time.time() - (time.monotonic() - item.started)
                return _resumed, (item.jobs, item.in_fold, item.share, began)
            return super().reducer_override(item)

    file = io.BytesIO()
    Pickler(file).dump(work)
    return file.getvalue()


def _resumed(jobs: int, in_fold: bool, share: float, began: float) -> Run:
    return Run(jobs, in_fold, share, time.monotonic() - (time.time() - began))


def _call(packed: Any, number: int) -> Any:
    token = _on_worker.set(True)
    try:
        with one_blas_thread():
            return pickle.loads(packed)(number)
    finally:
        _on_worker.reset(token)
