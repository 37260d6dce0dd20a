"""The tuning axis of a path: what runs along it, and which points form one curve."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from parsimon.arrays import Integers
from parsimon.errors import counted
from parsimon.model import Model
from parsimon.path import Path
from parsimon.report.plots.canvas import INK, log_ticks, plain_ticks, whole_ticks
from parsimon.report.text import number

_AXIS_LABELS = {
    "lam": "Penalty (lam), from strong to weak",
    "size": "Columns in the model",
    "n_components": "Components",
    "l1_ratio": "Share of the lasso penalty (l1_ratio)",
    "gamma": "Blend of the relaxed fit (gamma)",
}


def varying(path: Path) -> list[str]:
    """The tuning values that change along the path. The first goes on the x axis."""
    return [name for name in _AXIS_LABELS if name in path.grid and np.ptp(path.grid[name]) > 0]


def curves(path: Path) -> dict[str, Integers]:
    """The points of each curve, named by what is fixed along it. Runners-up are in none."""
    found: dict[str, list[int]] = {}
    fixed = varying(path)[1:]
    for point in np.flatnonzero(path.grid.get("rank", np.ones(len(path))) == 1).tolist():
        found.setdefault(_fixed_text(path, fixed, point), []).append(point)
    return {name: np.array(points) for name, points in found.items()}


def chosen_curve(model: Model) -> tuple[str, Integers]:
    name = _fixed_text(model.path, varying(model.path)[1:], model.point)
    return name, curves(model.path)[name]


def _fixed_text(path: Path, names: list[str], point: int) -> str:
    return ", ".join(f"{name} = {path.grid[name][point]:g}" for name in names)


def positions(path: Path) -> Any:
    return path.grid[varying(path)[0]]


def point_text(path: Path, point: int) -> str:
    """Such as '6 columns' or 'lam = 2.44, 13 columns'."""
    name = varying(path)[0]
    value = path.grid[name][point].item()
    if name in ("size", "n_components"):
        return counted(value, "column" if name == "size" else "component")
    size = f", {counted(int(path.sizes[point]), 'column')}" if np.ptp(path.sizes) else ""
    return f"{name} = {number(value, 3)}{size}"


def set_tuning_axis(ax: Axes, path: Path, points: Integers, margin: float = 0.03) -> str:
    """Scale the x axis so that simple models are on the left, and return its label."""
    name, values = varying(path)[0], positions(path)[points]
    positive = values[values > 0]
    if name == "lam" and len(positive) and positive.max() > 10 * positive.min():
        low, high = positive.min(), positive.max()
        if values.all():
            ax.set_xscale("log")
        else:  # No penalty has no logarithm: it stands a little way past the weakest.
            ax.set_xscale("symlog", linthresh=low, linscale=np.log10(high / low) / 8)
        log_ticks(ax.xaxis, low, high, () if values.all() else (0,))
    elif name in ("size", "n_components"):
        whole_ticks(ax.xaxis)
    else:
        plain_ticks(ax.xaxis)
    if np.ptp(values):
        scale = ax.xaxis.get_transform()
        ends = scale.transform(np.array([values.min(), values.max()], dtype=float))
        limits = scale.inverted().transform(ends + margin * np.ptp(ends) * np.array([-1, 1]))
        ax.set_xlim(*(limits[::-1] if name == "lam" else limits))
    return _AXIS_LABELS[name]


def mark_chosen(ax: Axes, model: Model, x: float | None = None) -> Line2D:
    """A dashed line at the model's point, labelled for the legend."""
    x = positions(model.path)[model.point] if x is None else x
    label = f"Chosen: {point_text(model.path, model.point)}"
    return ax.axvline(x, color=INK, lw=1, ls="--", label=label, zorder=1.5, clip_on=False)
