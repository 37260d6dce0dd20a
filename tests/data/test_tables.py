"""Every kind of input gives the same matrix; awkward columns are read for what they are."""

import datetime
import subprocess
import sys
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import parsimon
from parsimon.data import tables
from parsimon.data.dataset import prepare
from parsimon.errors import DataError
from tests.support import simulate, table

Y = np.arange(6.0) ** 2
LIBRARIES = {
    "polars": pl.from_pandas,
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "batch": lambda frame: pa.RecordBatch.from_pandas(frame, preserve_index=False),
    "series": lambda frame: {name: frame[name] for name in frame},
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype(object),
    "lists": lambda frame: frame.to_dict("list"),
}


def one_column(cells, formula="~ .", **options):
    return prepare(formula, pd.DataFrame({"a": cells}), Y[: len(cells)], **options)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("missing", ["drop", "impute"])
def test_every_library_gives_the_same_matrix(library, missing):
    frame = table("hitters.csv")[:60].assign(
        flag=lambda rows: rows.Hits > 100,
        day=pd.date_range("2020-01-01", periods=60),
        moment=pd.date_range("2020-01-01", periods=60, freq="h", tz="Europe/Paris"),
        wait=pd.to_timedelta(np.arange(60), unit="h"),
        Runs=lambda rows: rows.Runs.where(rows.index != 3),
        League=lambda rows: rows.League.where(rows.index != 5),
    )
    expected = prepare("Salary ~ . + C(Years):Walks", frame, missing=missing)
    found = prepare("Salary ~ . + C(Years):Walks", LIBRARIES[library](frame), missing=missing)
    assert found.encoding.layout.names == expected.encoding.layout.names
    assert_array_equal(found.kept, expected.kept)
    assert_allclose(found.matrix, expected.matrix, rtol=1e-15)
    assert_array_equal(found.response, expected.response)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32, np.uint8])
@pytest.mark.parametrize("order", "CF")
def test_an_array_is_used_as_it_is(dtype, order):
    X = np.arange(12).reshape(6, 2).astype(dtype, order=order)
    dataset = prepare(None, X, Y)
    assert dataset.matrix is X
    assert dataset.stateless
    assert (dataset.kept, dataset.encoding.named) == (None, False)
    assert dataset.encoding.layout.names == ("x0", "x1")


def test_arrays_load_no_frame_library():
    code = (
        "import sys, numpy; from parsimon.data.dataset import prepare; X = numpy.eye(3);"
        "prepare(None, X, X[0], weights=[1, 2, 3]).encoding.transform(X);"
        "assert not {'pandas', 'narwhals', 'pyarrow', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(pd.__version__ < "3", reason="older pandas copies when selecting columns")
def test_a_block_of_a_frame_is_not_copied():
    frame = pd.DataFrame(simulate(30, 4)[0], columns=list("yabc"))
    assert np.shares_memory(prepare("y ~ .", frame).matrix, frame.to_numpy())
    assert np.shares_memory(prepare(None, frame, np.arange(30)).matrix, frame.to_numpy())


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_a_mixed_frame_is_copied_once(convert, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CELLS", 20_000)
    frame = pd.DataFrame(simulate(5_000, 200)[0]).add_prefix("v").assign(f=["a", "b"] * 2_500)
    frame.iloc[7, 3] = np.nan
    data = convert(frame)
    prepare("v100 ~ .", data[:20])
    tracemalloc.start()
    matrix = prepare("v100 ~ .", data).matrix
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * matrix.nbytes
    assert matrix.flags.f_contiguous
    assert_array_equal(matrix[:, :-1], frame.drop(columns=["v100", "f"]).dropna())


@pytest.mark.parametrize("form", ["csr_matrix", "csc_array", "coo_array", "lil_matrix"])
@pytest.mark.parametrize("missing", ["drop", "impute"])
@pytest.mark.parametrize("formula", [None, "~ . + x0:x1 + I(x2^2) - x3"])
def test_sparse_equals_dense(form, missing, formula):
    X, y = simulate(20, 4)
    X[X < 0.3] = 0
    X[[2, 9], [1, 0]] = np.nan
    options = {"missing": missing, "weights": np.arange(20) % 5}
    given = getattr(scipy.sparse, form)(X)
    dense, sparse = prepare(formula, X, y, **options), prepare(formula, given, y, **options)
    assert sparse.matrix.format == "csc"
    assert_allclose(sparse.matrix.toarray(), dense.matrix)
    assert_allclose(sparse.subset([7, 1, 4]).matrix.toarray(), dense.subset([7, 1, 4]).matrix)
    assert_allclose(sparse.encoding.transform(given).toarray(), dense.encoding.transform(X))
    assert_array_equal(given.toarray(), X)


@pytest.mark.filterwarnings("ignore::parsimon.errors.ParsimonWarning")
def test_a_factor_of_many_levels_is_sparse_only_on_request():
    frame = pd.DataFrame({"shop": np.arange(1_200) % 400, "x": np.sin(np.arange(1_200))})
    frame["g"] = ["u", "v", "w"] * 400
    formula, y = "~ x*C(shop) + poly(x, 2):g + g:C(shop)", frame.x**3
    dense, sparse = prepare(formula, frame, y), prepare(formula, frame, y, allow_sparse=True)
    assert sparse.matrix.format == "csc"
    assert_array_equal(sparse.matrix.toarray(), dense.matrix)
    new = {"shop": [0, 5, -1, None, 0], "x": [1, 2, 3, 0, np.nan], "g": list("uvwuz")}
    for columns in (None, np.arange(1, dense.matrix.shape[1], 7)):
        found = sparse.encoding.transform(new, columns).toarray()
        assert_allclose(found, dense.encoding.transform(new, columns))
    assert isinstance(prepare("~ g", frame, y, allow_sparse=True).matrix, np.ndarray)


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["low", "high", "mid"] * 2, ["unused", "mid", "low", "high"]),
        pl.Series(["low", "high", "mid"] * 2, dtype=pl.Enum(["unused", "mid", "low", "high"])),
        pa.chunked_array([pa.DictionaryArray.from_arrays([1, 2, 0] * 2, ["mid", "low", "high"])]),
    ],
)
def test_the_first_declared_level_that_occurs_is_the_reference(column):
    dataset = prepare(None, {"a": column}, Y)
    assert dataset.encoding.layout.names == ("a[T.low]", "a[T.high]")
    assert_array_equal(dataset.matrix[:3], [[1, 0], [0, 1], [0, 0]])


