"""Penalized binomial and Poisson fits, by proximal Newton steps on the least squares solvers.

The Hessian is the costly part and changes slowly along a path, so one serves for as long as the
steps shrink quickly (the chord method, with Anderson's acceleration), and for several penalties in
one pass over the rows. Where that fails, steps with a fresh Hessian and a line search take over.
"""

import numpy as np

from parsimon.arrays import Floats, Mask
from parsimon.methods.penalized.engines import target_gap
from parsimon.methods.penalized.penalty import Penalty
from parsimon.methods.penalized.working_set import WorkingSet
from parsimon.problem import Problem
from parsimon.run import Run

MOST_STEPS, MOST_AT_ONCE, REMEMBERED = 60, 24, 4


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
        """The last two solutions, from which the next are guessed."""
        self.stride, self.stale = 1, True

    # The likelihood

    def _eta(self, coefs: Floats, span: slice = slice(None)) -> Floats:
        rows = self.problem.rows
        eta = coefs @ self.part(span)
        eta /= rows.roots[span]
        return eta if rows.offset is None else eta + rows.offset[span]

    def _pulls(self, eta: Floats, span: slice = slice(None)) -> Floats:
        pulls = self.y[span] - self.problem.family.mean(eta)
        pulls *= self.problem.rows.roots[span]
        return pulls

    def _deviance(self, eta: Floats, span: slice = slice(None)) -> Floats:
        return self.problem.family.deviance(self.y[span], eta) @ self.problem.rows.roots[span] ** 2

    def pulls(self, coefs: Floats) -> Floats:
        return self._pulls(self._eta(coefs))

    def variance(self, coef: Floats) -> Floats:
        family = self.problem.family
        return np.maximum(family.variance(family.mean(self._eta(coef))), 1e-12)

    def misfit(self, coefs: Floats) -> tuple[Floats, Floats]:
        def of(span: slice) -> Floats:
            eta = self._eta(coefs, span)
            gradients = self.correlate(self._pulls(eta, span), span)
            return np.column_stack([self._deviance(eta, span), gradients])

        total = self.summed(of)
        return total[:, 0].copy(), total[:, 1:]

    # Steps

    def _curved(self, coefs: Floats) -> Floats:
        """The Hessian times each row."""
        if self.gram is not None:
            return coefs @ self.gram[: len(self), : len(self)]
        assert self.roots is not None
        return self.correlate((coefs @ self.columns) * self.roots**2)

    def _step(self, lams: Floats, coefs: Floats, curved: Floats, allowed: Mask | None) -> Floats:
        """Minimize the quadratics that have the likelihood's gradient at `coefs`."""
        if self.gram is None:
            assert self.roots is not None
            targets = (coefs @ self.columns) * self.roots + self.pulls(coefs) / self.roots
        else:
            targets = curved + self.summed(
                lambda span: self.correlate(self._pulls(self._eta(coefs, span), span), span)
            )
        return self.minimize(np.ascontiguousarray(targets), lams, allowed)

    def _tolerance(self, coefs: Floats) -> Floats:
        """The violation of the optimality conditions that keeps the duality gap on target."""
        gap = target_gap(np.count_nonzero(coefs, axis=-1) - 50) * self.null_objective
        return gap / (10 * (np.abs(coefs).sum(axis=-1) + 0.1))

    def solve(self, lams: Floats, allowed: Mask | None = None) -> Floats:
        out, done = np.empty((len(lams), len(self))), 0
        while done < len(lams):
            self.run.report(f"Solving at lam={lams[done]:.3g}")
            batch = lams[done : done + self.stride]
            batch = batch[batch > 0]  # Only Newton's steps can tell separation.
            with np.errstate(over="ignore", invalid="ignore"):
                found = self._by_chord(batch) if len(batch) and len(self.trail) > 1 else out[:0]
            if not np.abs(self.engine.coef).max(initial=0.0) < 1e12:  # Those steps ran away.
                self.engine = self.new_engine()
            if len(found) == 0:
                mask = None if allowed is None else allowed[done : done + 1]
                found = self._by_newton(lams[done], mask)[None]
            out[done : done + len(found)] = found
            done += len(found)
            for point in range(done - min(len(found), 2), done):
                self._remember(lams[point], out[point])
        return out

    def _remember(self, lam: float, coef: Floats) -> None:
        if np.isfinite(coef).all():
            before = [point for point in self.trail if point[0] > lam > 0]
            self.trail = [*before[-1:], (lam, coef)]

    def _padded(self, coef: Floats) -> Floats:
        return np.concatenate([coef, np.zeros(len(self) - len(coef))])

    def _guess(self, lams: Floats) -> Floats:
        (far, older), (near, last) = self.trail
        last = self._padded(last)
        ahead = np.clip((near - lams) / (far - near), 0, 12)[:, None]
        guess = last + ahead * (last - self._padded(older))
        return self.penalty.short_of_zero(guess, last)

    def _by_chord(self, lams: Floats) -> Floats:
        """Solutions for as many of the leading penalties as converge without trouble."""
        coefs = self._guess(lams)
        if self.stale or self.roots is None:
            self.reweight(np.sqrt(self.variance(coefs[len(coefs) // 2])))
        curved, tolerance = self._curved(coefs), self._tolerance(coefs)
        # By penalty and recent step: its end, the Hessian times that, and the same for its move.
        history = np.zeros((4, len(lams), REMEMBERED, len(self)))
        out, lowest = np.empty_like(coefs), np.full(len(lams), np.inf)
        first, stop, steps = 0, len(lams), 0
        while first < stop:
            live, slot, steps = slice(first, stop), steps % REMEMBERED, steps + 1
            out[live] = new = self._step(lams[live], coefs[live], curved[live], None)
            now = history[:, live, slot]
            now[0], now[1] = new, self._curved(new)
            now[2], now[3] = new - coefs[live], now[1] - curved[live]
            # In the units of the gradient, a step is the violation that it has removed. What it
            # leaves is smaller by about the rate at which steps shrink.
            size = np.abs(now[3]).max(axis=1, initial=0.0)
            good = (
                size <= np.where((8 * size < lowest[live]) & (steps > 1), 12, 3) * tolerance[live]
            )
            bad = ~(good | (size < lowest[live] * (1.5 if steps < 12 else 0.7)))
            lowest[live] = np.minimum(lowest[live], size)
            stop = first + int(bad.argmax()) if bad.any() else stop
            first = min(stop if good.all() else first + int(good.argmin()), stop)
            recent = history[:, first:stop, :steps]
            coefs[first:stop], curved[first:stop] = (_anderson(*recent[2:]) @ recent[:2])[:, :, 0]
        self._adapt(steps if stop == len(lams) else MOST_STEPS, int(np.count_nonzero(out[0])))
        return out[:stop]

    def _adapt(self, steps: int, active: int) -> None:
        """Take more penalties at once while few steps suffice, and renew the Hessian when not."""
        # Sharing a pass pays only while it costs more than moving the solver between penalties.
        worth = (self.problem.n * len(self) + 50_000) // (4 * (active + 1) ** 2)
        most = 1 if self.gram is None else min(1 + worth, MOST_AT_ONCE)
        self.stale = steps > (4 if most > 4 else 8) or self.gram is None
        stride = (
            self.stride // 2 if steps > 12 else 2 * self.stride + 1 if steps <= 8 else self.stride
        )
        self.stride = max(1, min(stride, most))

    def _by_newton(self, lam: float, allowed: Mask | None) -> Floats:
        """With no penalty there may be no minimum (separation): the result is then NaN."""

        def objective(coef: Floats) -> float:
            return float(self._deviance(self._eta(coef)) / 2 + lam * self.penalty.value(coef))

        coef = self._padded(self.trail[-1][1]) * (True if allowed is None else allowed[0])
        value, previous = objective(coef), np.inf
        for _ in range(MOST_STEPS if lam > 0 else 25):
            self.reweight(np.sqrt(self.variance(coef)))
            new = self._step(np.array([lam]), coef[None], self._curved(coef[None]), allowed)[0]
            step = new - coef
            size = float(np.abs(self._curved(step[None])).max(initial=0.0))
            at_rounding = size > 0.9 * previous and size < 1e-9 * self.null_objective
            still_running_off = lam == 0 and np.abs(step).max(initial=0) > 1e-4
            if (size <= self._tolerance(new) or at_rounding) and not still_running_off:
                return new
            for _ in range(40):
                if (lower := objective(coef + step)) <= value + 1e-12 * self.null_objective:
                    break
                step /= 2
            coef, value, previous = coef + step, lower, size
        return coef if lam > 0 else np.full_like(coef, np.nan)


def _anderson(moves: Floats, curved: Floats) -> Floats:
    """For each penalty, a row of weights that sum to one and make its recent moves cancel best."""
    inner = moves @ curved.transpose(0, 2, 1)
    diagonal = np.einsum("pii->pi", inner)
    diagonal[:] = np.abs(diagonal) * (1 + 1e-8) + 1e-100
    weights = np.linalg.solve(inner, np.ones((*diagonal.shape, 1))).transpose(0, 2, 1)
    return weights / weights.sum(axis=2, keepdims=True)
