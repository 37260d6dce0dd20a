import json
import unicodedata

import numpy as np
import pandas as pd
import pytest

from parsimon.data.files import read_table
from parsimon.report.describe import describe
from tests.support import EXAMPLES

STATISTICS = ("min", "q1", "median", "mean", "q3", "max")


def columns(frame):
    return {column["name"]: column for column in describe(frame).to_dict()["columns"]}


def trouble(frame):
    return [(item["kind"], item["columns"]) for item in describe(frame).to_dict()["trouble"]]


def noise(rows, width):
    values = np.random.default_rng(0).normal(size=(rows, width))
    return pd.DataFrame(values, columns=[f"x{column}" for column in range(width)])


def test_hitters_as_r_summarizes_it():
    frame = read_table(EXAMPLES / "hitters.csv")
    found = columns(frame)
    assert [found["Salary"][key] for key in STATISTICS] == pytest.approx(
        [67.5, 190, 425, 535.925882129278, 750, 2460], rel=1e-13
    )
    assert [found["AtBat"][key] for key in ("q1", "median", "q3")] == [255.25, 379.5, 512]
    assert found["Salary"]["missing"] == 59
    assert found["League"]["levels"] == {"A": 175, "N": 147}
    assert str(describe(frame)).startswith("322 rows (263 complete), 20 columns\n- Text in utf-8")


@pytest.mark.parametrize("rows", range(1, 9))
def test_quartiles_of_few_values(rows):
    frame = noise(rows, 1)
    found = [columns(frame)["x0"][key] for key in ("min", "q1", "median", "q3", "max")]
    assert found == pytest.approx(np.percentile(frame["x0"], [0, 25, 50, 75, 100]), rel=1e-13)


def test_dates():
    found = columns(pd.DataFrame({"day": pd.to_datetime(["2024-01-01", None, "2024-01-03"])}))[
        "day"
    ]
    assert (found["type"], found["missing"]) == ("date", 1)
    assert (found["q1"], found["median"]) == ("2024-01-01T12:00:00", "2024-01-02")


def test_each_kind_of_trouble():
    frame = noise(200, 5)
    assert trouble(frame) == []
    frame = frame.assign(
        one=1.0,
        name=[f"n{row}" for row in range(200)],
        row=range(1, 201),
        gaps=frame["x0"].where(frame["x0"] > 1),
        none=np.nan,
        ratio=[np.inf, *range(199)],
        copy=frame["x0"],
        side=["l", "r"] * 100,
        hand=["left", "right"] * 100,
        close=1e9 - 3 * frame["x1"] + 0.1 * frame["x2"],
    )
    assert trouble(frame) == [
        ("constant", ["one"]),
        ("identifier", ["name", "row"]),
        ("mostly_missing", ["gaps"]),
        ("empty", ["none"]),
        ("infinite", ["ratio"]),
        ("duplicate", ["x0", "copy"]),
        ("duplicate", ["side", "hand"]),
        ("collinear", ["x1", "close"]),
        ("combination", ["x2"]),
    ]


def test_scattered_gaps_that_cost_many_rows():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("abc"))
    frame.loc[:3, "a"] = frame.loc[4:9, "b"] = np.nan
    assert not describe(frame).trouble
    frame.loc[10, "b"] = np.nan
    (found,) = describe(frame).trouble
    assert (found.kind, found.columns) == ("incomplete", ["b", "a"])
    assert "11 of 40 rows" in found.message


def test_a_sum_of_columns_is_found_despite_gaps():
    frame = noise(200, 4)
    frame["sum"] = frame["x0"] + frame["x1"]
    frame.loc[:30, "x0"] = np.nan
    assert trouble(frame) == [("combination", ["x0", "x1", "sum"])]


def test_a_close_pair_among_thousands_of_columns():
    frame = noise(100, 3000)
    frame["x2900"] = -5 * frame["x7"] + 0.3 * frame["x2900"]
    assert trouble(frame) == [("collinear", ["x7", "x2900"])]
    assert len(str(describe(frame)).splitlines()) < 250


def test_awkward_frames_fit_80_columns_and_json():
    frame = pd.DataFrame(
        {
            "\x1b[31mred\n" + "long" * 30: [-1.23456e-300, 1.7e308, 1.6e308, np.nan],
            "東京" * 40: ["\x07\u202e" + "語" * 50, "b", "b", None],
            "都" * 60: [1, 1, 1, 1],
            3: pd.array([1, None, 3, 4], dtype="Int64"),
            "wait": pd.to_timedelta([1, 2, 3, 4], unit="D"),
            "zoned": pd.date_range("2024-01-01", periods=4, tz="UTC"),
            "ok": pd.array([True, None, False, True], dtype="boolean"),
            "kind": pd.Categorical(["a", "b", "a", "a"], categories=["c", "b", "a"]),
        }
    )
    frame.attrs["notes"] = ["Skipped \x1b]0;title\x07"]
    for part in (frame, frame[:1], frame[:0], frame[[]]):
        description = describe(part)
        json.dumps(description.to_dict(), allow_nan=False)
        for line in str(description).split("\n"):
            assert line.isprintable()
            assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= 80
