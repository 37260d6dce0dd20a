"""Ridge regression in closed form: one decomposition serves every penalty.

Leave-one-out residuals are `e / (1 - h)`, for residual e and leverage h. That is exact when the
columns keep the scales of the whole data.
"""

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.families import GAUSSIAN
from parsimon.methods.penalized.penalty import Penalty
from parsimon.methods.penalized.solution import Solution
from parsimon.problem import Problem
from parsimon.problem.least_squares import least_squares
from parsimon.problem.rows import block_count
from parsimon.problem.spectrum import spectrum, stand_in
from parsimon.run import Run
from parsimon.selection.validation import KEPT_RESIDUALS
from parsimon.threads import parallel_map, spans


def has_closed_form(problem: Problem) -> bool:
    """Large sparse data is left to the iterative solver, since a decomposition would fill it in."""
    small = problem.tall or not problem.sparse or problem.n * problem.p <= 2_000_000
    return problem.family is GAUSSIAN and small


def rests_on_one_row(problem: Problem, free: Integers) -> bool:
    """Whether unpenalized columns fit some row exactly, so that its `e / (1 - h)` is 0 / 0."""
    if not len(free):
        return False
    fit = least_squares(problem, free)
    columns, inverse = fit.columns, np.linalg.inv(fit.triangle)
    for span, rows in problem.rows.blocks(len(free)):
        roots = problem.rows.roots[span]
        basis = (
            rows.gather(columns, problem.centre[columns], problem.scale[columns], roots) @ inverse
        )
        if (np.sum(basis**2, axis=1) + problem.intercept * roots**2).max() > 1 - 1e-8:
            return True
    return False


