"""Plots of a comparison of methods and of a stability analysis."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from parsimon.arrays import Floats
from parsimon.assess.results import Comparison, Stability
from parsimon.report.plots.canvas import BLUE, GREY, INK, PALE, RED, plain_ticks, styled
from parsimon.report.plots.labels import describe, legend, name_rows, rows_that_fit, write
from parsimon.report.text import number


def plot_comparison(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each method's held-out error, with one standard error either side; the lowest on top."""
    ax = styled(ax)
    ran = sorted((s for s in result.standings if np.isfinite(s.error)), key=lambda s: s.error)
    error, spread = np.array([(s.error, s.error_se) for s in ran]).T
    best = np.array([s.method == result.best_method for s in ran])
    worse = np.array([s.clearly_worse for s in ran])
    groups = [
        (best, "Recommended", RED, "D"),
        (~best & ~worse, "Not clearly worse than the lowest", BLUE, "o"),
        (~best & worse, "Clearly worse", GREY, "x"),
    ]
    handles = [
        ax.errorbar(
            error[rows], np.flatnonzero(rows), xerr=spread[rows], fmt=marker, c=colour, label=name
        )
        for rows, name, colour, marker in groups
        if rows.any()
    ]
    _cut_scale(ax, error, spread, result.standings[0].error)
    ax.axvline(error[0], color=PALE, lw=1, zorder=0)
    for row, standing in enumerate(ran):
        value = ax.text(1.03, row, "", transform=ax.get_yaxis_transform(), va="center")
        write(value, number(standing.error))
    name_rows(ax, [standing.method for standing in ran])
    ax.grid(axis="y", color=PALE, lw=0.4, ls=":")
    plain_ticks(ax.xaxis)
    measure = f"{result.error_name.capitalize()} \N{PLUS-MINUS SIGN} 1 standard error"
    describe(ax, f"Error by {result.design}", measure)
    legend(ax, handles)
    return ax


def _cut_scale(ax: Axes, error: Floats, spread: Floats, null: float) -> None:
    """A method far worse than the null model gets an arrow, so that it does not crush the rest."""
    if (wild := error > 2 * null).any() and null > 0:
        edge = 2.1 * null
        ax.set_xlim(max(np.nanmin((error - np.nan_to_num(spread))[~wild]) - 0.05 * null, 0), edge)
        ax.plot(np.full(wild.sum(), edge), np.flatnonzero(wild), ">", color=GREY, clip_on=False)


def plot_stability(result: Stability, *, ax: Axes | None = None) -> Axes:
    """How often the most frequent terms were selected, against the threshold."""
    ax = styled(ax)
    shown = result.frequencies[: rows_that_fit(ax) - 1]
    colours = [BLUE if share >= result.threshold else PALE for share in shown]
    ax.barh(range(len(shown)), shown, height=0.7, color=colours)
    stable = f"Stable from {result.threshold:.0%}: {len(result.stable):,} of {len(result.terms):,}"
    threshold = ax.axvline(result.threshold, color=INK, lw=1, ls="--", label=stable)
    name_rows(ax, result.terms[: len(shown)])
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    title = f"{result.title}: stability"
    if len(shown) < len(result.terms):
        title += f" of the {len(shown)} most frequent terms"
    describe(ax, title, f"Share of {result.halves:,} half-samples selecting it")
    legend(ax, [threshold])
    return ax
