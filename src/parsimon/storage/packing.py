"""Arrays and numbers that JSON lacks, as tagged objects that come back bit for bit."""

import base64
import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parsimon.arrays import require_memory

_TYPES = [np.dtype(code).name for code in "?bhiqBHIQfd"]


def pack(value: Any) -> Any:
    """Nested mappings, sequences, arrays and numbers as strict JSON values."""
    if isinstance(value, np.ndarray):
        return _pack_array(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        packed = {key: pack(item) for key, item in value.items()}
        # A key can be a column's name, which must not pass for a tag.
        return {"$mapping": packed} if any(key.startswith("$") for key in packed) else packed
    if isinstance(value, list | tuple):
        return [pack(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"$number": str(value)}
    return value


def unpack(value: Any) -> Any:
    """What `pack` was given, with lists for tuples."""
    if isinstance(value, list):
        return [unpack(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return _unpack_array(value)
    if "$number" in value:
        return float(value["$number"])
    return {key: unpack(item) for key, item in dict(value.get("$mapping", value)).items()}


def _pack_array(array: NDArray[Any]) -> dict[str, Any]:
    """The order is kept because BLAS rounds differently for the two. Zeros deflate to nothing."""
    if array.dtype.name not in _TYPES:
        raise TypeError(f"An array of {array.dtype} cannot be saved.")
    by_columns = not array.flags.c_contiguous and array.strides[0] < array.strides[-1]
    little = array.astype(array.dtype.newbyteorder("<"), copy=False)
    content = zlib.compress(little.tobytes("F" if by_columns else "C"), level=3)
    return {
        "$array": array.dtype.name,
        "shape": list(array.shape),
        "order": "F" if by_columns else "C",
        "data": base64.b64encode(content).decode("ascii"),
    }


def _unpack_array(record: dict[str, Any]) -> NDArray[Any]:
    kind, shape, order = record["$array"], record["shape"], record["order"]
    if kind not in _TYPES or order not in ("C", "F"):
        raise ValueError("an array is of an unknown type")
    if type(shape) is not list or not all(type(side) is int and side >= 0 for side in shape):
        raise ValueError("an array has no valid shape")
    dtype, count = np.dtype(kind), math.prod(shape)
    require_memory(count, "an array in it", "Load it on a larger machine.")
    stream, size = zlib.decompressobj(), count * dtype.itemsize
    try:  # Never inflated beyond the stated size, whatever the data holds.
        content = stream.decompress(base64.b64decode(record["data"], validate=True), size + 1)
    except zlib.error:
        raise ValueError("an array cannot be inflated") from None
    if len(content) != size or not stream.eof:
        raise ValueError("an array does not fill its shape")
    flat = np.frombuffer(content, dtype.newbyteorder("<")).astype(dtype)
    return flat.reshape(shape, order=order)
