"""A last row of totals is not data, and a last row of data is not taken for one."""

import io

import numpy as np
import pandas as pd
import pytest

from parsimon.data.files import delimited, read_batches, read_table
from tests.support import table


def read(text, **options):
    frame = read_table(io.StringIO(text), **options)
    batches = list(read_batches(io.StringIO(text), **options))
    pd.testing.assert_frame_equal(pd.concat(batches), frame)
    assert batches[0].attrs == frame.attrs
    return frame


def with_total(frame, **cells):
    return pd.concat([frame, pd.DataFrame([{**frame.sum(numeric_only=True), **cells}])])


def assert_total_skipped(clean, totalled, **options):
    frame = read(totalled, **options)
    pd.testing.assert_frame_equal(frame, read(clean, **options))
    assert frame.attrs["notes"][0].startswith("Skipped")


@pytest.mark.parametrize("label", [None, "Total", "All regions", "East"])
@pytest.mark.parametrize("columns", [None, ["Balance", "Region"]])
def test_a_total_is_skipped_whatever_its_label(label, columns):
    credit = table("credit.csv")
    texts = (each.to_csv(index=False) for each in (credit, with_total(credit, Region=label)))
    assert_total_skipped(*texts, columns=columns)


def test_totals_that_are_rounded_formatted_or_beside_averages():
    credit = table("credit.csv")[["Income", "Limit", "Age", "Cards", "Education"]].astype(float)
    totalled = with_total(credit, **credit[["Age", "Cards", "Education"]].mean())
    style = {"index": False, "float_format": "${:,.1f}".format}
    assert_total_skipped(credit.to_csv(**style), totalled.to_csv(**style))


def test_totals_of_columns_with_both_signs_and_gaps():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=list("abcd"))
    frame.loc[3, "b"] = np.nan
    assert_total_skipped(frame.to_csv(index=False), with_total(frame).to_csv(index=False))


def test_a_total_in_a_workbook(tmp_path):
    cars = table("mtcars.csv")
    with_total(cars).to_excel(tmp_path / "cars.xlsx", index=False)
    assert list(read_table(tmp_path / "cars.xlsx")["mpg"]) == list(cars["mpg"])


def test_a_total_after_many_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 1 << 18)
    frame = pd.DataFrame({"a": np.arange(150_000) % 97, "b": 2.5, "k": "some words"})
    assert_total_skipped(frame.to_csv(index=False), with_total(frame).to_csv(index=False))


def test_a_large_last_row_that_is_no_sum_is_data():
    assert len(read("a,b\n1,2\n2,1\n3,2\n1,1\n70,60\n")) == 5
    assert len(read("a,b\n1,2\n2,3\n3,5\n")) == 3


@pytest.mark.parametrize("width", [2, 5, 40])
def test_small_counts_and_signed_scores_are_not_taken_for_totals(width):
    random = np.random.default_rng(0)
    for rows in [8, 12, 20, 50] * 5:
        for values in random.poisson(0.3, (rows, width)), random.integers(-3, 4, (rows, width)):
            text = pd.DataFrame(values).add_prefix("v").to_csv(index=False)
            assert len(read_table(io.StringIO(text))) == rows


@pytest.mark.parametrize(
    "labels", [["Mean"], ["Average", "SD"], ["Min", "Max", "Mean"], ["", "Median"]]
)
def test_rows_of_statistics_are_skipped(labels):
    clean = "name,a,b\n" + "".join(f"person {i},{i},{i % 3}\n" for i in range(12))
    footer = "".join(f"{label},5.5,1\n" if label else "\n" for label in labels)
    assert_total_skipped(clean, clean + footer)


@pytest.mark.parametrize("footer", ["", "\n", "Total,71,13\n"])
@pytest.mark.parametrize("name", ["Max", "SD"])
def test_a_last_name_that_could_be_a_statistic_is_data(name, footer):
    clean = "name,a,b\n" + "".join(f"person {i},{i},{i % 3}\n" for i in range(12))
    assert read(f"{clean}{name},5,1\n{footer}")["name"].iloc[-1] == name
