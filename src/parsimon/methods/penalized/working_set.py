"""Penalized least squares on the columns that have a chance of being in the model."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from parsimon.arrays import Floats, Integers, Mask, require_memory, reserved
from parsimon.families import GAUSSIAN
from parsimon.methods.penalized.descent import Descent
from parsimon.methods.penalized.engines import ActiveSet
from parsimon.methods.penalized.penalty import Penalty
from parsimon.problem import Problem
from parsimon.run import Run
from parsimon.threads import parallel_map, spans

IN_CACHE, LARGEST_GRAM = 100_000, 8000


def dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _most_for_gram(problem: Problem, penalty: Penalty) -> int:
    n = problem.n
    if penalty.block_of is not None:  # Descent reads each matrix once for a step.
        return max(2 * n, 200)
    return 600 if problem.sparse and n > 1000 else min(max(3 * n, 3000), LARGEST_GRAM)


class WorkingSet:
    """A growing set of columns, their Gram matrix while that pays, and a solver's state.

    For tall least squares it is `complete` from the start and holds no rows. Otherwise `columns`
    has a row for each column, led by one for the intercept, so that sparse ones need no centring.
    """

    def __init__(self, problem: Problem, penalty: Penalty, run: Run) -> None:
        self.problem, self.whole_penalty, self.run = problem, penalty, run
        self.complete = problem.tall and problem.family is GAUSSIAN
        self.leading = int(problem.intercept and not self.complete)
        self.null_objective, self.rounding = 0.5, 1e-13
        """A gradient below `rounding` counts as zero."""
        self.by_column = problem.sparse or not problem.tall or problem.n * problem.p < IN_CACHE
        """Whether the data is read a column at a time, or else by spans of rows."""
        self.roots: Floats | None = None
        """Further square-root weights on the rows, for a Newton step."""
        self.gram: Floats | None = np.ones((self.leading, self.leading))
        self.engine = self.new_engine()
        # A ridge part lets in more columns than there are rows, and then the rows are cheaper.
        self._most_active = max(1.5 * problem.n, 500)
        self._most_for_gram = _most_for_gram(problem, penalty)
        if self.complete:
            # The engines read only the leading block, so the whole of `cross` serves, uncopied.
            self.index, self.penalty, self.gram = np.arange(problem.p), penalty, problem.cross
            self.xy, self.means = problem.xy, np.zeros(problem.p)
            return
        self.index = np.zeros(0, np.int64)
        self.columns: Any = problem.rows.roots[None][: self.leading]
        self._room = self.columns
        self.means, self.xy = np.zeros(self.leading), np.zeros(self.leading)
        self.add(np.flatnonzero(penalty.usable & (penalty.l1 == 0)))

    def __len__(self) -> int:
        return self.leading + len(self.index)

    def add(self, new: Integers) -> None:
        old, problem = len(self), self.problem
        if len(new) > old:
            self.roots = None
        means = self._append_sparse(new) if problem.sparse else self._append_dense(new)
        self.index, self.means = np.append(self.index, new), np.append(self.means, means)
        self.penalty = self.whole_penalty.take(self.index, self.leading)
        if self.gram is None:
            return
        crowded = np.count_nonzero(self.engine.coef) > self._most_active
        if crowded or len(self) > self._most_for_gram:
            self.gram, self.engine = None, Descent(self.run, self.engine.coef)
        else:
            self._extend_gram(old)

    def _append_sparse(self, new: Integers) -> Floats:
        """Returns the means that are left in the columns."""
        from scipy import sparse

        block, means = self.problem.transposed(new)
        self.columns = sparse.vstack([sparse.csr_array(self.columns), block], format="csr")
        self.columns.sort_indices()  # Or SciPy may do so in place, under a running solver.
        return means

    def _append_dense(self, new: Integers) -> Floats:
        problem, rows, old, m = self.problem, self.problem.rows, len(self), len(self) + len(new)
        way_out = "Use a larger penalty, or a sparse matrix."
        require_memory(2 * problem.n * m, f"A copy of {m:,} columns", way_out)
        if not self.by_column:  # It stays in the order that it came in, to be read by spans.
            self._room = np.empty((m, problem.n), order="C" if rows.column_major else "F")
            self._room[:old] = self.columns
        elif m > len(self._room):
            self._room = reserved(self._spacious(m), problem.n)
            self._room[:old] = self.columns
        self.columns, centre, scale = self._room[:m], problem.centre[new], problem.scale[new]

        def fill(span: slice) -> Floats:
            some = rows if span == slice(None) else rows.take(span)
            self.columns[old:, span] = some.gather(new, centre, scale, rows.roots[span]).T
            return np.zeros(0)

        if len(new):
            self.summed(fill)
        return np.zeros(len(new))

    def _spacious(self, m: int) -> int:
        """Room for the columns that a whole path is likely to try."""
        return min(max(2 * m, min(5 * self.problem.n // 2 + 200, 3000)), self.problem.p + 1)

    def new_engine(self) -> ActiveSet | Descent:
        exact = self.gram is not None and self.whole_penalty.block_of is None
        return ActiveSet(self.run) if exact else Descent(self.run, np.zeros(0))

    def back_to_exact(self) -> bool:
        """Descent can stall on nearly equal columns. Returns whether the active set takes over."""
        stalled = isinstance(self.engine, Descent) and self.engine.stalled
        if not stalled or self.penalty.block_of is not None or len(self) > LARGEST_GRAM:
            return False
        self._most_for_gram = LARGEST_GRAM
        self.gram, self.xy, self._most_active = np.zeros((0, 0)), np.zeros(0), np.inf
        self._extend_gram(0)
        self.engine = self.new_engine()
        return True

    def _extend_gram(self, old: int) -> None:
        assert self.gram is not None
        m, new = len(self), self.columns[old:]
        if m > len(self.gram):
            room = min(self._spacious(m), self._most_for_gram)
            self.gram, kept = reserved(room, room), self.gram[:old, :old]
            self.gram[:old, :old] = kept
        if self.problem.family is GAUSSIAN:
            self.xy = np.append(self.xy, new @ self.problem.y[:, 0])
        elif self.roots is None:
            return  # It is about to be found afresh, with weights.
        cross = dense((new if self.roots is None else new * self.roots**2) @ self.columns.T)
        self.gram[old:m, :m], self.gram[:old, old:m] = cross, cross[:, :old].T

    def _weighted(self) -> Any:
        if self.roots is None:
            return self.columns
        weighted = self.columns * self.roots
        return weighted.tocsr() if self.problem.sparse else weighted

    def part(self, span: slice) -> Any:
        return self.columns if span == slice(None) else self.columns[:, span]

    def summed(self, of: Callable[[slice], Floats]) -> Floats:
        """Add up a result for each span of the rows. Spans stay in cache, and share threads."""
        n = self.problem.n
        count = min(n * (self.columns.shape[0] + 30) // 300_000, n // 1000)
        if self.problem.sparse or count < 4:
            return of(slice(None))
        cuts = spans(n, count)
        lanes = [cuts[lane] for lane in spans(count, min(self.run.jobs, count))]
        return reduce(
            add, parallel_map(lambda lane: reduce(add, map(of, lane)), lanes, self.run.jobs)
        )

    def reweight(self, roots: Floats) -> None:
        def products(span: slice) -> Floats:
            block = self.part(span) * roots[span]
            return dense(block @ block.T)

        self.roots = roots
        self.engine.matrix_changed()
        if self.gram is not None:
            self.gram[: len(self), : len(self)] = self.summed(products)

    def solve(self, lams: Floats, allowed: Mask | None = None) -> Floats:
        """The solution at each penalty; or, unpenalized, on each row of `allowed` columns."""
        targets = self.xy if self.gram is not None else self.problem.y[:, 0]
        coefs = self.minimize(targets[None], lams, allowed)
        return self.solve(lams, allowed) if self.back_to_exact() else coefs

    def unpenalized(self) -> Floats:
        """The fit of the columns that have no L1 penalty, as one row."""
        return self.solve(np.zeros(1), (self.penalty.l1 == 0)[None])

    def minimize(
        self, targets: Floats, lams: Floats, allowed: Mask | None, guesses: Floats | None = None
    ) -> Floats:
        m, is_gram = len(self), self.gram is not None
        if m == 0:
            return np.zeros((len(lams), 0))
        if isinstance(self.engine, ActiveSet):
            assert self.gram is not None
            return self.engine.solve(self.gram, targets, self.penalty, lams, allowed)
        matrix = self._weighted() if self.gram is None else self.gram[:m, :m]
        matrix = np.ascontiguousarray(matrix) if isinstance(matrix, np.ndarray) else matrix
        # A Newton step must leave most of the gap to the steps that follow it.
        unit = self.null_objective / (1 if self.problem.family is GAUSSIAN else 20)
        return self.engine.solve(
            matrix, is_gram, targets, self.penalty, lams, allowed, unit, guesses
        )

    def correlate(self, vectors: Floats, span: slice = slice(None)) -> Floats:
        return (self.part(span) @ vectors.T).T

    def pulls(self, coefs: Floats) -> Floats:
        """The vectors whose products with the columns are the gradients: here, residuals."""
        return self.problem.y[:, 0] - coefs @ self.columns

    def misfit(self, coefs: Floats) -> tuple[Floats, Floats]:
        """At each point, twice the loss and the gradient."""
        if self.complete:
            gradients = self.xy - coefs @ self.problem.gram
            return self.problem.yy - np.einsum("ij,ij->i", coefs, self.xy + gradients), gradients
        step = max(25, 1_000_000 // self.problem.n if self.by_column else len(coefs))
        parts = [  # Each point takes a vector as long as a span of the rows.
            self.summed(partial(self._misfit_of, coefs[start : start + step]))
            for start in range(0, max(len(coefs), 1), step)
        ]
        total = np.vstack(parts)
        return total[:, 0].copy(), total[:, 1:]

    def _misfit_of(self, coefs: Floats, span: slice) -> Floats:
        residuals = self.problem.y[span, 0] - coefs @ self.part(span)
        squares = np.einsum("ij,ij->i", residuals, residuals)
        return np.column_stack([squares, self.correlate(residuals, span)])
