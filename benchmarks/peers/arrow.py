from pyarrow import csv

from benchmarks.peers.shared import Data, Task

PACKAGE = "pyarrow"


def read_csv(data: Data) -> Task:
    return {"default": lambda: csv.read_csv(data.file)}, lambda table: {"rows": len(table)}
