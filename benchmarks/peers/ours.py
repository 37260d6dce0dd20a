"""parsimon, through its public interface, on row-major arrays."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import parsimon
from benchmarks.peers.shared import Data, Task
from benchmarks.workers import run_command

PACKAGE = "parsimon"


def _fitting(data: Data, estimator: str, read: Callable, **options: Any) -> Task:
    kind = getattr(parsimon, estimator)
    if hasattr(data, "folds"):
        options |= {"cv": data.folds.astype(int), "select": "cv"}
    if getattr(data, "family", "gaussian") != "gaussian":
        options["family"] = data.family
    return {"default": lambda: kind(n_jobs=data.threads, **options).fit(data.X, data.y)}, read


def _penalized(data: Data, read: Callable, **options: Any) -> Task:
    if data.l1_ratio == 1:
        return _fitting(data, "Lasso", read, lam=data.lam, **options)
    return _fitting(data, "ElasticNet", read, lam=data.lam, l1_ratio=data.l1_ratio, **options)


def _read_path(model: Any) -> dict:
    coef, intercept = model.path_.coef, model.path_.intercept
    if not sparse.issparse(coef):
        return {"coef": coef, "intercept": intercept}
    support = np.unique(coef.nonzero()[1])
    return {"coef": coef[:, support].toarray(), "support": support, "intercept": intercept}


def _read_subsets(model: Any) -> dict:
    return {"which": model.path_.coef[1:] != 0}


def _read_lowest_error(model: Any) -> dict:
    return {"CV_error": model.path_.table["cv"].min()}


def path(data: Data) -> Task:
    return _penalized(data, _read_path, select="bic")


sparse_path = path


def group_path(data: Data) -> Task:
    labels = np.arange(data.X.shape[1]) // int(data.group_size)
    return _penalized(data, _read_path, select="bic", term_groups=labels, whole_terms=True)


def cv(data: Data) -> Task:
    def read(model: Any) -> dict:
        errors = model.path_.table["cv"]
        return {"cv": errors, "coef": [model.coef_], "intercept": [model.intercept_]}

    return _penalized(data, read)


def ridge(data: Data) -> Task:
    def read(model: Any) -> dict:
        return {"loo": model.path_.table["loo"]}

    return _fitting(data, "Ridge", read, lam=data.lam, select="loo")


def subsets(data: Data) -> Task:
    def read(model: Any) -> dict:
        return _read_subsets(model) | {"proven": model.path_.table["proven"].iloc[1:].sum()}

    return _fitting(data, "BestSubset", read)


def heuristic(data: Data) -> Task:
    return _fitting(data, "BestSubset", _read_subsets, max_size=int(data.count))


def stepwise(data: Data) -> Task:
    return _fitting(data, "Stepwise", lambda m: {"which": m.coef_ != 0}, direction=data.direction)


def stepwise_path(data: Data) -> Task:
    return _fitting(data, "Stepwise", _read_subsets, direction=data.direction, full_path=True)


def stepwise_table(data: Data) -> Task:
    frame = parsimon.read_table(data.file)
    model = parsimon.Stepwise("log(price) ~ .", missing="impute", n_jobs=data.threads)
    return {"default": lambda: model.fit(frame)}, lambda fitted: {"size": fitted.size_}


def components(data: Data) -> Task:
    def read(model: Any) -> dict:
        # PLS stops once it has reached least squares, which all later counts would equal.
        errors = model.path_.table["cv"].to_numpy()[1:]
        return {"cv": np.pad(errors, (0, int(data.count) - len(errors)), mode="edge")}

    return _fitting(data, data.method, read, max_components=int(data.count))


def fit(data: Data) -> Task:
    """A method with its defaults, tuned by cross-validation."""
    return _fitting(data, data.method, _read_lowest_error)


def compare(data: Data) -> Task:
    options = {"methods": data.methods.split()} if hasattr(data, "methods") else {}
    options |= {"cv": data.folds.astype(int), "n_jobs": data.threads}

    def read(comparison: Any) -> dict:
        error = comparison.table["error"]
        return {"OLS_error": error["ols"], "lasso_error": error["lasso"]}

    return {"default": lambda: parsimon.compare(data.X, data.y, **options)}, read


def cell(data: Data) -> Task:
    """One side of a cell of the grid, which makes its own data."""
    from benchmarks.grid.tables import CELLS  # Its imports would count in the memory figures.

    call, seed, scratch = getattr(CELLS[data.name], data.side), int(data.seed), Path(data.scratch)
    warm_up = call.bind(seed, True, scratch)
    return {"warm-up": warm_up, "call": call.bind(seed, bool(data.quick), scratch)}, dict


def command(data: Data) -> Task:
    def call() -> None:
        with tempfile.TemporaryDirectory() as cache:
            variables = {"NUMBA_CACHE_DIR": cache} if data.empty_cache else {}
            run_command(data.arguments.split(), **variables)

    return {"default": call}, lambda _: {}


def stream(data: Data) -> Task:
    """The whole command, with its peak memory. Needs Linux."""
    # The process reads its own peak: the one that a parent is told includes the parent's.
    script = (
        "import sys; from parsimon.cli.running import run; "
        "assert run(sys.argv[1:]) == 0; print(open('/proc/self/status').read())"
    )

    def call() -> float:
        arguments = [sys.executable, "-c", script, "compare", data.folder, "y"]
        output = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
        return int(output.rpartition("VmHWM:")[2].split()[0]) * 1024 / 1e9

    return {"default": call}, lambda peak: {"gigabytes": peak}


def read_csv(data: Data) -> Task:
    return {"default": lambda: parsimon.read_table(data.file)}, lambda table: {"rows": len(table)}
