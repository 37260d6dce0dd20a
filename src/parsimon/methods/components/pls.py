"""Partial least squares: each direction has the most covariance with Y of any in what is left of X.

Wold's algorithm in the form of Dayal and MacGregor (1997), which never deflates X, with the
reorthogonalization that Bjorck and Indahl (2017) show to be needed. It runs on the smaller of X'X
and XX' while the components stay well above rounding, and otherwise on the rows or their R factor.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from parsimon.arrays import Floats
from parsimon.criteria import CRITERIA
from parsimon.methods.components.base import ComponentMethod
from parsimon.methods.components.components import Components
from parsimon.methods.components.freedom import DeferredFreedom, KnownFreedom, degrees_of_freedom
from parsimon.methods.components.recurrence import Product, from_gram, from_rows
from parsimon.problem import Problem
from parsimon.problem.roots import SAFE_EIGENVALUE, stack
from parsimon.problem.spectrum import column_blur, spectrum, stand_in
from parsimon.run import Run

ROWS_PER_COMPONENT = 40
"""With fewer rows than this for each component, XX' costs less than the passes that it saves."""

CHEAP_SPECTRUM = 1e9
"""The n * n * p up to which degrees of freedom that cannot be deferred are found unasked."""


@dataclass(eq=False, repr=False, kw_only=True)
class PLSMethod(ComponentMethod):
    name = "pls"
    title = "Partial least squares"

    def takes_sparse(self) -> bool:
        return True

    def first_count(self, problem: Problem) -> int:
        return 30

    def freedom(self, found: Components) -> Floats:
        return super().freedom(found) * (np.nan if found.exact_freedom is None else 1)

    def extract(self, problem: Problem, stretch: Floats, count: int, run: Run) -> Components:
        norms, by_criterion = problem.norm[problem.p :], self.select in CRITERIA
        judged = by_criterion or not run.in_fold
        task = _Task(problem, stretch, norms / (norms.max() or 1), count, judged)
        if problem.tall:
            return task.on_tall()
        if problem.sparse:
            return task.on_products(
                lambda values: problem.multiply(values * stretch),
                lambda vectors: problem.correlate(vectors) * stretch,
                problem.y,
            )
        found = task.on_wide()
        affordable = by_criterion or problem.n**2 * problem.p < CHEAP_SPECTRUM
        if task.needs_freedom and found.exact_freedom is None and affordable:
            whole = spectrum(problem, stretch)
            values = degrees_of_freedom(whole.values, whole.projections, len(found))
            found.exact_freedom = KnownFreedom(values)
        return found


@dataclass(frozen=True, eq=False)
class _Task:
    """The components to find. If `judged`, more than their coefficients will be read."""

    problem: Problem
    stretch: Floats
    importance: Floats
    count: int
    judged: bool

    @property
    def needs_freedom(self) -> bool:
        return self.judged and len(self.importance) == 1

    def on_tall(self) -> Components:
        problem, found = self.problem, self._on_moments()
        if found is None or (self.judged and (found.rest < SAFE_EIGENVALUE).any()):
            found = self._on_matrix(*self._processed())
        if self.needs_freedom:
            assert problem.full_model is not None
            found.exact_freedom = DeferredFreedom(
                problem.full_model.matrix, self.stretch, problem.noise[: problem.p], len(found)
            )
        return found

    def on_wide(self) -> Components:
        matrix, y = self._processed()
        found = None
        if len(matrix) < ROWS_PER_COMPONENT * self.count:
            found = self._on_row_products(matrix, y)
        return self._on_matrix(matrix, y) if found is None else found

    def on_products(self, multiply: Product, correlate: Product, y: Floats) -> Components:
        stretch = self.stretch
        blur = column_blur(stretch, self.problem.noise[: len(stretch)])
        return from_rows(multiply, correlate, y, self.importance, stretch, blur, self.count)[0]

    def _processed(self) -> tuple[Floats, Floats]:
        matrix, y = stand_in(self.problem)
        if not np.isin(self.stretch, (0, 1)).all():  # A column with no stretch is already zero.
            matrix *= self.stretch
        return matrix, y

    def _on_matrix(self, matrix: Floats, y: Floats) -> Components:
        return self.on_products(lambda values: values @ matrix.T, lambda rows: rows @ matrix, y)

    def _on_moments(self) -> Components | None:
        problem, p = self.problem, self.problem.p
        if problem.intercept:  # The kernel scales as it goes, which saves a p x p copy.
            cross, scale = problem.moments.cross, problem.scale / np.sqrt(problem.weight)
        else:
            cross, scale = problem.cross, np.ones(len(problem.scale))
        factors = scale[:p] * self.stretch
        pull = cross[p:, :p] * factors * scale[p:, None]
        return from_gram(cross, factors, pull, self.importance, self.stretch, self.count)

    def _on_row_products(self, matrix: Floats, y: Floats) -> Components | None:
        """With `A A' = L L'`, A is L with its rows rotated, so solve for L and rotate back."""
        products, roots = matrix @ matrix.T, self.problem.rows.roots
        typical = products.trace() / len(products)
        if self.problem.intercept:
            # As if by one more column, orthogonal to all else, to undo the loss of rank.
            products += np.outer(typical * roots, roots)
        try:
            lower = np.linalg.cholesky(products)
        except np.linalg.LinAlgError:
            return None
        # Left in, that column would grow from rounding error into a component of its own.
        centred = lower - self.problem.intercept * np.outer(roots, roots @ lower)
        gram, ones = centred.T @ centred, np.ones(len(lower))
        sizes = np.sqrt(gram.diagonal() + typical)
        found = from_gram(gram, ones, y.T @ centred, self.importance, sizes, self.count)
        if found is None:
            return None

        def rotated(vectors: Floats) -> Floats:
            return blas.dtrsm(1.0, lower.T, vectors.T).T @ matrix

        if self.judged:
            residuals = y - centred @ (found.rotations.T @ found.gains)
            found.rest = np.sum(residuals**2, axis=0)
            found.directions, found.loadings = rotated(found.directions), rotated(found.loadings)
        found.rotations = rotated(found.rotations)
        if self.needs_freedom:
            triangle = stack([np.hstack([centred / sizes, y])])
            found.exact_freedom = DeferredFreedom(triangle, sizes, 0 * ones, len(found))
        return found
