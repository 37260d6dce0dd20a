"""The types and shapes that a loaded model must have."""

from typing import Any

import numpy as np

from parsimon.families import GAUSSIAN
from parsimon.intervals import LEVELS
from parsimon.model import Model
from parsimon.path import Path
from parsimon.selection.choice import RULES

_ALWAYS = {"deviation": ["width"], "loss_floor": []}
_DETAILS: list[dict[str, list[str]]] = [
    _ALWAYS,
    {"residual_quantiles": ["points", "responses", "levels"], "residual_count": []},
    {
        "calibrated_point": [],
        "calibrated_quantiles": ["responses", "levels"],
        "calibrated_count": [],
    },
    {
        "factor": ["support", "support"],
        "centre": ["support"],
        "inflation": ["support"],
        "rss": ["responses"],
        "tss": ["responses"],
        "aliased": ["aliased"],
        "weight": [],
    },
    {
        "directions": ["components", "width"],
        "x_centre": ["width"],
        "x_factor": ["width"],
        "score_variance": ["components"],
        "x_variance": ["components"],
        "response_loadings": ["components", "responses"],
        "y_variance": ["components", "responses"],
        "q_mean": ["points"],
        "q_variance": ["points"],
    },
    {"rotations": ["components", "width"], "loadings": ["components", "width"]},
    {"lam_factors": ["responses"]},
    {
        **{f"trace_{name}": ["steps"] for name in ("moves", "rss", "ranks", "hidden", "lengths")},
        **{f"trace_row_{name}": ["moves weighed"] for name in ("moves", "rss", "ranks")},
        "trace_start": ["first terms"],
    },
]
"""Details that come together if the first is there, with a name for the length of each side."""


def expect(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"the field {what!r} does not fit the rest")


def check_model(model: Model) -> None:
    path, encoding = model.path, model.encoding
    expect(type(path.width) is int and path.width == len(encoding.layout.names), "width")
    sides = {"width": path.width, "responses": len(encoding.response_names), "levels": len(LEVELS)}
    _check_path(path, sides)
    _check_details(path, sides)
    _check_criteria(model)
    expect(_is_point(model.point, path), "point")
    expect(type(model.title) is str, "title")
    expect(all(type(note) is str for note in (*model.notes, *path.notes)), "notes")
    expect(model.rule in (None, "pvalue", *RULES), "rule")
    expect(model.rule not in ("cv", "1se") or {"cv", "cv_se"} <= path.measures.keys(), "rule")
    expect((model.family.name == "binomial") == (encoding.classes is not None), "family")
    expect(model.family.name == model.options.get("family", GAUSSIAN.name), "family")


def _check_path(path: Path, sides: dict[str, int]) -> None:
    _check_array("values", path.values, ["points", "responses", "support"], sides, "f")
    _check_array("intercepts", path.intercepts, ["points", "responses"], sides, "f")
    _check_array("support", path.support, ["support"], sides, "i")
    expect((np.diff(path.support, prepend=-1, append=path.width) > 0).all(), "support")
    for name in ("grid", "measures", "details"):
        expect(type(getattr(path, name)) is dict, name)
    by_point = {"rss": path.rss, "df": path.freedom}
    for name, values in (*by_point.items(), *path.grid.items(), *path.measures.items()):
        _check_array(name, values, ["points"], sides)
    expect(path.chosen is None or _is_point(path.chosen, path), "chosen")
    expect(type(path.notes) is list, "notes")
    expect(type(path.sparse) is bool, "sparse")


def _check_details(path: Path, sides: dict[str, int]) -> None:
    for shapes in _DETAILS:
        if shapes is _ALWAYS or next(iter(shapes)) in path.details:
            for name, shape in shapes.items():
                if shape:
                    _check_array(name, path.details[name], shape, sides)
                else:
                    expect(_is_number(path.details[name]), name)
    expect("cv" not in path.measures or _is_number(path.details["folds"]), "folds")
    expect(type(path.details.get("scoring", "")) is str, "scoring")


def _check_criteria(model: Model) -> None:
    criteria = model.criteria
    expect(type(criteria.n) is int and criteria.n > 0, "n")
    expect(type(criteria.candidates) is int and criteria.candidates >= 0, "candidates")
    expect(criteria.intercept == model.encoding.intercept, "intercept")
    expect(_is_number(criteria.tss) and _is_number(criteria.floor), "criteria")
    optional = (criteria.variance, criteria.saturated)
    expect(all(value is None or _is_number(value) for value in optional), "criteria")


def _check_array(
    name: str, array: Any, shape: list[str], sides: dict[str, int], kinds: str = "biuf"
) -> None:
    """The first array to have a side sets its length for the others."""
    expect(isinstance(array, np.ndarray) and array.dtype.kind in kinds, name)
    expect(array.ndim == len(shape), name)
    for side, length in zip(shape, array.shape, strict=True):
        expect(sides.setdefault(side, length) == length, name)


def _is_point(value: Any, path: Path) -> bool:
    return type(value) is int and 0 <= value < len(path)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)
