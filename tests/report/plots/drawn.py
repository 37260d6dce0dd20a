"""Fits to plot, and ways to read back what was drawn."""

from functools import cache
from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import parsimon
from parsimon.report.plots import detached_axes
from tests.support import table


@cache
def hitters():
    return table("hitters.csv").dropna().reset_index(drop=True)


@cache
def fitted(name, **options):
    return getattr(parsimon, name)("Salary ~ .", **options).fit(hitters())


def draw(estimator, kind=None, inches=(7, 4.8), **rows):
    return estimator.plot(kind, ax=detached_axes(inches), **rows)


def line(ax, start):
    """The one line whose label starts so."""
    (found,) = [line for line in ax.lines if line.get_label().startswith(start)]
    return found


def row_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def collisions(ax):
    """Pairs of texts that cover one another, and texts that run off the figure."""
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    texts = list(ax.get_legend().get_texts()) if ax.get_legend() else []
    for axes in (ax, *ax.child_axes):
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            texts += [t.label1 for t in axis.get_major_ticks() if low <= t.get_loc() <= high]
    boxes = [
        (text.get_text(), Text.get_window_extent(text, canvas.get_renderer()).padded(-0.5))
        for text in texts
        if text.get_visible() and text.get_text()
    ]
    page = ax.figure.bbox
    outside = [
        name for name, box in boxes if not (page.contains(*box.min) and page.contains(*box.max))
    ]
    return outside + [(a, b) for (a, one), (b, two) in combinations(boxes, 2) if one.overlaps(two)]
