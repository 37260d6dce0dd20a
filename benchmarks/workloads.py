"""The data of the cases. Each maker ends with `(seed, quick)`; quick data is tiny."""

import atexit
import io
import shutil
import tempfile
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, special

from benchmarks.checks import Columns
from benchmarks.exchange import Values
from benchmarks.workers import ROOT

EXAMPLES = ROOT / "examples" / "data"
AMES = ROOT.parent / "shared" / "reference" / "data" / "ames.csv"
PENALTIES, FOLDS = 100, 10


@dataclass(frozen=True)
class Shape:
    n: int
    p: int
    signals: int
    rho: float = 0.5
    equal: bool = False
    """Equal correlations, or else rho^|i-j|."""
    signal_to_noise: float = 3.0
    filled: float | None = None
    """The share of non-zeros, for sparse data."""

    def __str__(self) -> str:
        kind = f"{'equal' if self.equal else 'AR'} {self.rho}"
        return f"{self.n:,} x {self.p:,}, " + (f"{self.filled:.2%} filled" if self.filled else kind)

    def shrunk(self) -> "Shape":
        n, p = (min(self.n, 400), min(self.p, 20)) if self.n > self.p else (60, 150)
        return replace(self, n=n, p=p, signals=5, filled=self.filled and 0.2)


@lru_cache(maxsize=2)
def _draw(shape: Shape, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """X, and the mean of y."""
    random = np.random.default_rng(seed)
    n, p, rho = shape.n, shape.p, shape.rho
    if shape.filled:
        X = sparse.random_array(
            (n, p), density=shape.filled, format="csc", rng=random, data_sampler=random.normal
        )
    else:
        columns = random.standard_normal((p, n))
        if shape.equal:
            columns = np.sqrt(1 - rho) * columns + np.sqrt(rho) * random.standard_normal(n)
        else:
            for j in range(1, p):
                columns[j] = rho * columns[j - 1] + np.sqrt(1 - rho**2) * columns[j]
        X = np.ascontiguousarray(columns.T)
    coef, count = np.zeros(p), shape.signals
    sizes = random.choice([-1, 1], count) * random.uniform(0.5, 1.5, count)
    coef[random.choice(p, count, replace=False)] = sizes
    return X, X @ coef


def response(mean: np.ndarray, family: str, seed: int, signal_to_noise: float = 3.0) -> np.ndarray:
    random, spread = np.random.default_rng([seed, 1]), mean.std()
    if family == "binomial":
        return random.binomial(1, special.expit(2 * mean / spread)).astype(float)
    if family == "poisson":
        return random.poisson(np.exp(0.5 + 0.7 * mean / spread)).astype(float)
    return mean + random.normal(0, spread / np.sqrt(signal_to_noise), len(mean))


def simulated(shape: Shape, seed: int, quick: bool, **options: object) -> Values:
    """X and y, and `options`, of which `family` shapes y and `cv` asks for fold labels."""
    X, mean = _draw(shape.shrunk() if quick else shape, seed)
    data = {"X": X, "family": "gaussian"} | options
    data["y"] = response(mean, data["family"], seed, shape.signal_to_noise)
    if data.pop("cv", False):
        data["folds"] = _folds(len(mean), seed)
    return data


def _folds(n: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, 2]).permutation(n) % FOLDS


def penalized(
    shape: Shape, seed: int, quick: bool, l1_ratio: float = 1.0, group_size: int = 1, **options: str
) -> Values:
    """With the grid `lam`, from the smallest penalty that leaves every column out."""
    data = simulated(shape, seed, quick, l1_ratio=l1_ratio, group_size=group_size, **options)
    X, y = data["X"], data["y"]
    n, p = X.shape
    largest = Columns(X, group_size).dual_norm((X.T @ (y - y.mean()) / n)[None])[0] / l1_ratio
    return data | {"lam": largest * np.geomspace(1, 1e-4 if n > p else 1e-2, PENALTIES)}


