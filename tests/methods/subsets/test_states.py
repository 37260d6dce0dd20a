"""Every state against a fresh least squares fit, along random walks through the models."""

import numpy as np
import pytest

from parsimon.layout import Layout
from parsimon.methods.subsets.states import (
    ResidualState,
    ScreenedState,
    SweptState,
    least_squares_state,
)
from parsimon.problem import Problem, rows_of
from tests.support import simulate


def problem_of(X, y, widths=None, weights=None):
    names = tuple(f"x{j}" for j in range(X.shape[1]))
    layout = Layout.plain(names)
    if widths is not None:
        layout = Layout(names, names[: len(widths)], np.append(0, np.cumsum(widths)))
    return Problem(layout, True, rows_of(X, y[:, None], weights))


def refit(problem, inside):
    Z, y = problem.columns(problem.layout.columns_of(np.flatnonzero(inside))), problem.y[:, 0]
    values, _, rank, _ = np.linalg.lstsq(Z, y, rcond=1e-11)
    return np.sum((y - Z @ values) ** 2), rank


def walk(state, steps, complete=True):
    problem, random = state.problem, np.random.default_rng(1)
    for _ in range(steps):
        rss, rank = refit(problem, state.inside)
        columns, values, _, _ = state.fit()
        fitted = problem.columns(columns) @ values
        assert (state.rss, state.rank) == (pytest.approx(rss, rel=1e-7), rank)
        assert np.sum((problem.y[:, 0] - fitted) ** 2) == pytest.approx(rss, rel=1e-7)
        everything = np.arange(len(state.inside))
        truth = np.array([refit(problem, state.inside ^ (everything == j)) for j in everything])
        outside = everything[~state.inside]
        additions = state.additions(outside)
        for moves in (additions, state.removals(everything[state.inside])):
            np.testing.assert_allclose(moves.rss, truth[moves.units, 0], rtol=1e-7)
            np.testing.assert_array_equal(moves.ranks, abs(truth[moves.units, 1] - rank))
        assert not complete or len(additions.units) == len(outside)
        assert additions.rss.min(initial=rss) == pytest.approx(truth[outside, 0].min(initial=rss))
        unit = random.integers(min(len(everything), 12))
        (state.drop if state.inside[unit] else state.add)(unit)


@pytest.mark.parametrize("kind", [SweptState, ResidualState, ScreenedState])
def test_groups_weights_and_a_constant(kind):
    X, y = simulate(60, 14)
    X[:, 3] = 7
    weights = np.random.default_rng(0).uniform(0.2, 3, 60)
    problem = problem_of(X, y, [1, 1, 3, 0, 2, 1, 4, 1, 1], weights)
    walk(kind(problem, problem.layout), 40, complete=kind is not ScreenedState)


@pytest.mark.parametrize("kind", [ResidualState, ScreenedState])
def test_dependent_columns_within_and_across_units(kind):
    X, y = simulate(60, 14)
    X[:, 1], X[:, 4], X[:, 6] = 2 * X[:, 0], X[:, 2] - X[:, 3], X[:, 2] + X[:, 7]
    X[:, 9], X[:, 13] = X[:, 5], X[:, 12] + 1e-7 * X[:, 13]
    problem = problem_of(X, y, [1, 1, 3, 2, 1, 4, 1, 1])
    assert isinstance(least_squares_state(problem, problem.layout), ResidualState)
    walk(kind(problem, problem.layout), 80, complete=kind is not ScreenedState)


def test_big_units_are_swept_in_blocks():
    X, y = simulate(200, 138)
    X[:, 5] = 0
    problem = problem_of(X, y, [1, 68, 2, 66, 1])
    walk(SweptState(problem, problem.layout), 12)


@pytest.mark.parametrize("correlation", [0.0, 0.9, 0.999999])
def test_screening_never_misses_the_best_column(correlation):
    problem = problem_of(*simulate(30, 170, correlation=correlation))
    walk(ScreenedState(problem, problem.layout), 20, complete=False)
