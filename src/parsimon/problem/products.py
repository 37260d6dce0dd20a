"""Adding up `block.T @ block` in place.

NumPy would return a new, symmetrized matrix for each block, and SciPy's wrapper holds the
interpreter's lock. So this calls the BLAS routine that SciPy exports for compiled code.
"""

from ctypes import byref, c_double, c_int

import numpy as np

from parsimon.arrays import Floats
from parsimon.kernels.compiler import blas_routine

_dsyrk = blas_routine("dsyrk", 10)


def add_products(lower: Floats, block: Floats, sign: float = 1.0) -> None:
    """Add `sign * block.T @ block` to the lower triangle of a C-ordered matrix."""
    rows, width = block.shape
    down, along = (stride // 8 for stride in block.strides)
    by_row = block.flags.c_contiguous
    assert by_row or ((down == 1 or rows == 1) and along >= rows)
    assert block.dtype == lower.dtype == np.float64
    assert (lower.shape, lower.flags.c_contiguous) == ((width, width), True)
    if rows and width:
        order, leading = c_int(width), c_int(width if by_row else along)
        _dsyrk(
            b"U",
            b"N" if by_row else b"T",
            byref(order),
            byref(c_int(rows)),
            byref(c_double(sign)),
            block.ctypes.data,
            byref(leading),
            byref(c_double(1.0)),
            lower.ctypes.data,
            byref(order),
        )
