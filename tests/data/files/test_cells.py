"""What a column's cells become: numbers, dates, truth values or levels."""

import csv
import io
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from parsimon.data.files import read_table
from parsimon.errors import DataError


def read(cells, *, other=None, separator=",", **options):
    text = io.StringIO()
    rows = zip(cells, other or range(len(cells)), strict=True)
    csv.writer(text, delimiter=separator).writerows([("x", "other"), *rows])
    return read_table(io.StringIO(text.getvalue()), **options)


def values(cells, **options):
    return [None if pd.isna(value) else value for value in read(cells, **options)["x"]]


def notes(cells, **options):
    return " ".join(read(cells, **options).attrs["notes"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1,5", "2,250", "-0,125"], [1.5, 2.25, -0.125]),
        (["1\xa0234,5", "7\u202f000", "3"], [1234.5, 7000, 3]),
        (["1'234.5", "12,34,567", ".5"], [1234.5, 1234567, 0.5]),
        (["$1,200.50", "-$3", "$-4", "($5.25)", "$ -", "6"], [1200.5, -3, -4, -5.25, 0, 6]),
        (["12,50 €", "1.300,00 €"], [12.5, 1300]),
        (["USD 5", "USD 7.5"], [5, 7.5]),
        (["12.5%", "7 %", "0"], [12.5, 7, 0]),
        (["5 kg", "7.5kg"], [5, 7.5]),
        (["12 months", "36 months", "60 months"], [12, 36, 60]),
        (["\N{MINUS SIGN}2.5", "3.5-", "+4", "\uff11\uff12"], [-2.5, -3.5, 4, 12]),
        (["1,5E-3", "2e3"], [0.0015, 2000]),
        (["Inf", "-inf", "$1"], [np.inf, -np.inf, 1]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    assert values(cells) == expected


@pytest.mark.parametrize("form", ["{}", "${}", "{} kg", "comma"])
def test_numbers_are_the_nearest_double(form):
    random = np.random.default_rng(0)
    below = random.uniform(0, 1e6, 300)
    # Just past halfway between two doubles, where a careless parser rounds the wrong way.
    texts = [f"{(Decimal(x) + Decimal(np.nextafter(x, np.inf))) / 2:f}1" for x in below]
    cells = [t.replace(".", ",") if form == "comma" else form.format(t) for t in texts]
    assert values(cells) == [float(text) for text in texts]


@pytest.mark.parametrize("mark", ["", "NA", "na", "n/a", "?", ".", "-", "NULL", "#DIV/0!", " NaN "])
def test_marks_for_missing_among_numbers(mark):
    assert values(["1.5", mark, "2"]) == [1.5, None, 2]


def test_unusual_marks_are_noted_and_more_can_be_given():
    assert "'?' as missing" in notes(["1", "?", "2"])
    assert values(["1", "-999", "-999.0", "2"], na=["-999"]) == [1, None, None, 2]
    assert values(["1", "None", "-999.0", "2"], na=["None", "-999"]) == [1, None, None, 2]


@pytest.mark.parametrize(
    "cell", ["12..5", "about 3", "None", "<5", "1O", "5%", "3 kg", "0x1F", "1,5"]
)
def test_a_numeric_column_never_becomes_a_factor(cell):
    cells = ["1.5", "2.5", cell, "4"]
    with pytest.raises(DataError, match=r"column 'x', line 4: .*--text x.*--drop x") as error:
        read(cells)
    assert repr(cell) in str(error.value)
    assert values(cells, text=["x"]) == cells
    assert list(read(cells, drop=["x"])) == list(read(cells, columns=["other"])) == ["other"]


@pytest.mark.parametrize(
    "cells",
    [
        ["unknown"] * 9 + ["1.5", "2.5", "3.5"],
        ["0", "1"] * 9 + ["o", "l", "yes"],
        ["$5", "€6", "$7"],
        ["5 kg", "6 lb", "7 kg"],
        ["5%", "0.07", "6%"],
    ],
)
def test_mixtures_are_refused(cells):
    with pytest.raises(DataError, match="column 'x'"):
        read(cells)


def test_one_error_lists_all_unreadable_columns():
    with pytest.raises(DataError, match=r"Other columns .*'other'"):
        read(["1", "2", "x", "4"], other=["1", "2", "3", "y"])


@pytest.mark.parametrize(
    ("cells", "separator", "point", "comma"),
    [
        (["1,234", "12"], ",", 1234, 1.234),
        (["1,234", "12"], ";", 1234, 1.234),
        (["1.234", "12"], ";", 1.234, 1234),
        (["1.234", "950"], "\t", 1.234, 1234),
    ],
)
def test_ambiguous_numbers_need_the_option(cells, separator, point, comma):
    with pytest.raises(
        DataError, match=r"'x', line 2: .* ambiguous.*decimal=\",\" \(--decimal ,\)"
    ):
        read(cells, separator=separator)
    assert values(cells, separator=separator, decimal=".")[0] == point
    assert values(cells, separator=separator, decimal=",")[0] == comma


def test_other_columns_settle_the_decimal_mark():
    assert values(["1,234", "12"], other=["0.5", "1"]) == [1234, 12]
    assert values(["1.234", "12"], other=["0,5", "1"], separator=";") == [1234, 12]
    assert values(["1,234", "12"], other=["0,5", "1"], separator=";") == [1.234, 12]
    assert values(["1.234", "12"], other=["0.5", "1"], separator=";") == [1.234, 12]
    assert values(["1.234", "950"]) == [1.234, 950]
    assert "1,234 is 1234" in notes(["1,234", "12"], other=["0.5", "1"])


def test_a_cell_that_contradicts_the_option_is_refused():
    with pytest.raises(DataError, match="does not fit a decimal comma"):
        read(["1.5", "2"], decimal=",")


def test_codes():
    assert "leading zeros" in notes(["00123", "00456"])
    assert "16 or more digits" in notes(["9007199254740993", "9007199254740995"])
    assert values(["00123", " NA", ""], text=["x"]) == ["00123", " NA", None]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-03"],
        ["2024/1/31", "2024/2/3"],
        ["31/01/2024", "03/02/2024"],
        ["1/31/2024", "2/3/2024"],
        ["31.01.2024", "3.2.2024"],
        ["31/01/24", "03/02/24"],
        ["31 Jan 2024", "3-Feb-24"],
        ["January 31st, 2024", "Sat, 03 Feb 2024"],
        ["2024-01-31T01:00:00+01:00", "2024-02-03T00:00Z"],
        ["1/31/2024 12:00 AM", "2024-02-03"],
    ],
)
def test_dates(cells):
    assert values([*cells, "n/a"]) == [datetime(2024, 1, 31), datetime(2024, 2, 3), None]


def test_times_of_day():
    assert values(["31/1/2024 1:05:09.25 pm"]) == [datetime(2024, 1, 31, 13, 5, 9, 250000)]


def test_ambiguous_dates_need_the_option_or_another_column():
    cells = ["01/01/2026", "03/04/2026"]
    with pytest.raises(DataError, match=r"'x', line 3: '03/04/2026' .*3 April.*--date-order dmy"):
        read(cells)
    assert values(cells, date_order="dmy")[1] == datetime(2026, 4, 3)
    assert values(cells, date_order="mdy")[1] == datetime(2026, 3, 4)
    assert values(cells, other=["25/12/2026"] * 2)[1] == datetime(2026, 4, 3)
    with pytest.raises(DataError, match="--date-order ymd"):
        read(["24-01-31", "24-02-03"])
    assert values(["24/01/31"], date_order="ymd") == [datetime(2024, 1, 31)]


@pytest.mark.parametrize("cell", ["01/31/2024", "30/02/2024", "soon"])
def test_a_date_that_does_not_fit_is_named(cell):
    with pytest.raises(DataError, match=f"line 4: '{cell}'"):
        read(["30/01/2024", "28/02/2024", cell])


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "No", "Yes", "none of them"],
        ["Na", "K", "Cl"],
        ["+", "-", "+"],
        ["Mar-2018", "Jan-2018"],
        ["1Story", "2Story"],
        ["1B", "2B", "3B"],
        ["1 Low", "2 Medium", "3 High"],
        ["18-24", "25-34", "65+"],
        ["1.2.10", "1.3.11"],
        ["AA", "Aa", "aa"],
        ["T", "F"],
    ],
)
def test_labels_stay_labels(cells):
    assert values(cells) == cells


