"""Following the solution down a grid of penalties.

With many columns, a batch of penalties is solved on a working set and then checked against every
column in one matrix product. Columns that fail the check, or soon will, join the set.
"""

import numpy as np

from parsimon.arrays import Floats, Integers
from parsimon.errors import DataError
from parsimon.families import GAUSSIAN
from parsimon.methods.penalized.likelihood import LikelihoodSet
from parsimon.methods.penalized.penalty import Penalty
from parsimon.methods.penalized.working_set import WorkingSet
from parsimon.problem import Problem
from parsimon.run import Run

BATCH, GROWTH, LARGEST_STEP, FEW_COLUMNS = 10, 64, 0.7, 100


def open_set(problem: Problem, penalty: Penalty, run: Run) -> WorkingSet:
    return (WorkingSet if problem.family is GAUSSIAN else LikelihoodSet)(problem, penalty, run)


class Follower:
    """`top` is the penalty at which the first penalized column is about to enter."""

    def __init__(self, problem: Problem, penalty: Penalty, run: Run) -> None:
        self.problem, self.penalty = problem, penalty
        self.working = open_set(problem, penalty, run)
        gradient = self._first_gradient()
        self.entry = penalty.entry(np.where(np.abs(gradient) > 1e-13, gradient, 0.0))
        self.top = float(self.entry.max(initial=0.0))
        if not self.working.complete and (
            problem.p <= FEW_COLUMNS or problem.p <= min(problem.n / 10, 500)
        ):
            self.working.add(np.flatnonzero(penalty.inverse_l1))

    def _first_gradient(self) -> Floats:
        """With only the unpenalized columns in the model; exact for those that enter first."""
        working, penalty, problem = self.working, self.penalty, self.problem
        unpenalized = penalty.usable & (penalty.l1 == 0)
        if not (penalty.usable & ~unpenalized).any():
            return np.zeros(problem.p)
        if problem.family is GAUSSIAN and not unpenalized.any():
            return problem.xy
        start = working.solve(np.zeros(1), (working.penalty.l1 == 0)[None])
        if np.isnan(start).any():
            if not working.run.in_fold:
                if not problem.rows.response.any():
                    raise DataError(
                        "The response is zero in every row, so its rate has no finite estimate. "
                        "Give rows in which it occurs."
                    )
                raise DataError(
                    "The unpenalized terms alone separate the outcomes, so their coefficients have "
                    "no finite estimate. Take them out of keep, or give them a penalty factor."
                )
            return np.zeros(problem.p)  # A fold is given its grid, and needs no top.
        if working.complete:
            return working.misfit(start)[1][0]
        pull = working.pulls(start)
        if problem.p <= FEW_COLUMNS:
            leaders, gradient = np.arange(problem.p), np.zeros(problem.p)
        else:
            (gradient,), error = problem.screen(pull)
            most = penalty.entry(gradient, 2 * error * np.linalg.norm(pull))
            leaders = np.flatnonzero(most >= penalty.entry(gradient).max() * (1 - 1e-3))
        gradient[leaders] = problem.transposed(leaders)[0] @ pull[0]
        return gradient

    def follow(self, lams: Floats) -> Floats:
        """The solutions for descending `lams`, on the columns of the final working set."""
        steps = _with_steps_between(lams, self.top)
        coefs = self.working.solve(steps) if self.working.complete else self._screened(steps)
        return coefs if len(steps) == len(lams) else coefs[np.searchsorted(-steps, -lams)]

    def _screened(self, steps: Floats) -> Floats:
        batches: list[Floats] = []
        done, urgency, last = 0, self.entry.copy(), self.top
        while done < len(steps):
            working = self.working
            if len(working.index) == np.count_nonzero(self.penalty.usable):
                batches.append(working.solve(steps[done:]))
                break
            batch = steps[
                done : done
                + (BATCH if working.gram is not None else 1 if self.problem.sparse else 4)
            ]
            self._grow(urgency, min(last, batch[0] / 0.9), batch[-1])
            trial = working.solve(batch)
            good, urgency = self._check(trial, batch)
            batches.append(trial[:good])
            done, last = done + good, batch[min(good, len(batch) - 1)]
        width = len(self.working)
        coefs = np.zeros((len(steps), width))
        for stop, part in zip(np.cumsum([len(b) for b in batches]), batches, strict=True):
            coefs[stop - len(part) : stop, : part.shape[1]] = part
        return coefs

    def _grow(self, entry: Floats, last: float, next_: float) -> None:
        """Add the columns nearest to entering, by the strong rule of Tibshirani et al. (2012)."""
        entry[self.working.index] = 0
        new: Integers = np.flatnonzero(entry > min(max(2 * next_ - last, 0.6 * last), last))
        room = max(GROWTH, len(self.working) // (12 if self.working.gram is not None else 2))
        if len(new) > room:
            new = np.sort(new[np.argpartition(-entry[new], room)[:room]])
        if len(new):
            self.working.add(self.penalty.whole_blocks(new))

    def _check(self, trial: Floats, lams: Floats) -> tuple[int, Floats]:
        """How many leading points are optimal for all columns, and when each column may enter.

        Entries are scaled to the first penalty not yet settled, which any violator exceeds.
        """
        pulls = self.working.pulls(np.nan_to_num(trial))
        gradients, error = self.problem.screen(pulls)
        entry = self.penalty.entry(gradients, error * np.linalg.norm(pulls, axis=1).max())
        entry[:, self.working.index] = 0
        good = int(np.argmax(np.append(entry.max(axis=1) > lams, True)))
        first = min(good, len(lams) - 1)
        relative = lams[first] / np.maximum(lams[first:, None], 1e-300) if lams[-1] > 0 else 1
        entry = entry[first:]
        entry *= relative
        return good, entry.max(axis=0)


def _with_steps_between(lams: Floats, top: float) -> Floats:
    """Each solve starts from the last, so bridge any long jump down from the `top`."""
    if lams[0] >= top * LARGEST_STEP and (lams[1:] >= lams[:-1] * LARGEST_STEP).all():
        return lams
    highs = np.minimum(np.append(top, lams[:-1]), top)
    lows = np.maximum(lams, 1e-7 * top)
    bridges = [
        highs[i] * LARGEST_STEP ** np.arange(1, np.log(lows[i] / highs[i]) / np.log(LARGEST_STEP))
        for i in np.flatnonzero(lows < highs * LARGEST_STEP**1.5)
    ]
    return np.unique(np.concatenate([lams, *bridges]))[::-1].copy() if bridges else lams
