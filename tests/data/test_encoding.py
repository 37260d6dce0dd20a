"""New rows, and saved encodings."""

import contextlib
import copy
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from parsimon.data.dataset import prepare
from parsimon.data.encoding import Encoding
from parsimon.errors import DataError, ParsimonError, ParsimonWarning
from tests.support import simulate, table

CARS = table("mtcars.csv")[["mpg", "wt", "hp", "cyl", "am"]].astype({"am": bool})
RICH = "mpg ~ poly(wt, 2)*am + bs(hp, df=4) + C(cyl) + poly(hp, 2, raw=T) + hp + offset(log(wt))"


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_columns_are_matched_by_name(convert):
    dataset = prepare(RICH, CARS)
    new = convert(CARS.iloc[:2, ::-1].assign(extra="x"))
    assert_array_equal(dataset.encoding.transform(new), dataset.matrix[:2])
    assert dataset.encoding.transform(new[:0]).shape == (0, dataset.matrix.shape[1])


def test_a_formula_needs_only_the_sources_of_the_wanted_columns():
    encoding = prepare("mpg ~ wt + log(hp):am + cyl", CARS).encoding
    assert encoding.term_sources(2) == encoding.term_sources("am:log(hp)") == ("hp", "am")
    assert_array_equal(encoding.transform({"cyl": [4]}, [1]), [[4]])
    with pytest.raises(DataError, match=r"no column 'wt'\. Did you mean 'WT'"):
        encoding.transform({"WT": [1], "cyl": [4]}, [0, 1])
    with pytest.raises(DataError, match="no column 'hp'"):
        prepare(None, CARS[["wt", "hp"]], CARS.mpg).encoding.transform(CARS[["wt"]], [0])


def test_arrays_are_matched_by_position():
    X, y = simulate(8, 3)
    frame = pd.DataFrame(X, columns=list("cba"))
    for fitted_on in (X, frame):
        encoding = prepare(None, fitted_on, y).encoding
        for new in (X, X.tolist(), frame, pl.from_pandas(frame)):
            assert_array_equal(encoding.transform(new, [0, 2]), X[:, [0, 2]])
        with pytest.raises(DataError, match=r"X has 2 features, but \w+ is expecting 3 features"):
            encoding.transform(X[:, :2])
        with pytest.raises(DataError, match="Reshape your data"):
            encoding.transform(X[0])


def test_a_gap_spoils_only_the_columns_that_use_it():
    encoding = prepare("mpg ~ wt + C(cyl) + I(hp^0) + I(hp > 99)", CARS).encoding
    found = encoding.transform({"wt": [None, 1, 1], "cyl": [4, None, 4], "hp": [1, 1, None]})
    assert_array_equal(np.isnan(found), [[1, 0, 0, 0, 0], [0, 1, 1, 0, 0], [0, 0, 0, 1, 1]])


@pytest.mark.parametrize("formula", ["mpg ~ wt", "mpg ~ wt:am", "mpg ~ poly(wt, 2)"])
def test_infinity_is_an_error(formula):
    with pytest.raises(DataError, match=r"wt.* infinit.* row 2 "):
        prepare(formula, CARS).encoding.transform({"wt": [1, np.inf], "am": [True, False]})


def test_infinity_in_an_array_is_an_error():
    with pytest.raises(DataError, match="'x1' has an infinity"):
        prepare(None, *simulate(8, 2)).encoding.transform(np.array([[1, np.inf]]), [0])


def test_an_unseen_level_gets_the_weighted_average_of_the_levels():
    dataset = prepare("mpg ~ C(cyl)*wt", CARS, weights="hp")
    shares = [CARS.hp[CARS.cyl == level].sum() / CARS.hp.sum() for level in (4, 6, 8)]
    each = dataset.encoding.transform({"cyl": [4, 6, 8], "wt": [2, 2, 2]})
    with pytest.warns(ParsimonWarning, match="'12'"):
        assert_allclose(dataset.encoding.transform({"cyl": 12, "wt": 2})[0], shares @ each)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("cyl", "am"), [(6, True), (6.0, "TRUE"), ("6", "true"), ("6.0", 1), (np.float32(6), np.True_)]
)
def test_a_level_is_the_same_however_it_arrives(cyl, am):
    encoding = prepare("mpg ~ factor(cyl) + am", CARS).encoding
    assert_array_equal(encoding.transform({"cyl": [cyl], "am": [am]}), [[1, 0, 1]])


def test_long_integer_codes_stay_apart():
    codes = np.array([2**60, 2**60 + 1] * 2)
    dataset = prepare("~ C(a)", {"a": codes}, [1, 2, 3, 4])
    assert_array_equal(dataset.encoding.transform({"a": codes.astype(str)})[:, 0], [0, 1, 0, 1])


def test_transform_response():
    encoding = prepare("log(mpg) ~ wt", CARS).encoding
    assert_array_equal(encoding.transform_response({"mpg": [1, None]}), [[0], [np.nan]])
    assert_array_equal(encoding.transform_response({"wt": [3]}, [1]), [[0]])


def test_an_encoding_holds_no_rows():
    small, large = (prepare(RICH, pd.concat([CARS] * copies)).encoding for copies in (1, 50))
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 100
    assert_array_equal(pickle.loads(pickle.dumps(small)).transform(CARS), small.transform(CARS))


def test_a_saved_encoding_keeps_its_means_and_classes():
    encoding = prepare("am ~ log(wt) + hp", CARS, missing="impute", family="binomial").encoding
    loaded = Encoding.from_dict(json.loads(json.dumps(encoding.to_dict())))
    new = {"wt": [None], "hp": [None]}
    assert_array_equal(loaded.transform(new), encoding.transform(new))
    assert loaded.to_dict() == encoding.to_dict()
    assert loaded.classes == (False, True)


def test_a_saved_call_goes_through_the_list_of_functions():
    record = prepare("mpg ~ log(wt)", CARS).encoding.to_dict()
    record["variables"][0]["call"] = "eval(wt)"
    with pytest.raises(DataError, match=r"damaged.*cannot call 'eval'"):
        Encoding.from_dict(record)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


@pytest.mark.filterwarnings("ignore::parsimon.errors.ParsimonWarning")
@pytest.mark.parametrize(
    "damage",
    ["remove", None, "", "wt", -1, 0, 10**400, 1e308, [], {}, True],
    ids=lambda damage: repr(damage)[:8],
)
def test_any_damage_gives_a_working_encoding_or_our_error(damage):
    record = prepare(RICH, CARS, missing="impute").encoding.to_dict()
    for *parents, key in places(record):
        damaged = holder = copy.deepcopy(record)
        for parent in parents:
            holder = holder[parent]
        holder[key] = damage
        if damage == "remove":
            del holder[key]
        with contextlib.suppress(ParsimonError):
            encoding = Encoding.from_dict(damaged)
            assert encoding.transform(CARS).shape == (32, len(encoding.layout.names))
            encoding.transform_offset(CARS)
