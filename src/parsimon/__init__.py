"""Choose a linear model from a table.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from parsimon.data.files import read_table
    from parsimon.errors import ParsimonError, ParsimonWarning
    from parsimon.estimators.assessment import compare, infer, stability
    from parsimon.estimators.best_subset import BestSubset
    from parsimon.estimators.components import PCR, PLS
    from parsimon.estimators.glm import GLM
    from parsimon.estimators.penalized import ElasticNet, Lasso, Ridge
    from parsimon.estimators.plain import OLS
    from parsimon.estimators.stepwise import Stepwise
    from parsimon.estimators.wrapping import load

_MODULES = {
    "OLS": "estimators.plain",
    "Stepwise": "estimators.stepwise",
    "BestSubset": "estimators.best_subset",
    "Ridge": "estimators.penalized",
    "Lasso": "estimators.penalized",
    "ElasticNet": "estimators.penalized",
    "PCR": "estimators.components",
    "PLS": "estimators.components",
    "GLM": "estimators.glm",
    "compare": "estimators.assessment",
    "stability": "estimators.assessment",
    "infer": "estimators.assessment",
    "load": "estimators.wrapping",
    "read_table": "data.files",
    "ParsimonError": "errors",
    "ParsimonWarning": "errors",
}

__all__ = [
    "GLM",
    "OLS",
    "PCR",
    "PLS",
    "BestSubset",
    "ElasticNet",
    "Lasso",
    "ParsimonError",
    "ParsimonWarning",
    "Ridge",
    "Stepwise",
    "compare",
    "infer",
    "load",
    "read_table",
    "stability",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'parsimon' has no attribute {name!r}")
    return getattr(import_module(f"parsimon.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
