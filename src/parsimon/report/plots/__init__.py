"""Plots of models, comparisons and stability."""

from parsimon.report.plots.assessments import plot_comparison, plot_stability
from parsimon.report.plots.canvas import detached_axes, save_plot
from parsimon.report.plots.kinds import kinds_for, plot_model

__all__ = [
    "detached_axes",
    "kinds_for",
    "plot_comparison",
    "plot_model",
    "plot_stability",
    "save_plot",
]
