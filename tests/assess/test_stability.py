import json

import numpy as np
import pandas as pd
import pytest

from parsimon import ElasticNet, Lasso, ParsimonError, Ridge, Stepwise, stability
from parsimon.assess.stability import false_selection_bound
from parsimon.methods.subsets.stepwise import StepwiseMethod
from tests.support import simulate, table


def test_finds_the_true_predictors_among_2000_within_its_bound():
    X, y = simulate(150, 2000, correlation=0, signals=4, noise=0.7, seed=1)
    result = stability(Lasso(), X, y, pairs=20)
    true = {"x0", "x1", "x2", "x3"}
    assert true <= set(result.stable)
    assert len(set(result.stable) - true) <= result.bound <= 1
    assert result.mean_size <= result.cap
    assert len(result.frequency) == 2000


def test_noise_is_rarely_stable():
    random = np.random.default_rng(0)
    results = [
        stability(Lasso(), random.normal(size=(80, 40)), random.normal(size=80), pairs=15)
        for _ in range(12)
    ]
    assert np.mean([len(result.stable) for result in results]) <= results[0].bound


def test_with_few_terms_no_cap_shuts_out_real_ones():
    result = stability(Lasso("interest_rate ~ ."), table("loans.csv"), pairs=10)
    assert set(result.terms) - set(result.stable) == {"issue_month"}
    assert result.bound is None
    assert "by BIC" in str(result)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"relax": True},
        {"adaptive": True},
        {"whole_terms": True},
        {"upper": 9},
        {"l1_ratio": 0.5},
    ],
)
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_with_few_terms_the_real_ones_stand_out(family, options):
    X, y = simulate(400, 8, correlation=0, signals=4)
    estimator = ElasticNet(family=family, **{"l1_ratio": 1} | options)
    result = stability(estimator, X, y > 2 if family == "binomial" else y, pairs=4)
    assert sorted(result.stable[:4]) == ["x0", "x1", "x2", "x3"]
    assert result.frequencies[4:].mean() < 0.5


def test_bounds_are_the_published_ones():
    # Shah and Samworth's constants for 50 pairs, then Meinshausen and Buhlmann's formula.
    assert false_selection_bound(20, 2000, 0.6, 50) == pytest.approx(0.2 / (2 * 0.19))
    assert false_selection_bound(20, 2000, 0.9, 50) == pytest.approx(0.2 * 4 * 0.11 / 1.02)
    assert false_selection_bound(6, 10, 0.9, 50) == pytest.approx(3.6 / 0.8)


def test_halves_are_complementary_and_keep_groups_whole(monkeypatch):
    seen, solve = [], StepwiseMethod.solve

    def recording(self, problem, grid, run):
        seen.append(problem.rows.index)
        return solve(self, problem, grid, run)

    monkeypatch.setattr(StepwiseMethod, "solve", recording)
    X, y = simulate(60, 6)
    groups = np.arange(60) // 3
    result = stability(Stepwise(n_jobs=1), X, y, groups=groups, pairs=4)
    halves = list(seen)
    for first, second in zip(halves[::2], halves[1::2], strict=True):
        assert sorted([*first, *second]) == list(range(60))
        assert not set(groups[first]) & set(groups[second])
    expected = np.mean([Stepwise().fit(X[rows], y[rows]).coef_ != 0 for rows in halves], axis=0)
    np.testing.assert_array_equal(result.frequency.sort_index(), expected)
    assert result.bound is None


def test_twins_stand_in_for_one_another():
    random = np.random.default_rng(0)
    cause, other = random.normal(size=(2, 200))
    frame = pd.DataFrame(random.normal(size=(200, 5)), columns=list("abcde"))
    frame["left"], frame["right"] = cause + 0.15 * random.normal(size=(2, 200))
    frame["y"] = cause + other
    result = stability(Stepwise("y ~ .", select="bic"), frame)
    (pair,) = result.stand_ins
    assert set(pair.terms) == {"left", "right"}
    assert pair.correlation == pytest.approx(frame.left.corr(frame.right))
    assert pair.either == pytest.approx(1)
    assert result.models[0].terms in (("left",), ("right",))


def test_factors_count_as_terms_and_kept_terms_are_free():
    lasso = Lasso("Salary ~ .", keep="League")
    result = stability(lasso, table("hitters.csv"), pairs=10, false_selections=1)
    assert result.frequency["League"] == 1
    assert result.cap < result.mean_size <= result.cap + 1
    assert max(map(len, str(result).splitlines())) <= 80
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["cap"] == result.cap


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_other_families(family):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 30))
    y = random.poisson(np.exp(X[:, 3]))
    result = stability(Lasso(family=family), X, y > 0 if family == "binomial" else y, pairs=5)
    assert result.frequency["x3"] == 1


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (Ridge(), {}, "keeps every term"),
        ("lasso", {}, "estimator first"),
        (Lasso(), {"threshold": 0.5}, "above 0.5"),
        (Lasso(), {"pairs": 0}, "pairs=0"),
        (Lasso(), {"groups": np.zeros(30)}, "groups"),
    ],
)
def test_bad_options_are_refused(estimator, options, message):
    with pytest.raises(ParsimonError, match=message):
        stability(estimator, *simulate(30, 4), **options)


def test_frequent_models_of_many_terms_can_be_told_apart():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 10))
    result = stability(Stepwise(), X, X[:, :8].sum(axis=1) + rng.normal(size=400), pairs=25)
    lines = str(result).partition("The most frequent models:")[2].strip().split("\n\n")[0]
    labels = [line.rsplit(maxsplit=1)[0] for line in lines.splitlines()[1:]]
    assert len(set(labels)) == len(labels) > 1
    assert "The stable terms alone" in labels
