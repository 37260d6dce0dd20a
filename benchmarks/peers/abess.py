import numpy as np
from abess import LinearRegression

from benchmarks.peers.shared import Data, Task

PACKAGE = "abess"


def heuristic(data: Data) -> Task:
    X, count = np.asfortranarray(data.X), int(data.count)

    def fit(largest: int, **options: str) -> LinearRegression:
        sizes = range(1, largest + 1)
        return LinearRegression(support_size=sizes, thread=data.threads, **options).fit(X, data.y)

    def read(_: LinearRegression) -> dict:
        # It keeps one model of its path, so each size is read from a path that ends there.
        return {"which": [fit(size, ic_type="loss").coef_ != 0 for size in range(1, count + 1)]}

    return {"default": lambda: fit(count)}, read
