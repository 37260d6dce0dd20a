"""What all estimators share: scikit-learn's protocol around a `Model`."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError

from parsimon import fitting
from parsimon.arrays import Floats
from parsimon.methods.base import Method
from parsimon.model import Model
from parsimon.path import Path

if TYPE_CHECKING:
    import pandas as pd


class Estimator(RegressorMixin, BaseEstimator):
    """Mixed with a `Method`, which declares the parameters."""

    model_: Model

    @property
    def _method(self) -> Method:
        return cast(Method, self)

    @property
    def _model(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to a table (with a formula), or to X and y.

        Parameters
        ----------
        X : array, sparse matrix, or pandas, Polars or Arrow table
        y : array, optional
            The response, unless the formula names it.
        sample_weight : array or column name, optional
            Precision weights, as in R. A row of weight zero is left out.
        groups : array or column name, optional
            Rows of one group stay together in cross-validation.
        """
        self.model_ = fitting.fit(self._method, X, y, sample_weight, groups)
        return self

    def with_model(self, model: Model) -> Self:
        """A copy of this estimator that holds `model`."""
        twin = copy.copy(self)
        twin.model_ = model
        return twin

    def predict(self, X: Any) -> Floats:
        """One prediction for each row; NaN where a value that the model uses is missing."""
        return _squeezed(self._model.predict(X).T).T

    def predict_interval(
        self, X: Any, level: float = 0.95, kind: str = "prediction", sample_weight: Any = 1.0
    ) -> pd.DataFrame:
        """A frame with `prediction`, `lower` and `upper`.

        A plain fit has classical intervals, also for the expected response (`kind="confidence"`).
        Other models use out-of-fold residuals. `sample_weight` is the precision of the new rows.
        """
        return self._model.predict_interval(X, level, kind, sample_weight)

    def at(self, select: str | None = None, **tuning: Any) -> Self:
        """Another point of the path, with no new search: `at(select="1se")`, `at(size=5)`."""
        return self.with_model(self._model.at(select, **tuning))

    @property
    def coef_(self) -> Floats:
        return _squeezed(self._model.coef)

    @property
    def intercept_(self) -> Any:
        return _squeezed(self._model.intercept)

    @property
    def feature_names_(self) -> list[str]:
        return list(self._model.encoding.layout.names)

    @property
    def selected_(self) -> list[str]:
        return list(self._model.selected)

    @property
    def size_(self) -> int:
        return len(self._model.columns)

    @property
    def path_(self) -> Path:
        return self._model.path

    @property
    def notes_(self) -> list[str]:
        return list(self._model.notes)

    @property
    def coef_table_(self) -> pd.DataFrame:
        return self._model.coef_table()

    @property
    def n_features_in_(self) -> int:
        return len(self._model.encoding.input_names)

    @property
    def feature_names_in_(self) -> Any:
        encoding = self._model.encoding
        if not encoding.named:
            raise AttributeError("The model was fitted to an array, whose columns have no names.")
        return np.array(encoding.input_names, dtype=object)


def _squeezed(by_response: Floats) -> Any:
    return by_response[0] if len(by_response) == 1 else by_response
