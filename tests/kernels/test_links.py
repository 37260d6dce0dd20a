"""The compiled exponential and logarithm against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, xlogy

from parsimon.families import BINOMIAL, POISSON, residuals

ETA = np.concatenate([np.linspace(-690, 290, 5001), np.random.default_rng(0).normal(0, 3, 5000)])
ZEROS, ONES = np.zeros(len(ETA)), np.ones(len(ETA))


def test_means_are_right_to_the_last_digits():
    assert_allclose(-residuals(POISSON, ZEROS, ONES, ETA), np.exp(ETA), rtol=1e-15)
    assert_allclose(-residuals(BINOMIAL, ZEROS, 2 * ONES, ETA), 2 * expit(ETA), rtol=1e-15)


def test_deviances_are_right_to_the_last_digits():
    assert_allclose(BINOMIAL.deviance(ZEROS, ETA), 2 * np.logaddexp(0, ETA), rtol=2e-15)
    assert_allclose(BINOMIAL.deviance(ONES, ETA), 2 * np.logaddexp(0, -ETA), rtol=2e-15)
    y = np.arange(len(ETA)) % 5
    expected = 2 * (xlogy(y, y) - y * ETA - y + np.exp(ETA))
    assert_allclose(POISSON.deviance(y, ETA), expected, rtol=1e-14, atol=1e-14)


def test_extremes_stay_finite_and_missing_values_stay_missing():
    eta = np.array([[-1e300, 1e300, np.nan]])
    assert_allclose(residuals(BINOMIAL, ONES[:3], ONES[:3], eta), [[1, 0, np.nan]])
    assert np.isnan(POISSON.deviance(ONES[:3], eta)).tolist() == [[False, False, True]]


def test_a_response_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="reshape"):
        BINOMIAL.deviance(np.zeros((300, 1)), np.zeros((300, 1)))