def test_missing_levels():
    assert values(["low", "NA", "", "?", "high"]) == ["low", None, None, None, "high"]
    assert "--text x" in notes(["EU", "NA", "AS"])
    assert "--na -" in notes(["low", "-", "high"])
    assert values(["low", "-", "high"], na=["-"]) == ["low", None, "high"]


def test_spellings_merge_into_the_commonest():
    cells = ["north", "North", " North ", "NORTH", "South  East", "South East", "North."]
    assert values(cells) == ["North"] * 4 + ["South East"] * 2 + ["North"]
    assert "'north' into 'North'" in notes(cells)
    identifiers = [f"{letter}{number}" for letter in "aA" for number in range(20)]
    assert values(identifiers) == identifiers


def test_known_levels_hold_whatever_the_file_shows():
    assert values(["1", " 2", "NA"], levels={"x": ["1", "2", "3+"]}) == ["1", "2", None]
    assert values(["eu", "NA", "new"], levels={"x": ["EU", "NA"]}) == ["EU", "NA", "new"]


def test_truth_values():
    assert read(["TRUE", "false"])["x"].dtype == bool
    assert values(["TRUE", "false", "NA"]) == [True, False, None]


def test_text_that_resembles_amounts_is_noted():
    assert "kept as text" in notes(["1.2k", "3.4M", "5.5k"])
