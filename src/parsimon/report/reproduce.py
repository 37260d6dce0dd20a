"""The Python that gives a result again."""

import math
from typing import Any

from parsimon.assess.results import Comparison
from parsimon.methods import method_class
from parsimon.model import Model
from parsimon.selection.choice import choose

LONGEST_VALUE = 200
"""An option that takes more letters than this is shown as a variable of its own name."""


def model_code(model: Model) -> str:
    method = method_class(model.method)
    if isinstance(method.title, str) and model.title != method.title:
        return "model = selection.refit(data)  # selection: the fit that chose these terms"
    name, formula = method.__name__.removesuffix("Method"), model.encoding.formula
    defaults = method().options()
    options = {
        option: value
        for option, value in model.options.items()
        if option not in ("formula", "n_jobs") and value != defaults[option]
    }
    arguments = [*([repr(formula)] if formula else []), *_keywords(options)]
    fit = "fit(data)" if formula else "fit(X, y)"
    call = f"{name}({', '.join(arguments)}).{fit}{_move(model)}"
    return f"from parsimon import {name}\n\nmodel = {call}"


def _move(model: Model) -> str:
    """The call of `at` that leads to the model's point, unless its options already do."""
    path, rule = model.path, model.rule
    if len(path) == 1 or model.point == path.chosen:
        return ""
    if rule is not None and path.chosen is None and choose(path, rule, {}) == model.point:
        return "" if rule == (model.options["select"] or "cv") else f".at(select={rule!r})"
    tuning = {name: value for name, value in model.tuning.items() if (name, value) != ("rank", 1)}
    if all(model.options.get(name) == value for name, value in tuning.items()):
        return ""
    return f".at({', '.join(_keywords(tuning))})"


def comparison_code(result: Comparison) -> str:
    formula, options = result.model.encoding.formula, result.model.options
    given = {"family": result.family.name} | {n: options[n] for n in ("missing", "random_state")}
    usual = {"family": "gaussian", "missing": None, "random_state": 0}
    keywords = _keywords({name: value for name, value in given.items() if value != usual[name]})
    arguments = [f"{formula!r}, data" if formula else "X, y", *keywords]
    return f"from parsimon import compare\n\nresult = compare({', '.join(arguments)})"


def _keywords(options: dict[str, Any]) -> list[str]:
    values = {name: _source(value) for name, value in options.items()}
    if options.get("cv") == "custom":
        values["cv"] = "folds"
    return [
        f"{name}={name if len(text) > LONGEST_VALUE else text}" for name, text in values.items()
    ]


def _source(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_source(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_source, value))}]"
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
    return repr(value)
