"""What PCR and PLS both find: a sequence of uncorrelated scores, and what each adds to the fit."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from parsimon.arrays import Floats


@dataclass(eq=False)
class Components:
    """Components of the processed predictors `A = Z * stretch`, one to a row.

    `A @ rotations.T` are the scores, which are orthonormal. `loadings` and `gains` are their
    products with A and with the standardized responses. `rest` is the RSS that they all leave.
    """

    directions: Floats
    rotations: Floats
    loadings: Floats
    gains: Floats
    rest: Floats
    exact_freedom: Callable[[int], float] | None = None

    def __len__(self) -> int:
        return len(self.gains)

    @property
    def rss(self) -> Floats:
        """Points by responses, from no components on; summed from the end, so nothing cancels."""
        return tail_sums(self.gains**2) + self.rest

    def coefficients(self, stretch: Floats) -> Floats:
        """Points by responses by columns of Z, from no components on."""
        values = np.zeros((len(self) + 1, self.gains.shape[1], len(stretch)))
        np.multiply(self.gains[:, :, None], (self.rotations * stretch)[:, None], out=values[1:])
        if len(stretch) < 200:
            return np.cumsum(values, axis=0, out=values)
        for earlier, later in pairwise(values):  # `cumsum` would stride down each column.
            later += earlier
        return values


def tail_sums(amounts: Floats) -> Floats:
    """Row k is the sum of `amounts[k:]`, for k up to and including their number."""
    sums = np.zeros((len(amounts) + 1, *amounts.shape[1:]))
    sums[:-1] = np.cumsum(amounts[::-1], axis=0)[::-1]
    return sums
