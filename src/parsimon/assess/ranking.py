"""Which differences between held-out errors are more than chance.

Two things make a plain paired test too bold. Training sets overlap, so the variance of a mean over
J splits is (1/J + test rows / training rows) times that of one split, not 1/J times (Nadeau and
Bengio, 2003). And the lowest of many errors is low partly by luck, so each method is tested against
the largest of its t statistics over all rivals (Hsu, 1984). Differences of squared errors are far
from symmetric, so the statistics are first corrected for skewness (Hall, 1992).
"""

from dataclasses import dataclass

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.lazy import lazy
from parsimon.selection.validation import Score, pool

LEVEL = 0.05
DRAWS = 10_000
ROUNDING = 1e-9
"""Losses closer than this share of the null model's are equal."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each method's score on each held-out part, the null model's first."""

    scores: list[list[Score]]
    repeats: int
    overlap: float
    """Test rows over training rows."""
    groups: Integers | None
    """For the scored rows of all parts, in order; dependent rows share a number."""
    shuffled: bool
    """Whether the parts were drawn at random, so that they differ only as their rows do."""
    least_dispersion: float
    """One for a family that fixes it, and zero for the Gaussian."""

    @lazy
    def _pooled(self) -> Floats:
        """Loss and standard error, by method and repeat."""
        size = len(self.scores[0]) // self.repeats
        pooled = [
            [pool(scores[start : start + size]) for start in range(0, len(scores), size)]
            for scores in self.scores
        ]
        return np.array([[(v.loss[0], v.standard_error[0]) for v in row] for row in pooled])

    @lazy
    def loss(self) -> Floats:
        return self._pooled[:, :, 0].mean(axis=1)

    @lazy
    def loss_se(self) -> Floats:
        """As `cv_se`. Repeats bring no new rows, so they steady it and do not shrink it."""
        return np.sqrt(np.mean(self._pooled[:, :, 1] ** 2, axis=1))

    @lazy
    def tie(self) -> float:
        return ROUNDING * float(self.loss[0])

    @lazy
    def _rows(self) -> Floats:
        """Methods by scored rows: losses about their mean."""
        rows = np.array([np.hstack([s.row_losses[0] for s in scores]) for scores in self.scores])
        return rows - rows.mean(axis=1, keepdims=True)

    @lazy
    def _units(self) -> Floats:
        """The same, added up within groups."""
        if self.groups is None:
            return self._rows
        groups = np.unique(self.groups, return_inverse=True)[1]
        return np.array([np.bincount(groups, row) for row in self._rows])

    @lazy
    def _freedom(self) -> int:
        return max(self._units.shape[1] // self.repeats - 1, 1)

    def difference_se(self, method: int) -> Floats:
        """The standard error of a method's loss less each other's.

        One part's variance is estimated from its rows, which are many, not from the few parts. The
        spread of the parts is a floor where they may differ in ways that the scored rows miss.
        """
        counts = [score.count for score in self.scores[0]]
        parts, scored = len(counts), self._rows.shape[1]
        squares = np.sum((self._units - self._units[method]) ** 2, axis=1)
        variance = squares / scored * (1 + 1 / self._freedom) / np.mean(counts)
        if parts == 1:
            return np.sqrt(variance)
        if not self.shuffled or scored < sum(counts):
            losses = np.array([[score.loss[0] for score in scores] for scores in self.scores])
            variance = np.maximum(variance, np.var(losses - losses[method], axis=1, ddof=1))
        return np.sqrt(variance * (1 / parts + self.overlap))

    def beaten_by(self, method: int) -> Mask:
        """The rivals that clearly predict better than a method."""
        from scipy.special import ndtr, stdtrit

        lead, spread = self.loss[method] - self.loss, self.difference_se(method)
        differences = self._units - self._units[method]
        lengths = np.linalg.norm(differences, axis=1)
        rivals = (spread > self.tie) & (lengths > 0)
        if not rivals.any():
            return lead > self.tie
        directions = differences[rivals] / lengths[rivals, None]
        critical = stdtrit(self._freedom, ndtr(_largest_of(directions @ directions.T)))
        credit = np.minimum(self._cost_of_noise(lengths), np.abs(lead)) if method == 0 else 0
        t = (lead + credit)[rivals] / spread[rivals]
        skew = np.sum(directions**3, axis=1) * np.sqrt(self.repeats)  # Over the root of n.
        beaten = lead > self.tie
        beaten[rivals] &= t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6 > critical
        return beaten | self._outclassed(method)

    def _cost_of_noise(self, lengths: Floats) -> Floats:
        """What each method would lose to the null model if all that it fitted were noise.

        A log-likelihood ratio then has a mean of minus half its variance. Measured from there, not
        from zero, a lead is tested at its proper level (Clark and West, 2007).
        """
        dispersion = max(self.loss[0], self.least_dispersion, 1e-300)
        return lengths**2 / self._rows.shape[1] / (4 * dispersion)

    def _outclassed(self, method: int) -> Mask:
        """Halving the loss on every one of several parts is clear, however the parts differ."""
        losses = np.array([[score.loss[0] for score in scores] for scores in self.scores])
        enough = losses.shape[1] >= 3 and self._freedom >= 20
        return enough & (2 * losses + self.tie < losses[method]).all(axis=1)


def _largest_of(correlation: Floats) -> float:
    """What the largest of correlated standard normals exceeds with probability `LEVEL`."""
    values, vectors = np.linalg.eigh(correlation)
    # The symmetric root is unique, so rounding cannot change the draws.
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    draws = root @ np.random.default_rng(0).standard_normal((len(root), DRAWS))
    return float(np.quantile(draws.max(axis=0), 1 - LEVEL))
