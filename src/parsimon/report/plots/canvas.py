"""Figures, colours and files. Nothing here touches Matplotlib's global settings."""

import math
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from parsimon.errors import OptionError
from parsimon.outputs import PLOT_SUFFIXES, replacing

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
BLUE, RED, GREEN = "#0072B2", "#D55E00", "#009E73"
PINK, ORANGE, SKY = "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY, PALE = "#222222", "#767676", "#C4C4C4"
COLOURS = (BLUE, RED, GREEN, PINK, ORANGE, SKY, INK)
MARKERS = "osD^vPX"
FONT_SIZE = 9
INCHES = (7.0, 4.8)
DOTS_PER_INCH = 150


def detached_axes(inches: tuple[float, float] = INCHES) -> Axes:
    """Axes that pyplot does not know of: they need no display, and nothing has to close them."""
    return Figure(figsize=inches, layout="constrained").add_subplot()


def styled(ax: Axes | None) -> Axes:
    """The given axes, or new ones that notebooks and `plt.show()` will show."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=INCHES, layout="constrained").add_subplot()
    elif not isinstance(ax, Axes):
        raise OptionError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=FONT_SIZE)
    ax.set_axisbelow(True)
    return ax


def room(ax: Axes) -> tuple[float, float]:
    """The width and height, in points, that the axes had before their labels took a share."""
    cell = ax.get_subplotspec()
    figure: Any = ax.figure
    box = ax.get_position() if cell is None else cell.get_position(figure)
    scale = 72 / figure.dpi
    return box.width * figure.bbox.width * scale, box.height * figure.bbox.height * scale


def whole_ticks(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def plain_ticks(*axes: Any) -> None:
    """Whole values at each tick, with no offset or power of ten set apart in a corner."""
    for axis in axes:
        if axis.get_scale() == "linear" and axis.axis_name == "x":
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(FuncFormatter(partial(_tick, axis)))


def _tick(axis: Any, value: float, _: int) -> str:
    low, high = axis.get_view_interval()
    linear = axis.get_scale() == "linear"
    if value == 0 or (linear and abs(value) < 1e-9 * abs(high - low)):
        return "0"
    text = f"{value:,.12g}"
    if not 1e-4 <= abs(value) < (1e7 if linear else 1e5):
        text = np.format_float_scientific(value, precision=11, trim="-", exp_digits=1)
    return text.replace("+", "").replace("-", "\N{MINUS SIGN}")


def log_ticks(axis: Any, low: float, high: float, more: Sequence[float] = ()) -> None:
    """At most seven round values from `low` to `high`, on a scale that is already logarithmic."""
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for multiples in ([1, 2, 5], [1, 3], [1]):
        ticks = np.outer(powers, multiples).ravel()
        ticks = ticks[(ticks >= low * 0.999) & (ticks <= high * 1.001)]
        if len(ticks) <= 7:
            break
    axis.set_ticks([*more, *ticks[:: math.ceil(len(ticks) / 7)]])
    axis.set_minor_locator(NullLocator())
    plain_ticks(axis)


def close(axes: Axes) -> None:
    """Take the figure out of pyplot, if it is there."""
    figure: Any = axes.figure.figure  # Axes may lie in a subfigure.
    if figure.canvas.manager is not None:
        from matplotlib import pyplot

        pyplot.close(figure)


def save_plot(axes: Axes, path: str | os.PathLike[str]) -> None:
    """Write the axes' figure as PNG, SVG or PDF, by the suffix of `path`, and close it."""
    if Path(path).suffix.lower() not in PLOT_SUFFIXES:
        raise OptionError(
            f"Cannot tell the format of {path}. End its name in one of {', '.join(PLOT_SUFFIXES)}."
        )
    with replacing(path) as scratch:
        axes.figure.figure.savefig(scratch, dpi=DOTS_PER_INCH)
    close(axes)
