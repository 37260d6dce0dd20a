"""The rows of a sparse matrix. Centring is implicit, so the matrix stays sparse."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from parsimon.arrays import Floats, Integers, Mask
from parsimon.lazy import lazy
from parsimon.problem.moments import Moments
from parsimon.problem.rows import Rows


class SparseRows(Rows):
    """`matrix` is held by rows, which makes folds cheap; a set of rows is then held by columns."""

    sparse = True
    column_major = True

    @classmethod
    def _held(cls, matrix: Any) -> Any:
        return sparse.csr_array(matrix, dtype=np.float64)

    def densified(self) -> Rows:
        return Rows.of(self._by_row.toarray(), self.response, self.weights, self.offset)

    @property
    def _by_row(self) -> Any:
        whole = np.array_equal(self.index, np.arange(self.matrix.shape[0]))
        return self.matrix if whole else self.matrix[self.index]

    @lazy
    def _by_column(self) -> Any:
        """The transpose, so that a row of it is a column of the data."""
        return sparse.csr_array(self._by_row.T)

    def _fill(
        self, columns: Integers, centre: Floats, scale: Floats, roots: Floats, out: Floats
    ) -> None:
        dense = self._by_column[columns].toarray()
        dense -= centre[:, None]
        dense *= scale[:, None]
        np.multiply(dense, roots, out=out.T[: len(columns)])

    def multiply(self, columns: Integers, values: Floats) -> Floats:
        return np.ascontiguousarray((self._by_column[columns].T @ values.T).T)

    def transposed(self, columns: Integers, centre: Floats, scale: Floats) -> tuple[Any, Floats]:
        # A mean above the deviation needs a mostly filled column, so centring it costs little,
        # and leaving it to be cancelled later would cost digits.
        filled = np.abs(centre) * scale > 1
        block = self._centred(columns, centre, filled)
        block.data *= self.roots[block.indices]
        block.data *= np.repeat(scale, np.diff(block.indptr))
        return block, np.where(filled, 0.0, centre * scale)

    def _centred(self, columns: Integers, centre: Floats, filled: Mask) -> Any:
        block = self._by_column[columns]
        if filled.any():
            centres = sparse.csr_array(np.where(filled, centre, 0.0)[:, None])
            block = block - centres @ sparse.csr_array(np.ones((1, len(self))))
        return block

    def screen(
        self, vectors: Floats, centre: Floats, scale: Floats, jobs: int = 1
    ) -> tuple[Floats, Floats]:
        products = (self._by_column @ (vectors * self.roots).T).T * scale
        return products, 1e-14 * (1 + np.abs(centre) * scale)

    def _three_rows(self, picks: list[int]) -> Floats:
        return self.matrix[self.index[picks]].toarray()

    def _column_sums(self, origin: Floats, pull: Floats, jobs: int) -> Floats:
        held, weights = self._by_column, self.weights
        counts = np.diff(held.indptr)

        def with_values(values: Floats) -> Any:
            return sparse.csr_array((values, held.indices, held.indptr), shape=held.shape)

        present = with_values(np.ones(held.nnz))
        absent = np.where(counts == len(self), 0.0, weights.sum() - present @ weights)
        absent_pull = np.where(counts == len(self), 0.0, pull.sum() - present @ pull)
        shifted = with_values(held.data - np.repeat(origin, counts))
        sums, products = shifted @ weights - absent * origin, shifted @ pull - absent_pull * origin
        shifted.data **= 2
        return np.array([sums, shifted @ weights + absent * origin**2, products])

    def _moments_about(
        self, pieces: Sequence[Integers], origin: Floats, jobs: int
    ) -> list[Moments]:
        return [self.take(piece)._own_moments(origin) for piece in pieces]

    def _own_moments(self, origin: Floats) -> Moments:
        p = self.width
        filled = (self._by_column != 0) @ self.weights > self.weights.sum() / 2
        origin = np.concatenate([np.where(filled, origin[:p], 0.0), origin[p:]])
        block = self._centred(np.arange(p), origin[:p], filled)
        rest = np.vstack([(self.response - origin[p:]).T, np.ones(len(self))])
        block = sparse.vstack([block, sparse.csr_array(rest)], format="csr")
        block.data *= np.sqrt(self.weights)[block.indices]
        sums, weight = (block @ block.T).toarray(), float(self.weights.sum())
        return Moments.from_sums(len(self), weight, origin, sums[-1, :-1], sums[:-1, :-1].copy())
