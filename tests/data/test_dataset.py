"""Rows, responses, weights, imputation and folds."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from parsimon.data.dataset import prepare
from parsimon.errors import DataError, OptionError
from tests.support import simulate


@pytest.fixture
def frame():
    X, y = simulate(30, 2)
    return pd.DataFrame(
        {
            "y": y,
            "x": X[:, 0],
            "z": X[:, 1],
            "f": ["rare", *"ab" * 14, "a"],
            "w": 1 + np.arange(30) % 3,
        }
    )


def with_gaps(frame):
    return frame.assign(
        y=frame.y.mask(frame.index == 1),
        x=frame.x.mask(frame.index.isin([2, 12])),
        f=frame.f.mask(frame.index.isin([3, 13])),
    )


def test_incomplete_and_weightless_rows_are_dropped_and_counted(frame):
    frame = with_gaps(frame).assign(w=frame.w.mask(frame.index == 0, 0), unused=np.nan)
    dataset = prepare("y ~ . - unused", frame, weights="w")
    assert_array_equal(dataset.kept, np.setdiff1d(np.arange(30), [0, 1, 2, 3, 12, 13]))
    assert dataset.n_input == 30
    assert dataset.encoding.layout.names == ("x", "z", "f[T.b]")
    assert_array_equal(dataset.weights, frame.w[dataset.kept])
    assert dataset.notes == [
        "Dropped 1 row with zero weight.",
        "Dropped 1 row with a missing response, y.",
        "Dropped 4 rows with missing values in x (2), f (2).",
    ]


def test_losing_over_half_the_rows_is_refused(frame):
    with pytest.raises(DataError, match=r"16 of 30.* z \(16\).*missing='impute'"):
        prepare("y ~ .", frame.assign(z=frame.z.mask(frame.index < 16)))


def test_imputation_uses_weighted_means_and_a_level_for_missing(frame):
    frame = with_gaps(frame)
    before = frame.copy()
    dataset = prepare("y ~ x + I(x^2) + f + z", frame, weights="w", missing="impute")
    known = frame.dropna(subset=["y", "x"])
    means = [np.average(known.x, weights=known.w), np.average(known.x**2, weights=known.w)]
    assert dataset.encoding.layout.names[2:5] == ("f[T.b]", "f[T.rare]", "f[T.(missing)]")
    assert_allclose(dataset.matrix[1, :2], means)
    assert_array_equal(dataset.matrix[2, 2:5], [0, 0, 1])
    new = dataset.encoding.transform({"x": None, "f": None, "z": np.nan})
    answered = frame.dropna(subset="y")
    assert_allclose(new[0], [*means, 0, 0, 1, np.average(answered.z, weights=answered.w)])
    pd.testing.assert_frame_equal(frame, before)


def test_an_imputed_constant_stays_constant():
    matrix = prepare("~ a", {"a": [0.1] * 6 + [None]}, np.arange(7), missing="impute").matrix
    assert np.ptp(matrix) == 0


def test_an_offset_is_never_imputed(frame):
    dataset = prepare("y ~ z + offset(x)", with_gaps(frame), missing="impute")
    assert_array_equal(dataset.offset, frame.x.drop([1, 2, 12]))


@pytest.mark.parametrize(
    "formula", ["y ~ .", "y ~ f*poly(x, 2) + bs(z, df=5)", "y ~ z + offset(z)"]
)
@pytest.mark.parametrize("missing", ["drop", "impute"])
def test_a_subset_is_what_prepare_gives_on_its_rows(frame, formula, missing):
    frame = with_gaps(frame).assign(site=np.arange(30) // 4)
    options = {"weights": "w", "groups": "site", "missing": missing}
    dataset, rows = prepare(formula, frame, **options), np.arange(6, 24)
    found, expected = (
        dataset.subset(rows),
        prepare(formula, frame.iloc[dataset.kept[rows]], **options),
    )
    assert found.encoding.layout.terms == dataset.encoding.layout.terms
    assert found.encoding.layout.names == expected.encoding.layout.names
    assert_array_equal(found.kept, dataset.kept[rows])
    for part in ("matrix", "response", "weights", "offset", "groups"):
        assert_array_equal(getattr(found, part), getattr(expected, part))


@pytest.mark.filterwarnings("error")
def test_a_level_unseen_in_a_fold_gets_the_average_silently(frame):
    dataset = prepare("y ~ f", frame, weights="w")
    fold = dataset.subset(np.arange(1, 30))
    share = frame.w[frame.f == "b"].sum() / frame.w[1:].sum()
    assert_allclose(dataset.encode_rows(fold.encoding, np.arange(3)), [[share], [0], [1]])


def test_terms_that_a_fold_cannot_support_own_fewer_columns(frame):
    dataset = prepare("y ~ f*x + poly(w, 2) + bs(w)", frame)
    fold = dataset.subset(np.array([1, 7, 13]))
    assert fold.encoding.layout.terms == dataset.encoding.layout.terms
    assert fold.encoding.layout.names == ("x",)
    assert_array_equal(dataset.encode_rows(fold.encoding, np.arange(4))[:, 0], frame.x[:4])


@pytest.mark.parametrize(
    ("formula", "stateless", "with_rare", "without_rare"),
    [
        ("y ~ z*exp(w) + poly(z, 2, raw=TRUE)", True, True, True),
        ("y ~ z + C(w)", False, True, True),
        ("y ~ I(f == 'rare')", False, True, False),
        ("y ~ poly(z, 2)", False, False, False),
        ("y ~ bs(z)", False, False, False),
        ("y ~ x", False, False, False),
    ],
)
def test_encodes_alike(frame, formula, stateless, with_rare, without_rare):
    dataset = prepare(formula, with_gaps(frame), missing="impute")
    assert dataset.stateless == stateless
    for rows, alike in ((np.arange(9), with_rare), (np.arange(1, 9), without_rare)):
        assert dataset.encodes_alike(rows) == alike
        assert np.array_equal(dataset.subset(rows).matrix, dataset.matrix[rows]) == alike


def test_y_beside_a_two_sided_formula_stands_in_or_must_agree(frame):
    expected = np.exp(frame[["y"]])
    assert_array_equal(prepare("exp(y) ~ .", frame.drop(columns="y"), frame.y).response, expected)
    assert_array_equal(prepare("exp(y) ~ .", frame, frame.y).response, expected)
    assert_array_equal(prepare("exp(y) ~ .", frame, expected.to_numpy()).response, expected)
    with pytest.raises(DataError, match="y holds other values"):
        prepare("y ~ .", frame, frame.x)


def test_a_response_left_in_the_frame_does_not_predict_itself(frame):
    dataset = prepare(None, frame, frame.y)
    assert dataset.encoding.layout.terms == ("x", "z", "f", "w")
    assert dataset.encoding.input_names == tuple(frame)
    assert dataset.notes == ["Left out 'y': it is the response."]


def test_response_names(frame):
    for y, names in [
        (frame.y.tolist(), ("y",)),
        (frame.x, ("x",)),
        (pl.Series("cost", frame.x), ("cost",)),
        (frame[["x", "y"]], ("x", "y")),
        (frame[["x", "y"]].to_numpy(), ("y0", "y1")),
    ]:
        dataset = prepare(None, frame[["z"]], y)
        assert dataset.encoding.response_names == names
        assert_array_equal(dataset.response, np.reshape(np.asarray(y), (30, -1)))


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([1, 0, 0, 1], (0, 1)),
        ([10.0, 9.0, 9.0, 10.0], (9.0, 10.0)),
        ([True, False, False, True], (False, True)),
        (["yes", "no", "no", "yes"], ("no", "yes")),
        (pd.Categorical(["ill", "well", "well", "ill"], ["well", "?", "ill"]), ("well", "ill")),
    ],
)
def test_binomial_labels(y, classes):
    dataset = prepare(None, np.eye(4), y, family="binomial")
    assert repr(dataset.encoding.classes) == repr(classes)
    assert_array_equal(dataset.response[:, 0], [1, 0, 0, 1])
    assert dataset.encoding.transform_response(np.eye(4)[:1], y[:1]) == 1
    with pytest.raises(DataError, match="neither"):
        dataset.encoding.transform_response(np.eye(4)[:1], ["maybe"])


@pytest.mark.parametrize("y", [[0, 1, 1, 0], [True, False, False, True]])
def test_a_yes_no_response_gets_a_note(y):
    assert "family='binomial'" in prepare(None, np.eye(4), y).notes[0]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (None, {}, "requires y to be passed, but the target y is None"),
        (list("abab"), {}, "family='binomial'"),
        (list("abca"), {}, "numeric column"),
        (["1", "2", "3", "4x"], {}, "row 4 .* '4x'"),
        ([1, 2, np.nan, 4], {}, r"'y' has a missing value \(NaN\) in row 3 "),
        ([1, np.inf, 3, 4], {"missing": "drop"}, "'y' has an infinity in row 2 "),
        ([np.nan] * 4, {"missing": "drop"}, "missing in every row"),
        ([1, 1, 1, 1], {"family": "binomial"}, "one class"),
        ([0, 0, 1, 1], {"family": "binomial", "weights": [1, 1, 0, 0]}, "one class"),
        ([0, 1, 2, 1], {"family": "binomial"}, "Only binary classification is supported"),
        ([0.5, 1, 2, 1], {"family": "binomial"}, "Unknown label type"),
        ([1, 2, -3, 4], {"family": "poisson"}, "-3 in row 3 "),
        ([1, 2, 3, 4], {"weights": [1, -1, 1, 1]}, "-1 in row 2 "),
        ([1, 2, 3, 4], {"weights": [1, 1, np.nan, 1]}, "nan in row 3 "),
        ([1, 2, 3, 4], {"weights": [0, 0, 0, 0]}, "all zero"),
        ([1, 2, 3, 4], {"weights": [1, 1]}, "has 2 values"),
        ([1, 2, 3, 4], {"weights": np.ones((4, 2))}, "one value per row"),
        ([1, 2, 3, 4], {"weights": "x9"}, "no column 'x9'"),
        ([1, 2, 3, 4], {"groups": ["a", None, "b", "b"]}, "no value in row 2 "),
    ],
)
def test_bad_responses_weights_and_groups(y, options, message):
    with pytest.raises(DataError, match=message):
        prepare(None, np.eye(4), y, **options)


def test_bad_options(frame):
    with pytest.raises(OptionError, match="Did you mean 'impute'"):
        prepare("y ~ .", frame, missing="imput")
    with pytest.raises(OptionError, match="formula must be text"):
        prepare(0.1, frame)
