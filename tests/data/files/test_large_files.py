"""Files longer than the sample: late surprises, batches, and the number of passes."""

import numpy as np
import pandas as pd
import pytest
from pyarrow import csv

from parsimon.data.files import delimited, parquet, read_batches, read_table
from parsimon.errors import DataError

ROWS = 60_000
PADDING = "p" * 20


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 1 << 18)
    monkeypatch.setattr(parquet, "BATCH_BYTES", 1 << 18)


def written(tmp_path, last, usual=str, separator=","):
    lines = [f"{usual(row)}{separator}{PADDING}{separator}{row}" for row in range(ROWS)]
    lines = [separator.join("xkn"), *lines, *(f"{c}{separator}q{separator}1" for c in last)]
    path = tmp_path / "long.csv"
    path.write_bytes("\n".join(lines).encode(errors="surrogateescape"))
    return path


def read(path, **options):
    frame, batches = read_table(path, **options), list(read_batches(path, **options))
    assert len(batches) > 1
    assert all(batch.dtypes.equals(frame.dtypes) for batch in batches)
    assert all(batch.attrs == frame.attrs for batch in batches)
    pd.testing.assert_frame_equal(pd.concat(batches), frame, check_exact=True)
    return frame


@pytest.mark.parametrize(("cell", "value"), [("2.5", 2.5), ("?", np.nan), ('"1,200.5"', 1200.5)])
def test_a_late_cell_in_a_column_of_whole_numbers(tmp_path, cell, value):
    np.testing.assert_array_equal(read(written(tmp_path, [cell]))["x"], [*range(ROWS), value])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("12..5", f"column 'x', line {ROWS + 2}: '12..5'"),
        ("1,2", f"line {ROWS + 2} has 4 fields"),
        ("\udce9", "not all of it is utf-8"),
        ("\udce9,", "not all of it is utf-8"),
    ],
)
def test_a_late_fault_is_named(tmp_path, cell, message):
    path = written(tmp_path, [cell])
    with pytest.raises(DataError, match=message):
        read_table(path)
    with pytest.raises(DataError, match=message):
        list(read_batches(path))


def test_late_evidence_settles_early_rows(tmp_path):
    dates = read(written(tmp_path, ["25/12/2026"], lambda row: "03/04/2026"))
    assert dates["x"][0] == pd.Timestamp("2026-04-03")
    assert read(written(tmp_path, ["0,5"], lambda row: "1.234", ";"))["x"][0] == 1234
    assert read(written(tmp_path, ["a"], lambda row: ""))["x"][ROWS] == "a"
    assert read(written(tmp_path, [""], lambda row: "true"))["x"].dtype == "boolean"
    spelt = read(written(tmp_path, ["b"], lambda row: "north" if row < 25_000 else "North"))
    assert set(spelt["x"]) == {"North", "b"}


def test_many_distinct_values(tmp_path):
    money = read(written(tmp_path, ["($2)"], lambda row: f'"${row * 1.25:,.2f}"'))
    assert list(money["x"]) == [row * 1.25 for row in range(ROWS)] + [-2]
    names = read(written(tmp_path, [" last ", "NA"], lambda row: f"id{row}"))["x"]
    assert names[ROWS] == "last"
    assert names.isna().sum() == 1


def test_line_breaks_in_cells_that_the_sample_lacks(tmp_path):
    path = written(tmp_path, [], lambda row: "a" if row < 20_000 else '"b\nc\nd\ne\nf\ng\nh"')
    assert list(read(path)["n"]) == list(range(ROWS))


def test_a_clean_file_is_parsed_once_with_its_types(tmp_path, monkeypatch):
    calls, original = [], csv.read_csv
    monkeypatch.setattr(csv, "read_csv", lambda *args: calls.append(args) or original(*args))
    monkeypatch.setattr(csv, "open_csv", None)
    read_table(written(tmp_path, ["NA", "0.5"]))
    ((_, reading, parsing, converting),) = calls
    assert list(map(str, converting.column_types.values())).count("double") == 2
    assert reading.use_threads
    assert not parsing.newlines_in_values


def test_parquet_batches_share_their_levels(tmp_path):
    levels = pd.Categorical(["b"] * ROWS + ["a"], categories=["b", "a"])
    pd.DataFrame({"k": levels, "n": range(ROWS + 1)}).to_parquet(
        tmp_path / "t", row_group_size=9000
    )
    assert list(read(tmp_path / "t")["k"].cat.categories) == ["b", "a"]


def test_lines_wider_than_the_sample(tmp_path):
    values = np.random.default_rng(0).normal(size=(3, 20_000))
    names = ",".join(f"g{column}" for column in range(20_000))
    np.savetxt(tmp_path / "wide.csv", values, delimiter=",", header=names, comments="")
    np.testing.assert_array_equal(read_table(tmp_path / "wide.csv"), values)
