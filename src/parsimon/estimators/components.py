"""Estimators that regress on a few components of the predictors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import TransformerMixin

from parsimon.arrays import Floats
from parsimon.estimators.base import Estimator
from parsimon.latent import Latent
from parsimon.methods.components.pcr import PCRMethod
from parsimon.methods.components.pls import PLSMethod

if TYPE_CHECKING:
    import pandas as pd


class ComponentEstimator(TransformerMixin, Estimator):
    """What PCR and PLS expose. Matrices have a column for each chosen component."""

    @property
    def _latent(self) -> Latent:
        return Latent(self._model)

    def transform(self, X: Any) -> Floats:
        """The scores: rows by components, NaN for a row with a missing value."""
        return self._latent.scores(X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns of `transform`."""
        return np.array(self._latent.names, dtype=object)

    def diagnostics(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """How unlike the training rows each row of X is.

        Returns a frame with Hotelling's `t2` (the distance from the centre, along the components),
        `q` (the squared distance from the components), `t2_limit` and `q_limit` (which a share
        `level` of ordinary rows stay under), and `unusual` (over either limit).
        """
        return self._latent.diagnostics(X, level)

    @property
    def n_components_(self) -> int:
        return self._latent.count

    @property
    def directions_(self) -> Floats:
        return self._latent.directions.T

    @property
    def rotations_(self) -> Floats:
        return self._latent.rotations.T

    @property
    def loadings_(self) -> Floats:
        return self._latent.loadings.T

    @property
    def y_loadings_(self) -> Floats:
        return self._by_response(self._latent.response_loadings)

    @property
    def x_variance_(self) -> Floats:
        return self._latent.x_variance

    @property
    def y_variance_(self) -> Floats:
        return self._by_response(self._latent.y_variance)

    @staticmethod
    def _by_response(values: Floats) -> Floats:
        return values[:, 0] if values.shape[1] == 1 else values.T


class PCR(ComponentEstimator, PCRMethod):
    """Principal components regression: least squares on the directions of most variance in X.

    Parameters
    ----------
    formula : str, optional
        Such as ``"y ~ ."`` or ``"water + fat ~ ."``. Without one, call ``fit(X, y)``.
    n_components : int, optional
        Fixes the number of components. Above the rank, the fit stops there, with a note.
    max_components : int, optional
        The most components to consider. By default, enough that the best is not the last.
    standardize : bool, default True
        Scale the columns to unit variance, afresh in each fold. y is never scaled.
    select : str, default "cv"
        ``"cv"``, ``"1se"``, ``"loo"``, or a criterion such as ``"bic"``.
    cv : int, labels or splitter, default 10
    scoring, fit_intercept, missing, random_state, n_jobs
        As for every estimator.

    Attributes
    ----------
    n_components_ : int
    coef_, intercept_
        In the original units, on the original columns.
    directions_, rotations_, loadings_ : array, columns by components
        The principal directions; for PCR the three are equal.
    y_loadings_ : array, (responses by) components
        The slope of y on each score.
    x_variance_, y_variance_ : array, (responses by) components
        The share of the variance that each component explains.

    Examples
    --------
    >>> from parsimon import PCR, read_table
    >>> hitters = read_table("examples/data/hitters.csv")
    >>> model = PCR("Salary ~ .", n_components=2).fit(hitters)
    >>> model.x_variance_.round(3)
    array([0.383, 0.218])
    """


class PLS(ComponentEstimator, PLSMethod):
    """Partial least squares: least squares on the directions of most covariance with y.

    Parameters
    ----------
    formula : str, optional
        Such as ``"y ~ ."`` or ``"water + fat ~ ."``. Without one, call ``fit(X, y)``; X may be
        sparse.
    n_components : int, optional
        Fixes the number of components. Above the rank, the fit stops there, with a note.
    max_components : int, optional
        The most components to consider. By default, enough that the best is not the last.
    standardize : bool, default True
        Scale the columns to unit variance, afresh in each fold. y is never scaled.
    select : str, default "cv"
        ``"cv"``, ``"1se"`` or ``"loo"``; with one response, also a criterion such as ``"bic"``,
        which counts the effective degrees of freedom.
    cv : int, labels or splitter, default 10
    scoring, fit_intercept, missing, random_state, n_jobs
        As for every estimator.

    Attributes
    ----------
    n_components_ : int
    coef_, intercept_
        In the original units, on the original columns.
    directions_ : array, columns by components
        Orthonormal weights, each for what the earlier components leave of X.
    rotations_ : array, columns by components
        The weights that give the scores from the centred and scaled X itself.
    loadings_ : array, columns by components
        The slope of each column on each score.
    y_loadings_ : array, (responses by) components
        The slope of y on each score.
    x_variance_, y_variance_ : array, (responses by) components
        The share of the variance that each component explains.
    vip_ : array, one for each column
        Variable importance in projection; above 1 is above average.

    Examples
    --------
    >>> from parsimon import PLS, read_table
    >>> hitters = read_table("examples/data/hitters.csv")
    >>> model = PLS("Salary ~ .", n_components=2).fit(hitters)
    >>> model.y_variance_.cumsum().round(4)
    array([0.4305, 0.464 ])
    """

    @property
    def vip_(self) -> Floats:
        return self._latent.vip