def ridge(shape: Shape, seed: int, quick: bool) -> Values:
    data = simulated(shape, seed, quick)
    return data | {"lam": data["y"].std() * np.geomspace(1e3, 1e-3, PENALTIES)}


def up_to(count: int, shape: Shape, seed: int, quick: bool, **options: object) -> Values:
    """With the largest `count` of columns or components to try."""
    return simulated(shape, seed, quick, count=4 if quick else count, **options)


def diabetes(columns: int, seed: int, quick: bool) -> Values:
    table = pd.read_csv(EXAMPLES / "diabetes64.csv").to_numpy()
    return {"X": table[:, : 20 if quick else columns], "y": table[:, -1]}


def hitters(seed: int, quick: bool) -> Values:
    table = pd.get_dummies(pd.read_csv(EXAMPLES / "hitters.csv").dropna(), drop_first=True)
    y = table.pop("Salary").to_numpy()
    return {"X": table.to_numpy(float)[:, : 4 if quick else None], "y": y} | {
        "folds": _folds(len(y), seed)
    }


def college(seed: int, quick: bool) -> Values:
    table = pd.read_csv(EXAMPLES / "college.csv")[: 200 if quick else None]
    return {"y": table.pop("Grad.Rate").to_numpy(float), "X": table}


def factors(seed: int, quick: bool) -> Values:
    """Four numbers, and factors as text with 2, 3, 5, 8, 14 or 40 levels. Half have an effect."""
    random, n = np.random.default_rng(seed), 400 if quick else 6_000
    table = pd.DataFrame(random.normal(size=(n, 4))).add_prefix("x")
    mean = (table["x0"] - table["x1"]).to_numpy()
    for number, levels in enumerate((2, 3, 5, 8) if quick else (2, 3, 5, 8, 14, 40) * 2):
        codes = random.integers(levels, size=n)
        table[f"f{number}"] = [f"level{code}" for code in codes]
        if number < (2 if quick else 6):
            mean = mean + random.normal(size=levels)[codes]
    return {"X": table, "y": response(mean, "gaussian", seed)}


def ames(seed: int, quick: bool) -> Values:
    return {"file": AMES.read_bytes()}


def command(arguments: str, seed: int, quick: bool, empty_cache: bool = False) -> Values:
    return {"arguments": arguments, "empty_cache": empty_cache and not quick}


def large_csv(seed: int, quick: bool) -> Values:
    """1 GB: a block of decimals, integers and labels, repeated."""
    random, rows = np.random.default_rng(seed), 1_000 if quick else 50_000
    frame = pd.DataFrame(random.normal(size=(rows, 16)).round(6)).add_prefix("x")
    frame["count"], frame["year"] = random.poisson(20, rows), random.integers(1990, 2030, rows)
    frame["region"] = random.choice(["north", "south", "east", "west"], rows)
    frame["grade"] = random.choice(list("ABCDEG"), rows)
    frame.to_csv(buffer := io.BytesIO(), index=False)
    header, block = buffer.getvalue().split(b"\n", 1)
    return {"file": b"".join([header, b"\n", *[block] * (1 if quick else 10**9 // len(block))])}


def parquet_folder(files: int, seed: int, quick: bool) -> Values:
    """Links to one file of 500,000 rows and 50 predictors, so every reader finds it in memory."""
    data = simulated(Shape(500_000, 50, 10), seed, quick)
    folder = Path(tempfile.mkdtemp(prefix="parsimon-benchmark-"))
    atexit.register(shutil.rmtree, folder)
    frame = pd.DataFrame(data["X"]).add_prefix("x").assign(y=data["y"])
    frame.to_parquet(folder / "0.parquet", row_group_size=125_000, use_dictionary=False)
    for number in range(1, files):
        (folder / f"{number}.parquet").hardlink_to(folder / "0.parquet")
    return {"folder": str(folder)}
