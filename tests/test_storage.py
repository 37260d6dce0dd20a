"""Saved models come back bit for bit, and damaged ones do not come back."""

import base64
import copy
import json
import random
import zlib
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import parsimon
from parsimon import GLM, OLS, PCR, PLS, BestSubset, ElasticNet, Lasso, Ridge, Stepwise, load
from parsimon.errors import DataError, ParsimonError
from parsimon.methods import METHOD_NAMES
from parsimon.report.summary import summarize
from parsimon.storage import load_model
from parsimon.storage.document import VERSION, checksum
from parsimon.storage.packing import pack, unpack
from tests.support import ROOT, simulate, table

FIXTURES = ROOT / "tests" / "fixtures" / "models"
FORMULA = "bwt ~ poly(age, 2) + bs(lwt, df = 4) + race * smoke + factor(ptl) + ui"
ESTIMATORS = {
    "ols": OLS(FORMULA),
    "ols, two responses": OLS("bwt + lwt ~ age + race - 1"),
    "ols, no columns": OLS("bwt ~ 1"),
    "glm": GLM("I(bwt < 2500) ~ lwt + race", family="binomial"),
    "stepwise": Stepwise(FORMULA),
    "forward, cv": Stepwise(FORMULA, direction="forward", select="cv", cv=np.arange(189) % 3),
    "stepwise, poisson": Stepwise("ftv ~ age + race + offset(log(lwt))", family="poisson"),
    "best subset": BestSubset(FORMULA, n_best=2, max_size=5, time_limit=np.inf),
    "ridge": Ridge(FORMULA, select="loo"),
    "lasso": Lasso(FORMULA, missing="impute", lower={"ui": -np.inf}, keep=["smoke"]),
    "relaxed lasso": Lasso(FORMULA, relax=True, cv=3),
    "group lasso": Lasso(FORMULA, whole_terms=True, cv=3, lam=[100, 30, 10]),
    "bounded lasso": Lasso(FORMULA, bound=300.0),
    "elastic net": ElasticNet(FORMULA, l1_ratio=[0.3, 0.9], select="bic"),
    "pcr": PCR(FORMULA),
    "pls": PLS(FORMULA),
    "pls, two responses": PLS("bwt + lwt ~ age + race + smoke + ui", n_components=2),
}


@cache
def births():
    return table("birthwt.csv")


def reloaded(estimator, folder):
    estimator.save(folder / "model.json")
    return load(folder / "model.json")


def outcome(use, estimator):
    """What a call gives, as bytes where it gives numbers; or its refusal."""
    try:
        result = use(estimator)
    except (ParsimonError, AttributeError) as error:
        return str(error)
    return result if isinstance(result, str) else np.asarray(result, dtype=float).tobytes()


