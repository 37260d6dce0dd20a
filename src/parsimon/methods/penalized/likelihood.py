"""Penalized binomial and Poisson fits, by proximal Newton steps on the least squares solvers.

The Hessian is the costly part and changes slowly along a path, so one serves for as long as the
steps shrink quickly (the chord method), and for several penalties in one pass over the rows.
Where that fails, steps with a fresh Hessian and a line search take over.
"""

import numpy as np

from parsimon.arrays import Floats, Mask
from parsimon.methods.penalized.engines import target_gap
from parsimon.methods.penalized.penalty import Penalty
from parsimon.methods.penalized.working_set import WorkingSet
from parsimon.problem import Problem
from parsimon.run import Run

MOST_STEPS = 60


class LikelihoodSet(WorkingSet):
    """Here y is not standardized, and the loss is half the mean deviance."""

    def __init__(self, problem: Problem, penalty: Penalty, run: Run) -> None:
        super().__init__(problem, penalty, run)
        rows = problem.rows
        self.y = rows.response[:, 0]
        # A response that hardly varies would otherwise ask for accuracy beyond rounding.
        floor = 1e-4 * max(float(self.y @ rows.roots**2), 1e-4)
        self.null_objective = max(problem.criteria.tss / problem.weight / 2, floor)
        start = problem.family.null_intercept(self.y, rows.weights, rows.offset)
        self.trail = [(np.inf, np.full(self.leading, start))]
        """The last few solutions, from which the next are guessed."""
        self.stride, self.stale = 1, True

    def _eta(self, coefs: Floats) -> Floats:
        rows = self.problem.rows
        eta = (coefs @ self.columns) / rows.roots
        return eta if rows.offset is None else eta + rows.offset

    def pulls(self, coefs: Floats) -> Floats:
        return (self.y - self.problem.family.mean(self._eta(coefs))) * self.problem.rows.roots

    def _deviance(self, eta: Floats) -> Floats:
        return self.problem.family.deviance(self.y, eta) @ self.problem.rows.roots**2

    def misfit(self, coefs: Floats) -> tuple[Floats, Floats, Floats]:
        eta, family = self._eta(coefs), self.problem.family
        deviance = self._deviance(eta)
        pulls = (self.y - family.mean(eta)) * self.problem.rows.roots
        return deviance, self.correlate(pulls), deviance

    def variance(self, coef: Floats) -> Floats:
        family = self.problem.family
        return np.maximum(family.variance(family.mean(self._eta(coef))), 1e-12)

    def solve(self, lams: Floats, allowed: Mask | None = None) -> Floats:
        out, done = np.empty((len(lams), len(self))), 0
        while done < len(lams):
            self.run.report(f"Solving at lam={lams[done]:.3g}")
            span = slice(done, done + (self.stride if allowed is None else 1))
            mask = None if allowed is None else allowed[span]
            found = self._by_chord(lams[span], mask) if len(self.trail) > 1 else out[:0]
            if len(found) == 0:
                found = self._by_newton(lams[done], mask)[None]
            for coef in found:
                if lams[done] > 0:
                    self.trail = [
                        *(e for e in self.trail[-2:] if e[0] > lams[done]),
                        (lams[done], coef),
                    ]
                elif np.isfinite(coef).all():
                    self.trail = [(0.0, coef)]
                out[done], done = coef, done + 1
        return out

    def _padded(self, coef: Floats) -> Floats:
        return np.append(coef, np.zeros(len(self) - len(coef)))

    def _guess(self, lams: Floats) -> Floats:
        (far, older), (near, last) = self.trail[-2:]
        last = self._padded(last)
        ahead = np.clip((near - lams) / (far - near), 0, 8)[:, None]
        guess = last + ahead * (last - self._padded(older))
        return np.where(guess * last > 0, guess, 0.0)

    def _tolerance(self, coefs: Floats) -> Floats:
        """The violation of the optimality conditions that keeps the duality gap on target."""
        gap = target_gap(np.count_nonzero(coefs, axis=-1) - 50) * self.null_objective
        return gap / (10 * (np.abs(coefs).sum(axis=-1) + 0.1))

    def _size(self, steps: Floats) -> Floats:
        """Steps in the units of the gradient, which is the violation that each has removed."""
        m = len(self)
        if self.gram is not None:
            return np.abs(steps @ self.gram[:m, :m]).max(axis=-1, initial=0.0)
        assert self.roots is not None
        return np.abs(self.correlate((steps @ self.columns) * self.roots**2)).max(axis=-1)

    def _by_chord(self, lams: Floats, allowed: Mask | None) -> Floats:
        """Solutions for as many of the leading penalties as converge without trouble."""
        coefs = self._guess(lams)
        if self.stale:
            self.reweight(np.sqrt(self.variance(coefs[len(coefs) // 2])))
        tolerance, settled, steps = self._tolerance(coefs), 0, 0
        previous = np.full(len(lams), np.inf)
        while settled < len(coefs):
            open_ = coefs[settled:]
            new = self.solve_near(lams[settled : len(coefs)], open_, self.pulls(open_), allowed)
            size = self._size(new - open_)
            open_[:], steps = new, steps + 1
            rate = size / previous[settled : len(coefs)]
            previous[settled : len(coefs)] = np.maximum(size, 1e-300)
            remaining = size * (np.minimum(3 * rate, 1) if steps > 2 else 1)
            good = remaining <= tolerance[settled : len(coefs)]
            bad = ~good & ~(rate < (0.6 if steps > 2 else 1.5))
            coefs = coefs[: settled + int(np.argmax(np.append(bad, True)))]
            settled = min(settled + int(np.argmin(np.append(good, False))), len(coefs))
        self._adapt(steps if len(coefs) == len(lams) else MOST_STEPS)
        return coefs

    def _adapt(self, steps: int) -> None:
        """Take more penalties at once while few steps suffice, and renew the Hessian when not."""
        self.stale = steps > 4 or self.gram is None
        if steps > 12 or self.gram is None:
            self.stride = max(1, self.stride // 2)
        elif steps <= 8:
            self.stride = min(self.stride + 1 + self.stride // 2, 16)

    def _by_newton(self, lam: float, allowed: Mask | None) -> Floats:
        """With no penalty there may be no minimum (separation): the result is then NaN."""

        def objective(coef: Floats) -> float:
            return float(self._deviance(self._eta(coef)) / 2 + lam * self.penalty.value(coef))

        coef = self._padded(self.trail[-1][1]) * (True if allowed is None else allowed[0])
        value, previous = objective(coef), np.inf
        for _ in range(MOST_STEPS if lam > 0 else 25):
            self.reweight(np.sqrt(self.variance(coef)))
            new = self.solve_near(np.array([lam]), coef[None], self.pulls(coef[None]), allowed)[0]
            step, size = new - coef, float(self._size(new[None] - coef)[0])
            at_rounding = size > previous / 2 and size < 1e-7 * self.null_objective
            still_running_off = lam == 0 and np.abs(step).max(initial=0) > 1e-4
            if (size <= self._tolerance(new) or at_rounding) and not still_running_off:
                return new
            for _ in range(40):
                if (lower := objective(coef + step)) <= value + 1e-12 * self.null_objective:
                    break
                step /= 2
            coef, value, previous = coef + step, lower, size
        return coef if lam > 0 else np.full_like(coef, np.nan)