def test_none_and_na_are_levels_of_a_text_column():
    dataset = one_column(["None", "Brick", "NA"] * 2)
    assert dataset.encoding.layout.names == ("a[T.NA]", "a[T.None]")
    assert dataset.kept is None


def test_identifiers_row_names_and_empty_columns_are_left_out_of_the_dot():
    frame = pd.DataFrame({"Unnamed: 0": range(6), "who": list("abcdef"), "x": Y % 5, "y": Y})
    dataset = prepare("y ~ .^2", frame.assign(void=np.nan, blank=None))
    assert dataset.encoding.layout.terms == ("x",)
    assert dataset.notes == [
        "Left out 'Unnamed: 0': it holds row names.",
        "Left out 'who': nearly every row has a different value.",
        "Left out 'void', 'blank': every value is missing.",
    ]
    assert prepare("y ~ who + `Unnamed: 0`", frame).matrix.shape == (6, 6)
    with pytest.raises(DataError, match="Every value of void"):
        prepare("y ~ x + void", frame.assign(void=np.nan))


def test_constant_columns_keep_their_terms():
    dataset = prepare("~ .", {"one": [3] * 6, "same": ["k"] * 6, "x": Y}, Y)
    assert dataset.encoding.layout.terms == ("one", "same", "x")
    assert dataset.encoding.layout.names == ("one", "x")
    assert "single level 'k'" in dataset.notes[0]


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series([1, 2.5, Decimal(3), np.int8(4), None, 6], dtype=object),
        ["1", "2.5", " 3", "4e0", "?", "6"],
        [1, 2.5, 3, 4, "n/a", 6],
    ],
)
def test_numbers_in_a_column_of_objects_are_numbers(cells):
    assert_array_equal(one_column(cells).matrix[:, 0], [1, 2.5, 3, 4, 6])


def test_a_stray_cell_is_named_unless_the_column_is_unused_or_a_factor():
    cells = ["1", "2", "12..5", "1", "2", "2"]
    with pytest.raises(DataError, match=r"row 3 .* '12\.\.5'"):
        one_column(cells)
    assert one_column(cells, "~ factor(a)").matrix.shape == (6, 2)
    assert one_column(cells, "~ . - a").matrix.shape == (6, 0)


def test_codes_with_leading_zeros_are_a_factor_with_a_note():
    dataset = one_column(["02134", "10001"] * 3)
    assert dataset.encoding.layout.names == ("a[T.10001]",)
    assert "leading zeros" in dataset.notes[0]


@pytest.mark.parametrize(
    "cells",
    [
        pd.to_datetime(["1970-01-02", "2000-01-01", None]),
        [datetime.date(1970, 1, 2), datetime.date(2000, 1, 1), None],
        ["1970-01-02", "2000-01-01T00:00:00", "NA"],
    ],
)
def test_dates_are_days_since_1970(cells):
    dataset = one_column(cells)
    assert_array_equal(dataset.matrix[:, 0], [1, 10_957])
    assert "days since 1970" in dataset.notes[0]
    assert dataset.encoding.transform({"a": "1970-01-11"}) == 10


def test_dates_with_day_or_month_first_are_refused():
    with pytest.raises(DataError, match="ambiguous"):
        one_column(["01/02/2020", "03/04/2020", "?"])


