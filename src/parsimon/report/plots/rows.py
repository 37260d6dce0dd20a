"""Plots of rows against a model: fitted values, residuals and calibration. Rows count equally."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from scipy.special import ndtri

from parsimon.arrays import Floats, Integers
from parsimon.errors import DataError, counted
from parsimon.families import BINOMIAL, GAUSSIAN
from parsimon.model import Model
from parsimon.report.plots.canvas import BLUE, GREY, INK, RED, plain_ticks
from parsimon.report.plots.clouds import draw_cloud, name_extremes
from parsimon.report.plots.labels import describe, legend

MOST_QUANTILES = 1000
_HALO: list[Any] = [withStroke(linewidth=2.8, foreground="white", alpha=0.7)]
"""Keeps a line visible over the darkest part of a cloud."""


@dataclass(frozen=True, eq=False)
class Fit:
    """The complete rows of some data, by responses. Several responses are in standard units."""

    model: Model
    rows: Integers
    observed: Floats
    fitted: Floats

    @classmethod
    def of(cls, model: Model, data: Any, y: Any) -> "Fit":
        observed, fitted = model.encoding.transform_response(data, y), model.predict(data)
        rows = complete_rows(observed + fitted)
        observed, fitted = observed[rows], fitted[rows]
        if observed.shape[1] > 1:
            centre, unit = observed.mean(axis=0), _unit(observed.std(axis=0))
            observed, fitted = (observed - centre) / unit, (fitted - centre) / unit
        return cls(model, rows, observed, fitted)

    @property
    def residuals(self) -> Floats:
        """Pearson's: for the Gaussian family, observed less fitted."""
        variance = np.maximum(self.model.family.variance(self.fitted), 1e-12)
        return (self.observed - self.fitted) / np.sqrt(variance)

    @property
    def standardized(self) -> Floats:
        return self.residuals / _unit(np.sqrt(np.mean(self.residuals**2, axis=0)))

    @property
    def response(self) -> str:
        names = self.model.encoding.response_names
        return names[0] if len(names) == 1 else "responses, in standard units"


def complete_rows(values: Floats) -> Integers:
    rows = np.flatnonzero(np.isfinite(values).all(axis=1))
    if not len(rows):
        raise DataError("No row of the data is complete, so there is nothing to plot. Pass others.")
    return rows


def _unit(deviation: Floats) -> Floats:
    return np.where(deviation > 0, deviation, 1)


def _cloud(ax: Axes, fit: Fit, x: Floats, y: Floats, extremity: Floats | None = None) -> None:
    draw_cloud(ax, x, y, fit.model.encoding.response_names)
    if x.shape[1] == 1:
        extremity = np.abs(fit.residuals) if extremity is None else extremity
        name_extremes(ax, x[:, 0], y[:, 0], extremity[:, 0], fit.rows)


def _bins(x: Floats, y: Floats, count: int) -> tuple[Floats, Floats, Integers]:
    """The means of x and y, and the sizes, of about equal groups by x. Ties stay together."""
    edges = np.quantile(x, np.arange(1, count) / count)
    _, group, sizes = np.unique(
        np.searchsorted(edges, x.ravel()), return_inverse=True, return_counts=True
    )
    return np.bincount(group, x.ravel()) / sizes, np.bincount(group, y.ravel()) / sizes, sizes


def _trend(ax: Axes, x: Floats, y: Floats) -> None:
    if x.shape[1] == 1 and len(x) >= 60:
        (line,) = ax.plot(*_bins(x, y, min(int(len(x) ** (1 / 3)), 30))[:2], color=RED, lw=1.6)
        line.set_path_effects(_HALO)
        legend(ax, [line], ["Mean of neighbouring rows"])


def _diagonal(ax: Axes, through: float) -> None:
    ax.axline((through, through), slope=1, color=INK, lw=1, ls="--", path_effects=_HALO)


def draw_fitted(ax: Axes, model: Model, data: Any, y: Any) -> str:
    fit = Fit.of(model, data, y)
    if model.family is BINOMIAL:
        return _draw_calibration(ax, fit)
    title = f"{model.title}: observed against fitted"
    describe(ax, title, f"Fitted {fit.response}", f"Observed {fit.response}")
    _diagonal(ax, fit.fitted.mean())
    _cloud(ax, fit, fit.fitted, fit.observed)
    return (
        f"Observed against fitted values for {counted(len(fit.rows), 'row')}. "
        "A perfect fit would lie on the dashed line."
    )


