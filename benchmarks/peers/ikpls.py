from functools import partial

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS as FastPLS
from ikpls.numpy import PLS

from benchmarks.peers.shared import Data, Task

PACKAGE = "ikpls"


def _squared_errors(y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return ((predictions - y) ** 2).sum(axis=(1, 2))


def components(data: Data) -> Task:
    X, y, count, folds = data.X, data.y, int(data.count), data.folds.astype(int)

    def call(validator: type, algorithm: int) -> np.ndarray:
        errors = validator(algorithm, scale_Y=False).cross_validate(
            X, y, count, folds, _squared_errors, n_jobs=data.jobs, verbose=0
        )
        cv = sum(errors.values()) / len(y)
        PLS(algorithm, scale_Y=False).fit(X, y, cv.argmin() + 1)
        return cv

    # Algorithm 2 forms X'X, which only pays on tall data.
    algorithms = (2, 1) if len(X) > X.shape[1] else (1,)
    calls = {
        f"algorithm {algorithm}{label}": partial(call, validator, algorithm)
        for algorithm in algorithms
        for label, validator in ((", fast CV", FastPLS), ("", PLS))
    }
    return calls, lambda cv: {"cv": cv}
