"""Formulas: R's terms and model matrices, the limits, and text that must never run."""

import contextlib
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from parsimon.data.dataset import prepare
from parsimon.data.encoding import Encoding
from parsimon.data.syntax import parse_expression, spell
from parsimon.errors import DataError, FormulaError, ParsimonError
from tests.support import answer, table

STORED = json.loads((Path(__file__).parent / "model_matrices.json").read_text())
TRAIN, NEW = pd.DataFrame(STORED["train"]), pd.DataFrame(STORED["new"])
each_case = pytest.mark.parametrize("case", STORED["cases"], ids=lambda case: case["formula"])


@each_case
def test_terms_and_matrix_are_those_of_r(case):
    dataset = prepare(case["formula"], TRAIN)
    layout = dataset.encoding.layout
    assert list(layout.terms) == case["terms"]
    assert [re.sub(r"\[(?:T\.)?(.*?)\]", r"\1", name) for name in layout.names] == case["names"]
    assert list(layout.term_of + 1) == case["assign"]
    assert dataset.encoding.intercept == case["intercept"]
    assert_allclose(dataset.matrix, case["train"], rtol=1e-10, atol=1e-12)
    assert_allclose(dataset.encoding.transform(NEW), case["new"], rtol=1e-10, atol=1e-12)


@each_case
def test_any_choice_of_columns_and_a_saved_copy_give_the_same_numbers(case):
    encoding = prepare(case["formula"], TRAIN).encoding
    loaded = Encoding.from_dict(json.loads(json.dumps(encoding.to_dict(), allow_nan=False)))
    whole = encoding.transform(NEW)
    assert loaded.layout.names == encoding.layout.names
    assert_array_equal(loaded.transform(NEW), whole)
    assert_array_equal(encoding.transform(NEW[1:2]), whole[1:2])
    for columns in (np.arange(whole.shape[1])[1::2], np.arange(0), np.array([0])):
        assert_array_equal(loaded.transform(NEW, columns), whole[:, columns])


@pytest.mark.parametrize("name", ["lm_loans", "lm_mtcars"])
def test_least_squares_on_our_matrix_gives_the_coefficients_of_r(name):
    stored = answer(name)
    dataset = prepare(stored["formula"], table(stored["data"]))
    design = np.column_stack([np.ones(stored["n"]), dataset.matrix])
    assert ["(Intercept)", *dataset.encoding.layout.names] == stored["coefficients"]["names"]
    estimate = np.linalg.lstsq(design, dataset.response[:, 0])[0]
    assert_allclose(estimate, stored["coefficients"]["estimate"], rtol=1e-8)


def test_margins_are_the_contained_terms_that_the_formula_has():
    layout = prepare("y ~ x*f*g - x:g - f", TRAIN).encoding.layout
    margins = {
        layout.terms[term]: [layout.terms[part] for part in parts]
        for term, parts in layout.margins.items()
    }
    assert margins == {"x:f": ["x"], "f:g": ["g"], "x:f:g": ["x", "g", "x:f", "f:g"]}


def test_without_an_intercept_the_first_factor_keeps_every_level():
    encoding = prepare("y ~ x + f + g", TRAIN, fit_intercept=False).encoding
    assert encoding.layout.names == ("x", "f[a]", "f[b]", "f[c]", "g[T.V]")
    assert not encoding.intercept


@pytest.mark.parametrize("left", ["y + log(x)", "cbind(y, log(x))"])
def test_the_sources_of_several_responses_are_out_of_the_dot(left):
    dataset = prepare(f"{left} ~ .", TRAIN)
    assert dataset.encoding.response_names == ("y", "log(x)")
    assert dataset.encoding.layout.terms == ("z.1", "f", "g", "b", "k", "t")
    assert_array_equal(dataset.response, np.column_stack([TRAIN.y, np.log(TRAIN.x)]))


@pytest.mark.parametrize(
    ("left", "inverse"), [("log(x)", "exp"), ("sqrt(x)", "square"), ("log(x+1)", None), ("x", None)]
)
def test_response_inverse(left, inverse):
    assert prepare(f"{left} ~ k", TRAIN).encoding.response_inverse == inverse


def test_offsets_add_up_and_are_not_columns():
    dataset = prepare("k ~ f + offset(log(x)) + offset(t)", TRAIN, family="poisson")
    assert dataset.encoding.layout.terms == ("f",)
    assert dataset.encoding.input_names == ("x", "f", "t")
    assert_allclose(dataset.offset, np.log(TRAIN.x) + TRAIN.t)
    assert_allclose(dataset.encoding.transform_offset(NEW), np.log(NEW.x) + NEW.t)


def test_powers_of_integers_do_not_overflow():
    frame = {"y": [1, 2, 3], "x": np.array([3, 100, -7], dtype=np.int8)}
    assert_array_equal(prepare("y ~ I(x^2)", frame).matrix[:, 0], [9, 10_000, 49])