class RidgeSolver:
    """Columns are stretched so that all have one penalty, and unpenalized ones projected out."""

    def __init__(self, problem: Problem, penalty: Penalty, relative: Floats | None = None) -> None:
        """`relative` multiplies the penalty for each response."""
        self.problem, self.penalty = problem, penalty
        self.relative = np.ones(1) if relative is None else relative
        shrunk = penalty.usable & (penalty.l2 > 0)
        self.unit = float(penalty.l2[shrunk].max()) if shrunk.any() else 1.0
        ratios = np.divide(self.unit, penalty.l2, out=np.zeros(problem.p), where=shrunk)
        self.stretch, self.free_basis = np.sqrt(ratios), None
        self.free = np.flatnonzero(penalty.usable & ~shrunk)
        if len(self.free):
            self.free = least_squares(problem, self.free).columns
            matrix, y = stand_in(problem)
            self.free_basis, triangle = np.linalg.qr(matrix[:, self.free])
            self.free_inverse = np.linalg.inv(triangle)
            self.on_free = self.free_inverse @ (self.free_basis.T @ matrix)
            self.y_on_free = self.free_inverse @ (self.free_basis.T @ y)
        self.spectrum = spectrum(problem, self.stretch, self.free_basis)

    def default_grid(self) -> Floats:
        """From where the fit is all but null to where it is all but unpenalized."""
        values = self.spectrum.values
        if len(values) == 0:
            return np.ones(1)
        high, low = np.log10(values[0]) + 2, np.log10(max(values[-1], 1e-18 * values[0])) - 2
        middle = np.linspace(high, low, max(92, int(10 * (high - low))))
        tail = np.array([0.5, 1, 2, 4])
        return 10 ** np.concatenate([high + tail[::-1], middle, low - tail]) / self.unit

    def _ridges(self, lams: Floats) -> Floats:
        """What is added to the eigenvalues: points by responses (or one for all) by one."""
        return np.outer(lams, self.unit * self.relative)[:, :, None]

    def solve(self, lams: Floats, run: Run) -> Solution:
        found, ridges = self.spectrum, self._ridges(lams)
        kept, lost = found.values / (found.values + ridges), ridges / (found.values + ridges)
        amounts = kept * (found.projections.T / np.sqrt(found.values))
        points, responses, rank = amounts.shape
        values = found.combine(amounts.reshape(points * responses, rank))
        values *= self.stretch
        values = values.reshape(points, responses, self.problem.p)
        if self.free_basis is not None:
            values[:, :, self.free] = self.y_on_free.T - values @ self.on_free.T
        rss = np.maximum(found.rest, 0) + np.sum((lost * found.projections.T) ** 2, axis=2)
        measures = {} if run.in_fold else {"gap": self._gap(ridges, values, amounts)}
        df = kept.sum(axis=2).mean(axis=1) + len(self.free)
        return Solution(np.arange(self.problem.p), values, np.zeros(points), rss, df, measures)

    def _gap(self, ridges: Floats, values: Floats, amounts: Floats) -> Floats:
        """The squared gradient over the curvature, as a share of the null objective of one half."""
        problem, found, p = self.problem, self.spectrum, self.problem.p
        flat = values.reshape(len(values) * values.shape[1], p)
        if found.left is None:
            root = problem.full_model  # Cross-products would drown a weak direction's gradient.
            assert root is not None
            residuals = root.y.T - (flat @ root.x.T).reshape(*values.shape[:2], -1)
            gradients = (residuals.reshape(len(flat), -1) @ root.x).reshape(values.shape)
            excess = (gradients - ridges / self.unit * self.penalty.l2 * values) * self.stretch
            excess = (excess.reshape(flat.shape) @ found.basis.T).reshape(amounts.shape)
        else:
            if found.products is None:
                fitted = problem.fitted(flat)
            else:  # The coefficients are a mix of the rows, so their fit takes no pass.
                fitted = amounts.reshape(len(flat), -1) @ found.mixing @ found.products
            left_over = found.projections.T - (fitted @ found.left).reshape(amounts.shape)
            excess = left_over * np.sqrt(found.values) - ridges * amounts
        return np.sum(excess**2 / (found.values + ridges), axis=2).max(axis=1)

    def leave_one_out(self, lams: Floats, run: Run) -> tuple[Floats, Floats]:
        """Each point's mean squared error, and a sample of residuals (points, responses, rows)."""
        problem, found, p = self.problem, self.spectrum, self.problem.p
        ridges, rank = self._ridges(lams), len(found.values)
        lost = ridges / (found.values + ridges)
        pulled = (lost * found.projections.T).reshape(len(lams) * len(found.rest), rank).T
        lost = lost.reshape(len(lams) * len(self.relative), rank).T
        to_left = None if found.left is not None else self.to_left()
        stride = -(-problem.n // KEPT_RESIDUALS)

        def errors(span: slice) -> tuple[Floats, Floats]:
            run.report("Leaving out each row")
            rows, roots = problem.rows.take(span), problem.rows.roots[span]
            if to_left is None:
                assert found.left is not None
                free = [] if self.free_basis is None else [self.free_basis[span]]
                left = np.hstack([found.left[span], *free])
            else:
                standard = rows.gather(np.arange(p), problem.centre[:p], problem.scale[:p], roots)
                left = standard @ to_left
            # What no penalty changes is kept apart, since it is exactly zero for wide data.
            residual, slack = self._unreachable(left, problem.y[span], roots)
            left, shape = left[:, :rank], (len(left), len(lams), -1)
            residuals = (left @ pulled).reshape(shape) + residual[:, None]
            slack = np.square(left, out=left) @ lost + slack[:, None]
            residuals /= np.maximum(slack, 1e-100).reshape(shape)
            return np.einsum("ijk,ijk->jk", residuals, residuals), residuals[::stride].copy()

        count = block_count(problem.n, p, 1024)
        blocks = spans(problem.n, count if count < run.jobs else count + -count % run.jobs)
        totals, samples = zip(*parallel_map(errors, blocks, run.jobs), strict=True)
        loss = (np.sum(totals, axis=0) * problem.norm[p:] ** 2).mean(axis=1)
        sample = np.concatenate(samples).transpose(1, 2, 0) * np.sqrt(problem.tss)[:, None]
        # An unpenalized fit that passes through every row has no leave-one-out shortcut.
        return np.where((lams == 0) & self._saturated, np.inf, loss), sample

    @property
    def _saturated(self) -> bool:
        return len(self.spectrum.values) + len(self.free) + self.problem.intercept >= self.problem.n

    def _unreachable(self, left: Floats, y: Floats, roots: Floats) -> tuple[Floats, Floats]:
        """The residual, and one less the leverage, of the fit with no penalty."""
        if self._saturated:
            return np.zeros_like(y), np.zeros(len(y))
        projections = self.spectrum.projections
        if self.free_basis is not None:
            projections = np.vstack(
                [projections, np.linalg.solve(self.free_inverse, self.y_on_free)]
            )
        slack = 1 - self.problem.intercept * roots**2 - np.einsum("ij,ij->i", left, left)
        alone = slack < 1e-12
        return np.where(alone[:, None], 0.0, y - left @ projections), np.where(alone, 0.0, slack)

    def to_left(self) -> Floats:
        """The map from a standardized row to its row of U, then of the free columns' basis."""
        found = self.spectrum
        right = found.basis if found.mixing is None else found.mixing @ found.basis
        mapping = (right / np.sqrt(found.values)[:, None] * self.stretch).T
        if self.free_basis is None:
            return mapping
        mapping[self.free] = -self.on_free @ mapping
        free = np.zeros((self.problem.p, len(self.free)))
        free[self.free] = self.free_inverse
        return np.hstack([mapping, free])
