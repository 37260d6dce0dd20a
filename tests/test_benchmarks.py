"""The benchmark's checker, rules and page. Nothing here asserts how fast anything is."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, RidgeCV
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import checks, exchange, page, results, workloads
from benchmarks.__main__ import main
from benchmarks.grid import report, timing
from benchmarks.grid.samples import FORMS
from benchmarks.grid.tables import CELLS, MATRICES
from benchmarks.measure import measure
from benchmarks.suites import SMALL, SUITES, TALL, WIDE
from benchmarks.workers import Workers
from tests.support import ROOT

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="workers are process groups")


@pytest.fixture
def workers():
    started = Workers()
    yield started
    started.stop()


def timed(seconds, stopped=False, **accuracy):
    timing = {"seconds": seconds, "setting": "default", "threads": 1, "jobs": 1}
    timing |= {"single": False, "stopped": stopped}
    entry = {"every_core": timing, "one_thread": timing, "accuracy": accuracy}
    return entry | {"version": "1.0", "run": "2030-01-01 00:00:00"}


@pytest.mark.parametrize(
    ("family", "l1_ratio"), [("gaussian", 1), ("gaussian", 0.5), ("binomial", 1)]
)
def test_gap_vanishes_only_at_the_optimum(family, l1_ratio):
    data = workloads.penalized(TALL, 0, True, l1_ratio=l1_ratio, family=family)
    X, y, lam = data["X"], data["y"], data["lam"][20]
    if family == "gaussian":
        factor = l1_ratio + (1 - l1_ratio) / y.std()
        model = ElasticNet(lam * factor, l1_ratio=l1_ratio / factor, tol=1e-14)
    else:
        model = LogisticRegression(C=1 / (len(y) * lam), solver="saga", tol=1e-13, max_iter=10**4)
        model.set_params(l1_ratio=1, random_state=0)
        if model.get_params().get("penalty") == "l2":  # Before scikit-learn 1.8.
            model.set_params(penalty="elasticnet")
    model.fit(X / X.std(axis=0), y)
    coef, intercept = model.coef_.reshape(1, -1) / X.std(axis=0), np.ravel(model.intercept_)
    check = checks.duality_gap(data | {"lam": np.array([lam])})
    assert check({"coef": coef, "intercept": intercept})["gap"] < 1e-9
    assert check({"coef": 1.01 * coef, "intercept": intercept})["gap"] > 1e-6
    assert check({"coef": coef, "intercept": intercept + 0.1})["gap"] > 1e-4


@pytest.mark.parametrize("options", [{}, {"group_size": 5}, {"family": "poisson"}])
def test_grid_starts_where_the_null_model_stops_being_optimal(options):
    data = workloads.penalized(TALL, 0, True, **options)
    intercept = checks.FAMILIES[data["family"]].link(data["y"].mean(keepdims=True))
    null = {"coef": np.zeros((1, data["X"].shape[1])), "intercept": intercept}
    first, second = (checks.duality_gap(data | {"lam": data["lam"][[k]]})(null) for k in (0, 1))
    assert first["gap"] < 1e-13
    assert second["gap"] > 1e-4


@pytest.mark.parametrize("shape", [SMALL, WIDE])
@pytest.mark.parametrize("method", ["PLS", "PCR"])
def test_component_errors_equal_scikit_learns(shape, method):
    data = workloads.up_to(30, shape, 0, True, method=method, cv=True)
    errors = []
    for count in range(1, 5):
        pcr = [PCA(count, svd_solver="full"), LinearRegression()]
        model = make_pipeline(
            StandardScaler(), *(pcr if method == "PCR" else [PLSRegression(count)])
        )
        held_out = cross_val_predict(model, data["X"], data["y"], cv=PredefinedSplit(data["folds"]))
        errors.append(np.mean((data["y"] - held_out.ravel()) ** 2))
    assert checks.component_error(data)({"cv": np.array(errors)})["CV off by"] < 1e-10


@pytest.mark.parametrize("shape", [SMALL, WIDE])
def test_leave_one_out_equals_scikit_learns(shape):
    data = workloads.ridge(shape, 0, True)
    X, y = StandardScaler().fit_transform(data["X"]), data["y"]
    model = RidgeCV(len(y) * data["lam"] / y.std(), store_cv_results=True).fit(X, y)
    assert checks.leave_one_out(data)({"loo": model.cv_results_.mean(axis=0)})["LOO off by"] < 1e-9


def test_checker_imports_nothing_of_parsimon():
    code = "import sys, benchmarks.suites; sys.exit('parsimon' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_values_survive_the_exchange(tmp_path):
    dense = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    exchange.save(tmp_path, {"X": sparse.csc_array(dense), "A": dense, "count": 3, "form": "a b"})
    loaded = exchange.load(tmp_path)
    assert np.array_equal(loaded["X"].toarray(), dense)
    assert np.array_equal(loaded["A"], dense)
    assert (loaded["count"], loaded["form"]) == (3, "a b")


@pytest.mark.parametrize("name", SUITES)
def test_cases_are_distinct_and_have_known_targets(name):
    cases = SUITES[name].cases
    assert len({case.name for case in cases}) == len(cases)
    assert all(set(case.targets) <= set(results.FIGURES) for case in cases)


@pytest.mark.parametrize(
    ("peers", "gap", "expected"),
    [
        ({"glmnet": timed(3)}, 1e-12, "met"),
        ({"glmnet": timed(3), "adelie": timed(1.5)}, 1e-12, "missed (ratio)"),
        ({"glmnet": timed(3)}, 1e-8, "missed (gap)"),
        ({"glmnet": timed(3)}, np.nan, "missed (gap)"),
        ({"glmnet": timed(3, stopped=True)}, 1e-12, "met"),
        ({"glmnet": timed(1.5, stopped=True)}, 1e-12, "not shown"),
        ({"glmnet": {"absent": True}}, 1e-12, "not shown"),
    ],
)
def test_verdict_is_against_the_fastest_peer(peers, gap, expected):
    entries = {"parsimon": timed(1, gap=gap)} | peers
    assert results.verdict(SUITES["lasso"].cases[0], entries) == expected


def test_missing_sizes_count_as_worse():
    entries = {"parsimon": timed(1, rss=[9, 8.5, 6]), "abess": timed(1, rss=[9, 8, 7, 5])}
    assert results.share_no_worse(entries, "parsimon") == 0.5


@needs_posix
def test_ours_and_a_peer_solve_the_same_problem(workers):
    case = next(case for case in SUITES["ridge"].cases if case.peers == ("NumPy",))
    entries = dict(
        measure(replace(case, one_thread=False), ["parsimon", "NumPy"], workers, 0, True)
    )
    assert [entry["accuracy"]["LOO off by"] < 1e-9 for entry in entries.values()] == [True, True]


@needs_posix
def test_absent_stopped_and_failing_peers_are_reported(workers, monkeypatch):
    monkeypatch.setenv("PARSIMON_RSCRIPT", "no-such-interpreter")
    case = replace(SUITES["ridge"].cases[0], peers=("glmnet", "NumPy", "pyarrow"), limit=0)
    entries = dict(measure(case, list(case.peers), workers, 0, True))
    assert entries["glmnet"] == {"absent": True}
    assert entries["NumPy"]["every_core"]["stopped"]
    assert "ridge" in entries["pyarrow"]["error"]


def test_quick_runs_cannot_be_published(capsys):
    with pytest.raises(SystemExit):
        main(["--quick", "--write"])
    assert "leave out --quick" in capsys.readouterr().err


def test_page_shows_losses_and_absent_peers(tmp_path):
    absent = {"absent": True, "run": timed(1)["run"]}
    entries = {"parsimon": timed(1, gap=1e-12), "glmnet": timed(0.5, gap=1e-3), "adelie": absent}
    cases = {case.name: entries for case in SUITES["lasso"].cases}
    page.write({"lasso": {"hardware": "An abacus", "cases": cases}}, tmp_path)
    text = (tmp_path / "performance.md").read_text(encoding="utf-8")
    for expected in ("An abacus", "| 0.5x |", "**missed (ratio)**", "**absent**", "4x: missed"):
        assert expected in text
    assert (tmp_path / "images" / "speed.svg").stat().st_size


def test_cells_are_distinct_and_fill_their_matrices():
    matrices = [matrix for group in MATRICES.values() for matrix in group]
    assert len(CELLS) == sum(len(matrix.cells) for matrix in matrices)
    for matrix in matrices:
        header, rows = report.layout(matrix, {})
        assert len(rows) * (len(header) - len(matrix.headings)) == len(matrix.cells)


@pytest.mark.parametrize(
    "name", [name for name in CELLS if name.endswith("/ real") and not name.startswith("compare")]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_every_operation_runs(name, tmp_path):
    for call in filter(None, (CELLS[name].call, CELLS[name].beside)):
        replace(call, threads=1).bind(quick=True, scratch=tmp_path)()


@pytest.mark.parametrize("form", FORMS[1:-1])
def test_every_interface_gets_the_same_problem(form):
    if form == "Polars":
        pytest.importorskip("polars")
    cell = CELLS[f"predict / factor-heavy / {form}"]
    assert np.allclose(cell.call.bind(quick=True)(), cell.beside.bind(quick=True)(), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "call", "beside", "expected"),
    [
        ("lasso / tall", timed(2), timed(1), "**2 s<br>2 times**"),
        ("lasso / tall", timed(1), timed(2, stopped=True), "1 s<br>under 0.5 times"),
        ("PLS / tall", timed(15, stopped=True), timed(1), "**over 15 s<br>over 15 times**"),
        ("PLS / tall", {"error": True}, timed(1), "**failed**"),
        ("lasso / tall / pandas", timed(1.25), timed(1), "1.25 s<br>1.25 times"),
        ("lasso / tall / pandas", timed(1.35), timed(1), "**1.35 s<br>1.35 times**"),
        ("lasso / tiny / pandas", timed(0.003), timed(0.001), "3 ms<br>3 times"),
        ("lasso / tiny / pandas", timed(0.005), timed(0.001), "**5 ms<br>5 times**"),
        ("predict one row / tiny / C array", timed(2e-4), timed(2e-4), "**0.2 ms**"),
        (
            "PLS / 60 x 2,000 / memory at 10 p",
            {"bytes": 2e7},
            {"bytes": 1e6},
            "**20 MB<br>20 times; predicted 10**",
        ),
    ],
)
def test_cells_that_break_their_rule_are_bold(name, call, beside, expected):
    matrix = replace(MATRICES["grid"][0], cells=[CELLS[name]])
    _, (row,) = report.layout(matrix, {name: {"call": call, "beside": beside}})
    assert row[-1] == expected


@needs_posix
def test_a_failing_cell_is_reported_and_the_next_one_runs(workers):
    good = CELLS["PLS / 60 x 2,000 / memory at base"]
    cells = [replace(good, name="unknown", memory=False), good, CELLS["OLS / wide"]]
    measured = dict(timing.measure(cells, workers, 0, True))
    failed, weighed, skipped = measured.values()
    assert "KeyError" in failed["call"]["error"]
    assert weighed["call"]["bytes"] > 0
    assert skipped == {}
    assert report.worst(measured).split()[-2:] == ["unknown", "failed"]


def test_page_shows_the_grid_with_what_was_not_run(tmp_path):
    cases = {"lasso / tall": {"call": timed(2), "beside": timed(1)}}
    page.write({"grid": {"hardware": "An abacus", "cases": cases}}, tmp_path)
    text = (tmp_path / "performance.md").read_text(encoding="utf-8")
    assert "| lasso | LassoCV | not run | **2 s<br>2 times** | not run |" in text
    assert "| Every operation | 0 of 213 | lasso / tall<br>212 not run |" in text
    assert "| n/a |" in text
