"""Clouds of rows: points while they can be told apart, and counts in hexagons after that."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm

from parsimon.arrays import Floats, Integers
from parsimon.report.plots.canvas import (
    BLUE,
    COLOURS,
    FONT_SIZE,
    INK,
    MARKERS,
    log_ticks,
    plain_ticks,
)
from parsimon.report.plots.labels import legend, write

MOST_POINTS = 5000
_DENSITY = LinearSegmentedColormap.from_list("density", ["#B5D5EA", BLUE, "#00263D"])


def draw_cloud(ax: Axes, x: Floats, y: Floats, responses: Sequence[str] = ()) -> None:
    """`x` and `y` have a column for each response. Call it once the axes have their labels."""
    x, y = x.reshape(len(x), -1), y.reshape(len(y), -1)
    plain_ticks(ax.xaxis, ax.yaxis)
    if x.size > MOST_POINTS:
        _draw_counts(ax, x.ravel(), y.ravel())
        return
    size, alpha = (20, 0.7) if x.size <= 500 else (9, 0.4)
    clouds = [
        ax.scatter(a, b, s=size, c=colour, marker=marker, alpha=alpha, lw=0, rasterized=size < 20)
        for a, b, colour, marker in zip(x.T, y.T, cycle(COLOURS), cycle(MARKERS))
    ]
    if 1 < len(responses) <= len(COLOURS):
        legend(ax, clouds, responses)


def _draw_counts(ax: Axes, x: Floats, y: Floats) -> None:
    cells = ax.hexbin(x, y, gridsize=45, mincnt=1, cmap=_DENSITY, lw=0.2, rasterized=True)
    most = max(float(np.max(cells.get_array())), 10)  # type: ignore[arg-type]
    cells.set_norm(LogNorm(1, most))
    bar = ax.figure.colorbar(cells, cax=ax.inset_axes((1.03, 0.15, 0.025, 0.7)))
    log_ticks(bar.ax.yaxis, 1, most)
    bar.ax.tick_params(labelsize=FONT_SIZE - 1)
    bar.set_label("Rows", fontsize=FONT_SIZE)


def name_extremes(ax: Axes, x: Floats, y: Floats, extremity: Floats, rows: Integers) -> None:
    """Name the three most extreme rows, but for any whose name would cover another's."""
    ax.autoscale_view()
    to_axes, placed = ax.transScale + ax.transLimits, np.empty((0, 2))
    for row in np.argsort(-extremity, kind="stable")[:3]:
        place = to_axes.transform((x[row], y[row]))
        if (np.abs(placed - place) < (0.3, 0.05)).all(axis=1).any():
            continue
        placed, right = np.vstack([placed, place]), place[0] < 0.7
        note = ax.annotate(
            "",
            (x[row], y[row]),
            (5 if right else -5, 0),
            textcoords="offset points",
            ha="left" if right else "right",
            va="center",
            color=INK,
            bbox={"color": "white", "alpha": 0.7, "pad": 0.5, "lw": 0},
        )
        write(note, f"row {rows[row] + 1:,}", FONT_SIZE - 1)
