"""The kinds of plot of a model, and when each applies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from parsimon.errors import OptionError, suggestion
from parsimon.families import BINOMIAL, GAUSSIAN
from parsimon.model import Model
from parsimon.report.plots import choice, coefficients, components, rows
from parsimon.report.plots.canvas import close, styled
from parsimon.report.plots.tuning import varying

MANY_COLUMNS = 30


@dataclass(frozen=True)
class Kind:
    drawer: Callable[..., str]
    """Draws on the axes, and returns a sentence or two that say what they show."""
    applies: Callable[[Model], Any]
    needs_rows: bool = False

    def draw(self, ax: Axes, model: Model, data: Any, y: Any) -> str:
        return self.drawer(ax, model, data, y) if self.needs_rows else self.drawer(ax, model)


def _is_validated(model: Model) -> bool:
    return bool(varying(model.path) and {"cv", "loo"} & model.path.measures.keys())


def _has_criteria(model: Model) -> bool:
    """A search that one criterion steered and stopped cannot tell where the others are best."""
    path = model.path
    return bool(varying(path)) and path.chosen is None and not np.isnan(path.freedom).any()


def _has_lines(model: Model) -> bool:
    only_winner = model.method == "best-subset" and model.path.chosen is not None
    return bool(varying(model.path) and model.path.values.any()) and not only_winner


def _has_components(model: Model) -> bool:
    return model.tuning.get("n_components", 0) > 0


def _has_leverage(model: Model) -> bool:
    """A weighted fit's leverages need the weights, which plots are not given."""
    classical = model.classical
    if classical is None or model.family is not GAUSSIAN or model.path.responses > 1:
        return False
    return classical.residual_df > 0 and model.path.details["weight"] == classical.n


KINDS = {
    "cv": Kind(choice.draw_validation, _is_validated),
    "trace": Kind(choice.draw_trace, lambda m: "trace_moves" in m.path.details),
    "criteria": Kind(choice.draw_criteria, _has_criteria),
    "subsets": Kind(coefficients.draw_subsets, lambda m: _has_lines(m) and "size" in m.path.grid),
    "variance": Kind(components.draw_variance, lambda m: "n_components" in varying(m.path)),
    "coefficients": Kind(coefficients.draw_coefficients, lambda m: True),
    "profile": Kind(coefficients.draw_profile, lambda m: m.path.width > MANY_COLUMNS),
    "path": Kind(coefficients.draw_path, _has_lines),
    "norm": Kind(coefficients.draw_norm, lambda m: _has_lines(m) and "lam" in varying(m.path)),
    "loadings": Kind(components.draw_loadings, _has_components),
    "importance": Kind(components.draw_importance, _has_components),
    "scores": Kind(components.draw_scores, _has_components, True),
    "outliers": Kind(components.draw_outliers, _has_components, True),
    "fitted": Kind(rows.draw_fitted, lambda m: True, True),
    "residuals": Kind(rows.draw_residuals, lambda m: True, True),
    "qq": Kind(rows.draw_quantiles, lambda m: m.family is GAUSSIAN, True),
    "scale": Kind(rows.draw_scale, lambda m: m.family is not BINOMIAL, True),
    "leverage": Kind(rows.draw_leverage, _has_leverage, True),
}


def kinds_for(model: Model, has_data: bool) -> list[str]:
    """The kinds of plot that apply, with the default first: the one that explains the choice."""
    names = [
        name
        for name, kind in KINDS.items()
        if (has_data or not kind.needs_rows) and kind.applies(model)
    ]
    preferred = [
        ("trace", model.path.chosen is not None),
        ("criteria", model.rule in model.criteria.names),
        ("cv", True),
        ("subsets", True),
        ("variance", True),
        ("path", True),
        ("coefficients", True),
    ]
    default = next(name for name, suits in preferred if suits and name in names)
    return [default, *(name for name in names if name != default)]


def plot_model(
    model: Model,
    kind: str | None = None,
    *,
    ax: Axes | None = None,
    data: Any = None,
    y: Any = None,
) -> Axes:
    """Draw one kind of plot of a model. Plots of rows need `data`, and `y` if it is apart."""
    found, axes = _find(model, kind, data is not None), styled(ax)
    try:
        found.draw(axes, model, data, y)
    except Exception:
        if ax is None:  # Or a notebook would show empty axes under the error.
            close(axes)
        raise
    return axes


def _find(model: Model, kind: str | None, has_data: bool) -> Kind:
    names = kinds_for(model, True)
    if kind is None:
        return KINDS[names[0]]
    if kind not in names:
        known = isinstance(kind, str) and kind in KINDS
        fault = "does not apply to this fit." if known else "is not known."
        hint = "" if known else suggestion(str(kind), names)
        raise OptionError(f"kind={kind!r} {fault}{hint} Use one of {', '.join(names)}.")
    if KINDS[kind].needs_rows and not has_data:
        raise OptionError(
            f"kind={kind!r} shows rows, and a fitted model holds none. Pass data=, and y= too if "
            "the model was fitted to X and y."
        )
    return KINDS[kind]
