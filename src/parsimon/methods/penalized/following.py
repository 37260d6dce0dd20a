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

BATCH, GROWTH, LARGEST_STEP, FEW_COLUMNS = 10, 128, 0.7, 100
TINY = 1e-200


def open_set(problem: Problem, penalty: Penalty, run: Run) -> WorkingSet:
    return (WorkingSet if problem.family is GAUSSIAN else LikelihoodSet)(problem, penalty, run)


class Follower:
    """`top` is the penalty at which the first penalized column is about to enter."""

    def __init__(self, problem: Problem, penalty: Penalty, run: Run) -> None:
        self.problem, self.penalty = problem, penalty
        self.working = open_set(problem, penalty, run)
        gradient = self._first_gradient()
        self.entry = penalty.entry(
            np.where(np.abs(gradient) > self.working.rounding, gradient, 0.0)
        )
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
        start = working.unpenalized()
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
        done, seen = 0, [(self.top, self.entry)]
        while done < len(steps):
            working = self.working
            if len(working.index) == np.count_nonzero(self.penalty.usable):
                batches.append(working.solve(steps[done:]))
                break
            count = BATCH if working.gram is not None else 1 if self.problem.sparse else 4
            batch = steps[done : done + count]
            self._grow(seen, batch)
            trial = working.solve(batch)
            entry = self._entries(trial)
            good = int(np.argmax(np.append(entry.max(axis=1) > batch, True)))
            marks = {min(good, len(batch) - 1), len(batch) // 2, len(batch) - 1}
            seen = [point for point in seen if point[0] > batch[0]][-1:]
            seen += [(batch[mark], entry[mark].copy()) for mark in sorted(marks)]
            batches.append(trial[:good])
            done += good
            if good and np.count_nonzero(trial[good - 1, working.leading :]) > working.run.enough:
                batches.append(trial[good - 1 : good].repeat(len(steps) - done, axis=0))
                break
        width = len(self.working)
        coefs = np.zeros((len(steps), width))
        for stop, part in zip(np.cumsum([len(b) for b in batches]), batches, strict=True):
            coefs[stop - len(part) : stop, : part.shape[1]] = part
        return coefs

    def _entries(self, trial: Floats) -> Floats:
        """At each point, the most that the penalty can be for a column left out to enter."""
        pulls = self.working.pulls(np.nan_to_num(trial))
        gradients, error = self.problem.screen(pulls)
        entry = self.penalty.entry(gradients, error * np.linalg.norm(pulls, axis=1).max())
        entry[:, self.working.index] = 0
        return entry

    def _grow(self, seen: list[tuple[float, Floats]], batch: Floats) -> None:
        """Add the columns that are expected to enter in the batch, and a few runners-up.

        Each entry over its penalty is continued in a line from the last two `seen`. The strong rule
        would take in half of all groups, whose gradients have much the same length.
        """
        working, ratios = self.working, [entry / max(lam, TINY) for lam, entry in seen]
        near, end = seen[-1][0], max(batch[-1], TINY)
        if len(seen) == 1 or (far := seen[-2][0]) <= near:
            urgency = seen[-1][1] / end
        else:
            urgency = ratios[-1] + min((near - end) / (far - near), 4) * (ratios[-1] - ratios[-2])
        for (lam, _), ratio in zip(seen, ratios, strict=True):
            if lam <= batch[0]:
                np.maximum(urgency, ratio, out=urgency)
        urgency[working.index] = 0
        room, expected = max(GROWTH, len(working) // 2), int(np.count_nonzero(urgency > 1))
        if len(batch) > 1:  # Otherwise a column to spare costs far less than solving again.
            room = min(room, expected + 16 + min(expected, len(working) // 16))
        new: Integers = np.flatnonzero(urgency > (0.7 if len(batch) > 1 else 0.88))
        if len(new) > room:
            new = np.sort(new[np.argpartition(-urgency[new], room)[:room]])
        if len(new):
            working.add(self.penalty.whole_blocks(new))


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
