"""Data and R's stored answers, for all tests."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "data"
REFERENCE = ROOT / "tests" / "reference"


def shared_file(relative):
    """A file that may not be redistributed; the test is skipped where it is absent."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"{relative} is not distributed with the project")
    return path


def data_file(name):
    path = EXAMPLES / name
    return path if path.exists() else shared_file(f"reference/data/{name}")


def table(name):
    """Read with pandas, which before version 3 parses the last digit only on request."""
    exact = {"float_precision": "round_trip"} if pd.__version__ < "3" else {}
    return pd.read_csv(data_file(name), keep_default_na=False, na_values=["NA"], **exact)


def answer(case):
    return json.loads((REFERENCE / f"{case}.json").read_text())


def cases(pattern):
    return sorted(path.stem for path in REFERENCE.glob(f"{pattern}.json"))


def complete_rows(stored):
    """The rows that R used for a stored answer."""
    return table(stored["data"]).dropna().reset_index(drop=True)


def simulate(n, p, *, correlation=0.5, signals=5, noise=1.0, seed=0):
    """Equally correlated Gaussian columns, of which the first few drive y."""
    random = np.random.default_rng(seed)
    common = np.sqrt(correlation) * random.normal(size=(n, 1))
    X = common + np.sqrt(1 - correlation) * random.normal(size=(n, p))
    coef = np.zeros(p)
    count = min(signals, p)
    coef[:count] = random.choice([-1, 1], count) * random.uniform(0.5, 1.5, count)
    return X, 2 + X @ coef + noise * random.normal(size=n)
