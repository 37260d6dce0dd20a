"""Weighted means and centred cross-products, which merge without loss of accuracy.

The merge is that of Chan, Golub and LeVeque (1979).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from parsimon.arrays import Floats
from parsimon.errors import DataError
from parsimon.kernels.rows import mirror_less_outer

LARGEST_CANCELLATION = 1e3
"""A sum of squares may be found as the difference of numbers this many times larger."""


class NotFiniteError(DataError):
    """A pass over the data met NaN, infinity or overflow; the data layer can say where."""


@dataclass(frozen=True, eq=False)
class Moments:
    """Moments of the predictors followed by the responses.

    The mean is kept as `origin + shift`, a value near the data and a small correction, so that
    differences of means stay accurate however large the means are.
    """

    count: int
    weight: float
    origin: Floats
    shift: Floats
    cross: Floats

    @property
    def mean(self) -> Floats:
        return self.origin + self.shift

    @classmethod
    def from_sums(
        cls, count: int, weight: float, origin: Floats, totals: Floats, lower: Floats
    ) -> "Moments":
        """From weighted sums about `origin`. `lower`, the products' triangle, becomes `cross`."""
        mirror_less_outer(lower, totals / math.sqrt(weight))
        return cls(count, weight, origin, totals / weight, lower)

    @classmethod
    def merge(cls, parts: Sequence["Moments"]) -> "Moments":
        if len(parts) == 1:
            return parts[0]
        origin = max(parts, key=lambda part: part.weight).origin
        weights = np.array([part.weight for part in parts])
        shift, spread = spread_of_means(parts, origin, weights)
        cross = spread.T @ spread
        for part in parts:
            cross += part.cross
        return cls(sum(part.count for part in parts), float(weights.sum()), origin, shift, cross)


def spread_of_means(
    parts: Sequence[Moments], origin: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The common mean less `origin`, and rows whose cross-products are the between-part sums."""
    shifts = np.array([(part.origin - origin) + part.shift for part in parts])
    shift = weights @ shifts / weights.sum()
    return shift, (shifts - shift) * np.sqrt(weights)[:, None]


def lost_digits(weight: float, shift: Floats, squares: Floats) -> bool:
    """Whether the origin lay so far from the mean that the sums should be taken again."""
    if not np.isfinite(squares).all():
        raise NotFiniteError("Some values are so large that their squares overflow. Rescale them.")
    return bool((weight * shift * shift > LARGEST_CANCELLATION * squares).any())


@dataclass(frozen=True, eq=False)
class Margins:
    """The part of the moments that takes no p x p matrix.

    `products` has the centred cross-products of each predictor with the first response.
    """

    weight: float
    mean: Floats
    squares: Floats
    products: Floats