def test_odd_names_work_and_stay_text():
    names = ["a b", "é.1", "q`t", "x[0]", "log(x)", 7, "back\\slash", "."]
    frame = pd.DataFrame(np.exp(simulate(6, 8)[0]), columns=names)
    assert prepare(None, frame, Y).encoding.layout.names == tuple(map(str, names))
    dataset = prepare(r"`a b` ~ é.1 + log(`q\`t`) + `x[0]`:`7` + `log(x)` + `.`", frame)
    assert dataset.encoding.layout.terms == ("é.1", r"log(`q\`t`)", "log(x)", ".", "x[0]:7")
    assert_array_equal(dataset.matrix[:, -1], frame["x[0]"] * frame[7])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame(np.eye(6)[:, :2], columns=["a", "a"]), "duplicate column names: 'a'"),
        (pd.DataFrame(np.eye(6)[:, :2], columns=[1, "1"]), "duplicate column names: '1'"),
        (pa.table([Y, Y], names=["a", "a"]), "duplicate column names: 'a'"),
        (Y, "Reshape your data"),
        (pd.Series(Y), "Reshape your data"),
        ("file.csv", "got str"),
        (pl.DataFrame({"a": Y}).lazy(), "collect"),
        (np.empty((6, 0)), r"0 feature\(s\) \(shape=\(6, 0\)\) while a minimum of 1 is required."),
        (pd.DataFrame({"a": []}), r"0 sample\(s\)"),
        (np.eye(6) * 1j, "Complex data not supported"),
        (pd.DataFrame({"a": Y * 1j}), "Complex data not supported"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": Y, "b": Y[1:]}, "'b' has 5 values"),
        (np.eye(5), "inconsistent numbers of samples"),
        (pd.DataFrame({"a": [[1]] * 6}), "argument must be a string.* number"),
        (pl.DataFrame({"a": [[1]] * 6}), "holds lists"),
        (pd.DataFrame({"a": [1, 2, np.inf, 4, 5, 6]}), "'a' has an infinity in row 3 "),
        (
            pd.DataFrame({"a": [1, 2, 3, np.nan, 5, 6]}),
            r"'a' has a missing value \(NaN\) in row 4 ",
        ),
        ({"a": ["u", "v", None, "u", "v", "u"]}, "'a' has a missing value"),
    ],
)
def test_bad_tables(data, message):
    with pytest.raises(DataError, match=message):
        prepare(None, data, Y)


@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.csr_array, np.ma.masked_invalid])
def test_check_finite_names_the_row_of_the_input(convert):
    X = np.ones((6, 3))
    X[[0, 4, 5], [0, 2, 1]] = np.nan
    dataset = prepare(None, convert(X), Y, weights=[0, 1, 1, 1, 1, 1])
    with pytest.raises(DataError, match=r"'x2' has a missing value \(NaN\) in row 5 "):
        dataset.check_finite()


@pytest.mark.parametrize("dtype", [pl.Int128, pl.UInt128])
def test_integers_too_wide_for_numpy(dtype):
    frame = pl.DataFrame({"a": pl.Series([1, 2, None, 2**100, 5, 3], dtype=dtype), "y": Y})
    dataset = prepare("y ~ a", frame.with_columns(pl.col("y").cast(dtype)))
    assert_array_equal(dataset.matrix[:, 0], [1, 2, 2.0**100, 5, 3])


def test_a_response_too_wide_for_numpy():
    dataset = prepare(None, Y[:, None], pl.Series(2 * Y).cast(pl.Int128))
    assert_array_equal(dataset.response[:, 0], 2 * Y)


def test_levels_that_look_alike_are_pointed_out():
    (note,) = one_column(["North", "north ", "South"] * 2).notes
    assert "'North' and 'north ' as separate levels" in note
    assert not one_column(["AA", "Aa", "aa"] * 2).notes


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_formula_advised_for_three_classes_works(family):
    frame = pd.DataFrame({"Wine type": ["a", "b", 'c "d"'] * 2, "x": Y})
    with pytest.raises(DataError) as caught:
        parsimon.Lasso("`Wine type` ~ .", family=family).fit(frame)
    advised = str(caught.value).partition("as in ")[2]
    model = parsimon.GLM(advised, family="binomial").fit(frame)
    assert model.predict_proba(frame)[:, 1].mean() == pytest.approx(1 / 3)


def test_a_misspelt_class_is_not_advised_as_the_event():
    frame = pd.DataFrame({"y": ["no", "yes", "Yes"] * 2, "x": Y})
    with pytest.raises(DataError, match="'yes' and 'Yes' mean the same"):
        parsimon.GLM("y ~ x").fit(frame)


def test_nan_in_an_arrow_dictionary_is_missing():
    cells = pa.array([2.0, np.nan, 1, 2, None, 1]).dictionary_encode()
    model = parsimon.OLS("y ~ x", missing="drop").fit(pa.table({"x": cells, "y": Y}))
    assert_allclose([model.intercept_, *model.coef_], [4.5, 10])


def test_the_index_that_pandas_gives_to_arrow_is_no_predictor():
    frame = table("hitters.csv").dropna()[["Salary", "Hits"]]
    model = parsimon.OLS("Salary ~ .").fit(pa.Table.from_pandas(frame))
    assert model.feature_names_ == ["Hits"]
    assert "row names" in model.notes_[0]