USES = {
    "predict": lambda model: model.predict(births()),
    "interval": lambda model: model.predict_interval(births(), 0.9),
    "summary": lambda model: model.summary(),
    "coefficients": lambda model: model.coef_table_,
    "path": lambda model: model.path_.table,
    "1se": lambda model: model.at("1se").predict(births()),
    "aic": lambda model: model.at("aic").summary(),
    "trace": lambda model: str(model.trace_),
    "transform": lambda model: model.transform(births()),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_loaded_model_does_everything_to_the_same_bits(name, tmp_path):
    original = copy.copy(ESTIMATORS[name]).fit(births())
    loaded = reloaded(original, tmp_path)
    assert type(loaded) is type(original)
    for use, call in USES.items():
        assert outcome(call, loaded) == outcome(call, original), use
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()


def test_refitted_and_calibrated_models_are_saved_too(tmp_path):
    chosen = Stepwise(FORMULA).fit(births())
    for model in (chosen.refit(births()), chosen.calibrate(births())):
        limits = reloaded(model, tmp_path).predict_interval(births())
        pd.testing.assert_frame_equal(limits, model.predict_interval(births()), check_exact=True)


def test_a_sparse_path_is_small_and_stays_sparse(tmp_path):
    X = sparse.random_array((200, 20_000), density=0.01, format="csc", rng=0)
    model = Lasso(select="ebic").fit(X, np.random.default_rng(0).normal(size=200))
    loaded = reloaded(model, tmp_path)
    assert sparse.issparse(loaded.path_.coef)
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert (tmp_path / "model.json").stat().st_size < len(model.path_) * X.shape[1] / 2


@pytest.mark.parametrize("estimator", [OLS(), Lasso(), PLS(), Stepwise(), Ridge(select="loo")])
def test_the_file_does_not_grow_with_the_rows(estimator, tmp_path):
    sizes = []
    for n in (500, 20_000):
        estimator.fit(*simulate(n, 5)).save(tmp_path / "model.json")
        sizes.append((tmp_path / "model.json").stat().st_size)
    assert sizes[1] < 1.5 * sizes[0]


def test_odd_names_are_not_taken_for_tags(tmp_path):
    X, y = simulate(40, 3)
    frame = pd.DataFrame(X, columns=["$array", "$number", "größe"])
    model = Ridge(lam=0.1, penalty_factor={"$array": 2.0}).fit(frame, y)
    loaded = reloaded(model, tmp_path)
    assert loaded.penalty_factor == {"$array": 2.0}
    assert np.array_equal(loaded.predict(frame), model.predict(frame))


def test_packing_keeps_bits_types_and_order():
    numbers = np.asfortranarray([[np.nan, -0.0, np.inf], [5e-324, 0.1, 1e308]])
    value = {"a": [numbers, -np.inf], "b": np.array([True]), "c": np.zeros((0, 3), np.int32)}
    back = unpack(json.loads(json.dumps(pack(value), allow_nan=False)))
    assert back["a"][0].tobytes() == numbers.tobytes()
    assert back["a"][0].flags.f_contiguous
    assert back["a"][1] == -np.inf
    assert (back["b"].dtype, back["c"].dtype, back["c"].shape) == (bool, np.int32, (0, 3))


@pytest.mark.parametrize("version", range(1, VERSION + 1))
@pytest.mark.parametrize("name", METHOD_NAMES)
def test_models_saved_earlier_still_predict_the_same(version, name):
    folder = FIXTURES / f"format-{version}"
    model = load_model(folder / f"{name}.json")
    expected = json.loads((folder / "predictions.json").read_text())[name]
    new = parsimon.read_table(FIXTURES / "new.csv")
    np.testing.assert_allclose(model.predict(new), expected, rtol=1e-12)
    assert model.title in summarize(model)


def saved_bytes(name="lasso"):
    return (FIXTURES / f"format-{VERSION}" / f"{name}.json").read_bytes()


def load_bytes(content, folder):
    (folder / "model.json").write_bytes(content)
    return load_model(folder / "model.json")


def signed(document):
    return json.dumps(document | {"checksum": checksum(document)}).encode()


def test_line_ends_and_indentation_may_change(tmp_path):
    text = json.dumps(json.loads(saved_bytes()), indent=4).replace("\n", "\r\n")
    assert load_bytes(text.encode("utf-8-sig"), tmp_path).method == "lasso"


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2\n", b"[1]", b'{"a": 1}', b"\x80\x04K\x01.", b'{"a":' * 100_000, b"{\xff"],
    ids=["empty", "table", "list", "other JSON", "pickle", "deep", "not text"],
)
def test_another_kind_of_file_is_refused(content, tmp_path):
    with pytest.raises(DataError, match="not a saved parsimon model"):
        load_bytes(content, tmp_path)


def test_a_newer_an_edited_and_an_absent_file_are_told_apart(tmp_path):
    document = json.loads(saved_bytes())
    with pytest.raises(DataError, match="newer parsimon"):
        load_bytes(json.dumps(document | {"version": VERSION + 1}).encode(), tmp_path)
    with pytest.raises(DataError, match="checksum"):
        load_bytes(json.dumps(document | {"point": 0}).encode(), tmp_path)
    with pytest.raises(DataError, match="cannot be read"):
        load_model(tmp_path / "absent.json")


def test_cut_or_corrupted_bytes_are_refused(tmp_path):
    content, chance = saved_bytes(), random.Random(0)
    for _ in range(200):
        at = chance.randrange(len(content) - 2)
        changed = content[:at] + bytes([chance.randrange(256)]) + content[at + 1 :]
        with pytest.raises(DataError):
            load_bytes(content[:at], tmp_path)
        try:
            load_bytes(changed, tmp_path)
        except DataError:
            continue
        assert json.loads(changed) == json.loads(content)


def places(value):
    """Every container in a document, with each of its keys."""
    keys = list(value) if isinstance(value, dict) else range(min(len(value), 2))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


WRONG = [None, -1, 10**30, 0.5, "x", [], {}, True, [[1]], pack(np.zeros(2)), {"$number": "nan"}]


@pytest.mark.parametrize("name", ["ols", "stepwise", "lasso", "pls"])
def test_a_wrong_field_under_a_right_checksum_is_refused_or_harmless(name, tmp_path):
    document, chance = json.loads(saved_bytes(name)), random.Random(0)
    new = parsimon.read_table(FIXTURES / "new.csv")
    for container, key in list(places(document)):
        right, container[key] = container[key], chance.choice(WRONG)
        try:
            model = load_bytes(signed(document), tmp_path)
            assert len(model.predict(new)) == len(new)
        except ParsimonError:
            pass
        container[key] = right


@pytest.mark.parametrize("shape", [[4], [10**15]])
def test_an_array_is_never_inflated_beyond_its_shape_or_the_memory(shape, tmp_path):
    document = json.loads(saved_bytes())
    data = base64.b64encode(zlib.compress(bytes(10**7))).decode()
    document["path"]["rss"] |= {"shape": shape, "data": data}
    with pytest.raises(DataError, match=r"fill its shape|would need"):
        load_bytes(signed(document), tmp_path)


def test_a_call_in_the_file_is_not_run(tmp_path):
    document, witness = json.loads(saved_bytes()), tmp_path / "ran"
    document["encoding"]["variables"][0] = {"call": f"open({str(witness)!r}, 'w')"}
    with pytest.raises(DataError, match="damaged"):
        load_bytes(signed(document), tmp_path)
    assert not witness.exists()
