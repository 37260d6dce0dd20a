"""`fit` gives what the library gives, and its options reach the method."""

import io
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from scipy import stats

import parsimon
from parsimon.cli.app import app
from parsimon.cli.options import METHODS
from parsimon.cli.values import names
from parsimon.methods import METHOD_NAMES, method_class
from tests.support import EXAMPLES, table

CARS, CREDIT, BIRTHS = (EXAMPLES / f"{name}.csv" for name in ("mtcars", "credit", "birthwt"))


def coefficients_of(estimator, *data, **more):
    return pytest.approx(estimator.fit(*data, **more).coef_table_["estimate"].to_dict(), rel=1e-9)


def test_the_textbook_line(cli):
    result = cli("fit", CARS, "mpg ~ hp", "--method", "ols", "--json").json
    assert result["coefficients"] == pytest.approx({"(Intercept)": 30.09886, "hp": -0.0682283})
    assert result["coefficient_table"]["hp"]["std_error"] == pytest.approx(0.0101193)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_prints_within_80_columns_and_as_json(cli, method):
    text = cli("fit", CREDIT, "Balance", "--method", method, "--path")
    assert text.code == 0
    assert max(map(len, text.out.splitlines())) <= 80
    result = cli("fit", CREDIT, "Balance", "--method", method, "--json").json
    assert result["errors"]["rss"] == result["path"][result["point"]]["rss"]
    assert result["size"] == np.count_nonzero(list(result["coefficients"].values())[1:])


@pytest.mark.parametrize("name", METHOD_NAMES)
def test_every_option_of_every_method_has_a_flag(name):
    command = typer.main.get_command(app).commands["fit"]
    flags = {flag for parameter in command.params for flag in parameter.opts}
    wanted = {f"--{field.name.replace('_', '-')}" for field in fields(method_class(name))}
    assert wanted - flags == {"--formula"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--select 1se --cv 5 --seed 3", {"select": "1se", "cv": 5, "random_state": 3}),
        ("--cv 0.25 --scoring mae --n-jobs 1", {"cv": 0.25, "scoring": "mae", "n_jobs": 1}),
        ("--lam 0.5 --no-intercept", {"lam": 0.5, "fit_intercept": False}),
        ("--lam 1,2 --lam 3 --no-standardize", {"lam": [1, 2, 3], "standardize": False}),
        ("--lower 0 --upper wt=1,hp=2", {"lower": 0, "upper": {"wt": 1, "hp": 2}}),
        ("--keep wt --penalty-factor hp=2", {"keep": ["wt"], "penalty_factor": {"hp": 2}}),
        ("--relax --adaptive", {"relax": True, "adaptive": True}),
        ("--blend 0,1 --adaptive-power 2", {"relax": [0, 1], "adaptive": 2}),
        ("--term-groups a,a,b --lam 1", {"term_groups": ["a", "a", "b"]}),
        ("-m elastic-net --l1-ratio 0.2,0.8", {"l1_ratio": [0.2, 0.8]}),
        ("-m ridge --bound 2", {"bound": 2}),
        ("-m forward --start wt,hp", {"direction": "forward", "start": ["wt", "hp"]}),
        ("-m stepwise --select pvalue --p-enter 0.01", {"p_enter": 0.01}),
        ("-m best-subset --n-best 2 --no-whole-terms", {"n_best": 2, "whole_terms": False}),
        ("-m pls --n-components 2", {"n_components": 2}),
    ],
)
def test_flags_become_options(cli, arguments, expected):
    options = cli("fit", CARS, "mpg ~ wt + hp + qsec", *arguments.split(), "--json").json["options"]
    assert {name: options[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-m ols --lam 1", "--lam does not apply to --method ols. It is for ridge, lasso,"),
        ("-m pls --family binomial", "--family does not apply"),
        ("-m forward --direction both", "It is for stepwise."),
        ("-m ridge --blend 0.5", "--blend does not apply"),
        ("-m ols --folds cyl", "--folds does not apply"),
        ("-m stepwise --p-enter 0.1", "--select pvalue"),
        ("-m laso", "Did you mean 'lasso'?"),
        ("--select bci", "--select bci is not known."),
        ("--lam big", "--lam takes numbers"),
        ("--cv cyl", "use --folds"),
        ("--cv 3 --folds cyl", "only one"),
        ("--trace", "stepwise"),
        ("--level 0.9", "--infer"),
        ("--kind path", "--plot"),
        ("--calibrate", "--save"),
        ("--sellect cv", "--select"),
        ("-m pcr --n-components 3 --max-components 2", "is above --max-components 2"),
    ],
)
def test_bad_options_are_refused_before_the_file_is_read(cli, arguments, words):
    cli("fit", "absent.csv", "mpg", *arguments.split()).fails(2, words)


