"""Reading the options that shape a penalty."""

from typing import Any

import numpy as np

from parsimon.arrays import Floats
from parsimon.errors import OptionError
from parsimon.layout import Layout

BLENDS = np.array([1, 0.75, 0.5, 0.25, 0])


def numbers(option: str, value: Any, low: float = 0, high: float = np.inf) -> Floats:
    """One number or several, as a flat array."""
    try:
        array = np.array(value, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        array = np.array([np.nan])
    if array.ndim > 1 or not array.size or not ((low <= array) & (array <= high)).all():
        span = (
            ""
            if low == -high
            else f", {low:g} or more"
            if high > 1e300
            else f" from {low:g} to {high:g}"
        )
        shown = repr(value) if len(repr(value)) < 60 else "..."
        raise OptionError(f"{option}={shown} must be a number or a sequence of numbers{span}.")
    return array


def descending(option: str, value: Any, high: float = 1e301) -> Floats:
    array = numbers(option, value, high=high)
    return array if (array[1:] < array[:-1]).all() else np.unique(array)[::-1].copy()


def per_column(
    option: str, value: Any, layout: Layout, default: float, low: float, high: float
) -> Floats:
    """An option given as one number, one for each column, or a mapping from term to number."""
    p = len(layout.names)
    result = np.full(p, default)
    if hasattr(value, "items"):
        for name, number in value.items():
            result[layout.find_columns([name], option)] = numbers(option, number, low, high)[0]
    elif value is not None:
        given = numbers(option, value, low, high)
        if np.ndim(value) and len(given) != p:
            raise OptionError(
                f"{option} has {len(given):,} values for {p:,} encoded columns. Give one for each, "
                "or a mapping from term to value, which also suits folds that lack a level."
            )
        result[:] = given
    return result


def blends_of(relax: Any) -> Floats | None:
    """The shares of the penalized fit to try in a relaxed one."""
    if isinstance(relax, bool | np.bool_ | None):
        return BLENDS if relax else None
    return descending("relax", relax, high=1)
