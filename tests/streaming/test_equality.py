"""A streamed fit is the fit in memory, however the rows are cut."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

from parsimon import OLS, PCR, PLS, Lasso, Ridge, Stepwise, compare, load, read_table
from parsimon.streaming.files import Files
from parsimon.streaming.paths import is_large
from tests.streaming.tables import assert_same, cut, numbers, untidy, write


@pytest.mark.parametrize(
    "make",
    [OLS, Lasso, Ridge, PCR, PLS, Stepwise, lambda formula: Stepwise(formula, select="cv")],
)
def test_gaps_weights_and_rare_levels(make):
    frame = untidy()
    expected = make("y ~ .").fit(frame, sample_weight="w")
    found = make("y ~ .").fit(cut(frame), sample_weight="w")
    assert_same(found, expected)
    assert found.notes_ == expected.notes_
    pd.testing.assert_frame_equal(found.coef_table_, expected.coef_table_, rtol=1e-8)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ kind * x0 + flag:kind + x1",
        "y ~ 0 + kind + x0:flag + offset(x1)",
        "log(abs(y)) ~ poly(x0, 2, raw=TRUE):flag + I(x2 > 0) + factor(w) + exp(x1)",
        "cbind(y, x4) ~ x0 + kind",
    ],
)
def test_formulas(formula):
    frame = untidy()
    assert_same(
        Ridge(formula, lam=[1, 0.1]).fit(cut(frame)), Ridge(formula, lam=[1, 0.1]).fit(frame)
    )


def test_an_unseen_level_gets_the_same_average_after_saving(tmp_path):
    frame = untidy()
    OLS("y ~ .").fit(cut(frame), sample_weight="w").save(tmp_path / "model.json")
    new = frame.head().assign(kind="new")
    with pytest.warns(UserWarning, match="never saw"):
        found, expected = (
            fit.predict(new)
            for fit in (load(tmp_path / "model.json"), OLS("y ~ .").fit(frame, sample_weight="w"))
        )
    assert found == pytest.approx(expected, rel=1e-9)


def test_blocks_of_folds_with_sorted_rows_and_large_means():
    frame = numbers(140_000, 3).sort_values("y")
    frame["x0"] += 1e9
    frame.iloc[::1000, 1] = np.nan
    expected = Lasso("y ~ .").fit(frame)
    cuts = [(), (10, 65_536, 65_602, 131_000)]
    fits = [Lasso("y ~ .").fit(iter(cut(frame, edges))) for edges in cuts]
    for found in fits:
        assert found.path_.coef == pytest.approx(expected.path_.coef, rel=1e-9, abs=1e-11)
        assert found.path_.table.cv.values == pytest.approx(
            expected.path_.table.cv.values, rel=1e-11
        )
    first, second, whole = (fit.predict_interval(frame[1:3]) for fit in (*fits, expected))
    pd.testing.assert_frame_equal(first, second, rtol=0, atol=1e-6)
    assert (first.upper - first.lower).values == pytest.approx(
        (whole.upper - whole.lower).values, rel=0.1
    )


def test_fold_and_group_columns():
    frame = untidy().assign(site=np.arange(900) // 37 % 11)
    by_labels = Lasso("y ~ .", cv=frame.site.values).fit(frame.drop(columns="site"))
    assert_same(Lasso("y ~ .", cv="site").fit(frame), by_labels)
    assert_same(Lasso("y ~ .", cv="site").fit(cut(frame)), by_labels)
    grouped = (Lasso("y ~ .", cv=4).fit(data, groups="site") for data in (cut(frame), frame))
    assert_same(*grouped)


def test_columns_are_judged_on_all_the_rows():
    frame = numbers(600).assign(
        name=[f"row {i}" for i in range(600)],
        empty=np.nan,
        amount=[str(i % 7 / 2) if i % 50 else "?" for i in range(600)],
        day=pd.date_range("2020-01-01", periods=600),
        answer=["true", "FALSE", "False"] * 200,
        size=pd.Categorical(["small", "large"] * 300, ["small", "medium", "large"]),
        late=[None] * 10 + ["u", "v", "v", "u", "u"] * 118,
    )
    found, expected = Lasso("y ~ .").fit(cut(frame)), Lasso("y ~ .").fit(frame)
    assert_same(found, expected)
    assert sorted(found.notes_) == sorted(expected.notes_)


def test_fewer_rows_than_folds():
    frame = numbers(7, 1)
    fits = (Ridge("y ~ .", lam=[1, 0.1]).fit(data) for data in (cut(frame, [2]), frame))
    assert_same(*fits)


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_files(tmp_path, kind):
    frame = untidy()
    write(tmp_path, cut(frame, (100, 500, 700)), kind)
    (tmp_path / "_SUCCESS").touch()
    expected = Lasso("y ~ .").fit(frame)
    for source in (tmp_path, str(tmp_path / f"*.{kind}")):
        assert is_large(source)
        found = Lasso("y ~ .").fit(source)
        assert_same(found, expected)
    assert found.predict(tmp_path) == pytest.approx(expected.predict(frame), nan_ok=True)
    one = tmp_path / f"part.4.{kind}"
    assert not is_large(one)
    assert_same(
        Lasso("y ~ .").fit(Files(one, drop=["x4"])), Lasso("y ~ . - x4").fit(read_table(one))
    )
    assert_same(
        Lasso("y ~ .", missing="impute").fit(one),
        Lasso("y ~ .", missing="impute").fit(read_table(one)),
    )


def test_every_kind_of_source(tmp_path):
    frame = numbers()
    frame.loc[5, "x1"] = np.nan
    table, expected = pa.table(frame), Lasso("y ~ .").fit(frame)
    write(tmp_path, cut(frame, (0, 400)))
    for source in (
        tmp_path,
        pyarrow.dataset.dataset(tmp_path),
        table.to_reader(200),
        table.to_batches(200),
        lambda: map(pl.from_pandas, cut(frame)),
    ):
        assert_same(Lasso("y ~ .").fit(source), expected)
    X, y = frame.values[10:, :-1], frame.values[10:, -1]
    assert_same(Lasso().fit([(X[:99], y[:99]), (X[99:], y[99:])]), Lasso().fit(X, y))


def test_a_source_that_fills_one_array_again():
    values, buffer = numbers().values, np.empty((300, 6))

    def batches():
        for start in (0, 300, 600):
            buffer[:] = values[start : start + 300]
            yield buffer[:, :-1], buffer[:, -1]

    assert_same(Lasso().fit(batches), Lasso().fit(values[:, :-1], values[:, -1]))


@pytest.mark.parametrize("make", [OLS, Lasso])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda cells, names: pd.DataFrame(cells, columns=names, copy=False),
        lambda cells, names: pl.from_numpy(cells, names, orient="row"),
        lambda cells, names: pa.record_batch(list(cells.T), names=names),
    ],
    ids=["pandas", "polars", "arrow"],
)
def test_frames_over_one_array_that_is_filled_again(wrap, make):
    frame = numbers().assign(w=np.linspace(1, 3, 900))
    buffer = np.empty((300, 7), order="F")

    def batches():
        for start in (0, 300, 600):
            buffer[:] = frame.values[start : start + 300]
            yield wrap(buffer, list(frame))

    found = make("y ~ .", n_jobs=2).fit(batches, sample_weight="w")
    assert_same(found, make("y ~ .").fit(frame, sample_weight="w"))


def test_a_database_cursor_stays_on_its_thread():
    frame = numbers()
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("t", database, index=False)
        found = Lasso("y ~ .", n_jobs=2).fit(pd.read_sql("select * from t", database, chunksize=99))
    assert_same(found, Lasso("y ~ .").fit(frame))


def test_batches_side_by_side_keep_the_same_rows_for_intervals():
    frame = numbers(30_000)
    pieces = cut(frame, range(700, 30_000, 700))
    alone, together = (Lasso("y ~ .", n_jobs=jobs).fit(pieces) for jobs in (1, 4))
    assert_same(together, alone)
    limits = (fit.predict_interval(frame[:5]) for fit in (together, alone))
    pd.testing.assert_frame_equal(*limits, rtol=1e-12, atol=0)


def test_arrow_text_and_dictionaries():
    frame = untidy().assign(size=pd.Categorical(["s", "l", "m"] * 300, ["s", "m", "l"]))
    assert_same(Lasso("y ~ .").fit(pa.table(frame).to_batches(250)), Lasso("y ~ .").fit(frame))


def test_compare_takes_one_pass_over_numbers():
    frame = numbers()
    found, expected = compare("y ~ .", iter(cut(frame))), compare("y ~ .", frame)
    tables = (each.table.drop(columns="seconds", errors="ignore") for each in (found, expected))
    pd.testing.assert_frame_equal(*tables, rtol=1e-9, atol=1e-11)
    assert found.verdict == expected.verdict
    assert_same(found.best, expected.best)


def test_compare_by_a_fold_column():
    frame = numbers().assign(site=np.arange(900) % 6)
    found, expected = (compare("y ~ .", d, ["lasso"], cv="site") for d in (iter(cut(frame)), frame))
    assert found.table.error.values == pytest.approx(expected.table.error.values, rel=1e-9)
    assert "site" not in found.best.feature_names_


def test_compare_with_levels_in_one_fold():
    frame = untidy()
    found, expected = (
        compare("y ~ .", data, ["lasso", "pls"], cv=5, repeats=2, sample_weight="w").table
        for data in (cut(frame), frame)
    )
    for column in ("error", "error_se"):
        assert found[column].values == pytest.approx(expected[column].values, rel=1e-9)


def test_files_are_predicted_with_the_levels_that_the_model_knows(tmp_path):
    frame = numbers(60).assign(rooms=["1", "2", "3+"] * 20)
    frame.to_csv(path := tmp_path / "new.csv", index=False)
    for formula in "y ~ x0 + rooms", "y ~ x0 + factor(rooms)", 'y ~ I(rooms == "3+")':
        model = OLS(formula).fit(frame.astype({"rooms": "category"}))
        for data in path, Files(path):
            assert model.predict(data) == pytest.approx(model.predict(frame))
