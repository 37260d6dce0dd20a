"""Best subset against the stored answers of leaps and lmSubsets."""

import numpy as np
import pytest

from parsimon import BestSubset
from tests.support import answer, cases, complete_rows

EXHAUSTIVE = [c for c in cases("regsubsets_*") if answer(c)["options"]["method"] == "exhaustive"]


def used(model, point):
    return {model.feature_names_[j] for j in np.flatnonzero(model.path_.coef[point])}


@pytest.mark.parametrize("case", EXHAUSTIVE)
def test_regsubsets(case):
    stored = answer(case)
    options = stored["options"]
    model = BestSubset(
        stored["formula"],
        whole_terms=False,
        n_best=options["nbest"],
        max_size=options["nvmax"],
        keep=options["force_in"],
    ).fit(complete_rows(stored), sample_weight=stored.get("weights"))
    table = model.path_.table
    assert table["proven"].all()
    assert len(table) == len(stored["models"]) + 1
    for point, expected in enumerate(stored["models"], 1):
        row = table.iloc[point]
        assert (row["size"], row.get("rank", 1)) == (expected["size"], expected["rank"])
        assert used(model, point) == set(expected["which"])
        assert row["rss"] == pytest.approx(expected["rss"], rel=1e-10)
        places = [model.feature_names_.index(name) for name in expected["which"]]
        np.testing.assert_allclose(model.path_.coef[point, places], expected["coef"], rtol=1e-8)
        assert model.path_.intercept[point] == pytest.approx(expected["intercept"], rel=1e-8)
    for rule, size in stored["best_size"].items():
        assert model.at(select=rule).size_ == size


@pytest.mark.parametrize("case", cases("lmsubsets_*"))
def test_lmsubsets(case):
    stored = answer(case)
    data = complete_rows(stored)
    model = BestSubset().fit(data[stored["columns"]], data["y"])
    assert model.path_.table["proven"].all()
    for expected in stored["models"]:
        assert used(model, expected["size"]) == set(expected["which"])
        assert model.path_.rss[expected["size"]] == pytest.approx(expected["rss"], rel=1e-9)


def test_cross_validation_repeats_the_search_in_each_fold():
    stored = answer("subset_cv_hitters_exhaustive")
    model = BestSubset(stored["formula"], select="cv", cv=stored["foldid"])
    table = model.fit(complete_rows(stored)).path_.table
    np.testing.assert_allclose(table["cv"], stored["cvm"], rtol=1e-9)
    np.testing.assert_allclose(table["cv_se"], stored["cvsd"], rtol=1e-8)
    assert (model.size_, model.at(select="1se").size_) == (stored["size_min"], stored["size_1se"])


@pytest.mark.parametrize("full_path", [True, False])
@pytest.mark.parametrize(("rule", "size"), [("cp", 10), ("bic", 6), ("adjr2", 11), (None, 6)])
def test_the_textbook_sizes_on_hitters(rule, size, full_path):
    data = complete_rows(answer("regsubsets_hitters_exhaustive"))
    assert BestSubset("Salary ~ .", select=rule, full_path=full_path).fit(data).size_ == size
