import numpy as np
import pytest
from scipy import sparse

from parsimon import PCR, PLS, ParsimonError
from parsimon.layout import Layout
from parsimon.problem import Problem, rows_of
from parsimon.run import Run
from tests.methods.components.plain import assert_close, plain_fit
from tests.support import answer, cases, complete_rows, simulate, table

both = pytest.mark.parametrize("method", [PCR, PLS])
shapes = pytest.mark.parametrize("shape", [(120, 12), (25, 60), (40, 200)])


def several(X, y):
    noise = np.random.default_rng(1).normal(size=(len(y), 2))
    return np.column_stack([y, 5 * (X[:, -1] + noise[:, 0]), 0.2 * noise[:, 1]])


@pytest.mark.parametrize("case", cases("pcr_*") + cases("plsr_*"))
def test_stored_answers(case):
    stored = answer(case)
    formula = stored["formula"].replace("cbind(water, fat, protein)", "water + fat + protein")
    model = (PCR if stored["kind"] == "pcr" else PLS)(
        formula,
        max_components=stored["options"]["ncomp"],
        standardize=stored["options"]["scale"],
        cv=stored["foldid"],
    ).fit(complete_rows(stored))
    path, points = model.path_, len(model.path_)
    assert model.feature_names_ == stored["columns"]
    assert_close(path.coef[1:], stored["coef"], 1e-7)
    assert_close(path.intercept[1:], stored["intercept"], 1e-7)
    training = np.reshape(stored["msep_train"], (points, -1))
    np.testing.assert_allclose(path.rss / stored["n"], training.sum(axis=1), rtol=1e-8)
    # R's entry for no components is leave-one-out, whatever the folds.
    validated = np.reshape(stored["msep_cv"], (points, -1)).mean(axis=1)
    np.testing.assert_allclose(path.table["cv"][1:], validated[1:], rtol=1e-7)
    last = model.at(n_components=points - 1)
    np.testing.assert_allclose(100 * last.x_variance_, stored["x_variance_percent"], rtol=1e-7)
    np.testing.assert_allclose(path.table["x_variance"][1:], last.x_variance_.cumsum())
    assert_close(last.y_variance_.T.cumsum(axis=0), stored["r_squared"])


@both
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(
    ("name", "responses"),
    [("meats", ["fat"]), ("meats", ["water", "fat", "protein"]), ("gasoline", ["octane"])],
)
def test_thirty_components_of_spectra(method, standardize, name, responses):
    frame = table(f"{name}.csv")
    X, Y = frame.filter(regex=r"\d").to_numpy(), frame[responses].to_numpy()
    path = method(n_components=30, standardize=standardize).fit(X, Y).path_
    assert_close(path.coef, plain_fit(method.name, X, Y, 30, standardize=standardize)[0], 1e-7)


@both
@shapes
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("intercept", [True, False])
def test_weighted_responses_equal_the_textbook_algorithm(method, shape, standardize, intercept):
    X, y = simulate(*shape)
    X, Y = X * np.linspace(1, 4, shape[1]) + 1, several(X, y)
    weights = np.random.default_rng(2).uniform(0.2, 3, len(y))
    model = method(n_components=8, standardize=standardize, fit_intercept=intercept)
    model.fit(X, Y, sample_weight=weights)
    coef, intercepts = plain_fit(method.name, X, Y, 8, weights, standardize, intercept)
    assert_close(model.path_.coef, coef)
    assert_close(model.path_.intercept, intercepts)
    np.testing.assert_allclose(model.predict(X), model.intercept_ + X @ model.coef_.T)
    assert model.path_.rss[-1] == pytest.approx(np.sum(weights @ (Y - model.predict(X)) ** 2))


@both
@pytest.mark.parametrize("shape", [(120, 12), (25, 60), (40, 200), (6000, 8)])
def test_cross_validation_equals_a_plain_loop(method, shape):
    X, y = simulate(*shape)
    weights, folds = np.random.default_rng(2).uniform(0.2, 3, len(y)), np.arange(len(y)) % 5
    model = method(max_components=6, cv=folds).fit(X, y, sample_weight=weights)
    errors = np.zeros(7)
    for fold in range(5):
        test = folds == fold
        coef, intercepts = plain_fit(method.name, X[~test], y[~test], 6, weights[~test])
        errors += (y[test] - intercepts - coef[:, 0] @ X[test].T) ** 2 @ weights[test]
    np.testing.assert_allclose(model.path_.table["cv"], errors / weights.sum(), rtol=1e-9)
    assert model.n_components_ == np.argmin(errors)
    assert model.at(select="1se").n_components_ <= model.n_components_


def test_many_rows_and_few_components_take_the_rows_directly():
    X, y = simulate(160, 200)
    path = PLS(n_components=3).fit(np.asfortranarray(X), y).path_
    assert_close(path.coef, plain_fit("pls", X, y, 3)[0])


@both
@pytest.mark.parametrize("intercept", [True, False])
def test_all_components_equal_least_squares(method, intercept):
    X, y = simulate(300, 40)
    model = method(n_components=40, fit_intercept=intercept).fit(X, y)
    design = np.column_stack([X, np.full(300, float(intercept))])
    expected = np.linalg.lstsq(design, y)[0]
    np.testing.assert_allclose([*model.coef_, model.intercept_], expected, atol=1e-11)


@both
def test_moments_alone_are_enough(method):
    X, y = simulate(200, 10)
    held = Problem(Layout.plain(tuple("abcdefghij")), True, rows_of(X, y[:, None]))
    path = method(max_components=10).solve(held.on(None, held.moments), None, Run())
    assert_close(path.coef, plain_fit(method.name, X, y, 10)[0])
    assert path.df[-1] == pytest.approx(10)


def test_the_default_path_grows_past_its_optimum():
    random = np.random.default_rng(0)
    basis = np.linalg.qr(random.normal(size=(150, 150)))[0]
    hidden = random.normal(size=(400, 150))
    X = hidden * np.geomspace(1, 1e-3, 150) @ basis
    model = PLS().fit(X, hidden[:, :90].sum(axis=1) + 0.3 * random.normal(size=400))
    assert 30 < model.n_components_ < len(model.path_) - 1


@pytest.mark.parametrize("shape", [(200, 30), (60, 400)])
@pytest.mark.parametrize("intercept", [True, False])
def test_sparse_equals_dense(shape, intercept):
    X, y = simulate(*shape)
    X[np.abs(X) < 1] = 0
    Y, weights = several(X, y), np.random.default_rng(2).uniform(0.2, 3, len(y))
    dense, thin = (
        PLS(max_components=10, cv=4, fit_intercept=intercept).fit(data, Y, sample_weight=weights)
        for data in (X, sparse.csr_array(X))
    )
    assert_close(thin.path_.coef, dense.path_.coef)
    np.testing.assert_allclose(thin.path_.table["cv"], dense.path_.table["cv"])
    dense, thin, new = dense.at(n_components=3), thin.at(n_components=3), sparse.csc_array(X)
    np.testing.assert_allclose(thin.transform(new), dense.transform(X), atol=1e-9)
    np.testing.assert_allclose(
        thin.diagnostics(new).astype(float), dense.diagnostics(X).astype(float)
    )


@both
@pytest.mark.parametrize(
    "options",
    [
        {"n_components": -1},
        {"n_components": 2.5},
        {"max_components": 0},
        {"n_components": 4, "max_components": 3},
        {"standardize": "yes"},
    ],
)
def test_bad_options_are_named(method, options):
    with pytest.raises(ParsimonError, match=next(iter(options))):
        method(**options).fit(*simulate(30, 5))
