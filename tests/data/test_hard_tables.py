"""One awkward table, fitted by every estimator along every route.

The reference is the same estimator on a matrix of numbers that is written out here by hand.
"""

import io
import json
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from parsimon import GLM, OLS, PCR, PLS, BestSubset, ElasticNet, Lasso, Ridge, Stepwise, load
from parsimon.cli.running import run
from parsimon.errors import DataError, ParsimonError, ParsimonWarning
from parsimon.storage.packing import unpack
from parsimon.streaming.files import Files

ROWS = 157
METHODS = {
    "ols": (OLS, {}),
    "glm": (GLM, {"family": "poisson"}),
    "stepwise": (Stepwise, {}),
    "best-subset": (BestSubset, {}),
    "ridge": (Ridge, {"lam": 0.5}),
    "lasso": (Lasso, {"lam": 0.05}),
    "elastic-net": (ElasticNet, {"lam": 0.05}),
    "pcr": (PCR, {"n_components": 6}),
    "pls": (PLS, {"n_components": 3}),
}
ODD = ["unit price", "größe.1", "q`t[0]", "7"]
NAMES = [*ODD, "veneer[T.None]", "veneer[T.Stone]", "day", "marked", "spare", "I(count^2)"]


def awkward():
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(ROWS, 4)).round(3), columns=[*ODD[:3], 7])
    frame.insert(0, "", np.arange(1, ROWS + 1))
    frame["who"] = [f"person {row}" for row in range(ROWS)]
    frame["veneer"] = random.choice(["Brick", "None", "Stone"], ROWS, p=[0.2, 0.5, 0.3])
    frame["day"] = (np.datetime64("2024-01-01") + random.integers(0, 300, ROWS)).astype(str)
    frame["marked"] = random.integers(1, 40, ROWS).astype(str)
    frame["spare"] = random.normal(size=ROWS).round(3)  # No effect, and gaps of its own.
    frame["count"] = random.integers(-100, 100, ROWS).astype(np.int8)
    effects = [9, -9, 9, 9, 30, -30, 0.1, 0.8, 0, 0.003]
    frame["y"] = (by_hand(frame) @ effects - 1800 + random.normal(size=ROWS)).round()
    frame.loc[[5, 120], "marked"], frame.loc[40:49, "spare"] = ["?", "n/a"], np.nan
    return frame


def by_hand(frame):
    return np.column_stack(
        [
            frame[[*ODD[:3], 7]],
            frame["veneer"] == "None",
            frame["veneer"] == "Stone",
            np.array(frame["day"].tolist(), "M8[D]").astype(float),
            pd.to_numeric(frame["marked"], errors="coerce"),
            frame["spare"],
            frame["count"].astype(float) ** 2,
        ]
    ).astype(float)


TRAIN = awkward()
COMPLETE = TRAIN[~np.isnan(by_hand(TRAIN)).any(axis=1)]
FORMULA = "y ~ . - count + I(count^2)"


class Formula:
    def __init__(self, method, frame, folder):
        kind, options = METHODS[method]
        self.method, self.folder = method, folder
        self.model = self.fit(kind(FORMULA, **options), frame)

    def fit(self, estimator, frame):
        return estimator.fit(frame)

    def predict(self, frame):
        return self.model.predict(frame)


class Frame(Formula):
    """X and y. Having no formula, it gets the square as a column."""

    def fit(self, estimator, frame):
        return estimator.set_params(formula=None, missing="drop").fit(self.X(frame), frame["y"])

    def predict(self, frame):
        return self.model.predict(self.X(frame))

    def X(self, frame):
        squared = frame.assign(count=frame["count"].astype(int) ** 2)
        return squared.drop(columns="y").rename(columns={"count": "I(count^2)"})