def _draw_calibration(ax: Axes, fit: Fit) -> str:
    count = min(max(len(fit.rows) // 25, 2), 20)
    expected, share, sizes = _bins(fit.fitted, fit.observed, count)
    # Wilson's interval, which stays sensible for a group with no events.
    slack = ndtri(0.975) ** 2 / sizes
    middle, reach = share + slack / 2, np.sqrt(slack * share * (1 - share) + slack**2 / 4)
    ax.vlines(expected, (middle - reach) / (1 + slack), (middle + reach) / (1 + slack), color=BLUE)
    ax.plot(expected, share, "o", color=BLUE)
    _diagonal(ax, expected[0])
    plain_ticks(ax.xaxis, ax.yaxis)
    title = f"{fit.model.title}: calibration"
    describe(ax, title, _probability(fit), "Observed share, with 95% interval")
    return (
        f"The observed share of events against the fitted probability, in "
        f"{counted(len(sizes), 'group')} of rows. Right probabilities lie near the dashed line."
    )


def _probability(fit: Fit) -> str:
    assert fit.model.encoding.classes is not None
    return f"Fitted probability that {fit.response} = {fit.model.encoding.classes[1]}"


def draw_residuals(ax: Axes, model: Model, data: Any, y: Any) -> str:
    fit = Fit.of(model, data, y)
    ax.axhline(0, color=GREY, lw=1, ls="--")
    if model.family is BINOMIAL:
        return _draw_binned(ax, fit)
    label = "Residual" if model.family is GAUSSIAN else "Pearson residual"
    describe(ax, f"{model.title}: residuals", f"Fitted {fit.response}", label)
    _trend(ax, fit.fitted, fit.residuals)
    _cloud(ax, fit, fit.fitted, fit.residuals)
    return "Residuals against fitted values. A bend or a funnel shows what the model misses."


def _draw_binned(ax: Axes, fit: Fit) -> str:
    """A yes/no row's residual says little, so they are averaged in groups."""
    count = min(int(np.sqrt(len(fit.rows))), 60)
    expected, residuals, sizes = _bins(fit.fitted, fit.observed - fit.fitted, count)
    reach = 2 * np.sqrt(expected * (1 - expected) / sizes)
    band = ax.fill_between(expected, -reach, reach, color=BLUE, alpha=0.15, lw=0)
    (points,) = ax.plot(expected, residuals, "o", color=BLUE, ms=5)
    plain_ticks(ax.xaxis, ax.yaxis)
    describe(ax, f"{fit.model.title}: binned residuals", _probability(fit), "Mean residual")
    legend(ax, [points, band], ["Group of rows", "Within 2 SE of zero"])
    return "Mean residuals of groups of rows. If the model is right, about 95% lie in the band."


def draw_quantiles(ax: Axes, model: Model, data: Any, y: Any) -> str:
    ordered = np.sort(Fit.of(model, data, y).standardized.ravel())
    ranks = np.arange(count := len(ordered))
    if count > MOST_QUANTILES:  # Every row of the tails, where the plot is read, and some between.
        tail = MOST_QUANTILES // 4
        between = np.geomspace(tail, count // 2, tail).astype(np.int64)
        lower = np.append(ranks[:tail], between)
        ranks = np.union1d(lower, count - 1 - lower)
    normal = ndtri((ranks + 0.5) / count)
    title = f"{model.title}: normality of residuals"
    describe(ax, title, "Normal quantile", "Standardized residual")
    ax.axline((0, 0), slope=1, color=GREY, lw=1, ls="--")
    draw_cloud(ax, normal, ordered[ranks])
    return "Sorted residuals against normal quantiles. Normal errors follow the dashed line."


def draw_scale(ax: Axes, model: Model, data: Any, y: Any) -> str:
    fit = Fit.of(model, data, y)
    spread, label = np.sqrt(np.abs(fit.standardized)), "Root of |standardized residual|"
    describe(ax, f"{model.title}: spread of residuals", f"Fitted {fit.response}", label)
    _trend(ax, fit.fitted, spread)
    _cloud(ax, fit, fit.fitted, spread)
    return "The size of residuals against fitted values. Even spread gives a flat trend."


def draw_leverage(ax: Axes, model: Model, data: Any, y: Any) -> str:
    fit, classical = Fit.of(model, data, y), model.classical
    assert classical is not None
    matrix = model.encoding.transform(data, model.columns)
    dense = (
        matrix[fit.rows] if isinstance(matrix, np.ndarray) else matrix.tocsr()[fit.rows].toarray()
    )
    leverage = classical.leverage(dense)[:, None]
    # A row of leverage one is fitted exactly, and a new row may lie further out still.
    left = np.where(leverage < 1 - 1e-9, 1 - leverage, 1)
    studentized = fit.residuals / (_unit(classical.sigma) * np.sqrt(left))
    describe(ax, f"{model.title}: influence", "Leverage", "Studentized residual")
    ax.axhline(0, color=GREY, lw=1, ls="--")
    _cloud(ax, fit, leverage, studentized, studentized**2 * leverage / left)
    return "Residuals against leverage. The rows named move the fit most, by Cook's distance."
