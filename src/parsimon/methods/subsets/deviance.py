"""The state of a binomial or Poisson subset model, whose `rss` is its deviance.

All the moves of a step are fitted together. In a basis that is orthonormal in the current working
weights, the current Hessian is the identity, and it stays close to that of every neighbouring
model: an iteration for them all is two matrix products. The few fits that do not settle this way
are done by Newton's method.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.families import residuals
from parsimon.layout import Layout
from parsimon.methods.likelihood import design_of, fit_columns
from parsimon.methods.separation import finite_fit
from parsimon.methods.subsets.state import Fit, Moves, State, spread
from parsimon.methods.subsets.states import least_squares_state
from parsimon.path import Path
from parsimon.problem import Problem
from parsimon.problem.least_squares import least_squares
from parsimon.threads import checkpoint, parallel_map

BATCH_CELLS = 100_000
SETTLED = 1e-8
"""A fit is done when the next step would lower the deviance by less, for weights of one."""

Stepper = Callable[[Floats, Integers], Floats]
"""Turns the weighted residuals of some fits of a batch into steps of their linear predictors."""


class DevianceState(State):
    """A least squares state, moved alongside, says which columns are independent."""

    def __init__(self, problem: Problem, layout: Layout) -> None:
        super().__init__(problem, layout)
        self._layout, self._linear = layout, least_squares_state(problem, layout)
        self.inside = self._linear.inside
        self._estimate = fit_columns(problem, np.arange(0))
        self._refit()

    @property
    def worth(self) -> float:
        return 1.0

    def add(self, unit: int) -> None:
        self.add_all([unit])

    def add_all(self, units: Iterable[int]) -> None:
        self._linear.add_all(units)
        self._refit()

    def drop(self, unit: int) -> None:
        self._linear.drop(unit)
        self._refit()

    def _refit(self) -> None:
        self._estimate = fit_columns(self.problem, self._linear.fit().columns, self._estimate)
        self._basis = self._estimate.whitened()
        self.rss, self.rank = self._estimate.deviance, self._linear.rank

    def fit(self) -> Fit:
        estimate = self._estimate
        return Fit(estimate.columns, estimate.values, self.rss, estimate.intercept)

    def to_path(self, fits: Sequence[Fit]) -> Path:
        return deviance_path(self.problem, fits)

    def additions(self, units: Integers) -> Moves:
        return self._weigh(self._linear.every_addition(units), self._fit_larger)

    def removals(self, units: Integers) -> Moves:
        return self._weigh(self._linear.removals(units), self._fit_smaller)

    def _weigh(self, linear: Moves, fit_together: Callable[[Moves], Floats]) -> Moves:
        moves = linear._replace(rss=np.where(linear.ranks > 0, np.nan, self.rss))
        if not len(self._estimate.step.aliased):

            def settle(batch: Integers) -> None:
                with np.errstate(all="ignore"):
                    moves.rss[batch] = fit_together(moves.take(batch))

            batches = list(_batches(moves.ranks, max(BATCH_CELLS // self.problem.n, 8)))
            parallel_map(settle, batches, self.problem.jobs)
        for number in np.flatnonzero(np.isnan(moves.rss)):
            moves.rss[number] = self._fit_alone(int(moves.units[number]))
        return moves

    def _fit_alone(self, unit: int) -> float:
        inside = self.inside.copy()
        inside[unit] = not inside[unit]
        columns = least_squares(self.problem, np.flatnonzero(inside[self._layout.term_of])).columns
        return fit_columns(self.problem, columns, self._estimate).deviance

    def _fit_larger(self, moves: Moves) -> Floats:
        """Each unit brings directions of its own, at right angles to the model's."""
        basis, weights = self._basis, self._estimate.working.rows.weights
        rests = np.ascontiguousarray(
            design_of(self.problem, self._layout.columns_of(moves.units)).T
        )
        rests -= ((rests * weights) @ basis.T) @ basis
        widths = self.starts[moves.units + 1] - self.starts[moves.units]
        own = _orthonormal(rests, widths, moves.ranks, np.sqrt(weights))

        def step(pulls: Floats, live: Integers) -> Floats:
            move = _projected(pulls, own if len(live) == len(own) else own[live])
            move += (pulls @ basis.T) @ basis
            return move

        return self._settle(np.tile(self._estimate.eta, (len(own), 1)), step)

    def _fit_smaller(self, moves: Moves) -> Floats:
        """Each unit takes away directions, in the coordinates of the model's basis."""
        estimate, basis = self._estimate, self._basis
        owners = self._layout.term_of[estimate.columns]
        which, places = np.nonzero(moves.units[:, None] == owners)
        widths = np.bincount(which, minlength=len(moves.units))
        duals = np.pad(estimate.spread[places], ((0, 0), (0, int(self.problem.intercept))))
        lost = _orthonormal(duals, widths, widths, np.ones(duals.shape[1]))

        def step(pulls: Floats, live: Integers) -> Floats:
            along = pulls @ basis.T
            return (along - _projected(along, lost[live])) @ basis

        place = np.zeros((len(lost), len(basis)))
        place[:, : self.rank] = np.linalg.solve(estimate.spread, estimate.values)
        deviances = self._settle(estimate.eta - _projected(place, lost) @ basis, step)
        # Where an aliased column would take over from one that leaves, more than that changes.
        return np.where(widths == moves.ranks, deviances, np.nan)

    def _settle(self, eta: Floats, step: Stepper) -> Floats:
        """The deviances at which a batch of fits comes to rest; NaN for those that do not."""
        family, rows = self.problem.family, self.problem.rows
        y, enough = rows.response[:, 0], SETTLED * rows.weights.mean()
        deviances, live = np.full(len(eta), np.nan), np.arange(len(eta))
        before = np.full(len(eta), np.inf)
        for _ in range(60):
            checkpoint()
            pulls = residuals(family, y, rows.weights, eta)
            move = step(pulls, live)
            gains = np.vecdot(move, pulls)
            if (done := np.abs(gains) < enough).any():
                found = family.deviance(y, eta[done]) @ rows.weights - gains[done]
                deviances[live[done]] = np.where(found < 10 * enough, 0.0, found)
            move += eta
            going = ~done & (gains < 0.9 * before)
            if not going.any():
                break
            eta, live, before = move if going.all() else move[going], live[going], gains[going]
        return deviances