@pytest.mark.parametrize(("scale", "shift"), [(1e-170, 0), (1e170, 0), (1, 1e9)])
def test_orthogonal_polynomials_are_free_of_units(scale, shift):
    x = np.arange(12.0) ** 2
    plain = prepare("~ poly(x, 4)", {"x": x}, x).matrix
    assert_allclose(plain.T @ plain, np.eye(4), atol=1e-13)
    assert_allclose(prepare("~ poly(x, 4)", {"x": x * scale + shift}, x).matrix, plain, atol=1e-12)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y", "no '~'"),
        ("y ~ x +", "ends too early"),
        ("y ~ x z", "unexpected 'z'"),
        ("y ~ x ~ k", "unexpected '~'"),
        ("y ~ z1", "Did you mean 'z.1'"),
        ("y ~ . - Z.1", "Did you mean 'z.1'"),
        ("Y ~ x", "Did you mean 'y'"),
        ("y ~ log(xx)", "no column 'xx'"),
        ("y ~ lgo(x)", "cannot call 'lgo'"),
        ("y ~ x + y", "both sides"),
        ("y ~ x^2", r"write I\(x\^2\)"),
        ("y ~ 2*x", "not a term"),
        ("y - x ~ k", r"I\(y - x\)"),
        ("y ~ log(poly(x, 2))", "cannot stand here"),
        ("y ~ poly(x, z.1)", "must be a number"),
        ("y ~ poly(x, 2.5)", "whole number"),
        ("y ~ poly(x, 1e9)", "whole number"),
        ("y ~ bs(x, df=2)", "df must"),
        ("y ~ bs(x, intercept=TRUE)", "unknown"),
        ("y ~ x:offset(t)", "interaction"),
        ("poly(y, 2) ~ x", "only as a predictor"),
        ("y ~ I(__import__('os'))", "cannot call"),
        ("y ~ I(x.__class__())", "unexpected"),
        ("y ~ I([c for c in x])", "unexpected"),
        ("y ~ " + "(" * 5_000 + "x" + ")" * 5_000, "levels deep"),
        ("y ~ I(" + "x*" * 5_000 + "x)", "levels deep"),
        ("y ~ " + "-" * 5_000 + "x", "levels deep"),
        ("y ~ " + '\\"' * 90_000, "unexpected"),
        ("y ~ " + "x+" * 200_000 + "x", "characters"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_formulas(formula, message):
    with pytest.raises(FormulaError, match=message):
        prepare(formula, TRAIN)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ log(t)", r"log\(t\) is undefined or infinite in row 1 .* t is 0"),
        ("sqrt(k - 5) ~ x", "row 2 .* k is 4"),
        ("y ~ I(exp(log(t)) > 1)", "row 1 "),
        ("y ~ log(f)", "'f' should hold numbers"),
        ("y ~ poly(k, 3)", "Lower the degree"),
        ("y ~ bs(x, knots=c(3, 40))", "knots outside"),
    ],
)
def test_terms_that_do_not_suit_the_data(formula, message):
    with pytest.raises(DataError, match=message):
        prepare(formula, TRAIN)


def test_a_call_need_not_be_computable_in_rows_that_are_not_used():
    assert len(prepare("y ~ log(t)", TRAIN, weights="t").matrix) == 4
    frame = TRAIN.assign(x=TRAIN.x.where(TRAIN.k < 10))
    assert len(prepare("y ~ x + log(10 - k)", frame).matrix) == 7


def test_limits_on_expansion_and_levels():
    wide = pd.DataFrame(np.zeros((2, 500))).add_prefix("v")
    with pytest.raises(FormulaError, match="products of terms"):
        prepare("v0 ~ .^5", wide)
    with pytest.raises(FormulaError, match="over 10 variables"):
        prepare("v0 ~ " + ":".join(wide.columns[1:12]), wide)
    assert prepare("v0 ~ " + "+".join(wide.columns[1:]), wide).matrix.shape == (2, 499)
    codes = np.arange(100_001)
    with pytest.raises(DataError, match="100,001 levels"):
        prepare("~ factor(a)", {"a": codes}, codes)
    with pytest.raises(DataError, match="columns; the limit"):
        prepare("~ C(a):C(b)", {"a": codes % 2_000, "b": codes % 1_999}, codes)
    with pytest.raises(DataError, match="GB"):
        prepare("~ C(a)", {"a": np.tile(codes[1:], 20)}, np.tile(codes[1:], 20))


ATOMS = st.sampled_from(["x", "z.1", "f", "b", "`k`", "t", ".", "0", "1", "2", "'a'", "TRUE", "y"])
OPERATORS = st.sampled_from([*"++--*/:^<&|,=", "==", "**", " "])
CALLS = st.sampled_from(
    ["", "I", "log", "exp", "poly", "bs", "C", "c", "offset", "cbind", "-", "!"]
)
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("{}{}{}".format, inner, OPERATORS, inner)
        | st.builds("{}({})".format, CALLS, inner)
    ),
    max_leaves=6,
)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.just("y") | EXPRESSIONS, EXPRESSIONS)
def test_any_formula_gives_a_matrix_or_one_of_our_errors(left, right):
    with contextlib.suppress(FormulaError):
        tree = parse_expression(right)
        assert parse_expression(spell(tree)) == tree
    try:
        dataset = prepare(f"{left} ~ {right}", TRAIN)
    except ParsimonError:
        return
    loaded = Encoding.from_dict(dataset.encoding.to_dict())
    assert_array_equal(loaded.transform(TRAIN), dataset.matrix)


def test_a_condition_inside_a_basis_counts_as_a_number():
    assert_array_equal(prepare("y ~ poly(x > 3, raw=TRUE)", TRAIN).matrix[:, 0], TRAIN.x > 3)
    assert prepare("y ~ poly(x > 3)", TRAIN).encoding.layout.names == ("poly(x > 3)",)
