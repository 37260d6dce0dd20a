"""The degrees of freedom of partial least squares: the trace of d(fitted)/dy.

Kraemer and Sugiyama (2011). After k components the residual is f(AA')y, for a polynomial f that
depends on y. On the singular vectors of A that trace becomes

    sum over i of 1 - f_i (1 - 2 h_i),

where f_i is the residual's coordinate over y's and h_i is the sum of the k squared scores there.
Unlike powers of AA', these stay accurate for any k.
"""

from dataclasses import dataclass

import numpy as np

from parsimon.arrays import Floats
from parsimon.lazy import lazy
from parsimon.methods.components.components import tail_sums
from parsimon.methods.components.recurrence import from_rows
from parsimon.problem.spectrum import singular_triplets


@dataclass(frozen=True, eq=False)
class DeferredFreedom:
    """Degrees of freedom on demand, from a triangular stand-in for `[Z y]`."""

    triangle: Floats
    stretch: Floats
    noise: Floats
    count: int

    def __call__(self, point: int) -> float:
        return float(self._values[min(point, self.count)])

    @lazy
    def _values(self) -> Floats:
        matrix, y = self.triangle[:, :-1] * self.stretch, self.triangle[:, -1:]
        left, values, _ = singular_triplets(matrix, self.stretch, self.noise, len(matrix))
        return degrees_of_freedom(values, left.T @ y, self.count)


@dataclass(frozen=True, eq=False)
class KnownFreedom:
    """Degrees of freedom that had to be found while the rows were at hand."""

    values: Floats

    def __call__(self, point: int) -> float:
        return float(self.values[min(point, len(self.values) - 1)])


def degrees_of_freedom(values: Floats, projections: Floats, count: int) -> Floats:
    """For 0 to `count` components, from the eigenvalues of A'A and y's coordinates (a column)."""
    singular = np.sqrt(values)
    y = np.copysign(np.maximum(np.abs(projections), 1e-12), projections)  # f needs a divisor.
    found, scores, residuals = from_rows(
        singular.__mul__, singular.__mul__, y, np.ones(1), singular, 1e-14 * singular, count
    )
    remaining = (tail_sums(found.gains * scores) + residuals) / y.T
    traces = np.sum(1 - remaining[1:] * (1 - 2 * np.cumsum(scores**2, axis=0)), axis=1)
    counts = np.arange(count + 1)
    # The trace is an unbiased but noisy estimate, and a criterion would seize on its rare dips.
    return np.maximum(np.append(0.0, traces)[np.minimum(counts, len(found))], counts)
