"""Tests and intervals that are valid after selection."""

from typing import Any

from parsimon.assess.results import Inference
from parsimon.methods.base import Method

WAYS = ("split", "conditional")


def infer(
    selector: Method,
    data: Any,
    y: Any = None,
    *,
    weights: Any = None,
    groups: Any = None,
    method: str = "split",
    share: float = 0.5,
    level: float = 0.95,
) -> Inference:
    """`share` of the rows select, if they are split. The seed and threads are the selector's."""
    raise NotImplementedError
