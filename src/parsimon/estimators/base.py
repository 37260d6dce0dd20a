"""What all estimators share: scikit-learn's protocol around a `Model`."""

from __future__ import annotations

import copy
import warnings
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags
from sklearn.utils.metaestimators import available_if

from parsimon import fitting
from parsimon.arrays import Floats
from parsimon.methods.base import Method
from parsimon.model import Model
from parsimon.path import Path
from parsimon.report.summary import Summary, summarize
from parsimon.streaming import is_dask, is_stream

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
            Or data to stream: a path, folder or glob, a source of batches, or a Dask collection.
        y : array, optional
            The response, unless the formula names it.
        sample_weight : array or column name, optional
            Precision weights, as in R. A row of weight zero is left out.
        groups : array or column name, optional
            Rows of one group stay together in cross-validation.
        """
        self.model_ = fitting.fit(self._method, X, y, sample_weight, groups)
        is_column = hasattr(y, "__array__") and not hasattr(y, "columns") and not is_dask(y)
        if (
            is_column
            and len(getattr(y, "shape", ())) == 2
            and not self._method.takes_several_responses
        ):
            message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Any:
        """One prediction for each row; NaN where a value that the model uses is missing.

        A binomial model gives labels, as any classifier does; see `predict_proba`.
        A Dask frame or array gives a lazy result. Files and batches are read piece by piece.
        """
        if not is_stream(X):
            return self._predict_rows(X)
        if is_dask(X):
            from parsimon.streaming.cluster import predict_lazily

            names, kind = (
                self._model.encoding.response_names,
                object if self._classifies() else float,
            )
            return predict_lazily(self._predict_rows, X, names, kind)
        from parsimon.streaming.prediction import predict_batches

        return predict_batches(self._predict_rows, X, self._model)

    def _predict_rows(self, X: Any) -> Any:
        expected = squeezed(self._model.predict(X).T).T
        if not self._classifies():
            return expected
        labels, unknown = self.classes_[(expected > 0.5).astype(int)], np.isnan(expected)
        return np.where(unknown, np.nan, labels.astype(object)) if unknown.any() else labels

    def _classifies(self) -> bool:
        return getattr(self, "family", None) == "binomial"

    @available_if(_classifies)
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`; the second is the event."""
        event = self._model.predict(X)
        return np.hstack([1 - event, event])

    @available_if(_classifies)
    def decision_function(self, X: Any) -> Floats:
        """The log odds of the event."""
        return self._model.linear_predictor(X)[:, 0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R squared on the complete rows, or a binomial model's accuracy."""
        model = self._model
        observed, expected = model.encoding.transform_response(X, y), model.predict(X)
        known = ~np.isnan(observed + expected).any(axis=1)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        measure = accuracy_score if self._classifies() else r2_score
        expected = expected > 0.5 if self._classifies() else expected
        return float(measure(observed[known], expected[known], sample_weight=weights))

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
        twin = copy.copy(self)
        twin.model_ = self._model.at(select, **tuning)
        return twin

    def refit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Estimator:
        """The plain `OLS` or `GLM` fit of the chosen terms.

        Its p-values are valid only on rows that played no part in choosing those terms.
        """
        from parsimon.estimators.wrapping import as_estimator

        return as_estimator(fitting.refit_to(self._method, self._model, X, y, sample_weight))

    def calibrate(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Cross-validate the whole procedure on the training data, for `predict_interval`."""
        from parsimon.assess.calibration import calibrate

        self.model_ = calibrate(self._method, self._model, X, y, sample_weight, groups)
        return self

    def summary(self) -> Summary:
        """An account of the model, which prints as text and shows as a table in notebooks."""
        return summarize(self._model)

    def plot(
        self, kind: str | None = None, *, ax: Any = None, data: Any = None, y: Any = None
    ) -> Any:
        """Draw the model and return the axes. Plots of rows, such as residuals, need `data`."""
        from parsimon.report.plots import plot_model

        return plot_model(self._model, kind, ax=ax, data=data, y=y)

    def report(self, path: str | PathLike[str], data: Any = None, y: Any = None) -> None:
        """Write a self-contained HTML page. With `data` it has residual plots too."""
        from parsimon.report.page import write_model_page

        write_model_page(self._model, path, data=data, y=y)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `parsimon.load` and `parsimon predict`."""
        from parsimon.storage import save_model

        save_model(self._model, path)

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        family = getattr(self, "family", "gaussian")
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self._method.missing in ("drop", "impute")
        tags.target_tags.required = self._method.formula is None
        tags.target_tags.multi_output = (
            self._method.takes_several_responses and family == "gaussian"
        )
        tags.target_tags.positive_only = family == "poisson"
        if self._classifies():
            tags.estimator_type, tags.regressor_tags = "classifier", None
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    @property
    def classes_(self) -> Any:
        """A binomial response's two labels; the second is the event."""
        if (classes := self._model.encoding.classes) is None:
            raise AttributeError("Only a binomial model has classes.")
        return np.asarray(classes)

    @property
    def coef_(self) -> Floats:
        return squeezed(self._model.coef)

    @property
    def intercept_(self) -> Any:
        return squeezed(self._model.intercept)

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


def squeezed(by_response: Floats) -> Any:
    return by_response[0] if len(by_response) == 1 else by_response
