"""Tables, their partitions, and what it means for two fits to be the same."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from tests.support import simulate


def numbers(n=900, p=5, seed=0):
    X, y = simulate(n, p, signals=3, seed=seed)
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(p)]).assign(y=y)


def untidy(n=900):
    """Gaps, zero weights, and levels that lie in one row: the reference, and one at the end."""
    random, frame = np.random.default_rng(1), numbers(n)
    frame["kind"] = random.choice(["b", "c", "d"], n)
    frame["flag"] = random.random(n) < 0.4
    frame["w"] = random.choice([0, 0.5, 1, 3], n, p=[0.04, 0.32, 0.32, 0.32])
    frame["y"] += (frame.kind == "c") * (1 + frame.x0) + frame.flag
    frame.loc[[40, n - 2], "kind"], frame.loc[[40, n - 2], "w"] = ["a", "z"], 2.0
    frame.loc[100:130, "x1"], frame.loc[125:135, "y"], frame.loc[300:303, "kind"] = (
        np.nan,
        np.nan,
        None,
    )
    return frame


def cut(frame, edges=(3, 3, 105, 120, 500)):
    """Uneven pieces; one is empty, and in `untidy` one has no complete row."""
    return [frame.iloc[a:b] for a, b in pairwise([0, *edges, len(frame)])]


def write(folder, pieces, kind="parquet"):
    for number, piece in enumerate(pieces):
        getattr(piece, f"to_{kind}")(folder / f"part.{number * 4}.{kind}", index=False)
    return folder


def assert_same(found, expected):
    assert found.feature_names_ == expected.feature_names_
    assert found.selected_ == expected.selected_
    assert found.coef_ == pytest.approx(expected.coef_, rel=1e-9, abs=1e-11)
    assert found.intercept_ == pytest.approx(expected.intercept_, rel=1e-9, abs=1e-11)
    tables = (fit.path_.table.drop(columns="gap", errors="ignore") for fit in (found, expected))
    pd.testing.assert_frame_equal(*tables, rtol=1e-9, atol=1e-11)
