"""Choosing a point on a path."""

from typing import Any

import numpy as np

from parsimon.arrays import Floats, Mask
from parsimon.criteria import CRITERIA
from parsimon.errors import OptionError, listing, suggestion
from parsimon.path import Path

VALIDATED = ("cv", "1se", "loo")
RULES = (*VALIDATED, *CRITERIA)


def choose(path: Path, rule: str | None, pinned: dict[str, Any]) -> int:
    """The best point by `rule` among those with the `pinned` tuning values. Ties go to simple."""
    allowed = _matching(path, pinned)
    if rule is None or (np.count_nonzero(allowed) == 1 and rule in RULES):
        return int(np.argmax(allowed))
    if rule not in RULES:
        raise OptionError(
            f"select={rule!r} is not known.{suggestion(rule, RULES)} Use one of {', '.join(RULES)}."
        )
    return (_by_validation if rule in VALIDATED else _by_criterion)(path, rule, allowed)


def _matching(path: Path, pinned: dict[str, Any]) -> Mask:
    allowed = np.ones(len(path), np.bool_)
    if "rank" in path.grid:  # Runners-up are there to be looked at, not to be chosen unasked.
        pinned = {"rank": 1} | pinned
    for name, value in pinned.items():
        if name not in path.grid:
            known = listing(list(path.grid)) or "nothing"
            raise OptionError(f"This path is tuned by {known}, not by {name}.")
        allowed &= np.abs(path.grid[name] - value) <= 1e-9 * abs(value)
        if not allowed.any():
            raise OptionError(_off_the_path(path, name, value))
    return allowed


def _off_the_path(path: Path, name: str, value: float) -> str:
    held = np.unique(path.grid[name])
    nearest = " and ".join(f"{v:.6g}" for v in np.sort(held[np.argsort(np.abs(held - value))[:2]]))
    if name in ("size", "n_components"):
        return f"No model on this path has {name}={value}; the nearest have {nearest}."
    return (
        f"{name}={value:.6g} is not on this path, and a model is never interpolated. "
        f"Fit with {name}={value:.6g}, or take a value from path_.table, near {nearest}."
    )


def _by_validation(path: Path, rule: str, allowed: Mask) -> int:
    column = "loo" if rule == "loo" else "cv"
    if column not in path.measures:
        raise OptionError(
            f"select={rule!r} needs cross-validation that this fit did not run. "
            f"Fit again with select={rule!r}."
        )
    loss = path.measures[column]
    if path.details.get("scoring") == "auc":
        loss = -loss
    loss = np.where(allowed, loss, np.inf)
    best = first_lowest(loss, 1e-12 * abs(loss.min()) + path.details.get("loss_floor", 0.0))
    if rule != "1se":
        return best
    close = loss <= loss[best] + path.measures["cv_se"][best]
    if "l1_ratio" in path.grid:  # Only along one mix does the order run from simple to complex.
        close &= path.grid["l1_ratio"] == path.grid["l1_ratio"][best]
    return int(np.argmax(close))


def _by_criterion(path: Path, rule: str, allowed: Mask) -> int:
    criteria = path.criteria
    assert criteria is not None
    criteria.require(rule)
    if np.isnan(path.freedom[allowed]).any():
        raise OptionError(
            f"select={rule!r} needs degrees of freedom, which are not available for this fit. "
            "Use select='cv'."
        )
    loss = np.where(allowed, criteria.loss(rule, path.rss, path.freedom), np.inf)
    if path.exact_freedom is not None:
        # So far these are lower bounds. Settle the lowest until it is no longer only a bound.
        settled = np.zeros(len(path), np.bool_)
        while not settled[point := int(np.argmin(loss))] and np.isfinite(loss[point]):
            loss[point] = criteria.loss(rule, path.rss[point], path.df_at(point))
            settled[point] = True
    if not np.isfinite(loss.min()):
        return int(np.argmax(allowed))
    return first_lowest(loss, 1e-13 * abs(loss.min()))


def first_lowest(losses: Floats, rounding: float) -> int:
    """The first of the losses that tie for lowest."""
    return int((losses <= losses[losses.argmin()] + rounding).argmax())
