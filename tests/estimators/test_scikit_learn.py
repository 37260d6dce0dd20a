import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from parsimon import GLM, OLS, BestSubset, Lasso, Stepwise
from tests.estimators.test_identities import KINDS, every_kind
from tests.support import simulate, table


def expected_failures(estimator):
    failures = {"check_estimators_nan_inf": "a row with a missing value predicts NaN, by design"}
    for form in ("dense", "sparse"):
        check = f"check_sample_weight_equivalence_on_{form}_data"
        if isinstance(estimator, OLS | GLM):
            failures[check] = "its data has more columns than rows, which a plain fit refuses"
        elif is_classifier(estimator) and sklearn.__version__.startswith("1.6."):
            failures[check] = "this version of the check gives its two fits different labels"
    return failures


@parametrize_with_checks(
    [*(kind() for kind in KINDS), Lasso(family="binomial", cv=3), GLM(family="binomial")],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@every_kind
def test_pipelines_searches_and_pickles(kind):
    X, y = simulate(80, 6)
    pipeline = make_pipeline(StandardScaler(), kind())
    option = f"{kind.__name__.lower()}__fit_intercept"
    search = GridSearchCV(pipeline, {option: [False, True]}, cv=3).fit(X, y)
    assert search.best_params_[option]
    assert_allclose(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
    assert not hasattr(clone(search.best_estimator_[-1]), "coef_")


@pytest.mark.parametrize("kind", [Lasso, Stepwise, BestSubset])
def test_select_from_model(kind):
    X, y = simulate(200, 8, signals=2)
    selector = SelectFromModel(kind(select="bic"), threshold=1e-12).fit(X, y)
    assert np.array_equal(selector.get_support(), kind(select="bic").fit(X, y).coef_ != 0)


def test_a_formula_model_is_scored_on_its_own_response():
    assert cross_val_score(OLS("log(Balance + 100) ~ ."), table("credit.csv"), cv=3).min() > 0.8


def test_a_binomial_model_is_a_classifier():
    hitters = table("hitters.csv")
    model = Lasso("League ~ NewLeague + Hits", family="binomial").fit(hitters)
    assert is_classifier(model)
    assert is_regressor(Lasso())
    assert not hasattr(Lasso(), "predict_proba")
    assert model.classes_.tolist() == ["A", "N"]
    chance = model.predict_proba(hitters)[:, 1]
    assert_allclose(np.log(chance / (1 - chance)), model.decision_function(hitters))
    assert model.score(hitters) == (model.predict(hitters) == hitters["League"]).mean() > 0.9
