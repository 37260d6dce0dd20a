"""Estimators that select nothing, and so have classical inference."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from parsimon.classical import Classical
from parsimon.estimators.base import Estimator, squeezed
from parsimon.methods.ols import OLSMethod

if TYPE_CHECKING:
    import pandas as pd


class PlainEstimator(Estimator):
    @property
    def _classical(self) -> Classical:
        assert self._model.classical is not None
        return self._model.classical

    @property
    def df_residual_(self) -> int:
        return self._classical.residual_df

    @property
    def vif_(self) -> pd.Series:
        """Each column's variance inflation factor; infinite for an aliased one."""
        import pandas as pd

        model, names = self._model, self._model.encoding.layout.names
        details = model.path.details
        inflation = dict(zip(model.columns, details["inflation"], strict=True))
        inflation |= dict.fromkeys(details["aliased"], np.inf)
        return pd.Series({names[j]: inflation[j] for j in sorted(inflation)}, name="vif")


class OLS(PlainEstimator, OLSMethod):
    """Ordinary least squares, with the coefficient table and intervals of R's `lm`.

    Parameters
    ----------
    formula : str, optional
        Such as ``"y ~ ."``. Without one, `fit` takes X and y, which may have several columns.
    fit_intercept : bool, default True
    missing : {"drop", "impute", "raise"}, optional
        By default incomplete rows are dropped with a formula, and are an error without one.
    random_state : int, default 0
    n_jobs : int, optional
        Threads to use; by default every available core.

    Examples
    --------
    >>> from parsimon import OLS, read_table
    >>> model = OLS("mpg ~ hp").fit(read_table("examples/data/mtcars.csv"))
    >>> print(f"{model.intercept_:.1f} {model.coef_[0]:.3f}")
    30.1 -0.068
    """

    @property
    def r2_(self) -> Any:
        details = self._model.path.details
        return squeezed(1 - details["rss"] / np.where(details["tss"] > 0, details["tss"], np.nan))

    @property
    def adjusted_r2_(self) -> Any:
        classical = self._classical
        classical.require_residuals()
        return 1 - (1 - self.r2_) * (classical.n - classical.intercept) / classical.residual_df

    @property
    def sigma_(self) -> Any:
        """The residual standard error."""
        self._classical.require_residuals()
        return squeezed(self._classical.sigma)

    @property
    def f_statistic_(self) -> Any:
        return squeezed(self._classical.f_test()[0])

    @property
    def f_p_value_(self) -> Any:
        return squeezed(self._classical.f_test()[1])
