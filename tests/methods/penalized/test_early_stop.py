"""A path may stop once it has `Run.enough` columns, and nothing that is read may change."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from parsimon import ElasticNet, stability
from parsimon.methods.penalized.methods import PenalizedMethod
from tests.support import simulate


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"l1_ratio": 0.3, "keep": ["x7", "x8"]},
        {"adaptive": True},
        {"term_groups": np.arange(600) // 3},
        {"family": "binomial"},
    ],
)
def test_stability_is_the_same_on_whole_paths(options, monkeypatch):
    X, y = simulate(120, 600, correlation=0.3)
    y = y > np.median(y) if "family" in options else y
    estimator, solve, stopped = ElasticNet(**{"l1_ratio": 1} | options), PenalizedMethod.solve, []
    early = stability(estimator, X, y, pairs=3)

    def solve_in_full(self, problem, grid, run):
        short = solve(self, problem, grid, run)
        stopped.append(np.array_equal(short.values[-1], short.values[-2]))
        return solve(self, problem, grid, replace(run, enough=np.inf))

    monkeypatch.setattr(PenalizedMethod, "solve", solve_in_full)
    whole = stability(estimator, X, y, pairs=3)
    assert any(stopped)
    assert early.terms == whole.terms
    assert_array_equal(early.frequencies, whole.frequencies)