@pytest.mark.parametrize(
    ("content", "target", "words"),
    [
        ("", "y", "empty"),
        ("y,x\n", "y", "no rows"),
        ("y,x\n1,2\n2,inf\n3,5\n4,1\n", "y", "row 2"),
        ("y,x\n1,NaN\n2,NaN\n3,NaN\n4,1\n", "y", "--missing impute"),
        ("price,x\n1,2\n2,3\n3,5\n", "prise", "Did you mean 'price'?"),
        ("price,x\n1,2\n2,3\n3,5\n", "log(prise)", "Did you mean 'price'?"),
        ("cost(USD),x\n1,2\n2,3\n", "cost(usd)", "Did you mean 'cost(USD)'?"),
        ("y,x\n1,2\n2,3\n3,5\n", "", "The columns are y, x."),
        ("y,size\n1,2\n2,3\n3,5\n", "y ~ sise", "Did you mean 'size'?"),
        ("y,x\na,2\nb,3\nc,5\n", "y", "holds text"),
        ("y,x\nno,2\nyes,3\nno,5\n", "y", "--family binomial"),
        ('y,x\n1,"1,234"\n2,"2,345"\n3,"3,456"\n', "y", "--decimal ,"),
    ],
)
def test_bad_data_gives_one_message_in_terms_of_flags(cli, content, target, words):
    Path("data.csv").write_text(content)
    result = cli("fit", "data.csv", target)
    result.fails(1, words)
    assert "=" not in result.err.replace(" == ", "")  # A formula may compare.


@pytest.mark.parametrize("name", ["a ~ b", "price (€)", "back`tick\\", "log(wt)", "2024", "."])
def test_any_name_can_be_the_target(cli, name):
    table("mtcars.csv")[["mpg", "wt"]].rename(columns={"mpg": name}).to_csv("data.csv", index=False)
    result = cli("fit", "data.csv", name, "-m", "ols", "--json").json
    assert result["responses"] == [name]
    assert result["coefficients"]["wt"] == pytest.approx(-5.344472)


def test_a_left_side_alone_is_a_target(cli):
    assert cli("fit", CARS, "log(mpg)", "--json").json["formula"] == "log(mpg) ~ ."


def test_lists_split_only_where_a_comma_separates():
    given = ["a,b", "Price, EUR", "poly(x,2),c", "`d,e`,f"]
    assert names(given) == ["a", "b", "Price, EUR", "poly(x,2)", "c", "d,e", "f"]


def test_columns_with_a_role_are_not_predictors(cli):
    cars = table("mtcars.csv")
    roles = "--weights", "carb", "--folds", "gear", "--drop", "vs,am"
    result = cli("fit", CARS, "mpg", *roles, "--json").json
    expected = parsimon.Lasso("mpg ~ . - carb - gear - vs - am", cv=cars["gear"])
    assert result["coefficients"] == coefficients_of(expected, cars, sample_weight=cars["carb"])
    result = cli("fit", CARS, "mpg", "--groups", "carb", "--json").json
    expected = parsimon.Lasso("mpg ~ . - carb")
    assert result["coefficients"] == coefficients_of(expected, cars, groups=cars["carb"])


def test_text_makes_a_factor_of_digits(cli):
    result = cli("fit", CARS, "mpg ~ cyl", "-m", "ols", "--text", "cyl", "--json").json
    assert list(result["coefficients"]) == ["(Intercept)", "cyl[T.6]", "cyl[T.8]"]


