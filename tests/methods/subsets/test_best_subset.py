"""How best subset behaves: options, degenerate data, time limits and interruption."""

import signal
import threading
from contextlib import suppress
from itertools import combinations, count

import numpy as np
import pytest
from scipy.sparse import csr_array

from parsimon import OLS, BestSubset, Stepwise
from parsimon.errors import OptionError
from parsimon.methods.subsets import tree
from parsimon.methods.subsets.clock import WORK_PER_SECOND
from tests.support import simulate, table
from tests.test_threads import until_stopped, when_waiting


@pytest.fixture
def slices(monkeypatch):
    """The work of each slice of the search."""
    done, explore = [], tree.Tree._explore

    def counted(*arguments):
        nodes, work = explore(*arguments)
        done.append(work)
        return nodes, work

    monkeypatch.setattr(tree.Tree, "_explore", counted)
    return done


def diabetes(columns):
    data = table("diabetes64.csv")
    return data.iloc[:, :columns].to_numpy(), data["y"].to_numpy()


def test_threads_give_the_same_answer():
    X, y = diabetes(44)
    X[:, 43] = X[:, 2]
    one, three = (BestSubset(n_best=2, n_jobs=jobs).fit(X, y).path_ for jobs in (1, 3))
    assert one.measures["proven"].all()
    np.testing.assert_array_equal(one.coef, three.coef)
    assert not one.coef[one.grid["rank"] == 1, 43].any()  # Of twins, the earlier is taken.


def test_units_and_the_last_point():
    X, y = simulate(80, 12, seed=1)
    scale = 10.0 ** np.linspace(-8, 8, 12)
    plain, scaled = BestSubset().fit(X, y), BestSubset().fit((X + 1e4) * scale, y * 1e-8)
    np.testing.assert_allclose(scaled.path_.coef * scale * 1e8, plain.path_.coef, rtol=1e-7)
    np.testing.assert_allclose(plain.at(size=12).coef_, OLS().fit(X, y).coef_, rtol=1e-10)


@pytest.mark.parametrize("shape", [(100, 45), (30, 80)])
def test_an_exact_fit_takes_the_smallest_model(shape):
    X, _ = simulate(*shape, correlation=0.2)
    model = BestSubset().fit(X, X[:, [3, 20, 41]] @ [1, -2, 3])
    assert np.flatnonzero(model.coef_).tolist() == [3, 20, 41]
    assert model.path_.table["proven"].all()


@pytest.mark.parametrize("full_path", [True, False])
def test_degenerate_data(full_path):
    X, y = simulate(30, 4, signals=2, noise=0.1)
    model = BestSubset(full_path=full_path)
    assert model.fit(X, np.ones(30)).size_ == 0
    assert model.fit(np.ones((30, 2)), y).size_ == 0
    assert model.fit(X[:, :1], X[:, 0] + 0.01 * y).size_ == 1
    assert model.fit(X[:3], y[:3]).size_ <= 1
    assert model.fit(np.insert(X, 1, 7.0, axis=1), y).coef_[1] == 0


def test_size_and_sparse_input():
    X, y = simulate(60, 14, seed=2)
    expected = BestSubset(fit_intercept=False).fit(X, y).at(size=4).coef_
    for full_path in (True, False):
        model = BestSubset(size=4, full_path=full_path, fit_intercept=False).fit(csr_array(X), y)
        np.testing.assert_allclose(model.coef_, expected)
    assert model.path_.grid["size"].tolist() == [0, 4]


def test_cross_validation_with_runners_up_and_factors():
    data = table("credit.csv")
    best = BestSubset("Balance ~ .", select="cv", keep="Region").fit(data).path_.table
    more = BestSubset("Balance ~ .", select="cv", keep="Region", n_best=3).fit(data).path_.table
    np.testing.assert_allclose(more["cv"][more["rank"] == 1], best["cv"], rtol=1e-14)
    assert best["size"][0] == 2


