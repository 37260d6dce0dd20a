"""Workbooks and Parquet files."""

import io
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from parsimon.data.files import read_batches, read_table
from parsimon.errors import DataError
from tests.support import EXAMPLES, table


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return io.BytesIO(saved.getvalue())


def stored(**columns):
    saved = io.BytesIO()
    parquet.write_table(pa.table(columns), saved)
    return io.BytesIO(saved.getvalue())


@pytest.mark.parametrize("save", ["to_excel", "to_parquet"])
def test_every_format_gives_the_same_frame(tmp_path, save):
    path = tmp_path / "hitters.xlsx"  # The content decides, not the name.
    getattr(table("hitters.csv"), save)(path, index=False)
    expected = read_table(EXAMPLES / "hitters.csv")
    pd.testing.assert_frame_equal(read_table(path), expected, check_exact=True)
    pd.testing.assert_frame_equal(pd.concat(read_batches(path)), expected, check_exact=True)


def test_a_sheet_as_people_type_it():
    rows = [
        ["Sales"],
        [],
        [None, "price", "day", "ok", 2024, "region"],
        [None, 1.234, date(2024, 3, 4), True, 1, "North"],
        [],
        [None, "2,5", datetime(2024, 3, 5, 6), False, "n/a", "north "],
        [None, 3, "31/03/2024", True, 3, "North"],
        [None, "Total", None, None, 4],
    ]
    frame = read_table(workbook(Data=rows))
    assert frame.fillna(-1).to_dict("list") == {
        "price": [1.234, 2.5, 3],
        "day": [datetime(2024, 3, 4), datetime(2024, 3, 5, 6), datetime(2024, 3, 31)],
        "ok": [True, False, True],
        "2024": [1, -1, 3],
        "region": ["North"] * 3,
    }


def test_choosing_a_sheet():
    sheets = {"Cover": [["Read me"]], "A": [["x", "y"], [1, 2]], "B": [["x", "y"], [3, 4]]}
    first = read_table(workbook(**sheets))
    assert first["x"][0] == 1
    assert "--sheet" in first.attrs["notes"][0]
    for sheet in ("B", 3, "3"):
        assert read_table(workbook(**sheets), sheet=sheet)["x"][0] == 3
    with pytest.raises(DataError, match=r"no sheet 'C'.*'Cover', 'A', 'B'"):
        read_table(workbook(**sheets), sheet="C")
    with pytest.raises(DataError, match="not a workbook"):
        read_table(EXAMPLES / "hitters.csv", sheet="A")


def test_errors_name_the_row():
    with pytest.raises(DataError, match="column 'x', row 5: 'oops'"):
        read_table(workbook(A=[["x", "y"], [1, 2], [], [2, 3], ["oops", 4]]))
    with pytest.raises(DataError, match="column 'x', row 3: 'oops'"):
        read_table(stored(x=["1", "2", "oops"]))


def test_empty_and_damaged_files():
    for source, message in [
        (workbook(A=[]), "empty"),
        (workbook(A=[["x", "y"]]), "no rows"),
        (io.BytesIO(workbook(A=[["x"], [1]]).read()[:900]), "cannot be unpacked"),
        (io.BytesIO(b"\xd0\xcf\x11\xe0" + bytes(600)), "cannot be opened"),
        (stored(x=pa.array([], pa.int8())), "no rows"),
        (io.BytesIO(stored(x=[1, 2]).read()[:-9]), "cannot be read as Parquet"),
    ]:
        with pytest.raises(DataError, match=message):
            read_table(source)


def test_parquet_types():
    frame = read_table(
        stored(
            small=pa.array([1, None], pa.int8()),
            money=[Decimal("0.1"), Decimal("1234567.891")],
            day=[date(2024, 1, 31), None],
            zoned=pa.array([0, 3600], pa.timestamp("s", "Asia/Tokyo")),
            ok=[True, None],
            written=["1.5", "?"],
            code=[2**60 + 1, 7],
        ),
        text=["code"],
    )
    np.testing.assert_array_equal(frame[["small", "written"]], [[1, 1.5], [np.nan, np.nan]])
    assert list(frame["money"]) == [0.1, 1234567.891]
    assert frame["day"][0] == datetime(2024, 1, 31)
    assert frame["zoned"][1] == datetime(1970, 1, 1, 1)
    assert frame["ok"].dtype == "boolean"
    assert frame["code"][0] == str(2**60 + 1)


def test_parquet_keeps_declared_levels_and_row_names(tmp_path):
    levels = pd.Categorical(["1", "3", None], categories=["3", "2", "1"])
    pd.DataFrame({"k": levels}, index=["a", "b", "c"]).to_parquet(tmp_path / "t")
    frame = read_table(tmp_path / "t")
    assert list(frame["k"].cat.categories) == ["3", "2", "1"]
    assert list(frame["k"].cat.codes) == [2, 0, -1]
    assert list(frame.index) == ["a", "b", "c"]


def test_nested_columns_must_be_left_out():
    with pytest.raises(DataError, match="--drop tags"):
        read_table(stored(x=[1], tags=[["a"]]))
    assert list(read_table(stored(x=[1], tags=[["a"]]), drop=["tags"])) == ["x"]


@pytest.mark.parametrize("name", ["sales.xls", "sales.ods"])
def test_other_kinds_of_workbook(name):
    frame = read_table(Path(__file__).parent / "workbooks" / name)
    assert frame.fillna(-1).to_dict("list") == {
        "price": [1.234, 2.5, -1],
        "day": [datetime(2024, 3, day) for day in (4, 5, 31)],
        "ok": [True, False, True],
        "region": ["Süd", "None", "Süd"],
    }


def test_a_workbooks_durations_are_not_levels():
    durations = [timedelta(hours=hours) for hours in (2, 30, 7.5)]
    frame = read_table(workbook(times=[["took", "y"], *([each, 1] for each in durations)]))
    assert frame["took"].tolist() == durations