def test_ols_with_another_family_is_the_glm(cli):
    result = cli("fit", BIRTHS, "low ~ lwt", "-m", "ols", "--family", "binomial", "--json").json
    expected = parsimon.GLM("low ~ lwt", family="binomial")
    assert result["coefficients"] == coefficients_of(expected, table("birthwt.csv"))


def test_a_bad_cell_outside_the_formula_is_no_error(cli):
    Path("data.csv").write_text("y,x,z\n1,2,1\n2,3,12..5\n4,5,2\n3,3,7\n")
    assert cli("fit", "data.csv", "y ~ x", "-m", "ols").code == 0
    cli("fit", "data.csv", "y", "-m", "ols").fails(1, "--drop z")


def test_piped_input_and_the_readers_notes(cli, monkeypatch):
    text = "Cars of 1974\n\n" + table("mtcars.csv").to_csv(sep=";", decimal=",", index=False)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    result = cli("fit", "-", "mpg", "--json").json
    assert result["coefficients"] == cli("fit", CARS, "mpg", "--json").json["coefficients"]
    assert "Cars of 1974" in result["notes"][0]


def test_the_test_error_is_that_of_the_predictions(cli):
    credit = table("credit.csv")
    credit[:300].to_csv("train.csv", index=False)
    credit[300:].to_csv("test.csv", index=False)
    result = cli("fit", "train.csv", "Balance", "--test", "test.csv", "--json").json["test"]
    model = parsimon.Lasso("Balance ~ .").fit(credit[:300])
    residuals = credit["Balance"][300:] - model.predict(credit[300:])
    assert result["error"] == pytest.approx(np.sqrt(np.mean(residuals**2)))
    assert result["r2"] == pytest.approx(model.score(credit[300:]))


@pytest.mark.parametrize(
    ("name", "formula", "family"),
    [("birthwt.csv", "low ~ age + lwt", "binomial"), ("quine.csv", "Days ~ Eth + Age", "poisson")],
)
def test_the_test_error_of_other_families_is_the_mean_deviance(cli, name, formula, family):
    frame = table(name)
    train, test = frame[::2], frame[1::2]
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    arguments = "-m", "ols", "--family", family, "--test", "test.csv", "--json"
    result = cli("fit", "train.csv", formula, *arguments).json["test"]
    model, y = parsimon.GLM(formula, family=family).fit(train), test[formula.split()[0]]
    if family == "binomial":
        logs = stats.bernoulli.logpmf(y, model.predict_proba(test)[:, 1])
    else:
        logs = stats.poisson.logpmf(y, model.predict(test)) - stats.poisson.logpmf(y, y)
    assert result["error"] == pytest.approx(-2 * logs.mean())


def test_the_trace_is_the_librarys(cli):
    trace = parsimon.Stepwise("mpg ~ .", direction="backward").fit(table("mtcars.csv")).trace_
    arguments = "fit", CARS, "mpg", "-m", "backward", "--trace"
    assert cli(*arguments).out.startswith(str(trace).rstrip())
    assert cli(*arguments, "--json").json["trace"]["moves"] == trace.moves


def test_inference_is_the_librarys(cli):
    result = cli("fit", CREDIT, "Balance", "--infer", "--level", 0.9, "--json").json["inference"]
    expected = parsimon.infer(parsimon.Lasso("Balance ~ ."), table("credit.csv"), level=0.9).table
    pd.testing.assert_frame_equal(pd.DataFrame(result["table"]).T, expected)


def test_inference_does_not_repeat_the_notes_on_the_data(cli):
    out = cli("fit", EXAMPLES / "hitters.csv", "Salary", "--infer").out
    assert out.count("with a missing response") == 1


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise"])
def test_the_title_names_the_direction(cli, method):
    out = cli("fit", CREDIT, "Balance", "-m", method, "--infer").out
    assert out.startswith(f"{method.capitalize()} selection: ")
    assert f"Inference after {method} selection: " in out
