"""Plots of the components of PCR and PLS."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from parsimon.arrays import Floats
from parsimon.errors import counted, listing
from parsimon.latent import Latent
from parsimon.model import Model
from parsimon.report.plots import tuning
from parsimon.report.plots.canvas import (
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    PALE,
    RED,
    plain_ticks,
)
from parsimon.report.plots.choice import MOST_MARKERS
from parsimon.report.plots.clouds import draw_cloud, name_extremes
from parsimon.report.plots.coefficients import MOST_IN_LINE, along_columns, largest
from parsimon.report.plots.labels import describe, legend, name_rows, rows_that_fit
from parsimon.report.plots.rows import complete_rows

MOST_LOADINGS = 3


def draw_variance(ax: Axes, model: Model) -> str:
    path, counts = model.path, model.path.grid["n_components"]
    of_x, of_y = path.measures["x_variance"], path.r2(path.rss)
    few = len(counts) <= MOST_MARKERS
    lines = ax.plot(counts, of_x, color=BLUE, marker="o" * few, ms=4, label="Predictors")
    lines += ax.plot(counts, of_y, color=RED, marker="s" * few, ms=4, ls="-" if few else "-.")
    lines[-1].set_label("Response, on the training rows")
    ax.set_ylim(-0.02, 1.02)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    label = tuning.set_tuning_axis(ax, path, counts)
    describe(ax, f"{model.title}: variance explained", label, "Cumulative share of variance")
    legend(ax, [*lines, tuning.mark_chosen(ax, model)])
    return (
        f"With {tuning.point_text(path, model.point)} the model explains {of_x[model.point]:.1%} "
        f"of the predictors' variance and {of_y[model.point]:.1%} of the response's."
    )


def _component_names(latent: Latent) -> list[str]:
    shares = latent.x_variance[:MOST_LOADINGS]
    return [f"Component {k} ({share:.1%} of X)" for k, share in enumerate(shares, 1)]


def _is_profile(ax: Axes, model: Model) -> bool:
    return 3 * rows_that_fit(ax) < model.path.width <= MOST_IN_LINE


def _name_largest(ax: Axes, model: Model, sizes: Floats, what: str) -> tuple[Any, Sequence[str]]:
    """Give a row to each of the columns with the largest `sizes`, and title the plot."""
    shown = largest(sizes, rows_that_fit(ax) - 2)
    names = [model.encoding.layout.names[j] for j in shown]
    name_rows(ax, names)
    plain_ticks(ax.xaxis)
    cut = f", the {len(shown)} largest of {len(sizes):,}" if len(shown) < len(sizes) else ""
    describe(ax, f"{model.title}: {what.lower()}{cut}", what)
    return shown, names


def draw_loadings(ax: Axes, model: Model) -> str:
    latent = Latent(model)
    loadings, lines = latent.loadings[:MOST_LOADINGS], []
    if _is_profile(ax, model):
        for loading, colour, dashes in zip(loadings, COLOURS, ("-", "--", ":"), strict=False):
            lines += ax.plot(loading, color=colour, ls=dashes, lw=1.2)
        along_columns(ax, model, f"{model.title}: loadings", "Loading")
    else:
        shown, _ = _name_largest(ax, model, np.abs(loadings).max(axis=0), "Loadings")
        for loading, colour, marker in zip(loadings, COLOURS, MARKERS, strict=False):
            lines += ax.plot(loading[shown], range(len(shown)), marker, c=colour, ms=5, alpha=0.85)
        ax.axvline(0, color=GREY, lw=0.8, zorder=1)
        ax.grid(axis="y", color=PALE, lw=0.4, ls=":")
    legend(ax, lines, _component_names(latent))
    return f"How the columns load on the leading {counted(len(loadings), 'component')}."


def draw_importance(ax: Axes, model: Model) -> str:
    importance = Latent(model).vip
    average: dict[str, Any] = {"color": RED, "lw": 1, "ls": "--", "label": "Average importance"}
    if _is_profile(ax, model):
        ax.plot(importance, color=BLUE, lw=1.2)
        along_columns(ax, model, f"{model.title}: variable importance", "Importance (VIP)")
        line = ax.axhline(1, **average)
    else:
        shown, _ = _name_largest(ax, model, importance, "Variable importance")
        ax.barh(range(len(shown)), importance[shown], 0.7, color=BLUE)
        line = ax.axvline(1, **average)
    legend(ax, [line])
    names = [model.encoding.layout.names[j] for j in largest(importance, 5)]
    return f"Variable importance in projection (VIP). The highest: {listing(names)}."


def draw_scores(ax: Axes, model: Model, data: Any, y: Any) -> str:
    """The first two components; a model of one has it against the row's position."""
    latent = Latent(model)
    scores, labels = latent.scores(data)[:, :2], _component_names(latent)[:2]
    rows = complete_rows(scores)
    scores = scores[rows]
    distance = scores**2 @ (1 / model.path.details["score_variance"][: len(labels)])
    if latent.count == 1:
        scores, labels = np.column_stack([rows + 1, scores]), ["Row", *labels]
    describe(ax, f"{model.title}: scores", *labels)
    ax.axhline(0, color=PALE, lw=0.8, zorder=0)
    draw_cloud(ax, scores[:, 0], scores[:, 1])
    name_extremes(ax, scores[:, 0], scores[:, 1], distance, rows)
    return f"Where {counted(len(rows), 'row')} stand on the leading components."


def draw_outliers(ax: Axes, model: Model, data: Any, y: Any) -> str:
    table = Latent(model).diagnostics(data)
    rows = complete_rows(table[["t2", "q"]].to_numpy())
    t2, q = table[["t2", "q"]].to_numpy()[rows].T
    t2_limit, q_limit = table[["t2_limit", "q_limit"]].iloc[0]
    labels = "Distance within the components (T\N{SUPERSCRIPT TWO})", "Distance from them (Q)"
    describe(ax, f"{model.title}: unusual rows", *labels)
    limit = ax.axvline(t2_limit, color=RED, lw=1, ls="--", label="95% limits")
    if np.isfinite(q_limit):
        ax.axhline(q_limit, color=RED, lw=1, ls="--")
    draw_cloud(ax, t2, q)
    name_extremes(ax, t2, q, np.maximum(t2 / t2_limit, q / q_limit), rows)
    legend(ax, [limit])
    return (
        f"Hotelling's T2 against Q. Of {counted(len(rows), 'row')}, "
        f"{int(table['unusual'].sum()):,} lie past a 95% limit."
    )
