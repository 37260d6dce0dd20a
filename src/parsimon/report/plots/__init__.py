"""Plots of models, comparisons and stability."""

from typing import Any

from matplotlib.axes import Axes

from parsimon.model import Model
from parsimon.report.plots.assessments import plot_comparison, plot_stability
from parsimon.report.plots.canvas import detached_axes, save_plot, styled
from parsimon.report.plots.labels import name_rows

__all__ = [
    "detached_axes",
    "kinds_for",
    "plot_comparison",
    "plot_model",
    "plot_stability",
    "save_plot",
]


def kinds_for(model: Model, has_data: bool) -> list[str]:
    """The kinds of plot that apply, with the default first."""
    return ["coefficients"]


def plot_model(
    model: Model,
    kind: str | None = None,
    *,
    ax: Axes | None = None,
    data: Any = None,
    y: Any = None,
) -> Axes:
    """Draw one kind of plot of a model."""
    ax, columns = styled(ax), model.columns[:20]
    ax.barh(range(len(columns)), model.standardized_coef[0, columns])
    name_rows(ax, [model.encoding.layout.names[j] for j in columns])
    return ax
