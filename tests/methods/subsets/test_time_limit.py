"""Best subset keeps to its time limit, on a clock that the tests move."""

from types import SimpleNamespace

import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock

from parsimon import BestSubset, run
from parsimon.kernels import compile_time, swaps
from parsimon.methods.subsets import clock, heuristics, tree
from tests.support import simulate


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    """The time, which starts at zero and is moved by `costs`."""
    now = SimpleNamespace(seconds=0.0)
    now.monotonic = lambda: now.seconds
    for module in (clock, compile_time, run):
        monkeypatch.setattr(module, "time", now)
    monkeypatch.setattr(compile_time._spells, "closed", [])
    start = run.Run.__init__
    monkeypatch.setattr(run.Run, "__init__", lambda *a, **k: start(*a, **k | {"started": 0.0}))
    return now


@pytest.fixture
def costs(monkeypatch, stopped_clock):
    """Make each call of a function take a second."""

    def patch(owner, name):
        function = getattr(owner, name)

        def slow(*arguments):
            stopped_clock.seconds += 1
            return function(*arguments)

        monkeypatch.setattr(owner, name, slow)

    return patch


def test_compiling_does_not_count_and_a_stage_leaves_half(stopped_clock):
    with global_compiler_lock:
        stopped_clock.seconds += 100
    stopped_clock.seconds += 2
    whole = clock.Clock(run.Run(share=0.5), 10)
    with global_compiler_lock, global_compiler_lock:
        stopped_clock.seconds += 100
    assert (whole.left(), whole.half().left()) == (4, 2)


@pytest.mark.parametrize("select", ["bic", "cv"])
def test_the_proof_stops(select, costs, stopped_clock):
    costs(tree.Tree, "_explore")
    model = BestSubset(select=select, cv=3, time_limit=20, n_jobs=1)
    assert not model.fit(*simulate(90, 64, signals=0)).path_.table["proven"].all()
    assert 5 < stopped_clock.seconds <= 21


@pytest.mark.parametrize("shape", [(500, 400), (350, 2000)])
def test_swaps_stop(shape, costs, stopped_clock):
    costs(swaps, "improve")
    model = BestSubset(select="ebic", max_size=300, time_limit=2, n_jobs=1)
    model.fit(*simulate(*shape, correlation=0.2, noise=0.3))
    assert stopped_clock.seconds <= 2
    assert np.flatnonzero(model.coef_)[:5].tolist() == [0, 1, 2, 3, 4]


def test_fitting_the_first_models_stops(costs, stopped_clock):
    costs(tree.Tree, "_offer")
    model = BestSubset(time_limit=4, n_jobs=1).fit(*simulate(300, 250))
    assert stopped_clock.seconds <= 4
    assert len(model.path_) < 250
    assert "No model was found for sizes" in model.notes_[-1]


def test_folds_say_when_they_were_cut_short():
    model = BestSubset(select="cv", cv=2, time_limit=0).fit(*simulate(600, 250))
    assert "some sizes were not reached" in model.notes_[-1]


def test_steps_stop(costs, stopped_clock):
    costs(heuristics._Floating, "add_best")
    X, y = simulate(4000, 100, signals=2)
    model = BestSubset(family="binomial", time_limit=8).fit(X, y > 2)
    assert stopped_clock.seconds <= 8
    assert model.selected_[:2] == ["x0", "x1"]


@pytest.mark.parametrize(("family", "p", "size"), [("gaussian", 400, 150), ("binomial", 100, 7)])
def test_a_fixed_size_is_reached_with_no_time(family, p, size):
    X, y = simulate(4000, p)
    assert BestSubset(family=family, size=size, time_limit=0).fit(X, y > 2).size_ == size
