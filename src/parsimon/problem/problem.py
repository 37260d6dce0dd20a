"""One training set, standardized."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers, require_memory
from parsimon.criteria import Criteria
from parsimon.errors import DataError
from parsimon.families import GAUSSIAN, Family
from parsimon.layout import Layout
from parsimon.lazy import lazy
from parsimon.path import Grid, Path
from parsimon.problem import roots
from parsimon.problem.moments import Margins, Moments, spread_of_means
from parsimon.problem.rows import Rows

EPSILON = float(np.finfo(np.float64).eps)
LARGEST_STRETCH = 1e3
"""Cross-products keep ten digits for a combination of the columns with multiples up to this."""


@dataclass(eq=False)
class Problem:
    """Least squares on standardized data: minimize `|y - Z b|^2`.

    The columns of Z and y are centred (if there is an intercept), multiplied by the roots of
    weights that sum to one, and scaled to length one. A constant column is all zero. `to_path`
    takes a solution back to the original units. Everything is computed on first use and kept.
    """

    layout: Layout
    intercept: bool
    source: Rows | None
    """The rows; None if only the moments are held."""
    family: Family = GAUSSIAN
    jobs: int = 1
    known: Moments | None = None
    """The moments, if a pass has already found them."""
    pieces: Sequence[Problem] = ()
    """Disjoint parts that make up this problem, whose moments and factors merge into its own."""
    sampled: Rows | None = None
    """A few of the rows, kept for their residuals where `source` is None."""
    memo: dict[Any, Any] = field(default_factory=dict)

    # Shape

    @lazy
    def n(self) -> int:
        return len(self.source) if self.source is not None else self.moments.count

    @lazy
    def p(self) -> int:
        return len(self.layout.names)

    @property
    def rows(self) -> Rows:
        if self.source is None:
            raise DataError(
                "This needs the rows themselves, but the data is streamed and only its moments "
                "are held. Read the table into memory first, or choose other options."
            )
        return self.source

    @property
    def examples(self) -> Rows:
        return self.rows if self.sampled is None else self.sampled

    @lazy
    def sparse(self) -> bool:
        return self.source is not None and self.source.sparse

    @lazy
    def tall(self) -> bool:
        """Whether the p x p Gram matrix is the cheap way to hold the problem."""
        if self.source is None or self.known is not None or self.pieces:
            return True
        return self.tall_at(self.n)

    def tall_at(self, n: int) -> bool:
        return self.p <= (min(n, 2000) if self.sparse else max(n, 150))

    def take(self, positions: Integers | slice, known: Moments | None = None) -> Problem:
        """The problem on some of the rows."""
        return self.on(self.rows.take(positions), known)

    def on(
        self, source: Rows | None, known: Moments | None = None, pieces: Sequence[Problem] = ()
    ) -> Problem:
        """A problem with the same columns on other data, to be solved on one thread."""
        return Problem(self.layout, self.intercept, source, self.family, 1, known, pieces)

    def remember(self, key: Any, compute: Callable[[], Any]) -> Any:
        """A result that several methods on this problem share."""
        if key not in self.memo:
            self.memo[key] = compute()
        return self.memo[key]

    def recombined(self, mapping: Any) -> Problem:
        """The problem whose columns are those of the standardized predictors times `mapping`."""
        p, count = self.p, mapping.shape[1]
        layout = Layout.plain(("",) * count)
        delicate = self.source is not None and count and abs(mapping).max() > LARGEST_STRETCH
        if delicate or not (self.tall and self.family is GAUSSIAN):
            rows = self.rows
            matrix = np.empty((self.n, count))
            for span, block in rows.blocks(p, least=64):
                matrix[span] = block.gather(np.arange(p), self.centre[:p], self.scale[:p]) @ mapping
            source = Rows.of(matrix, rows.response, rows.weights, rows.offset)
            return Problem(layout, self.intercept, source, self.family, self.jobs)
        moments, factor = self.moments, np.append(self.scale[:p], np.ones(len(self.norm) - p))

        def mapped(matrix: Floats) -> Floats:
            return np.hstack([matrix[:, :p] @ mapping, matrix[:, p:]])

        mean = np.append(moments.mean[:p] - self.centre[:p], moments.mean[p:]) * factor
        mean, cross = (
            mapped(mean[None])[0],
            mapped(mapped(moments.cross * np.outer(factor, factor)).T),
        )
        known = Moments(moments.count, moments.weight, mean, np.zeros_like(mean), cross)
        return Problem(layout, self.intercept, None, self.family, self.jobs, known)

    # Means and scales, for the predictors followed by the responses

    @lazy
    def moments(self) -> Moments:
        if self.known is not None:
            return self.known
        if self.pieces:
            return Moments.merge([piece.moments for piece in self.pieces])
        require_memory(
            4 * self.p**2,
            f"The cross-products of {self.p:,} columns",
            "Use fewer columns, or the lasso or forward selection on data held in memory.",
        )
        return self.rows.moments(None, self.jobs)[0]

    @lazy
    def margins(self) -> Margins:
        if not self.tall:
            return self.rows.margins(self.jobs)
        moments = self.moments
        squares, products = moments.cross.diagonal(), moments.cross[: self.p, self.p]
        return Margins(moments.weight, moments.mean, squares, products)

    @property
    def weight(self) -> float:
        """The sum of the weights."""
        return self.margins.weight

    @lazy
    def deviation(self) -> Floats:
        """Standard deviations with divisor n; zero where the only variation is rounding."""
        margins = self.margins
        deviation = np.sqrt(np.maximum(margins.squares, 0) / margins.weight)
        deviation[deviation <= 2 * EPSILON * np.abs(margins.mean)] = 0
        return deviation

    @lazy
    def centre(self) -> Floats:
        return self.margins.mean if self.intercept else np.zeros_like(self.deviation)

    @lazy
    def norm(self) -> Floats:
        """Root mean squares about the centre: what one standardized unit is worth."""
        return self.deviation if self.intercept else np.hypot(self.deviation, self.margins.mean)

    @lazy
    def scale(self) -> Floats:
        """The inverse of `norm`, and zero for a constant."""
        return np.divide(1, self.norm, out=np.zeros_like(self.norm), where=self.norm > 0)

    @lazy
    def noise(self) -> Floats:
        """The rounding error that each standardized column carries from its original values."""
        return 4 * EPSILON * (1 + np.abs(self.centre) * self.scale)

    # The standardized problem

    @lazy
    def cross(self) -> Floats:
        """`[Z y]' [Z y]`. Its blocks are `gram`, `xy` and `yy`."""
        moments, scale = self.moments, self.scale / np.sqrt(self.weight)
        cross = moments.cross * scale
        cross *= scale[:, None]
        if not self.intercept:
            mean = moments.mean * self.scale
            cross += np.outer(mean, mean)
        return cross

    @property
    def gram(self) -> Floats:
        """`Z'Z`: a view that must not be written to."""
        return self.cross[: self.p, : self.p]

    @lazy
    def xy(self) -> Floats:
        """`Z'y` for the first response, without the Gram matrix."""
        margins, p = self.margins, self.p
        products = margins.products / margins.weight
        if not self.intercept:
            products = products + margins.mean[:p] * margins.mean[p]
        return products * self.scale[:p] * self.scale[p]

    @property
    def yy(self) -> float:
        """`y'y` for the first response: one, or zero if it is constant."""
        return float(self.norm[self.p] > 0)

    @lazy
    def tss(self) -> Floats:
        """For each response, the RSS in original units that a standardized RSS of one means."""
        return self.weight * self.norm[self.p :] ** 2

    @lazy
    def y(self) -> Floats:
        """The standardized responses, rows by responses."""
        rows, p = self.rows, self.p
        return (rows.response - self.centre[p:]) * self.scale[p:] * rows.roots[:, None]

    def columns(self, columns: Integers | None = None) -> Floats:
        """A dense copy of some or all columns of Z, in either memory order."""
        columns = np.arange(self.p) if columns is None else columns
        require_memory(
            self.n * len(columns),
            f"A dense copy of {self.n:,} rows and {len(columns):,} columns",
            "Use the lasso, the elastic net or forward selection, which make no such copy.",
        )
        return self.rows.gather(columns, self.centre[columns], self.scale[columns], self.rows.roots)

    def transposed(self, columns: Integers) -> tuple[Any, Floats]:
        """`(B, means)` with `Z[:, columns].T = B - outer(means, roots)`; B is sparse if X is."""
        return self.rows.transposed(columns, self.centre[columns], self.scale[columns])

    @lazy
    def _all_transposed(self) -> tuple[Any, Floats]:
        return self.transposed(np.arange(self.p))

    def multiply(self, values: Floats) -> Floats:
        """`values @ Z.T`. This and `correlate` keep one standardized copy of the data."""
        block, means = self._all_transposed
        return values @ block - np.outer(values @ means, self.rows.roots)

    def fitted(self, values: Floats) -> Floats:
        """`values @ Z.T`, block by block, with no copy of the data."""
        columns, rows = np.arange(self.p), self.rows
        centre, scale = self.centre[: self.p], self.scale[: self.p]
        parts = [
            values @ block.gather(columns, centre, scale, rows.roots[span]).T
            for span, block in rows.blocks(self.p, least=128)
        ]
        return np.hstack(parts)

    def correlate(self, vectors: Floats) -> Floats:
        """`vectors @ Z`."""
        block, means = self._all_transposed
        return (block @ vectors.T).T - np.outer(vectors @ self.rows.roots, means)

    def screen(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Nearly `vectors @ Z`, cheaply, and a bound on each column's error per unit of length.

        The vectors must be combinations of y and of columns of Z.
        """
        return self.rows.screen(vectors, self.centre[: self.p], self.scale[: self.p], self.jobs)

    @lazy
    def root(self) -> roots.Root:
        """A triangular stand-in for the rows, as accurate as QR, with aliased columns found."""
        return self._cholesky_root or (
            self._rough_root
            if self.source is None
            else roots.from_triangle(self._standard_triangle(), self.p, self.noise)
        )

    @lazy
    def _cholesky_root(self) -> roots.Root | None:
        return roots.from_safe_gram(self.cross, self.p) if self.tall else None

    @lazy
    def _rough_root(self) -> roots.Root:
        return self._cholesky_root or roots.from_any_gram(self.cross, self.p)

    @lazy
    def triangle(self) -> Floats:
        """R from the QR of the centred, weighted predictors and responses, in original units."""
        if not self.pieces:
            origin = self.margins.mean
            blocks = (
                np.column_stack([np.sqrt(some.weights), some.joined(origin)])
                for _, some in self.rows.blocks(self.p, 8 * self.p)
            )
            return roots.centred_triangle(blocks)
        parts = [piece.moments for piece in self.pieces]
        weights = np.array([part.weight for part in parts])
        _, spread = spread_of_means(parts, self.moments.origin, weights)
        return roots.stack([spread, *(piece.triangle for piece in self.pieces)])

    def _standard_triangle(self) -> Floats:
        triangle = self.triangle / np.sqrt(self.weight)
        if not self.intercept:
            triangle = roots.stack([self.margins.mean[None], triangle])
        return triangle * self.scale

    # Judging and reporting solutions

    @lazy
    def full_model(self) -> roots.Root | None:
        """A root good enough for the full model's rank and RSS; None if that model is too big."""
        if not self.tall:
            return None
        worth_a_pass = "root" in vars(self) or self.n * self.p**2 < 1e9
        return self.root if worth_a_pass else self._rough_root

    @lazy
    def criteria(self) -> Criteria:
        tss, full = self.tss, self.full_model if self.family is GAUSSIAN else None
        floor = max(float(tss @ np.maximum(self.noise[self.p :], 1e-12) ** 2), 1e-300)
        candidates = int(np.count_nonzero(self.norm[: self.p]))
        criteria = Criteria(self.n, candidates, self.intercept, float(tss.sum()), floor)
        if self.family is not GAUSSIAN:
            rows = self.rows
            null = self.family.null_deviance(
                rows.response[:, 0], rows.weights, rows.offset, self.intercept
            )
            saturated = self.family.saturated(rows.response[:, 0], rows.weights)
            return replace(criteria, tss=null, floor=0.0, saturated=saturated)
        if full is None or (freedom := self.n - full.rank - self.intercept) <= 0:
            return criteria
        return replace(criteria, variance=max(float(tss @ full.rss), floor) / freedom)

    def to_path(
        self,
        grid: Grid,
        values: Floats,
        rss: Floats,
        freedom: Any,
        support: Integers | None = None,
        **more: Any,
    ) -> Path:
        """The path for standardized solutions.

        `values` is points by responses by `support` (sorted; all columns by default), and `rss`
        is points by responses. With one response, that axis may be left out.
        """
        p = self.p
        support = np.arange(p) if support is None else support
        shape = (len(values), len(self.norm) - p)
        values = values.reshape(*shape, len(support)) * (self.norm[p:, None] * self.scale[support])
        return Path(
            p,
            support,
            values,
            self.centre[p:] - values @ self.centre[support],
            grid,
            np.maximum(rss, 0).reshape(shape) @ self.tss,
            np.asarray(freedom, dtype=float),
            sparse=self.sparse,
            through=(self.moments.origin, self.moments.shift)
            if self.tall and self.intercept
            else None,
            **more,
        )

    def to_likelihood_path(
        self,
        grid: Grid,
        support: Integers,
        values: Floats,
        intercepts: Any,
        deviances: Floats,
        freedom: Any,
        **more: Any,
    ) -> Path:
        """The same for a likelihood, whose response is not standardized and has its intercept."""
        values = values * self.scale[support]
        at_zero = np.asarray(intercepts) - values @ self.centre[support]
        return Path(
            self.p,
            support,
            values[:, None],
            at_zero[:, None],
            grid,
            deviances,
            np.asarray(freedom, dtype=float),
            sparse=self.sparse,
            **more,
        )
