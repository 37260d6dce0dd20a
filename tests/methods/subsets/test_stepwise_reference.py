"""Stepwise selection against what R's step and leaps computed."""

import numpy as np
import pytest

from parsimon import Stepwise
from tests.support import REFERENCE, answer, cases, complete_rows


def fitted_like(stored):
    options = stored["options"]
    response = options["start"].split("~")[0]
    formula = response + options["upper"] if options["upper"] else options["start"]
    model = Stepwise(
        formula,
        direction=options["direction"],
        start=stored["steps"][0]["terms"],
        keep=options["lower"] and options["lower"][2:].split(" + "),
        select="cp" if options["scale"] else "aic" if options["k"] == 2 else "bic",
        family=options["family"],
    )
    return model.fit(complete_rows(stored), sample_weight=stored.get("weights"))


def by_parts(names, values):
    return {frozenset(name.split(":")): value for name, value in zip(names, values, strict=True)}


@pytest.mark.parametrize("case", cases("step_*"))
def test_step(case):
    stored = answer(case)
    model = fitted_like(stored)
    assert model.trace_.moves == [step["chosen"] for step in stored["steps"][:-1]]
    assert str(model.trace_).rstrip() == (REFERENCE / f"{case}.txt").read_text().rstrip()
    if not stored["options"]["scale"]:
        expected = [step["aic"] for step in stored["steps"]]
        np.testing.assert_allclose(model.trace_.values, expected, rtol=1e-10)
    final = stored["final"]["coefficients"]
    found = by_parts(["(Intercept)", *model.feature_names_], [model.intercept_, *model.coef_])
    found = {name: value for name, value in found.items() if value}
    assert found == pytest.approx(by_parts(final["names"], final["estimate"]), rel=1e-8)


@pytest.mark.parametrize("case", cases("regsubsets_*ward"))
def test_regsubsets(case):
    stored = answer(case)
    direction = stored["options"]["method"]
    model = Stepwise(stored["formula"], direction=direction, whole_terms=False, full_path=True)
    path = model.fit(complete_rows(stored)).path_
    assert len(path) == len(stored["models"]) + 1
    for expected in stored["models"]:
        size = expected["size"]
        found = {k: v for k, v in zip(model.feature_names_, path.coef[size], strict=True) if v}
        wanted = dict(zip(expected["which"], expected["coef"], strict=True))
        assert found == pytest.approx(wanted, rel=1e-8)
        assert path.rss[size] == pytest.approx(expected["rss"], rel=1e-10)
        assert path.intercept[size] == pytest.approx(expected["intercept"], rel=1e-8)
    for rule, size in stored["best_size"].items():
        assert model.at(select=rule).size_ == size


def test_cross_validation_repeats_the_search():
    stored = answer("subset_cv_hitters_forward")
    model = Stepwise(stored["formula"], direction="forward", select="cv", cv=stored["foldid"])
    table = model.fit(complete_rows(stored)).path_.table
    np.testing.assert_allclose(table["cv"], stored["cvm"], rtol=1e-9)
    np.testing.assert_allclose(table["cv_se"], stored["cvsd"], rtol=1e-9)
    assert (model.size_, model.at(select="1se").size_) == (stored["size_min"], stored["size_1se"])
