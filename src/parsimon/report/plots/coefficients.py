"""Coefficients: of the chosen model, along the path, and which terms are in at each size."""

from itertools import cycle, islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from parsimon.arrays import Floats, Integers
from parsimon.errors import counted, listing
from parsimon.model import Model
from parsimon.report.plots import tuning
from parsimon.report.plots.canvas import BLUE, COLOURS, GREY, PALE, RED, plain_ticks, whole_ticks
from parsimon.report.plots.labels import (
    describe,
    label_ends,
    legend,
    name_columns,
    name_rows,
    remark,
    rows_that_fit,
)

MOST_NAMED = 12
BLOWN_UP = 10
MOST_IN_LINE = 1000
"""Past this many columns, a line through them all is a solid block."""
MOST_LINES = 1000
"""More grey lines than this add ink, and nothing else."""
_SCALES = {"binomial": "log odds", "poisson": "log rate"}


def largest(sizes: Floats, count: int) -> Integers:
    return np.argsort(-np.abs(sizes), kind="stable")[:count]


def _effect_label(model: Model) -> str:
    names = model.encoding.response_names
    what = _SCALES.get(model.family.name, names[0] if len(names) == 1 else "response")
    return f"Change in {what} per SD of the column"


def _names(model: Model, columns: Integers, entries: Integers) -> list[str]:
    """Names for `entries` of an array of responses by `columns`, once flattened."""
    names, responses = model.encoding.layout.names, model.encoding.response_names
    pairs = (divmod(entry, len(columns)) for entry in entries.tolist())
    several = len(responses) > 1
    return [f"{responses[r]} ~ " * several + names[columns[j]] for r, j in pairs]


def draw_coefficients(ax: Axes, model: Model) -> str:
    columns, classical = model.columns, model.classical
    effects = model.standardized_coef[:, columns].ravel()
    shown = largest(effects, rows_that_fit(ax))
    names, rows = _names(model, columns, shown), np.arange(len(shown))
    title, label = f"{model.title}: standardized coefficients", _effect_label(model)
    if len(shown) < len(effects):
        title = f"{model.title}: the {len(shown)} largest of {len(effects):,} coefficients"
    if classical is not None and classical.residual_df > 0:
        errors = classical.standard_errors[:, 1:] * model.path.details["deviation"][columns]
        reach = classical.critical(0.95) * errors.ravel()[shown]
        ax.hlines(rows, effects[shown] - reach, effects[shown] + reach, color=BLUE, lw=1.3)
        ax.plot(effects[shown], rows, "o", color=BLUE, ms=5)
        label += ", with 95% interval"
    else:
        ax.barh(rows, effects[shown], 0.7, color=[BLUE if e > 0 else RED for e in effects[shown]])
    name_rows(ax, names)
    ax.grid(axis="y", color=PALE, lw=0.4, ls=":")
    plain_ticks(ax.xaxis)
    describe(ax, title, label)
    if not names:
        ax.set_xticks([])
        remark(ax, "The model has no predictors.")
        return "The model has no predictors."
    ax.axvline(0, color=GREY, lw=0.8)
    return f"Coefficients of standardized columns. The largest: {listing(names[:5])}."


def draw_profile(ax: Axes, model: Model) -> str:
    """Every coefficient in the order of the columns, as one reads a spectrum."""
    effects, columns = model.standardized_coef, model.columns
    if len(columns) > model.path.width / 2:
        responses = model.encoding.response_names
        dots = len(columns) > MOST_IN_LINE
        lines = [
            ax.plot(effect, "." if dots else "-", c=colour, lw=1, ms=2, rasterized=dots)[0]
            for effect, colour in zip(effects, cycle(COLOURS))
        ]
    else:
        responses, lines = (), []
        ax.vlines(columns, 0, effects[0, columns], color=BLUE, lw=1)
        ax.plot(columns, effects[0, columns], "o", color=BLUE, ms=3)
    along_columns(ax, model, f"{model.title}: every coefficient", _effect_label(model))
    if 1 < len(responses) <= len(COLOURS):
        legend(ax, lines, responses)
    return f"The standardized coefficients of all {model.path.width:,} columns, in their order."


def along_columns(ax: Axes, model: Model, title: str, label: str) -> None:
    ax.axhline(0, color=GREY, lw=0.8, zorder=1)
    name_columns(ax, model.encoding.layout.names)
    ax.set_xlim(-0.02 * model.path.width, 1.02 * model.path.width - 1)
    plain_ticks(ax.yaxis)
    describe(ax, title, f"The {model.path.width:,} columns, in order", label)


def draw_path(ax: Axes, model: Model) -> str:
    x, points = tuning.positions(model.path), _readable_part(model)
    label = tuning.set_tuning_axis(ax, model.path, points, margin=0)
    return _draw_lines(ax, model, points, x, label)


def draw_norm(ax: Axes, model: Model) -> str:
    path = model.path
    norms = (np.abs(path.values) @ path.details["deviation"][path.support]).sum(axis=1)
    ax.margins(x=0)
    plain_ticks(ax.xaxis)
    label = "L1 norm of the standardized coefficients"
    return _draw_lines(ax, model, _readable_part(model), norms, label)