@pytest.mark.parametrize(
    "options",
    [
        {"n_best": 0},
        {"time_limit": -1},
        {"time_limit": None},
        {"size": 3, "max_size": 2},
        {"keep": [0, 1], "max_size": 1},
        {"full_path": "no"},
    ],
)
def test_bad_options(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        BestSubset(**options).fit(*simulate(20, 4))


def test_with_no_time_the_bounds_still_hold(slices):
    X, y = diabetes(48)
    hurried = BestSubset(time_limit=0).fit(X, y)
    assert len(slices) == 1
    found, exact = hurried.path_.table, BestSubset().fit(X, y).path_.rss
    assert not found["proven"].all()
    assert (found["bound"] <= exact * (1 + 1e-9)).all()
    assert (found["bound"] >= exact[-1] * (1 - 1e-5)).all()
    np.testing.assert_allclose(found["rss"][found["proven"]], exact[found["proven"]])
    assert "is not proven to be the winner" in hurried.notes_[-1]


def test_a_hopeless_proof_is_given_up_but_the_winner_is_proven(slices):
    X, y = simulate(2000, 150, correlation=0.3)
    model = BestSubset(select="ebic", time_limit=20, n_jobs=1).fit(X, y)
    assert sum(slices) < WORK_PER_SECOND
    assert "is proven to be the winner" in model.notes_[-1]
    assert model.path_.table["proven"][:6].all()


def test_very_wide_data_gets_good_models_with_no_search(slices):
    X, y = simulate(120, 12000, correlation=0.3, noise=0.5)
    model = BestSubset(max_size=12, n_jobs=1).fit(X, y)
    forward = Stepwise(direction="forward", max_size=12, full_path=True).fit(X, y)
    assert not slices
    assert np.flatnonzero(model.coef_).tolist() == [0, 1, 2, 3, 4]
    assert (model.path_.rss <= forward.path_.rss * 1.02).all()
    assert model.path_.table["proven"].tolist() == [True] * 2 + [False] * 11


@pytest.mark.parametrize("jobs", [1, 3])
def test_an_interrupt_ends_every_thread(jobs, monkeypatch):
    calls, explore, before = count(), tree.Tree._explore, set(threading.enumerate())
    waiting = when_waiting(monkeypatch)

    def interrupting(*arguments):
        on_worker = threading.current_thread() is not threading.main_thread()
        if (call := next(calls)) == 5:
            waiting.wait(30 if on_worker else 0)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        if call >= 5 and on_worker:
            with suppress(KeyboardInterrupt):  # The slice lasts until the main thread has heard.
                until_stopped([])
        return explore(*arguments)

    monkeypatch.setattr(tree.Tree, "_explore", interrupting)
    with pytest.raises(KeyboardInterrupt):
        BestSubset(n_jobs=jobs).fit(*diabetes(64))
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert next(calls) <= 5 + jobs


@pytest.mark.parametrize("noise", [0, 0.1])
def test_repeated_rows_do_not_start_a_search_among_ties(noise, slices):
    X, y = simulate(6, 24)
    jitter = noise * np.random.default_rng(0).normal(size=30)
    model = BestSubset().fit(np.tile(X, (5, 1)), np.tile(y, 5) + jitter)
    assert model.path_.table["proven"].tolist() == [True] * (6 if noise else 4)
    assert sum(slices) < WORK_PER_SECOND / 50


def test_wide_data_with_repeated_rows_is_still_wide(slices):
    X, y = simulate(15, 30)
    once, thrice = (BestSubset().fit(np.tile(X, (k, 1)), np.tile(y, k)) for k in (1, 3))
    np.testing.assert_allclose(thrice.path_.coef, once.path_.coef)
    assert sum(slices) < WORK_PER_SECOND / 20
    assert "limited to models of 5" in thrice.notes_[-1]


def low_rank(p, rank):
    base, y = simulate(100, rank)
    return base @ np.random.default_rng(1).normal(size=(rank, p)), y


def test_columns_of_low_rank_are_enumerated():
    X, y = low_rank(15, 5)
    path, X, y = BestSubset().fit(X, y).path_, X - X.mean(axis=0), y - y.mean()
    for size in range(1, 5):
        best = min(np.linalg.lstsq(X[:, each], y)[1][0] for each in combinations(range(15), size))
        assert path.rss[size] == pytest.approx(best)
    assert path.table["proven"].all()


def test_an_enumeration_that_cannot_end_in_time_is_not_begun(slices):
    model = BestSubset(time_limit=5, n_jobs=1).fit(*low_rank(30, 14))
    assert sum(slices) < WORK_PER_SECOND / 4
    assert model.path_.table["proven"][:5].all()
