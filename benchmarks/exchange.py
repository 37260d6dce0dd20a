"""Named values as files in a folder, in forms that Python and R both read without parsing.

An array is row-major doubles in `name.ROWSxCOLUMNS.bin`, a string is `name.txt`, and bytes are
`name.csv`, which is loaded as its path.
"""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

Values = dict[str, Any]


def save(folder: Path, values: Values) -> None:
    folder.mkdir(exist_ok=True)
    for name, value in values.items():
        if sparse.issparse(value):
            parts = ("data", "indices", "indptr", "shape")
            save(folder, {f"sparse_{part}": getattr(value, part) for part in parts})
        elif isinstance(value, str):
            (folder / f"{name}.txt").write_text(value + "\n")
        elif isinstance(value, bytes):
            (folder / f"{name}.csv").write_bytes(value)
        else:
            array = np.asarray(value, dtype=float)
            array.tofile(folder / f"{name}.{'x'.join(map(str, array.shape))}.bin")


def load(folder: Path) -> Values:
    values = {file.name.split(".")[0]: _read(file) for file in folder.iterdir()}
    if "sparse_data" in values:
        indices, starts, shape = (
            values.pop(f"sparse_{part}").astype(np.int32) for part in ("indices", "indptr", "shape")
        )
        values["X"] = sparse.csc_matrix((values.pop("sparse_data"), indices, starts), tuple(shape))
    return values


def _read(file: Path) -> Any:
    if file.suffix == ".txt":
        return file.read_text().strip()
    if file.suffix == ".csv":
        return file
    shape = file.name.split(".")[1]
    array = np.fromfile(file)
    return array.reshape([int(size) for size in shape.split("x")]) if shape else array.item()
