"""glmnet's, lars's and MASS's stored answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from parsimon import ElasticNet, Lasso, Ridge
from tests.optimality import relative_gaps
from tests.support import answer, cases, complete_rows


def estimator_for(stored, **more):
    options = stored["options"]
    more |= {
        "lam": stored["lambda"],
        "family": options["family"],
        "standardize": options["standardize"],
        "fit_intercept": options["intercept"],
        "penalty_factor": options.get("penalty_factor"),
    } | more
    for name, endless in (("lower", -np.inf), ("upper", np.inf)):
        limits = options.get(f"{name}_limits")
        more[name] = [endless if v is None else v for v in limits] if np.ndim(limits) else limits
    if options["alpha"] == 0:
        return Ridge(stored["formula"], **more)
    if options["alpha"] == 1:
        return Lasso(stored["formula"], **more)
    return ElasticNet(stored["formula"], l1_ratio=options["alpha"], **more)


def fitted(stored, **more):
    rows = complete_rows(stored)
    if not stored["options"]["intercept"]:  # R kept the coding of the model with an intercept.
        rows = rows.assign(
            **{c: 1.0 * (rows[c] != rows[c].min()) for c in ("League", "Division", "NewLeague")}
        )
    return estimator_for(stored, **more).fit(rows, sample_weight=stored.get("weights"))


def assert_same_path(path, stored, rows=slice(None), ours=slice(None)):
    expected = np.array(stored["coef"])[rows]
    size = np.abs(expected).max(axis=0) + 1e-12
    assert_allclose(path.coef[ours] / size, expected / size, atol=1e-6)
    assert_allclose(path.intercept[ours], stored["intercept"][rows], rtol=1e-6, atol=1e-6)


PATHS = [c for c in cases("glmnet_*") if "gasoline" not in c and "plain" not in c]


@pytest.mark.parametrize("case", PATHS)
def test_path(case):
    stored = answer(case)
    path = fitted(stored, select="bic").path_
    rows = slice(1 if stored["options"]["alpha"] == 0 else 0, None)
    assert_same_path(path, stored, rows, rows)
    assert_allclose(path.table["r2"][rows], stored["dev_ratio"][rows], atol=1e-8)
    assert path.table["gap"].max() < 1e-9


@pytest.mark.parametrize(
    "case", [c for c in PATHS if answer(c)["options"]["lambda"] == "default" and "ridge" not in c]
)
def test_default_grid_is_glmnets(case):
    stored = answer(case)
    lams = fitted(stored, lam=None, select="bic").path_.table["lam"]
    assert_allclose(lams[: len(stored["lambda"])], stored["lambda"], rtol=1e-8)


def test_plain_objective_maps_as_documented():
    stored = answer("glmnet_hitters_enet_plain")
    rows = complete_rows(stored)
    scale = 0.5 + 0.5 * rows["Salary"].std(ddof=0)
    lams = np.array(stored["lambda"]) * scale
    model = ElasticNet(stored["formula"], lam=lams, l1_ratio=0.5 / scale, select="bic").fit(rows)
    assert_same_path(model.path_, stored)


@pytest.mark.parametrize("case", cases("glmnet_gasoline_*"))
def test_spectra_are_at_least_as_exact_as_glmnet(case):
    stored = answer(case)
    rows, mix = complete_rows(stored), stored["options"]["alpha"]
    X, y = rows.drop(columns="octane").to_numpy(), rows["octane"].to_numpy()
    path = fitted(stored, select="ebic").path_
    assert relative_gaps(X, y, stored["lambda"], path.coef, mix).max() < 1e-9
    assert_allclose(path.table["r2"], stored["dev_ratio"], atol=1e-6)


def test_relaxed_refits():
    stored = answer("glmnet_hitters_relaxed")
    assert_same_path(fitted(stored, relax=0.0, select="bic").path_, stored["relaxed"])


@pytest.mark.parametrize("case", cases("cv_glmnet_*"))
def test_cross_validation(case):
    stored = answer(case)
    scoring = {"class": "misclassification"}.get(stored["measure"], stored["measure"])
    model = fitted(stored, cv=stored["foldid"], scoring=scoring)
    assert_allclose(model.path_.table["cv"], stored["cvm"], rtol=1e-6)
    assert_allclose(model.path_.table["cv_se"], stored["cvsd"], rtol=1e-6)
    for point, name in ((model, "min"), (model.at(select="1se"), "1se")):
        assert point.lam_ == stored[f"lambda_{name}"]
        assert_allclose(point.coef_, stored[f"at_{name}"]["coef"], rtol=1e-6, atol=1e-6)


def test_relaxed_cross_validation():
    stored = answer("cv_glmnet_hitters_relaxed")
    expected = stored["relaxed"]
    blends = np.maximum(expected["gamma"], 1e-5)  # glmnet never goes quite to zero.
    table = fitted(stored, cv=stored["foldid"], relax=blends).path_.table
    for blend, errors in zip(blends, expected["cvm"], strict=True):
        assert_allclose(table["cv"][table["gamma"] == blend], errors, rtol=1e-6)
    model = fitted(stored, cv=stored["foldid"], relax=True)
    for point, name in ((model, "min"), (model.at(select="1se"), "1se")):
        assert (point.lam_, point.gamma_) == (expected[f"lambda_{name}"], expected[f"gamma_{name}"])


@pytest.mark.parametrize("case", cases("lars_*"))
def test_lasso_passes_through_the_lars_knots(case):
    stored = answer(case)
    rows = complete_rows(stored)
    model = Lasso(lam=stored["lambda"], select="bic").fit(rows[stored["columns"]], rows["y"])
    assert_same_path(model.path_, stored)
    assert_allclose(model.path_.table["rss"], stored["rss"], rtol=1e-8)


@pytest.mark.parametrize("case", cases("ridge_*"))
def test_ridge_in_closed_form(case):
    stored = answer(case)
    rows = complete_rows(stored)
    y = rows[stored["formula"].split()[0]]
    lams = np.array(stored["lambda"]) * y.std(ddof=0) / len(y)
    path = Ridge(stored["formula"], lam=lams, select="loo").fit(rows).path_
    assert_same_path(path, stored)
    for ours, theirs in (("rss", "rss"), ("df", "df"), ("gcv", "gcv"), ("loo", "loocv")):
        assert_allclose(path.table[ours], stored[theirs], rtol=1e-8)
