"""The decorators for every kernel, so that all are compiled alike."""

import re
import zlib
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_void_p
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.core import event
from numba.extending import get_cython_function_address

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _revision(name: str) -> int:
    """A checksum of a file of kernels and of those that it imports."""
    source = Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
    imported = re.findall(r"^from parsimon\.kernels\.(\w+)", source, re.MULTILINE)
    return zlib.crc32(f"{source}{[*map(_revision, imported)]}".encode())


def _compile(function: Function, **options: Any) -> Function:
    # Numba's cache misses changes to the other files that a kernel uses, but it does go by name.
    function.__qualname__ += f"_{_revision(function.__module__.rpartition('.')[2]):x}"
    decorate = partial(njit, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, decorate(cache=True)(function))
    except RuntimeError:  # No writable cache folder: compile in each process instead.
        return cast(Function, decorate()(function))


def kernel(function: Function) -> Function:
    """Compile with reordered sums, which lets loops vectorize; NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract"})


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no array, and so need not count references to those that it is given."""
    return _compile(function, fastmath={"reassoc", "contract"}, _nrt=False)


def strict_kernel(function: Function) -> Function:
    """Compile with every operation rounded as written, as error-free arithmetic needs."""
    return _compile(function, fastmath=False)


def routine(function: Function) -> Function:
    """Compile a part of a kernel, with no entry from Python.

    It counts no references, so it can neither make nor return an array.
    """
    lean = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    compiled = njit(fastmath={"reassoc", "contract"}, error_model="numpy", **lean)(function)
    # Left alone, Numba compiles it again for each constant that it is called with.
    typed = compiled.get_call_template
    compiled.get_call_template = lambda given, named: typed([*map(types.unliteral, given)], named)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a scalar formula into the loops that use it, with its order of operations kept."""
    options = {"fastmath": {"contract"}, "error_model": "numpy", "forceinline": True}
    return cast(Function, njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)(function))


def blas_routine(name: str, arguments: int) -> Any:
    """A BLAS routine of SciPy's, which takes pointers and releases the interpreter's lock."""
    address = get_cython_function_address("scipy.linalg.cython_blas", name)
    return CFUNCTYPE(None, *[c_void_p] * arguments)(address)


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
