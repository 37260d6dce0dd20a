"""The group elastic net as a problem in the groups' lengths, for where descent stalls.

A length is `min over s of (|b|^2 / s + s) / 2`, so for given s the fit is a ridge regression (Bach,
2008). Its objective is smooth and convex in s, and each Newton step on s is a non-negative lasso.
The active set solves that exactly, however alike the groups are.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from parsimon.arrays import Floats, Integers
from parsimon.methods.penalized.engines import ActiveSet
from parsimon.methods.penalized.penalty import Penalty
from parsimon.run import Run

MOST_STEPS, MOST_ENTERING, PATIENCE = 100, 30, 3


class _Fit(NamedTuple):
    """The ridge regression for some `lengths`, and the Cholesky factor on its `columns`."""

    lengths: Floats
    objective: float
    coef: Floats
    columns: Integers
    factor: Floats


@dataclass(eq=False)
class LengthSolver:
    """`matrix` is a Gram matrix with `target` for Z'y, or dense columns as rows with y itself."""

    matrix: Floats
    is_gram: bool
    target: Floats
    penalty: Penalty
    lam: float
    run: Run

    def __post_init__(self) -> None:
        self.starts, self.widths = self.penalty.blocks[:-1], np.diff(self.penalty.blocks)
        self.price, self.ridge = self.lam * self.penalty.table[:2, self.starts]
        self.xy = self.target if self.is_gram else self.matrix @ self.target
        usable = self.penalty.usable[self.starts]
        self.free, self.priced = usable & (self.price == 0), usable & (self.price > 0)

    def solve(self, start: Floats, gap: float) -> Floats:
        fit = self._fit(self.penalty.lengths(start)[self.starts] * self.priced)
        lowest, least, idle = np.inf, np.inf, 0
        for _ in range(MOST_STEPS):
            self.run.report(f"Solving at lam={self.lam:.3g}, {len(fit.columns):,} columns in")
            fitted = fit.coef @ self.matrix
            gradient = self.xy - (fitted if self.is_gram else self.matrix @ fitted)
            over = self.penalty.lengths(gradient)[self.starts] - self.ridge * fit.lengths
            over = (over - self.price) * self.penalty.inverse_l1[self.starts] / self.lam
            worst = np.where(fit.lengths > 0, np.abs(over), over).max()
            # Where neither falls any more, rounding has the last word.
            idle += worst > least / 2 and fit.objective > lowest - 1e-3 * gap
            lowest, least = min(lowest, fit.objective), min(least, worst)
            if 2 * worst * (self.price @ fit.lengths + 1e-4) <= gap or idle > PATIENCE:
                break
            entering = np.argsort(-over)[: min(MOST_ENTERING, np.count_nonzero(over > 0))]
            blocks = np.union1d(np.flatnonzero(fit.lengths), entering)
            fit = self._searched(fit, self._newton_step(fit, gradient, blocks))
        return fit.coef

    def _gram(self, rows: Integers, columns: Integers) -> Floats:
        if self.is_gram:
            return self.matrix[rows[:, None], columns]
        return self.matrix[rows] @ self.matrix[columns].T

    def _fit(self, lengths: Floats) -> _Fit:
        inside = self.free | (lengths > 0)
        columns, coef = np.flatnonzero(inside.repeat(self.widths)), np.zeros(len(self.xy))
        ridges = self.price[inside] / np.maximum(lengths[inside], 1e-100) + self.ridge[inside]
        factor = self._gram(columns, columns)
        factor.flat[:: len(columns) + 1] += ridges.repeat(self.widths[inside]) + 1e-15
        if len(columns):
            factor, coef[columns], failed = lapack.dposv(factor, self.xy[columns])
            if failed:
                return _Fit(lengths, np.inf, coef, columns, factor)
        return _Fit(lengths, (self.price @ lengths - self.xy @ coef) / 2, coef, columns, factor)

    def _newton_step(self, fit: _Fit, gradient: Floats, blocks: Integers) -> Floats:
        widths, lengths, price = self.widths[blocks], fit.lengths[blocks], self.price[blocks]
        columns = np.flatnonzero(np.isin(np.arange(len(self.starts)), blocks).repeat(self.widths))
        starts, whole = np.cumsum(widths) - widths, price + self.ridge[blocks] * lengths
        # How fast each column's inverse ridge grows with its length, times its gradient.
        pulls = gradient[columns] * (price / whole**2).repeat(widths)
        gains = np.add.reduceat(pulls * gradient[columns], starts)

        def products(rows: Integers) -> Floats:
            return np.add.reduceat(self._gram(rows, columns) * pulls, starts, axis=1)

        hessian = np.add.reduceat(pulls[:, None] * products(columns), starts)
        diagonal = 1e-13 * hessian.diagonal() + gains * self.ridge[blocks] / whole
        if len(fit.columns):
            half = lapack.dtrtrs(fit.factor, products(fit.columns), trans=1)[0]
            hessian -= half.T @ half
        hessian.flat[:: len(blocks) + 1] = np.abs(hessian.diagonal()) + diagonal + 1e-100
        unit, xy = np.sqrt(hessian.diagonal()), hessian @ lengths + gains / 2
        table = np.zeros((4, len(blocks)))
        table[0], table[3] = price / 2 / unit, np.inf
        (found,) = ActiveSet(self.run).solve(
            hessian / unit / unit[:, None], (xy / unit)[None], Penalty(table), np.ones(1), None
        )
        step = np.zeros(len(self.starts))
        step[blocks] = found / unit - lengths
        return step

    def _searched(self, fit: _Fit, step: Floats) -> _Fit:
        for _ in range(30):
            trial = self._fit(np.maximum(fit.lengths + step, 0))
            if trial.objective <= fit.objective + 1e-12 * abs(fit.objective):
                return trial
            step = step / 2
        return fit
