"""Stability selection."""

from typing import Any

from parsimon.assess.results import Stability
from parsimon.methods.base import Method


def stability(
    method: Method,
    data: Any,
    y: Any = None,
    *,
    weights: Any = None,
    groups: Any = None,
    pairs: int = 50,
    threshold: float = 0.6,
    false_selections: float | None = 1.0,
) -> Stability:
    """Fit to both halves of `pairs` random splits. The seed and threads are the method's."""
    raise NotImplementedError
