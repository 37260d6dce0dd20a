"""The penalty on standardized coefficients b, per unit of `lam`:

sum over blocks of l1 |b| + l2 |b|^2 / 2,    with lower <= b <= upper
"""

from dataclasses import dataclass

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.kernels.active_set import L1, L2, LOWER, UPPER
from parsimon.kernels.duality import duality_gaps
from parsimon.lazy import lazy


@dataclass(frozen=True, eq=False)
class Penalty:
    """`table` has the rows l1, l2, lower and upper. Limits of zero shut a column out.

    `block_of` numbers each column's block, whose columns are adjacent; None means one each.
    """

    table: Floats
    block_of: Integers | None = None

    @property
    def l1(self) -> Floats:
        return self.table[L1]

    @property
    def l2(self) -> Floats:
        return self.table[L2]

    @lazy
    def blocks(self) -> Integers:
        """Where each block starts, and the last ends."""
        if self.block_of is None:
            return np.arange(len(self.l1) + 1)
        return np.append(np.flatnonzero(np.diff(self.block_of, prepend=-2)), len(self.l1))

    @lazy
    def one_sided(self) -> bool:
        return bool(((self.table[LOWER] == 0) != (self.table[UPPER] == 0)).any())

    @lazy
    def limited(self) -> bool:
        limits = self.table[LOWER:]
        return self.one_sided or bool((np.isfinite(limits) & (limits != 0)).any())

    @lazy
    def usable(self) -> Mask:
        return self.table[LOWER] < self.table[UPPER]

    @lazy
    def inverse_l1(self) -> Floats:
        """Zero for columns that never wait to enter: unpenalized ones, and those shut out."""
        return np.divide(self.usable, self.l1, out=np.zeros_like(self.l1), where=self.l1 > 0)

    def take(self, columns: Integers, leading: int = 0) -> "Penalty":
        """The penalty on some columns, after `leading` free ones."""
        table = np.empty((4, leading + len(columns)))
        table[:, :leading] = [[0.0], [0.0], [-np.inf], [np.inf]]
        table[:, leading:] = self.table[:, columns]
        if self.block_of is None:
            return Penalty(table)
        return Penalty(table, np.append(np.full(leading, -1), self.block_of[columns]))

    def scaled(self, l1: float, l2: float) -> "Penalty":
        return Penalty(self.table * np.array([[l1], [l2], [1], [1]]), self.block_of)

    def whole_blocks(self, columns: Integers) -> Integers:
        if self.block_of is None:
            return columns
        return np.flatnonzero(np.isin(self.block_of, self.block_of[columns]))

    def lengths(self, vectors: Floats) -> Floats:
        """The length of each entry's block, along the last axis."""
        if self.block_of is None:
            return np.abs(vectors)
        return np.sqrt(self._by_block(vectors**2))

    def _by_block(self, values: Floats) -> Floats:
        totals = np.add.reduceat(values, self.blocks[:-1], axis=-1)
        return np.repeat(totals, np.diff(self.blocks), axis=-1)

    def entry(self, gradients: Floats, error: Floats | None = None) -> Floats:
        """The `lam` below which each zero column enters; at most, given the gradient's error.

        A batch of gradients is large, and is overwritten.
        """
        if self.one_sided:
            gradients = np.clip(
                gradients, *np.where(self.table[LOWER:] == 0, 0, [[-np.inf], [np.inf]])
            )
        entry = np.abs(gradients, out=gradients if gradients.ndim > 1 else None)
        if error is not None:
            entry += error
        if self.block_of is not None:
            entry = self.lengths(entry)
        entry *= self.inverse_l1
        return entry

    def value(self, coefs: Floats) -> Floats:
        starts = self.blocks[:-1]
        return self.lengths(coefs)[..., starts] @ self.l1[starts] + coefs**2 @ self.l2 / 2

    def duality_gap(self, lams: Floats, coefs: Floats, gradients: Floats, rss: Floats) -> Floats:
        """Primal less dual objective at each point."""
        gaps, gradients = np.empty(len(lams)), np.ascontiguousarray(gradients)
        duality_gaps(self.table, self.blocks, lams, coefs, gradients, rss, gaps)
        return gaps
