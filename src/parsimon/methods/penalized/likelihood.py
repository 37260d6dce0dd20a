"""Penalized binomial and Poisson fits, by proximal Newton steps on the least squares solvers.

The Hessian is the costly part and changes slowly along a path, so one serves for many steps: see
`kernels/chord.py`. Where that fails, steps with a fresh Hessian and a line search take over.
"""

import numpy as np

from parsimon.arrays import Floats, Mask
from parsimon.families import POISSON, residuals
from parsimon.kernels import chord
from parsimon.kernels.chord import PRICE, SERVED, SPENT, STALE, Trail
from parsimon.kernels.columns import packed
from parsimon.methods.penalized.engines import ActiveSet, target_gap
from parsimon.methods.penalized.penalty import Penalty
from parsimon.methods.penalized.working_set import WorkingSet
from parsimon.problem import Problem
from parsimon.run import Run

MOST_STEPS, MOST_AT_ONCE = 60, 24


class LikelihoodSet(WorkingSet):
    """Here y is not standardized, and the loss is half the mean deviance."""

    def __init__(self, problem: Problem, penalty: Penalty, run: Run) -> None:
        super().__init__(problem, penalty, run)
        rows = problem.rows
        offset = np.zeros(problem.n) if rows.offset is None else rows.offset
        self.outcomes = np.array([rows.response[:, 0], rows.roots, offset], dtype=float)
        """Three rows, as the kernels take them: y, the roots of the weights, and the offset."""
        y = self.outcomes[0]
        # A response that hardly varies would otherwise ask for accuracy beyond rounding.
        floor = 1e-4 * max(float(y @ rows.roots**2), 1e-4)
        self.null_objective = max(problem.criteria.tss / problem.weight / 2, floor)
        self.rounding = 1e-8 * floor
        start = problem.family.null_intercept(y, rows.weights, rows.offset)
        self.solved = np.array([np.inf]), np.full((1, self.leading), start)
        """Recent penalties and their solutions, from which the next are guessed."""
        self.stride = 8
        """How many penalties to try together. It grows while they settle quickly."""
        self.account = np.zeros(4)

    # The likelihood

    def _eta(self, coefs: Floats, span: slice = slice(None)) -> Floats:
        eta = coefs @ self.part(span)
        eta /= self.outcomes[1, span]
        if self.problem.rows.offset is not None:
            eta += self.outcomes[2, span]
        return eta

    def _pulls(self, eta: Floats, span: slice = slice(None)) -> Floats:
        return residuals(self.problem.family, self.outcomes[0, span], self.outcomes[1, span], eta)

    def _deviance(self, eta: Floats, span: slice = slice(None)) -> Floats:
        y, roots, _ = self.outcomes[:, span]
        return self.problem.family.deviance(y, eta) @ roots**2

    def pulls(self, coefs: Floats) -> Floats:
        return self._pulls(self._eta(coefs))

    def _gradients(self, coefs: Floats) -> Floats:
        return self.summed(
            lambda span: self.correlate(self._pulls(self._eta(coefs, span), span), span)
        )

    def variance(self, coef: Floats) -> Floats:
        family = self.problem.family
        return np.maximum(family.variance(family.mean(self._eta(coef))), 1e-12)

    def _misfit_of(self, coefs: Floats, span: slice) -> Floats:
        eta = self._eta(coefs, span)
        gradients = self.correlate(self._pulls(eta, span), span)
        return np.column_stack([self._deviance(eta, span), gradients])

    # Following the path

    def solve(self, lams: Floats, allowed: Mask | None = None) -> Floats:
        trail = self._trail(lams)
        point = known = len(trail.lams) - len(lams)
        chord_end = known + int(np.count_nonzero(lams))  # Only Newton's steps can tell separation.
        while point < len(trail.lams):
            self.run.report(f"Solving at lam={trail.lams[point]:.3g}")
            failed = point >= chord_end or self.gram is None or not len(self)
            if not failed:
                point, failed = self._by_chord(trail, point, chord_end)
            if failed:
                self._by_newton(trail, point, None if allowed is None else allowed[point - known])
                point += 1
        finite = np.flatnonzero(np.isfinite(trail.coefs).all(axis=1))[-2 * MOST_AT_ONCE :]
        self.solved = trail.lams[finite], trail.coefs[finite]
        return trail.coefs[known:]

    def unpenalized(self) -> Floats:
        is_null = not len(self.index) and self.outcomes[0].min() < self.outcomes[0].max()
        return self.solved[1] if is_null else super().unpenalized()

    def _trail(self, lams: Floats) -> Trail:
        """Room for `lams`, after the solutions from which they can be reached."""
        before, solutions = self.solved
        if (earlier := np.flatnonzero(before > lams.max(initial=0))[-2 - self.stride :]).size:
            before, solutions = before[earlier], solutions[earlier]
        else:
            before, solutions = np.array([np.inf]), solutions[-1:]
        known, m = len(before), len(self)
        coefs, gradients, targets = np.zeros((3, known + len(lams), m))
        coefs[:known, : solutions.shape[1]] = solutions
        if lams.any():
            gradients[:known] = self._gradients(coefs[:known])
        places = self._most_at_once(0) + 1
        return Trail(
            np.append(before, lams),
            coefs,
            gradients,
            targets,
            np.zeros((places, 1 + chord.REMEMBERED, 3, m)),
            np.zeros((places, 2)),
            self.account,
            self.penalty.l1,
            float(target_gap(np.count_nonzero(solutions[-1]) - 50)) * self.null_objective,
        )

    def _most_at_once(self, active: int) -> int:
        """Sharing a pass pays only while it costs more than moving the solver between penalties."""
        if self.by_column and isinstance(self.engine, ActiveSet):
            return 1
        worth = (self.problem.n * len(self) + 50_000) // (4 * (active + 1) ** 2)
        return min(1 + worth, MOST_AT_ONCE)

    def _by_chord(self, trail: Trail, start: int, end: int) -> tuple[int, bool]:
        """Solve some points from `start`. Returns the next, and whether Newton must take it."""
        assert self.gram is not None
        most = self._most_at_once(int(np.count_nonzero(trail.coefs[start - 1])))
        stop = min(start + min(self.stride, most), end)
        chord.guess(trail, start, stop)
        if fresh := self.roots is None or bool(self.account[STALE]):
            self._renew(trail.coefs[(start + stop) // 2], stop - start)
        if self.by_column and isinstance(self.engine, ActiveSet):
            point, failed = chord.follow(
                trail,
                self.gram,
                packed(self.columns, False),
                self.outcomes,
                self.problem.family is POISSON,
                self.penalty.table,
                self.engine.state(len(self), self.gram),
                np.empty((2, self.problem.n)),
                start,
                end,
            )
        else:
            point = self._together(trail, start, stop)
            failed = point < stop
        if failed:
            self.account[STALE] = True
            self._ran_away()
        return point, failed and fresh and point == start == stop - 1

    def _ran_away(self) -> bool:
        """Whether the last step did, in which case the solver starts afresh."""
        if lost := not np.abs(self.engine.coef).max(initial=0.0) < 1e12:
            self.engine = self.new_engine()
        return lost

    def _renew(self, coef: Floats, together: int) -> None:
        self.reweight(np.sqrt(self.variance(coef)))
        self.account[[SPENT, SERVED, STALE]] = 0
        self.account[PRICE] = 6 + len(self) * min(together + 3, 8) / 64

    def _together(self, trail: Trail, start: int, stop: int) -> int:
        """Returns the end of the leading points that converge without trouble."""
        assert self.gram is not None
        chord.aim(trail, self.gram, start, stop)
        first, unsettled, steps, spent, wanted = start, start, 0, 0, stop
        while first < stop:
            live = slice(first, stop)
            guesses = trail.coefs[live] if steps else None
            trail.coefs[live] = self.minimize(trail.targets[live], trail.lams[live], None, guesses)
            if (first := unsettled) < stop:
                with np.errstate(over="ignore", invalid="ignore"):
                    trail.gradients[first:stop] = self._gradients(trail.coefs[first:stop])
                spent += stop - first
                unsettled, stop = chord.digest(trail, self.gram, start, first, stop, steps)
                steps += 1
        chord.charge(self.account, spent / (wanted - start), wanted - start)
        if stop < wanted or steps > 12:
            self.stride = max((wanted - start) // 2, 1)
        elif steps <= 8:
            self.stride = min(2 * self.stride + 2, MOST_AT_ONCE)
        if (steps - 3) * (wanted - start) * 2 > self.account[PRICE]:  # A fresh one takes three.
            self.account[STALE] = True
        return stop

    # Newton's method

    def _by_newton(self, trail: Trail, point: int, allowed: Mask | None) -> None:
        """With no penalty there may be no minimum (separation): the result is then NaN."""
        lam, mask = trail.lams[point], None if allowed is None else allowed[None]

        def objective(coef: Floats) -> float:
            return float(self._deviance(self._eta(coef)) / 2 + lam * self.penalty.value(coef))

        coef = min(self._starts(trail, point, allowed), key=objective)
        value, previous, settled = objective(coef), np.inf, False
        for _ in range(MOST_STEPS if lam > 0 else 25):
            self._renew(coef, 1)
            new = self.minimize(self._target(coef)[None], np.array([lam]), mask, coef[None])[0]
            if self.back_to_exact():
                continue
            if self._ran_away():
                break
            step = new - coef
            size = float(np.abs(self._curved(step)).max(initial=0.0))
            at_rounding = size > 0.9 * previous and size < 1e-9 * self.null_objective
            still_running_off = lam == 0 and np.abs(self._eta(new) - self._eta(coef)).max() > 1e-4
            if settled := (size <= self._tolerance(new) or at_rounding) and not still_running_off:
                coef = new
                break
            for _ in range(40):
                if (lower := objective(coef + step)) <= value + 1e-12 * self.null_objective:
                    break
                step /= 2
            coef, value, previous = coef + step, lower, size
        trail.coefs[point] = coef if settled or lam > 0 else np.nan
        if lam > 0 and self.gram is not None:
            trail.gradients[point] = self._gradients(coef[None])[0]

    def _starts(self, trail: Trail, point: int, allowed: Mask | None) -> list[Floats]:
        """The last solution that exists, and the path's continuation from it."""
        last = next(coef for coef in trail.coefs[point - 1 :: -1] if np.isfinite(coef).all())
        if trail.lams[point] == 0 or self.penalty.limited:
            return [last if allowed is None else last * allowed]
        chord.guess(trail, point, point + 1)
        return [last, np.where(trail.coefs[point] * last > 0, trail.coefs[point], 0.0)]

    def _curved(self, coef: Floats) -> Floats:
        """The Hessian times a vector."""
        if self.gram is not None:
            return coef @ self.gram[: len(self), : len(self)]
        assert self.roots is not None
        return self.columns @ ((coef @ self.columns) * self.roots**2)

    def _target(self, coef: Floats) -> Floats:
        """Of the quadratic that has the likelihood's gradient at `coef`."""
        if self.gram is not None:
            return self._curved(coef) + self._gradients(coef[None])[0]
        assert self.roots is not None
        return (coef @ self.columns) * self.roots + self.pulls(coef) / self.roots

    def _tolerance(self, coef: Floats) -> float:
        """The size of a last step that keeps the duality gap on target."""
        gap = float(target_gap(np.count_nonzero(coef) - 50)) * self.null_objective
        return gap / (10 * (np.abs(coef).sum() + 0.1))
