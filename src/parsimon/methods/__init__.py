"""The methods. Each turns a problem into a path."""

from importlib import import_module
from typing import Any

from parsimon.methods.base import Method

_CLASSES = {
    "ols": "ols.OLSMethod",
    "glm": "glm.GLMMethod",
    "stepwise": "subsets.stepwise.StepwiseMethod",
    "best-subset": "subsets.best_subset.BestSubsetMethod",
    "ridge": "penalized.methods.RidgeMethod",
    "lasso": "penalized.methods.LassoMethod",
    "elastic-net": "penalized.methods.ElasticNetMethod",
    "pcr": "components.pcr.PCRMethod",
    "pls": "components.pls.PLSMethod",
}
METHOD_NAMES = tuple(_CLASSES)


def method_class(name: str) -> type[Method]:
    """The class of a method, by its `name`; only that method's code is imported."""
    module, _, attribute = _CLASSES[name].rpartition(".")
    found: type[Method] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return found


def make_method(name: str, formula: str | None = None, **options: Any) -> Method:
    """A method by its command-line name, in which `forward` and `backward` are stepwise."""
    if name in ("forward", "backward"):
        name, options = "stepwise", options | {"direction": name}
    return method_class(name)(formula, **options)
