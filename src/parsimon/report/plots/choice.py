"""How a point was chosen: cross-validation, criteria, and the moves of a stepwise search."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from parsimon.arrays import Floats, Integers
from parsimon.errors import counted
from parsimon.model import Model
from parsimon.report.plots import tuning
from parsimon.report.plots.canvas import (
    BLUE,
    COLOURS,
    FONT_SIZE,
    GREY,
    INK,
    PALE,
    RED,
    log_ticks,
    plain_ticks,
    whole_ticks,
)
from parsimon.report.plots.labels import describe, legend, name_rows, rows_that_fit, write
from parsimon.report.summary import SCORE_NAMES
from parsimon.report.text import number
from parsimon.report.trace import Trace
from parsimon.selection.choice import choose

MOST_MARKERS = 60
"""With more points than this, a curve is a plain line and its error bars are a band."""
_CRITERIA = {
    "cp": "Cp",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "bic_islr": "BIC (ISLR)",
    "ebic": "EBIC",
    "adjr2": "Adj. R\N{SUPERSCRIPT TWO}",
    "gcv": "GCV",
}


def draw_validation(ax: Axes, model: Model) -> str:
    path, x = model.path, tuning.positions(model.path)
    rule = "cv" if "cv" in path.measures else "loo"
    loss, spread = path.measures[rule], path.measures.get("cv_se")
    name, points = tuning.chosen_curve(model)
    others = {other: held for other, held in tuning.curves(path).items() if other != name}
    handles = [
        _error_curve(ax, x[points], loss[points], None if spread is None else spread[points])
    ]
    handles[0].set_label(name)
    styles = zip(cycle(COLOURS[2:6]), cycle(["--", ":", "-."]))
    for (other, held), (colour, dashes) in zip(others.items(), styles, strict=False):
        few = len(others) <= 6
        handles += ax.plot(x[held], loss[held], c=colour if few else PALE, ls=dashes, lw=1)
        handles[-1].set_label(other if few else "Other settings")
    keys = handles[: len(handles) if len(others) <= 6 else 2] if others else []
    scoring = path.details.get("scoring", "deviance")
    marks = [(rule, "Highest" if scoring == "auc" else "Lowest", "D")]
    marks += [] if spread is None else [("1se", "Within 1 SE", "s")]
    marked = [choose(path, select, {}) for select, _, _ in marks]
    for point, (_, word, marker) in zip(marked, marks, strict=True):
        label = f"{word}: {tuning.point_text(path, point)}"
        face, size = (RED, 6) if marker == "D" else ("none", 10)
        keys += ax.plot(x[point], loss[point], marker, c=RED, mfc=face, ms=size, label=label)
    keys.append(tuning.mark_chosen(ax, model))
    if model.point in marked:
        keys[-1].set_label("Chosen")
    _scale_errors(ax, loss, loss[[*marked, model.point, points[0]]], scoring)
    measure = SCORE_NAMES.get(scoring, model.family.error_name)
    label = (
        measure[0].upper() + measure[1:] + ("" if spread is None else " \N{PLUS-MINUS SIGN} 1 SE")
    )
    label += " (log scale)" * (ax.get_yscale() == "log")
    x_label = tuning.set_tuning_axis(ax, path, np.concatenate([points, *others.values()]))
    describe(ax, f"{model.title}: {_design(model)}", x_label, label)
    legend(ax, keys)
    return (
        f"The held-out {measure} along the path. It is best, at {number(loss[marked[0]])}, "
        f"with {tuning.point_text(path, marked[0])}."
    )


def _design(model: Model) -> str:
    if "loo" in model.path.measures:
        return "leave-one-out cross-validation"
    folds = model.path.details["folds"]
    return f"{folds}-fold cross-validation" if folds > 1 else "error on the validation set"


def _error_curve(ax: Axes, x: Floats, loss: Floats, spread: Floats | None) -> Any:
    few = len(x) <= MOST_MARKERS
    if spread is not None and few:
        ax.vlines(x, loss - spread, loss + spread, color=BLUE, alpha=0.45, lw=1.2)
    elif spread is not None:
        ax.fill_between(x, loss - spread, loss + spread, color=BLUE, alpha=0.17, lw=0)
    return ax.plot(x, loss, color=BLUE, marker="o" if few else "", ms=3.5, zorder=2.1)[0]


def _scale_errors(ax: Axes, loss: Floats, landmarks: Floats, scoring: str) -> None:
    """Errors that span a wide range get a log scale, or the optimum would lie on a flat floor."""
    finite = loss[np.isfinite(loss)]
    top = min(finite.max(), 30 * landmarks.max())
    if scoring != "auc" and 0 < 10 * finite.min() < top:
        ax.set_yscale("log")
        ax.set_ylim(finite.min() / 1.6, top * 1.6)
        log_ticks(ax.yaxis, *ax.get_ylim())
    else:
        plain_ticks(ax.yaxis)


def draw_criteria(ax: Axes, model: Model) -> str:
    """A panel for each criterion, since each has a scale of its own. They are `ax.child_axes`."""
    path, criteria = model.path, model.criteria
    usual = ("cp", "bic", "adjr2") if "cp" in criteria.names else ("aic", "bic", "ebic")
    names = [str(model.rule), *usual] if model.rule in criteria.names else list(usual)
    names = list(dict.fromkeys(names))
    curve, points = tuning.chosen_curve(model)
    fixed = {name: model.tuning[name] for name in tuning.varying(path)[1:]}
    x_label = tuning.set_tuning_axis(ax, path, points)
    height, findings = 1 / len(names), []
    for place, name in enumerate(names):
        box = (0, 1 - (place + 1) * height, 1, 0.9 * height)
        best = choose(path, name, fixed)
        findings.append(f"{_CRITERIA[name]} is best with {tuning.point_text(path, best)}")
        _criterion_panel(ax.inset_axes(box, sharex=ax), model, name, points, best)
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    describe(ax, f"{model.title}: criteria" + (f" at {curve}" if curve else ""), x_label)
    legend(ax, [tuning.mark_chosen(ax, model)])
    return "; ".join(findings) + "."


def _criterion_panel(panel: Axes, model: Model, name: str, points: Integers, best: int) -> None:
    path, x = model.path, tuning.positions(model.path)
    values = model.criteria.value(name, path.rss, path.df)
    values = np.where(np.isfinite(values), values, np.nan)
    panel.plot(x[points], values[points], c=BLUE, marker="o" * (len(points) <= MOST_MARKERS), ms=3)
    panel.plot(x[best], values[best], "D", color=RED, ms=6, clip_on=False)
    sign = -1 if name == "adjr2" else 1
    excess = sign * (values[points] - values[best])
    # The worst models are off the scale, so that those near the optimum can be told apart.
    excess = excess[excess > 0]
    reach = min(excess.max(), 4 * np.median(excess)) if len(excess) else 0
    reach = max(reach, np.nan_to_num(sign * (values[model.point] - values[best])))
    if reach:
        panel.set_ylim(*sorted(values[best] + sign * reach * np.array([-0.12, 1.12])))
    panel.set_facecolor("none")
    panel.spines[["top", "right"]].set_visible(False)
    panel.spines["bottom"].set(color=GREY, lw=0.6)
    panel.tick_params(labelsize=FONT_SIZE - 1, bottom=False, labelbottom=False, which="both")
    panel.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    plain_ticks(panel.yaxis)
    where = tuning.point_text(path, best).replace(", ", "\n")
    note = panel.text(1.02, 0.5, "", transform=panel.transAxes, va="center")
    write(note, f"{_CRITERIA[name]}\n\N{BLACK DIAMOND} {where}")


def draw_trace(ax: Axes, model: Model) -> str:
    """A row for each move if they fit; otherwise the steps run along the x axis."""
    trace = Trace(model)
    moves, name = trace.moves, _CRITERIA[trace.criterion]
    values = trace.values[: len(moves) + 1]
    values, steps = np.where(np.isfinite(values), values, np.nan), np.arange(len(values))
    named = len(steps) <= rows_that_fit(ax) - 2
    places = np.column_stack([values, steps] if named else [steps, values])
    ax.plot(*places.T, color=GREY, lw=1)
    signs = np.array(["", *(move[0] for move in moves)])
    kinds = [("", "Start", INK, "o"), ("+", "Added", BLUE, "^"), ("-", "Dropped", RED, "v")]
    handles = [
        ax.plot(*places[signs == sign].T, marker, c=colour, ms=6 if named else 4, label=word)[0]
        for sign, word, colour, marker in kinds
        if sign in signs
    ]
    title = f"{model.title}: {counted(len(moves), 'move')}"
    if named:
        name_rows(ax, ["Start", *moves])
        ax.grid(axis="y", color=PALE, lw=0.4, ls=":")
        describe(ax, title, f"{name} after the move")
    else:
        whole_ticks(ax.xaxis)
        describe(ax, title, "Move", name)
    plain_ticks(ax.xaxis if named else ax.yaxis)
    legend(ax, handles)
    return (
        f"In {counted(len(moves), 'move')}, the search took {name} from {number(values[0], 6)} "
        f"to {number(values[-1], 6)}."
    )
