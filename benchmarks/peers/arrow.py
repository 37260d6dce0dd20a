from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from pyarrow import csv, parquet
from threadpoolctl import threadpool_limits

from benchmarks.peers.shared import Data, Task

PACKAGE = "pyarrow"


def read_csv(data: Data) -> Task:
    return {"default": lambda: csv.read_csv(data.file)}, lambda table: {"rows": len(table)}


def stream(data: Data) -> Task:
    """The least that any streamed fit must do: read the files and form X'X."""

    def products(path: Path) -> np.ndarray:
        total = 0.0
        for batch in parquet.ParquetFile(path).iter_batches(16_384, use_threads=False):
            columns = np.array([column.to_numpy() for column in batch.columns])
            total = total + columns @ columns.T
        return total

    def call() -> np.ndarray:
        with threadpool_limits(1), ThreadPoolExecutor(data.threads) as pool:
            return sum(pool.map(products, Path(data.folder).iterdir()))

    return {"a file to each thread": call}, lambda _: {}
