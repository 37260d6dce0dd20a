"""The maximum-likelihood fit against R's answers, score equations and closed forms."""

import numpy as np
import pandas as pd
import pytest

from parsimon import GLM, ElasticNet, Lasso, Ridge, Stepwise
from parsimon.errors import DataError
from tests.support import answer, cases, complete_rows, simulate, table


def has_note(model, *words):
    return any(all(word in note for word in words) for note in model.notes_)


@pytest.mark.parametrize("case", [*cases("step_birthwt_b*"), "step_quine_backward"])
def test_tables_equal_r(case):
    stored = answer(case)
    final, family = stored["final"], stored["options"]["family"]
    model = GLM(final["formula"], family=family).fit(complete_rows(stored))
    expected = final["coefficients"]
    found = model.coef_table_.loc[expected["names"]]
    np.testing.assert_allclose(found["estimate"], expected["estimate"], rtol=1e-9)
    # R's errors come from the weights of its last iteration but one.
    np.testing.assert_allclose(found["std_error"], expected["std_error"], rtol=1e-6)
    assert model.path_.table["aic"][0] == pytest.approx(final["aic"], rel=1e-11)
    assert has_note(model, "Overdispersion") == (family == "poisson")
    assert not has_note(model, "Separation")


@pytest.mark.parametrize("intercept", [True, False])
def test_score_equations_with_offset_weights_and_units(intercept):
    X, _ = simulate(300, 3)
    random = np.random.default_rng(1)
    time, weights = random.uniform(1, 1e4, 300), random.uniform(2e5, 2e7, 300)
    y = random.poisson(time * np.exp(X @ [1, -0.5, 0]))
    frame = pd.DataFrame(X * [1e-8, 1, 1e8], columns=list("abc")).assign(y=y, t=time)
    model = GLM("y ~ a + b + c + offset(log(t))", family="poisson", fit_intercept=intercept)
    mean = model.fit(frame, sample_weight=weights).predict(frame)
    design = np.hstack([np.ones((300, int(intercept))), X])
    assert np.abs((weights * (y - mean)) @ design).max() < 1e-12 * (weights @ y)
    errors = np.sqrt(np.diag(np.linalg.inv((design.T * weights * mean) @ design)))[-3:]
    np.testing.assert_allclose(model.coef_table_["std_error"][1:] * [1e-8, 1, 1e8], errors)


def test_aliased_and_shifted_columns():
    X, y = simulate(200, 3, noise=2)
    X, y = np.round(X * 1024) / 1024, 1.0 * (y > 2)
    harder = np.column_stack([X + np.array([1e9, 0, 0]), X[:, 1] - X[:, 2]])
    model = GLM().fit(harder, y)
    np.testing.assert_allclose(model.coef_, [*GLM().fit(X, y).coef_, 0], rtol=1e-9)
    assert has_note(model, "Aliased")


@pytest.mark.parametrize("level", ["a", "c"])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_an_empty_cell_gets_firths_half_an_event(family, level):
    frame = pd.DataFrame({"group": np.repeat(list("abc"), 10), "y": np.arange(30) % 2})
    frame.loc[frame.group == level, "y"] = 0
    model = GLM("y ~ group", family=family).fit(frame)
    assert has_note(model, "Separation", "10 rows", "group", "ridge")
    eta = model.intercept_ + np.append(0, model.coef_)
    events = frame.groupby("group").y.sum().to_numpy() + 0.5
    np.testing.assert_allclose(
        eta, np.log(events / (11 - events if family == "binomial" else 10)), atol=1e-6
    )


@pytest.mark.parametrize("ties", [0, 10])
def test_only_the_separating_term_is_named(ties):
    X, _ = simulate(200, 6)
    y = 1.0 * (X[:, 3] > 0)
    X[:ties, 3] = 0
    frame = pd.DataFrame(X, columns=["n1", "n2", "n3", "leak", "n4", "n5"])
    if ties:
        frame, y = pd.concat([frame, frame[:ties]]), np.append(y, 1 - y[:ties])
    for model in (
        GLM(),
        Stepwise(family="binomial"),
        Stepwise(family="binomial", select="cv", cv=3),
    ):
        model.fit(frame, y)
        assert has_note(model, "Separation", "perfectly by leak,", f"{200 - ties} rows")
        assert np.abs(model.coef_).max() < 100