def _readable_part(model: Model) -> Integers:
    """The chosen curve, less a flat start and an end that would make the chosen model look zero.

    Ridge begins with decades of next to nothing, and collinear columns end in huge coefficients.
    """
    path, (_, points) = model.path, tuning.chosen_curve(model)
    peaks = (np.abs(path.values) * path.details["deviation"][path.support]).max(axis=(1, 2))
    usual = max(peaks[model.point], np.sqrt(model.criteria.tss / model.criteria.n))
    wild = (peaks[points] > BLOWN_UP * usual) & (points > model.point)
    points = points[: max(wild.argmax(), 2)] if wild.any() else points
    moving = (peaks[points] > 0.003 * peaks[points].max()) | (points >= model.point)
    return points[max(moving.argmax() - 1, 0) :] if model.method == "ridge" else points


def _thinned(peaks: Floats) -> Integers:
    """The largest, which can be told apart, and an even sample of the crowd behind them."""
    order, half = largest(peaks, len(peaks)), MOST_LINES // 2
    if len(order) <= MOST_LINES:
        return order
    return np.append(order[:half], order[np.linspace(half, len(order) - 1, half).astype(int)])


def _draw_lines(ax: Axes, model: Model, points: Integers, places: Floats, x_label: str) -> str:
    """The columns that matter most in the chosen model are named; the rest are grey."""
    path, x, (curve, whole) = model.path, places[points], tuning.chosen_curve(model)
    deviation = path.details["deviation"][path.support]
    lines = (path.values[points] * deviation).reshape(len(points), -1).T
    peaks = np.abs(lines).max(axis=1)
    order = np.lexsort((-peaks, -np.abs(path.values[model.point] * deviation).ravel()))
    order = order[peaks[order] > 0]
    count = min(MOST_NAMED, rows_that_fit(ax) * 2 // 3)
    # A line that towers over the others needs a name too, even if the chosen model lacks it.
    first = [*order[: count * 3 // 4], *order[largest(peaks[order], count // 4)], *order[:count]]
    named = np.array([*dict.fromkeys(first)][:count], dtype=np.int64)
    rest = np.setdiff1d(order, named)
    grey = lines[rest[_thinned(peaks[rest])]]
    segments = np.stack(np.broadcast_arrays(x, grey), axis=-1)
    ax.add_collection(
        LineCollection(list(segments), colors=PALE, lw=0.6, rasterized=len(grey) > 50)
    )
    # Colours go round in the order of the labels, so that neighbours never share one.
    by_end = named[np.argsort(-lines[named, -1], kind="stable")]
    colours = list(islice(cycle(COLOURS), len(named)))
    names = _names(model, path.support, by_end)
    for line, colour, name in zip(lines[by_end], colours, names, strict=True):
        ax.plot(x, line, color=colour, lw=1.4, label=name)
    ax.axhline(0, color=GREY, lw=0.8, zorder=1)
    keys = [tuning.mark_chosen(ax, model, places[model.point])]
    if len(rest):
        word = "other" if len(grey) == len(rest) else f"of {len(rest):,} other"
        keys += ax.plot([], [], color=PALE, label=counted(len(grey), word))
    ax.autoscale_view(scalex=ax.get_autoscalex_on())
    label_ends(ax, x[-1], lines[by_end, -1], names, colours)
    plain_ticks(ax.yaxis)
    title = f"{model.title}: coefficient paths" + (f" at {curve}" if curve else "")
    title += ", until they blow up" * int(points[-1] < whole[-1])
    describe(ax, title, x_label, "Standardized coefficient")
    legend(ax, keys)
    return (
        f"How {counted(len(order), 'standardized coefficient')} change from simple to complex "
        f"models. The dashed line marks the chosen one: {tuning.point_text(path, model.point)}."
    )


def draw_subsets(ax: Axes, model: Model) -> str:
    """Terms by sizes. Terms of the chosen model come first, then those that are in most often."""
    path, layout, (_, points) = model.path, model.encoding.layout, tuning.chosen_curve(model)
    sizes = path.grid["size"][points]
    points = np.where(sizes == model.tuning["size"], model.point, points)
    whole = model.options["whole_terms"]
    units, unit_of = np.unique(
        layout.term_of[path.support] if whole else path.support, return_inverse=True
    )
    held = np.zeros((len(units), np.ptp(sizes) + 1), np.int64)
    point, column = np.nonzero(path.values[points, 0])
    held[unit_of[column], sizes[point] - sizes.min()] = 1 + (points[point] == model.point)
    counts = np.count_nonzero(held, axis=1)
    order = np.lexsort((-counts, -held.max(axis=1)))[: np.count_nonzero(counts)]
    shown = order[: rows_that_fit(ax) - 2]
    skipped = ~np.isin(np.arange(sizes.min(), sizes.max() + 1), sizes)
    ax.pcolormesh(
        np.arange(sizes.min(), sizes.max() + 2) - 0.5,
        np.arange(len(shown) + 1) - 0.5,
        np.ma.masked_where(np.broadcast_to(skipped, held.shape), held)[shown],
        cmap=ListedColormap(["#F2F2F2", BLUE, RED]),
        vmin=0,
        vmax=2,
        edgecolors="white" if held.shape[1] <= 80 else "none",
        lw=0.5,
        rasterized=held[shown].size > 400,
    )
    names = [(layout.terms if whole else layout.names)[unit] for unit in units[shown]]
    name_rows(ax, names)
    whole_ticks(ax.xaxis)
    ax.spines[["left", "bottom"]].set_visible(False)
    which = "terms" if len(shown) == len(order) else f"{len(shown)} of {len(order):,} terms"
    describe(ax, f"{model.title}: {which} at each size", "Columns in the model")
    chosen = Patch(color=RED, label=f"Chosen: {tuning.point_text(path, model.point)}")
    legend(ax, [Patch(color=BLUE, label="In the model"), chosen])
    return f"Which terms the model of each size holds. From the top: {listing(names[:5])}."
