"""From a model back to the estimator that holds it."""

from os import PathLike

import parsimon
from parsimon.estimators.base import Estimator
from parsimon.model import Model

_CLASS_NAMES = {
    "ols": "OLS",
    "glm": "GLM",
    "stepwise": "Stepwise",
    "best-subset": "BestSubset",
    "ridge": "Ridge",
    "lasso": "Lasso",
    "elastic-net": "ElasticNet",
    "pcr": "PCR",
    "pls": "PLS",
}


def as_estimator(model: Model) -> Estimator:
    """A fitted estimator with the model's options. Folds given row by row revert to the default."""
    options = {
        name: value for name, value in model.options.items() if (name, value) != ("cv", "custom")
    }
    estimator: Estimator = getattr(parsimon, _CLASS_NAMES[model.method])(**options)
    estimator.model_ = model
    return estimator


def load(path: str | PathLike[str]) -> Estimator:
    """Read a model that `save` wrote. Loading checks the file and runs no code from it."""
    from parsimon.storage import load_model

    return as_estimator(load_model(path))