def test_extreme_but_overlapping_rows_are_not_separation():
    random = np.random.default_rng(0)
    x = 20 * random.normal(size=(500, 1))
    y = 1.0 * (x[:, 0] + random.logistic(size=500) > 0)
    model = GLM().fit(x, y)
    residual = y - 1 / (1 + np.exp(-model.intercept_ - x @ model.coef_))
    assert abs(residual @ x[:, 0]) < 1e-9
    assert not has_note(model, "Separation")


@pytest.mark.parametrize("one_sided", [0, 3])
def test_a_rare_level_whose_rows_are_far_out_on_both_sides(one_sided):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=300), "rare": 0.0, "pure": 0.0})
    frame["y"] = 1 * (3 * frame.x + random.logistic(size=300) > 0)
    frame.loc[:1, ["x", "rare", "y"]] = [[6, 1, 1], [-6.5, 1, 0]]
    frame.loc[2 : 1 + one_sided, ["pure", "y"]] = 1
    model = GLM("y ~ .").fit(frame)
    if one_sided:
        assert has_note(model, "3 rows is predicted perfectly by pure,")
    else:
        assert not has_note(model, "Separation")
        # The score equation of `rare` puts its two rows equally far from zero.
        assert model.decision_function(frame[:2]).sum() == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("events", [0, 3])
def test_a_level_of_very_light_rows(events):
    frame = pd.DataFrame({"group": np.repeat(list("ab"), 10), "y": np.arange(20) % 2})
    frame.loc[10:, "y"] = 1 * (np.arange(10) < events)
    model = GLM("y ~ group").fit(frame, sample_weight=np.repeat([2e11, 2e5], 10))
    assert has_note(model, "Separation") == (events == 0)
    assert events == 0 or model.coef_[0] == pytest.approx(np.log(3 / 7), abs=1e-5)


def test_separation_in_one_fold_does_not_stop_the_fit():
    frame = table("birthwt.csv").assign(rare=0.0)
    frame.loc[[frame.low.idxmin(), frame.low.idxmax()], "rare"] = 1.0
    model = Stepwise("low ~ lwt + rare", family="binomial", select="cv", cv=3).fit(frame)
    assert model.path_.table["cv"].max() < 1.4


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("width", [10, 40])
def test_too_many_columns_are_refused_in_the_familys_terms(family, width):
    X = np.random.default_rng(0).normal(size=(10, width))
    with pytest.raises(DataError, match=f"unpenalized {family} model .* {width} columns"):
        GLM(family=family).fit(X, np.arange(10) % 2)


@pytest.mark.parametrize("method", [Lasso, Ridge, ElasticNet])
@pytest.mark.parametrize("options", [{}, {"lam": 0.01}])
def test_a_penalized_fit_names_the_term_that_separates(method, options):
    X, y = simulate(200, 3, noise=3)
    leaked = method(family="binomial", **options).fit(X, X[:, 1] > 0)
    assert [note for note in leaked.notes_ if "200 rows is predicted perfectly by x1," in note]
    assert not method(family="binomial", **options).fit(X, y > 0).notes_
    rare = np.arange(200) < 25
    counts = np.random.default_rng(0).poisson(3, 200) * ~rare
    empty = method(family="poisson", **options).fit(np.column_stack([X, rare]), counts)
    assert [note for note in empty.notes_ if "25 rows is predicted perfectly by x3," in note]


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_lasso_is_told_of_a_leak_but_not_that_its_many_columns_separate(seed):
    X, y = simulate(200, 500, correlation=0, seed=seed)
    model = Lasso(family="binomial", cv=3)
    assert not [note for note in model.fit(X, y > 2).notes_ if "Separation" in note]
    X[:, 77] = y
    assert [note for note in model.fit(X, y > 2).notes_ if "perfectly by x77," in note]


def test_separation_by_a_narrow_margin():
    X = np.random.default_rng(0).normal(size=(10_000, 1))
    (note,) = GLM().fit(X, X[:, 0] > 0).notes_
    assert "10,000 rows is predicted perfectly" in note
