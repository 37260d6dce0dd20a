"""Estimators that select nothing, and so have classical inference."""

from parsimon.estimators.base import Estimator
from parsimon.methods.ols import OLSMethod


class OLS(Estimator, OLSMethod):
    """Ordinary least squares."""
