"""Every method on the same outer folds."""

from collections.abc import Mapping, Sequence
from typing import Any

from parsimon.assess.results import Comparison
from parsimon.methods.base import Method


def compare(
    formula: str | None,
    data: Any,
    y: Any = None,
    *,
    methods: Sequence[str | Method] | Mapping[str, str | Method] | None = None,
    cv: Any = 10,
    repeats: int = 1,
    weights: Any = None,
    groups: Any = None,
    test: Any = None,
    family: str | None = None,
    missing: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    time_limit: float = 10.0,
) -> Comparison:
    """`test` is a table or, without a formula, a pair (X, y)."""
    raise NotImplementedError