class Streamed(Formula):
    def fit(self, estimator, frame):
        return estimator.fit(self.files(frame, "train"))

    def predict(self, frame):
        return self.model.predict(self.files(frame, "new"))

    def files(self, frame, name):
        (folder := self.folder / name).mkdir(exist_ok=True)
        for number, part in enumerate([frame[: len(frame) // 2], frame[len(frame) // 2 :]]):
            part.to_csv(folder / f"{number}.csv", index=False)
        return Files(folder, may_load=True)


class CommandLine(Formula):
    def fit(self, estimator, frame):
        options = METHODS[self.method][1].items()
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options]
        flags += ["-m", self.method.replace("glm", "ols"), "--save", self.folder / "model.json"]
        self.run("fit", self.file(frame), FORMULA, *flags)
        return load(self.folder / "model.json")

    def predict(self, frame):
        rows = self.run("predict", self.folder / "model.json", self.file(frame), "--json")
        return np.array([row["prediction"] for row in json.loads(rows)], float)

    def file(self, frame):
        frame.to_csv(self.folder / "table.csv", index=False)
        return self.folder / "table.csv"

    def run(self, *arguments):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            code = run(list(map(str, arguments)))
        if code == 1:
            raise DataError(err.getvalue())
        assert code == 0, err.getvalue()
        if "Warning: " in err.getvalue():
            warnings.warn(err.getvalue(), ParsimonWarning, stacklevel=1)
        return out.getvalue()


ROUTES = [Formula, Frame, Streamed, CommandLine]


@pytest.fixture(scope="module", params=ROUTES)
def route(request):
    return request.param


@pytest.fixture(scope="module", params=METHODS)
def fitted(request, route, tmp_path_factory):
    return route(request.param, TRAIN, tmp_path_factory.mktemp("fitted"))


@cache
def reference(method):
    kind, options = METHODS[method]
    return kind(**options).fit(by_hand(COMPLETE), COMPLETE["y"].to_numpy())


def test_the_fit_is_that_of_the_clean_numbers_in_the_complete_rows(fitted):
    model, expected = fitted.model, reference(fitted.method)
    assert list(model.feature_names_) == NAMES
    assert_allclose(model.coef_, expected.coef_, rtol=1e-6, atol=1e-9)
    assert_allclose(model.intercept_, expected.intercept_, rtol=1e-6)


def test_what_was_decided_is_noted(fitted):
    notes = " ".join(fitted.model.notes_)
    for words in "row names", "Left out 'who'", "days since 1970", "Dropped 12 rows", "'?'":
        assert words in notes


def test_new_rows_in_another_column_order_and_with_one_level(fitted):
    new = COMPLETE[COMPLETE["veneer"] == "Stone"]
    expected = reference(fitted.method).predict(by_hand(new))
    assert_allclose(fitted.predict(new[new.columns[::-1]]), expected, rtol=1e-6)


def test_an_unseen_level_gets_the_average_level(fitted):
    new, matrix = COMPLETE[:6].assign(veneer="Glass"), by_hand(COMPLETE)
    matrix[:, 4:6] = matrix[:, 4:6].mean(axis=0)
    with pytest.warns(ParsimonWarning, match="Glass"):
        found = fitted.predict(new)
    assert_allclose(found, reference(fitted.method).predict(matrix[:6]), rtol=1e-6)


def test_the_saved_model_has_nothing_for_each_row(fitted, tmp_path):
    def sides(value):
        if isinstance(value, dict | list):
            items = value.values() if isinstance(value, dict) else value
            return {len(value)}.union(*map(sides, items))
        return set(np.shape(value))

    fitted.model.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert "person" not in text
    assert not {ROWS, len(COMPLETE)} & sides(unpack(json.loads(text)))


def with_cell(column, cell):
    return TRAIN.assign(**{column: TRAIN[column].where(TRAIN.index != 130, cell)})


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (with_cell("marked", "12..5"), r"'marked'.*'12\.\.5'"),
        (TRAIN.assign(day=[f"0{row % 9 + 1}/04/2024" for row in range(ROWS)]), "ambiguous"),
        (TRAIN.rename(columns={"spare": "unit price"}), "duplicate"),
    ],
    ids=["stray cell", "ambiguous dates", "duplicate names"],
)
@pytest.mark.parametrize("method", METHODS)
def test_refusals_name_their_cause(route, method, frame, message, tmp_path):
    with pytest.raises(DataError, match=message):
        route(method, frame, tmp_path)


@pytest.mark.parametrize("method", ["stepwise", "best-subset", "ridge", "lasso", "pcr", "pls"])
@pytest.mark.parametrize("streamed", [False, True])
def test_a_level_in_one_fold_gets_the_average_when_it_is_held_out(method, streamed):
    """With every column in and no penalty, each method is least squares on the levels."""
    kind = np.array([*"aabbbc" * 6, "z", "z"])
    frame = pd.DataFrame({"kind": kind, "fold": [*np.arange(36) // 12, 0, 0]})
    frame["y"] = 10.0 * (kind != "a") + np.random.default_rng(0).normal(size=38)
    errors = []
    for fold, held in frame.groupby("fold"):
        rest = frame[frame["fold"] != fold]
        means = held["kind"].map(rest.groupby("kind")["y"].mean()).fillna(rest["y"].mean())
        errors += list((held["y"] - means) ** 2)
    options = {"lam": [1, 0]} if method in ("ridge", "lasso") else {}
    estimator = METHODS[method][0]("y ~ kind", select="cv", cv="fold", **options)
    estimator.fit([frame[:20], frame[20:]] if streamed else frame)
    assert estimator.path_.table["cv"].iloc[-1] == pytest.approx(np.mean(errors))


CELLS = ["", "NA", "?", "None", "a", "b", "0", "1", "-2.5", "007", "1e308", "inf", "12..5", "TRUE"]
CELLS += ["1,234", "$5", "7%", "2024-03-01", "03/04/2024", "Total", '"', "é\n", " ", ";", "\0"]
COLUMNS = st.one_of(
    st.lists(cells, min_size=8, max_size=8)
    for cells in (
        st.integers(-3, 3),
        st.floats(-1e6, 1e6) | st.none(),
        st.sampled_from(CELLS[:6]),
        st.sampled_from(CELLS[6:10]) | st.sampled_from(CELLS),
        st.booleans() | st.none(),
        st.dates() | st.none(),
    )
)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    st.dictionaries(st.sampled_from(["a", "b c", "", "1", "`", "log(a)"]), COLUMNS, max_size=3),
    st.just([3, 1, 4, 1, 5, 9, 2, 6]) | COLUMNS,
    st.integers(0, 8) | st.just(8),
    st.sampled_from(list(METHODS)),
)
def test_any_table_gives_predictions_or_one_of_our_errors(
    tmp_path_factory, columns, y, rows, method
):
    frame, path = pd.DataFrame(columns | {"y": y})[:rows], tmp_path_factory.mktemp("any") / "t.csv"
    frame.to_csv(path, index=False, escapechar="\\")
    kind, options = METHODS[method]
    for data in frame, path, Files(path):
        with suppress(ParsimonError), warnings.catch_warnings():
            warnings.simplefilter("ignore", ParsimonWarning)
            model = kind("y ~ .", **options if method == "glm" else {}).fit(data)
            assert np.isfinite(model.coef_).all()
            assert np.isfinite(model.predict(data)).any()
