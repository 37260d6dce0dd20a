"""Numbers in one unit are never taken for numbers in another, nor for dates."""

import io

import numpy as np
import pandas as pd
import pytest

from parsimon import OLS, Lasso, ParsimonWarning, load, read_table
from parsimon.errors import DataError


def text(pattern):
    return "x,y\n" + "".join(f"{pattern.format(x)},{2 * x + x % 2}\n" for x in range(1, 25))


def written(pattern):
    return read_table(io.StringIO(text(pattern)))


@pytest.mark.parametrize("pattern", ["{} m2", "{} sq ft", "Rs. {}", "${}k", "${}/mo"])
def test_amounts_with_longer_units_are_numbers(pattern):
    assert written(pattern)["x"].tolist() == list(range(1, 25))


@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [
        ("{} kg", "{} lb", "in 'lb', but numbers in 'kg' in the training data"),
        ("2024-04-{:02}", "454{:02}", "plain numbers, but dates"),
        ("{}", "2024-04-{:02}", "dates, but plain numbers"),
    ],
)
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ I(x + 1)"])
def test_a_saved_model_refuses_other_units(trained, given, message, formula, tmp_path):
    OLS(formula).fit(written(trained)).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.score(written(trained)) > 0.99
    with pytest.raises(DataError, match=message):
        model.predict(written(given))
    assert np.isnan(model.predict(pd.DataFrame({"x": [np.nan]}))).all()


def test_plain_numbers_are_in_the_models_unit():
    expected = OLS("y ~ x").fit(written("{}")).predict(written("{}"))
    assert (OLS("y ~ x").fit(written("{} kg")).predict(written("{}")) == expected).all()
    with pytest.warns(ParsimonWarning, match="shows 12% holds 0.12"):
        assert (OLS("y ~ x").fit(written("{}%")).predict(written("{}")) == expected).all()


@pytest.mark.parametrize("model", [OLS("y ~ x"), Lasso("y ~ x", select="loo")])
@pytest.mark.parametrize(("first", "second"), [("{} h", "{} d"), ("{}", "{}%"), ("${}", "€{}")])
def test_the_files_of_a_folder_share_their_units(model, first, second, tmp_path):
    (tmp_path / "a.csv").write_text(text(first), encoding="utf-8")
    (tmp_path / "b.csv").write_text(text(first), encoding="utf-8")
    (tmp_path / "empty.csv").write_text("x,y\n")
    assert model.fit(tmp_path).coef_ == pytest.approx(2, abs=0.05)
    (tmp_path / "b.csv").write_text(text(second), encoding="utf-8")
    with pytest.raises(DataError, match=r"b\.csv: Column 'x' .* Use one unit"):
        model.fit(tmp_path)
