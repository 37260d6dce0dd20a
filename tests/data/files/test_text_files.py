"""Delimited text as people save it: encodings, separators, and what surrounds the table."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import threading
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from parsimon.data.files import read_batches, read_table
from parsimon.errors import DataError, OptionError
from tests.support import EXAMPLES, data_file, table

CLEAN = "price,region,units\n1234.5,Süd,12\n-87.25,North,7\n0.5,Süd,3000\n41,North,9\n"
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = {
    "price": [1234.5, -87.25, 0.5, 41],
    "region": ["Süd", "North", "Süd", "North"],
    "units": [12, 7, 3000, 9],
}


def read(content, **options):
    """Read both ways, which must agree."""
    content = content.encode() if isinstance(content, str) else content
    frame = read_table(io.BytesIO(content), **options)
    batches = list(read_batches(io.BytesIO(content), **options))
    pd.testing.assert_frame_equal(frame, pd.concat(batches))
    assert batches[0].attrs == frame.attrs
    return frame


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return buffer.getvalue()


@pytest.mark.parametrize("name", [*sorted(p.name for p in EXAMPLES.glob("*.csv")), "ames.csv"])
def test_example_files_match_pandas_and_need_no_note(name):
    frame = read_table(data_file(name))
    pd.testing.assert_frame_equal(frame, table(name), check_dtype=False, check_exact=True)
    assert frame.attrs["notes"] == []


FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": each_line(lambda line: "".join(cell.rjust(9) for cell in line.split(","))),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted after spaces": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "stray spaces": each_line(lambda line: " " + line.replace(",", " , ") + "\xa0"),
    "separator declared": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in header": HEADER + ",\n" + BODY,
    "leading separator": each_line(lambda line: "," + line),
    "blank rows": "\n" + CLEAN.replace("7\n", "7\n\n,,\n  \n , ,\n") + ",,\n\n",
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "decomposed accent": CLEAN.replace("ü", "u\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped("sales.csv", "__MACOSX/._sales.csv"),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_frame(form):
    assert read(FORMS[form]).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "skipped"),
    [
        ("Sales 2024\n\n" + CLEAN, "Sales 2024"),
        ("Sales 2024,,\n,,\n" + CLEAN, "Sales 2024"),
        ("Sales, by region\n" + CLEAN.replace(",", ";"), "Sales, by region"),
        ("Exported,2024-01-31\nBy,Ann\n\n" + CLEAN, "Exported"),
        ("# made by a, b, c\n" + CLEAN, "made by"),
        ("Money,,Count\n" + CLEAN, "Money"),
        (f"{HEADER}\nEUR,,(pieces)\n{BODY}", "EUR"),
        (f"{HEADER}\n-,,-\n{BODY}", "-"),
        (CLEAN + "1188.75,Total,3028\n", "Total"),
        (CLEAN + "Total,,3028\n", "Total"),
        (CLEAN + "\nSource: the ledger\n", "Source"),
        ("```csv\n" + CLEAN + "```\n", "```"),
    ],
)
def test_rows_around_the_table_are_skipped_with_a_note(content, skipped):
    frame = read(content)
    assert frame.to_dict("list") == EXPECTED
    assert skipped in frame.attrs["notes"][0]


def test_a_level_called_total_is_data():
    assert len(read("sex,n\nMen,1\nTotal,3\nMen,5\nTotal,9\n")) == 4


def test_header_option_overrides_the_search():
    content = "a,b\nprice,units\n1.5,2\n2.5,3\n3.5,4\n"
    with pytest.raises(DataError, match=r"header=2 \(--header 2\)"):
        read(content)
    assert list(read(content, header=2)) == ["price", "units"]


def test_a_missing_header_is_refused_but_years_are_names():
    with pytest.raises(DataError, match="line 1 holds numbers"):
        read("5.1,3.5,a\n4.9,3.0,b\n4.7,3.2,a\n")
    assert list(read("town,2019,2020\na,4.5,3\nb,2,1\n")) == ["town", "2019", "2020"]


@pytest.mark.parametrize(
    "content",
    [
        '"","x","y"\n"3",1.5,2\n"8",2.5,4\n',
        '"x","y"\n"3",1.5,2\n"8",2.5,4\n',
        '"x" "y"\n"3" 1.5 2\n"8" 2.5 4\n',
        "Unnamed: 0,x,y\n3,1.5,2\n8,2.5,4\n",
    ],
)
def test_row_names_become_the_index(content):
    frame = read(content)
    assert frame.to_dict() == {"x": {"3": 1.5, "8": 2.5}, "y": {"3": 2, "8": 4}}
    assert "row names" in frame.attrs["notes"][0]
    assert list(read(content, text=["column_1"])["column_1"]) == ["3", "8"]


def test_names_stay_as_written():
    names = ["a b", "é.x", "`q`", "[1]", "NA", "7"]
    assert list(read(",".join(names) + "\n1,2,3,4,5,6\n2,3,4,5,6,9\n")) == names


def test_one_column_and_separators_inside_text():
    assert list(read("x\n1.5\nNA\n2\n")["x"].isna()) == [False, True, False]
    assert list(read("city\nNew York\nLos Angeles\n")["city"]) == ["New York", "Los Angeles"]
    assert list(read("tags,n\na;b,1\nc;d,2\n")["tags"]) == ["a;b", "c;d"]
    assert list(read('say,n\n"a, ""b""\nc",1\nd,2\n', text="say")["say"]) == ['a, "b"\nc', "d"]


def test_a_row_of_missing_values_is_not_a_blank_row():
    frame = read("x,y\n1,2\nNA,NA\n,\n3,4\n")
    np.testing.assert_array_equal(frame["x"], [1, np.nan, 3])
    assert len(read("x,y\n1,2\n,5\n3,4\n", columns=["x"])) == 3


def test_short_texts_keep_their_letters():
    for word in ("é", "Süd", "€", "Ñu", "\N{MINUS SIGN}", "Зима", "東京", "25 °C ok"):
        for encoding in ("utf-8", "utf-16", "cp1252"):
            for padding in ("", "0"):
                content = f"k,n\nx{word},1{padding}\nb,2\n"
                data = content.encode(encoding, "replace")
                assert read(data)["k"][0] == data.decode(encoding).split("\n")[1].split(",")[0]


def test_other_code_pages_are_named_by_option():
    content = b"k,n\n" + "Зима".encode("cp1251") + b",1\n"
    assert "--encoding" in read(content).attrs["notes"][0]
    assert list(read(content, encoding="cp1251")["k"]) == ["Зима"]
    with pytest.raises(DataError, match="not all of it is utf-8"):
        read(content, encoding="utf8")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("\n \n,,\n", "it is empty"),
        (HEADER + "\n", "no rows"),
        (HEADER + "\n,,\n", "no rows"),
        (CLEAN.replace(",7", ""), "line 3 has 2 fields, but the header in line 1 has 3"),
        (CLEAN.replace(",7", ",7,8"), "line 3 has 4 fields"),
        (CLEAN + "5,No", "line 6 has 2 fields"),
        ("x,y\n1,5,2\n3,5,4\n", "line 2 has 3 fields"),
        ('n,k\n1,a\n2,"b\n3,c\n4,d\n', "quote in line 3 is not closed"),
        ('k,n\na,1\n"b,2\nc,3\n', "line 3 .* quote"),
        ("a,b,a \n1,2,3\n", r"'a' is a duplicate: columns 1, 3"),
        (np.random.default_rng(0).bytes(3000), "not a CSV"),
        (b"\0" * 500, "not a CSV|empty"),
        ('[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "not a CSV"),
        ("<!DOCTYPE html>\n<p>Not found</p>\n", "not a CSV"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot be unpacked"),
        (zipped("a.csv", "b.csv"), "archive of 2 files"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_what_is_not_a_table_gives_one_error_that_names_the_file(tmp_path, content, message):
    path = tmp_path / "sales.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    for reader in (read_table, lambda path: list(read_batches(path))):
        with pytest.raises(DataError, match=rf"sales\.csv: .*({message})"):
            reader(path)


def test_paths_that_are_not_files(tmp_path):
    (tmp_path / "sales.csv").write_text("x\n1\n")
    with pytest.raises(DataError, match=r"no such file. Did you mean 'sales\.csv'"):
        read_table(tmp_path / "sale.csv")
    with pytest.raises(DataError, match="folder"):
        read_table(tmp_path)
    with pytest.raises(DataError, match="not fetched"):
        read_table((tmp_path / "sales.csv").as_uri())


def test_standard_input_and_open_files(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert read_table("-").to_dict("list") == EXPECTED
    opened = io.StringIO(CLEAN)
    assert read_table(opened).to_dict("list") == EXPECTED
    assert not opened.closed


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert read_table(pipe).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    "options",
    [
        {"decimal": ";"},
        {"separator": "ab"},
        {"date_order": "x"},
        {"encoding": "hex"},
        {"header": 0},
    ],
)
def test_bad_options(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        read(CLEAN, **options)


def test_a_misspelt_column_gets_a_suggestion():
    with pytest.raises(DataError, match="Did you mean 'region'"):
        read(CLEAN, drop=["regoin"])


def test_imports_are_few():
    script = (
        "import sys; from parsimon.data.files import read_table;"
        "assert 'pandas' not in sys.modules; read_table(sys.argv[1]);"
        "assert not {'python_calamine', 'pyarrow.parquet', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, EXAMPLES / "hitters.csv"], check=True)


def test_a_single_column_with_decimal_commas():
    assert read("x\n1,5\n2,5\n3\n").to_dict("list") == {"x": [1.5, 2.5, 3]}
    assert list(read("full name\nJo Ann\nMary Lou\n")) == ["full name"]


def test_a_row_of_data_is_never_taken_for_the_header():
    assert list(read("# id,x\n1,2\n4,5\n")) == ["# id", "x"]
    with pytest.raises(DataError, match="holds numbers"):
        read("a,,,d\n1,2,3,4\n5,6,7,8\n9,1,2,3\n")


def test_a_title_with_a_comma_above_decimal_commas():
    frame = read("Sales, by region\na;b\n" + "1,5;2\n" * 4)
    assert frame.to_dict("list") == {"a": [1.5] * 4, "b": [2] * 4}
