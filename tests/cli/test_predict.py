"""`predict` writes a row for each row, reads as the model needs, and writes no formulas."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import parsimon
from parsimon.cli.spreadsheet import harmless
from tests.support import EXAMPLES, shared_file, simulate, table

CARS, CREDIT = EXAMPLES / "mtcars.csv", EXAMPLES / "credit.csv"


def numbers(rows, name="prediction"):
    return np.array([float(row[name] or "nan") for row in rows])


def save(formula, frame, **options):
    model = parsimon.OLS(formula, **options).fit(pd.DataFrame(frame))
    model.save("model.json")
    return model


def predict(cli, content, *arguments):
    Path("new.csv").write_bytes(content.encode())
    return cli("predict", "model.json", "new.csv", *arguments)


@pytest.mark.parametrize("method", ["ols", "lasso", "stepwise", "best-subset"])
def test_a_saved_fit_gives_the_librarys_limits_to_the_last_bit(cli, method):
    assert cli("fit", CREDIT, "Balance", "-m", method, "--save", "model.json").code == 0
    rows = cli("predict", "model.json", CREDIT, "--interval", 0.9).rows
    expected = parsimon.load("model.json").predict_interval(table("credit.csv"), 0.9)
    for name in ("prediction", "lower", "upper"):
        assert np.array_equal(numbers(rows, name), expected[name])


def test_without_calibration_the_error_names_the_flag(cli):
    cli("fit", CARS, "mpg", "-m", "stepwise", "--save", "model.json", "--no-calibrate")
    result = cli("predict", "model.json", CARS, "--interval", 0.9)
    result.fails(2, "--calibrate")
    assert "calibrate(" not in result.err


def test_a_row_with_a_gap_keeps_its_place(cli):
    model = save("mpg ~ wt", table("mtcars.csv"))
    result = predict(cli, "name,wt,junk\na,2,1\nb,,12..5\nc,3,3\n")
    expected = model.predict(pd.DataFrame({"wt": [2, np.nan, 3]}))
    np.testing.assert_array_equal(numbers(result.rows), expected)
    assert "No prediction for 1 row" in result.err
    assert predict(cli, "name,wt\na,2\nb,\n", "--json").json[1] == {"prediction": None}


def test_a_blank_line_is_no_row_and_the_user_is_told(cli):
    save("mpg ~ wt", table("mtcars.csv"))
    result = predict(cli, "wt,id\n2,a\n,\n3,b\n4,c\n", "--carry", "wt,wt")
    assert [row["wt"] for row in result.rows] == ["2", "3", "4"]
    assert "Skipped 1 blank row" in result.err


def test_the_null_model_needs_no_column(cli):
    save("y ~ 1", {"y": [1.0, 2, 6]})
    assert numbers(predict(cli, "a,b\n1,2\n3,4\n").rows).tolist() == [3, 3]


def test_a_model_of_an_array_takes_columns_by_position(cli):
    X, y = simulate(30, 2)
    model = parsimon.OLS().fit(X, y)
    model.save("model.json")
    rows = predict(cli, "id,a,b\nr1,1,2\n", "--carry", "id").rows
    assert np.array_equal(numbers(rows), model.predict(np.array([[1.0, 2]])))


def test_levels_are_read_as_the_model_knows_them(cli):
    frame = {"rooms": ["01", "2", "3+"] * 4, "side": ["North", "NA"] * 6, "y": np.arange(12.0) ** 2}
    frame["rooms"] = pd.Categorical(frame["rooms"])
    for formula in ("y ~ rooms + side", 'y ~ factor(rooms) + I(side == "North")'):
        expected = save(formula, frame).predict({"rooms": ["01", "2"], "side": ["North"] * 2})
        result = predict(cli, "rooms,side\n01,NORTH\n2,north \n")
        assert np.array_equal(numbers(result.rows), expected)
        assert "Warning" not in result.err


def test_numbers_made_a_factor_may_have_decimal_commas(cli):
    save("y ~ factor(dose)", {"dose": [0.5, 1.5] * 2, "y": [1.0, 5, 3, 7]})
    assert numbers(predict(cli, "id;dose\na;1,5\nb;0,5\n").rows) == pytest.approx([6, 2])


def test_probabilities_and_classes(cli):
    births = table("birthwt.csv").assign(low=lambda frame: np.where(frame["low"], "yes", "no"))
    births.to_csv("births.csv", index=False)
    cli("fit", "births.csv", "low", "--drop", "bwt", "--family", "binomial", "--save", "model.json")
    result, model = cli("predict", "model.json", "births.csv"), parsimon.load("model.json")
    assert np.array_equal(numbers(result.rows), model.predict_proba(births)[:, 1])
    assert [row["class"] for row in result.rows] == model.predict(births).tolist()
    assert "probability that low is yes" in result.err


def test_several_responses(cli):
    model = save("mpg + hp ~ wt", table("mtcars.csv"))
    rows = cli("predict", "model.json", CARS, "--interval", 0.8).rows
    expected = model.predict_interval(table("mtcars.csv"), 0.8)
    assert np.array_equal(numbers(rows, "lower_hp"), expected["hp", "lower"])


def test_weights_and_the_kind_of_interval(cli):
    cars = table("mtcars.csv")
    model, arguments = save("mpg ~ wt", cars), ("predict", "model.json", CARS, "--interval", 0.9)
    expected = model.predict_interval(cars, 0.9, sample_weight=cars["carb"])["upper"]
    assert np.array_equal(numbers(cli(*arguments, "--weights", "carb").rows, "upper"), expected)
    expected = model.predict_interval(cars, 0.9, "confidence")["upper"]
    assert np.array_equal(numbers(cli(*arguments, "--kind", "confidence").rows, "upper"), expected)


def test_carried_columns_stay_as_written_even_if_the_model_uses_them(cli, monkeypatch):
    model = save("mpg ~ wt", table("mtcars.csv"))
    content = b'id;wt\n007;2,50\nNA;3,0\n"a ""b"", c";1\n'
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    rows = cli("predict", "model.json", "-", "--carry", "id,wt").rows
    assert [(row["id"], row["wt"]) for row in rows] == [
        ("007", "2,50"),
        ("NA", "3,0"),
        ('a "b", c', "1"),
    ]
    assert np.array_equal(numbers(rows), model.predict({"wt": [2.5, 3, 1]}))


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =A1", "\t=A1", "\uff1dA1"])
def test_formulas_are_defused(cell):
    assert harmless(cell).startswith("'")
    assert harmless(f"a;{cell.strip()}") == f"a;'{cell.strip()}"


@pytest.mark.parametrize("cell", ["-5", "-1.5e-3", "-1,5", "+3%", "a-b", "x=1", -2.5, None])
def test_numbers_and_plain_text_are_left_alone(cell):
    assert harmless(cell) == cell


def test_no_cell_or_header_is_a_formula(cli):
    save("y ~ x", {"x": [1.0, 2, 3], "y": [-1.0, -2, -4]})
    rows = predict(cli, '=id,x\n"=SUM(A1)",5\n-7,6\n"a\rb",7\n', "--carry", "=id").rows
    assert [row["'=id"] for row in rows] == ["'=SUM(A1)", "-7", "a\rb"]
    assert (numbers(rows) < 0).all()


def test_a_long_file_goes_in_batches_and_a_late_error_leaves_the_old_output(cli, monkeypatch):
    monkeypatch.setattr("parsimon.data.files.delimited.BATCH_BYTES", 1 << 16)
    model = save("y ~ log(x) + g", {"x": [1.0, 2, 3, 4], "g": list("abab"), "y": [1.0, 2, 4, 3]})
    new = pd.DataFrame({"x": np.arange(1, 40_001), "g": "a", "padding": "p" * 50})
    new.loc[39_000, "g"] = "c"
    result = predict(cli, new.to_csv(index=False), "--carry", "x", "-o", "out.csv")
    assert "Warning: In rows" in result.err
    written = pd.read_csv("out.csv")
    assert written["x"].equals(new["x"])
    with pytest.warns(parsimon.ParsimonWarning):
        np.testing.assert_allclose(written["prediction"], model.predict(new), rtol=1e-12)
    before, new.loc[39_500, "x"] = Path("out.csv").read_bytes(), -1
    predict(cli, new.to_csv(index=False), "-o", "out.csv").fails(1, "row 39,501")
    assert Path("out.csv").read_bytes() == before


def test_refusals(cli):
    save("mpg ~ wt", table("mtcars.csv"))
    predict(cli, "Wt,x\n1,2\n").fails(1, "'wt'", "Did you mean 'Wt'?")
    predict(cli, "wt,prediction\n1,2\n", "--carry", "prediction").fails(2, "its own column")
    predict(cli, "wt\n1\n", "--interval", 95).fails(2, "--interval 95")
    predict(cli, "wt\n1\n", "--back-transform").fails(2, "log(y)")
    predict(cli, "wt\n1\n", "-o", "out.xlsx").fails(2, ".csv")
    cli("predict", "new.csv", "model.json").fails(1, "not a saved parsimon model")


def test_house_prices_from_the_raw_file(cli):
    header, *lines = shared_file("reference/data/ames.csv").read_text().splitlines(keepends=True)
    Path("train.csv").write_text(header + "".join(lines[::3]))
    Path("new.csv").write_text(header + "".join(lines[1::3]))
    cli("fit", "train.csv", "log(price)", "--missing", "impute", "--save", "model.json")
    arguments = "--interval", 0.95, "--back-transform", "--carry", "price"
    result = cli("predict", "model.json", "new.csv", *arguments)
    price, lower, upper = (numbers(result.rows, name) for name in ("price", "lower", "upper"))
    assert len(price) == len(lines[1::3])
    assert 0.92 < np.mean((lower <= price) & (price <= upper)) < 0.98
    assert "never saw" in result.err


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("carry", [[], ["--carry", "wt"]])
def test_an_empty_line_of_a_single_column_keeps_its_place(cli, end, carry):
    model = save("mpg ~ wt", table("mtcars.csv"))
    result = predict(cli, end.join(["wt", "", "2", "", '""', "3", "", ""]), *carry)
    expected = model.predict(pd.DataFrame({"wt": [np.nan, 2, np.nan, np.nan, 3, np.nan]}))
    np.testing.assert_array_equal(numbers(result.rows), expected)
    assert "No prediction for 4 rows" in result.err


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_a_single_column_of_text_keeps_its_gaps(cli, name):
    save("y ~ kind", {"y": [1.0, 3, 5, 7], "kind": list("aabb")})
    Path("new.csv").write_text("kind\na\n\nb\n")
    pd.DataFrame({"kind": ["a", None, "b"]}).to_excel("new.xlsx", index=False)
    np.testing.assert_allclose(numbers(cli("predict", "model.json", name).rows), [2, np.nan, 6])


def test_a_row_of_totals_gets_no_prediction_beside_carried_columns(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,z,y\n1,2,3\n2,2,5\n2,1,4\n2,3,5\n1,1,2\n8,9,19\n")
    cli("fit", "t.csv", "y", "-m", "ols", "--save", "model.json")
    result = cli("predict", "model.json", "t.csv", "--carry", "x")
    assert [row["x"] for row in result.rows] == list("12221")
    assert "totals" in result.err