def _batches(ranks: Integers, columns: int) -> Iterator[Integers]:
    """Moves that change the rank alike, with about so many columns at a time."""
    for rank in np.unique(ranks[ranks > 0]):
        alike = np.flatnonzero(ranks == rank)
        yield from np.array_split(alike, -(-len(alike) // max(columns // rank, 1)))


def _orthonormal(vectors: Floats, widths: Integers, ranks: Integers, roots: Floats) -> Floats:
    """Units by directions by coordinates: a weighted basis for each unit's rows, zero-padded."""
    if len(vectors) == len(widths):
        return (vectors / np.sqrt(vectors**2 @ roots**2)[:, None])[:, None]
    bases = np.zeros((len(widths), ranks.max(), vectors.shape[1]))
    blocks = np.split(vectors, np.cumsum(widths)[:-1])
    for basis, block, rank in zip(bases, blocks, ranks, strict=True):
        _, lengths, mixes = np.linalg.svd(np.linalg.qr((block * roots).T, mode="r"))
        basis[:rank] = (mixes[:rank] / lengths[:rank, None]) @ block
    return bases


def _projected(vectors: Floats, bases: Floats) -> Floats:
    """`B'B v` for each vector and the basis B that goes with it."""
    amounts = bases @ vectors[:, :, None]
    return (amounts * bases if bases.shape[1] == 1 else amounts.transpose(0, 2, 1) @ bases)[:, 0]


def deviance_path(problem: Problem, fits: Sequence[Fit]) -> Path:
    """The path for maximum-likelihood fits. A separated one gets finite estimates and a mark."""
    fits, separated = list(fits), np.zeros(len(fits), np.bool_)
    for point, fit in enumerate(fits):
        if point and fit.columns is fits[point - 1].columns:
            fits[point], separated[point] = fits[point - 1], separated[point - 1]
        elif finite := finite_fit(problem, fit.columns, fit.values, fit.intercept):
            fits[point] = fit._replace(values=finite.values, intercept=finite.intercept)
            separated[point] = True
    support, values = spread(fits, problem.p)
    sizes = [len(fit.columns) for fit in fits]
    intercepts, deviances = [fit.intercept for fit in fits], np.array([fit.rss for fit in fits])
    grid = {"size": np.array(sizes)}
    path = problem.to_likelihood_path(grid, support, values, intercepts, deviances, sizes)
    if separated.any():
        path.measures["separated"] = separated
    return path
