"""The decorators for every kernel, so that all are compiled alike."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    decorate = partial(njit, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, decorate(cache=True)(function))
    except RuntimeError:  # No writable cache folder: compile in each process instead.
        return cast(Function, decorate()(function))


def kernel(function: Function) -> Function:
    """Compile with reordered sums, which lets loops vectorize; NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract"})


def strict_kernel(function: Function) -> Function:
    """Compile with every operation rounded as written, as error-free arithmetic needs."""
    return _compile(function, fastmath=False)


def on_first_compile(callback: Callable[[], None]) -> None:
    """Call back once, when a kernel is about to be compiled rather than loaded from the cache."""
    pending = [callback]

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Listener())
