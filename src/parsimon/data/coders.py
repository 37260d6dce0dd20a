"""How one variable becomes columns, with what was learned from the training rows."""

from dataclasses import dataclass

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.data.columns import MISSING, UNSEEN, Factor
from parsimon.data.variables import Recipe
from parsimon.errors import DataError

MAX_LEVELS = 100_000
MISSING_LEVEL = "(missing)"


@dataclass(frozen=True)
class Levels:
    """A factor's levels, the reference first, and each one's share of the training weight."""

    levels: tuple[str, ...]
    shares: tuple[float, ...]

    @classmethod
    def learn(cls, factor: Factor, weights: Floats | None, name: str) -> "Levels":
        """The levels that occur. Missing values, which only imputation leaves in, come last."""
        counts = factor.counts(weights)
        present = np.flatnonzero(counts)
        if len(present) > MAX_LEVELS:
            raise DataError(
                f"{name} has {len(present):,} levels; the limit is {MAX_LEVELS:,}. "
                "Merge the rare ones, or leave it out."
            )
        totals: dict[str, float] = {}
        for position in present.tolist():
            level = factor.labels[position]
            totals[level] = totals.get(level, 0.0) + float(counts[position])
        if (gaps := factor.codes == MISSING).any():
            weight = float(gaps.sum() if weights is None else weights[gaps].sum())
            totals[MISSING_LEVEL] = totals.get(MISSING_LEVEL, 0.0) + weight
        total = sum(totals.values())
        return cls(tuple(totals), tuple(weight / total for weight in totals.values()))

    def suffixes(self, full: bool) -> list[str]:
        """What each column adds to the variable's label."""
        if full:
            return [f"[{level}]" for level in self.levels]
        return [f"[T.{level}]" for level in self.levels[1:]]

    def imputed(self, codes: Integers) -> Integers:
        """Missing values as their own level, or as the average level if training had none."""
        own = self.levels.index(MISSING_LEVEL) if MISSING_LEVEL in self.levels else UNSEEN
        return np.where(codes == MISSING, own, codes)

    def indicators(self, codes: Integers, wanted: Integers) -> Floats:
        """A column for each wanted level."""
        columns = (wanted[:, None] == codes).astype(np.float64).T
        if codes.min(initial=0) < 0:
            columns[codes == UNSEEN] = np.array(self.shares)[wanted]
            columns[codes == MISSING] = np.nan
        return columns


@dataclass(frozen=True)
class Powers:
    """x, x^2 and so on."""

    width: int

    def basis(self, x: Floats) -> Floats:
        """A column for each power."""
        return x[:, None] ** np.arange(1, self.width + 1)


@dataclass(frozen=True)
class Polynomials:
    """Polynomials orthonormal on the training rows, by Forsythe's three-term recurrence (1957).

    With q_0 = 1/norms[0] and u = x - mean:
    norms[k + 1] q_(k+1) = (u - centres[k]) q_k - norms[k] q_(k-1).
    """

    mean: float
    centres: tuple[float, ...]
    norms: tuple[float, ...]

    @classmethod
    def learn(cls, x: Floats, degree: int) -> "Polynomials":
        """Stops early where x has too few distinct values, as can happen in one fold."""
        mean = float(x.mean())
        shifted, spread = x - mean, np.ptp(x)
        centres, norms = [], [float(np.sqrt(len(x)))]
        previous, current = np.zeros(len(x)), np.full(len(x), 1 / norms[0])
        for _ in range(min(degree, len(np.unique(x)) - 1)):
            centres.append(float(np.sum(shifted * current**2)))
            following = (shifted - centres[-1]) * current - norms[-1] * previous
            norms.append(float(np.linalg.norm(following / spread) * spread))
            previous, current = current, following / norms[-1]
        return cls(mean, tuple(centres), tuple(norms))

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.centres)

    def basis(self, x: Floats) -> Floats:
        """A column for each degree from 1."""
        columns = np.empty((len(x), self.width), order="F")
        shifted = x - self.mean
        previous, current = np.zeros(len(x)), np.full(len(x), 1 / self.norms[0])
        for k, centre in enumerate(self.centres):
            following = (shifted - centre) * current - self.norms[k] * previous
            columns[:, k] = following / self.norms[k + 1]
            previous, current = current, columns[:, k]
        return columns


@dataclass(frozen=True)
class Splines:
    """B-splines without the first. `knots` begins and ends with the range of the training rows."""

    degree: int
    knots: tuple[float, ...]

    @classmethod
    def learn(cls, x: Floats, recipe: Recipe) -> "Splines":
        """Knots as given, or at evenly spaced quantiles; all strictly inside the range."""
        low, high = float(x.min()), float(x.max())
        if recipe.df is None:
            inner = np.array(recipe.knots)
            inner = inner[(low < inner) & (inner < high)]
        else:
            inner = np.quantile(x, np.linspace(0, 1, recipe.df - recipe.degree + 2)[1:-1])
            # With many ties a quantile falls on the boundary, where it would give an empty column.
            inside = inner[(low < inner) & (inner < high)]
            inner[inner == low] = low + (inside.min(initial=high) - low) / 8
            inner[inner == high] = high - (high - inside.max(initial=low)) / 8
        return cls(recipe.degree, (low, *np.sort(inner).tolist(), high))

    @property
    def width(self) -> int:
        """The number of columns; none for a constant."""
        return len(self.knots) - 2 + self.degree if self.knots[0] < self.knots[-1] else 0

    def basis(self, x: Floats) -> Floats:
        """Beyond the training range, the outermost polynomial pieces continue."""
        from scipy.interpolate import BSpline

        if not self.width:
            return np.empty((len(x), 0))
        knots = np.pad(self.knots, self.degree, mode="edge")
        return BSpline(knots, np.eye(self.width + 1)[:, 1:], self.degree)(x)


Basis = Powers | Polynomials | Splines
Coder = Levels | Basis


def learn_basis(x: Floats, recipe: Recipe) -> Basis:
    """The basis that `poly` or `bs` asks for."""
    if recipe.kind == "bs":
        return Splines.learn(x, recipe)
    return Powers(recipe.degree) if recipe.raw else Polynomials.learn(x, recipe.degree)
