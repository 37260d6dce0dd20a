"""Forward, backward and two-way stepwise selection (Efroymson, 1960), by the rules of R's step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from parsimon.criteria import CRITERIA
from parsimon.errors import DataError, OptionError, counted
from parsimon.families import GAUSSIAN
from parsimon.layout import Layout
from parsimon.methods.base import check_choice, check_flag, check_number, names_in
from parsimon.methods.subsets.base import SubsetMethod, is_wide, points_for, sane_size
from parsimon.methods.subsets.deviance import DevianceState
from parsimon.methods.subsets.states import least_squares_state
from parsimon.methods.subsets.steps import StepLog
from parsimon.methods.subsets.walk import Walk
from parsimon.path import Grid, Path
from parsimon.problem import Problem
from parsimon.run import Run
from parsimon.selection.choice import RULES, VALIDATED


@dataclass(eq=False, repr=False, kw_only=True)
class StepwiseMethod(SubsetMethod):
    direction: str = "both"
    start: Sequence[str | int] | str | None = None
    full_path: bool = False
    p_enter: float = 0.05
    p_remove: float = 0.1

    name = "stepwise"

    @property
    def title(self) -> str:  # type: ignore[override]
        word = "stepwise" if self.direction == "both" else self.direction
        return f"{word.capitalize()} selection"

    rules = (*RULES, "pvalue")

    def default_rule(self, problem: Problem) -> str:
        return "ebic" if is_wide(problem) else "aic"

    def takes_sparse(self) -> bool:
        return self.direction != "backward"

    def check(self) -> None:
        super().check()
        check_choice("direction", self.direction, ("both", "forward", "backward"))
        check_flag("full_path", self.full_path)
        for option in ("p_enter", "p_remove"):
            check_number(option, getattr(self, option), 0, 1, required=True)
        if self.select != "pvalue":
            return
        if self.full_path or self.size is not None:
            raise OptionError(
                "select='pvalue' is a rule for stopping, so it cannot choose on a full path. "
                "Leave out full_path and size, or select by a criterion."
            )
        if self.direction == "both" and self.p_enter > self.p_remove:
            raise OptionError(
                f"With p_enter={self.p_enter} above p_remove={self.p_remove}, a term could enter "
                "and leave forever. Raise p_remove."
            )

    def solve(self, problem: Problem, grid: Grid | None, run: Run) -> Path:
        rule = self.rule(problem)
        stops = grid is None and not (self.full_path or self.pinned() or rule in VALIDATED)
        walk = self._started(problem, grid, stops, run)
        (self._stop_early if stops else self._visit_every_size)(walk)
        sizes = np.array(sorted(walk.best))
        wanted = sizes if grid is None else sizes[points_for(sizes, grid["size"])]
        path = walk.state.to_path([walk.best[size] for size in wanted.tolist()])
        path.criteria = problem.criteria
        if walk.circled:
            path.notes.append("The search came back to a model that it had left, and ended there.")
        if stops:
            path.chosen = int(np.searchsorted(sizes, walk.state.rank))
        if walk.log is not None:
            path.details |= walk.log.details(walk.state.worth)
            path.details["trace_criterion"] = walk.criterion
        return path

    def _started(self, problem: Problem, grid: Grid | None, stops: bool, run: Run) -> Walk:
        """The search, standing at its first model."""
        layout, cap = self.units(problem), self._cap(problem, grid)
        keep = self.find_units(problem, self.keep, "keep")
        start = self._start_units(problem, layout, run)
        # Whole paths are steered alike in every fold, whether or not it is wide.
        rule = self.rule(problem) if stops else self.select
        criterion = rule if rule is not None and rule in CRITERIA else "aic"
        problem.criteria.require(criterion)
        kind = least_squares_state if problem.family is GAUSSIAN else DevianceState
        state = kind(problem, layout)
        walk = Walk(state, layout, keep, cap, criterion, run)
        if state.rank > cap and not run.in_fold and self.max_size is not None:
            raise OptionError(
                f"keep holds {state.rank} columns, more than max_size={self.max_size}. Raise it."
            )
        walk.allow(state.rank)
        walk.enter(start)
        if state.rank and state.rank + problem.intercept >= problem.n:
            raise DataError(
                f"The first model has {state.rank:,} columns, which fit any response exactly with "
                f"n_samples={problem.n:,}. Name fewer terms in start and keep."
            )
        if self.max_size is None:
            walk.allow(state.rank)
        elif state.rank > walk.cap and self.direction == "forward" and not run.in_fold:
            raise OptionError(
                f"start holds {state.rank} columns, more than max_size={self.max_size}, and a "
                "forward search drops none. Raise max_size, or use direction='both'."
            )
        if not run.in_fold:
            walk.log = StepLog(list(dict.fromkeys([*start, *keep])))
        return walk

    def _start_units(self, problem: Problem, layout: Layout, run: Run) -> list[int]:
        """In the order given, each after any lower-order terms that it needs."""
        names = names_in(self.start)
        if names == ["."] or (self.start is None and self.direction == "backward"):
            if is_wide(problem):
                raise DataError(
                    f"A search from the full model needs more rows than columns, but "
                    f"{'a training fold has' if run.in_fold else 'there are'} "
                    f"n_samples={problem.n:,} and {problem.p:,} columns. "
                    "Use direction='forward', or name fewer terms in start."
                )
            return list(range(len(layout.terms)))
        found = (unit for name in names for unit in self.find_units(problem, [name], "start"))
        return list(dict.fromkeys(found))

    def _cap(self, problem: Problem, grid: Grid | None) -> int:
        """The largest size to visit. Every model keeps a residual degree of freedom."""
        most = max(min(problem.p, problem.n - problem.intercept - 1), 0)
        if self.max_size is not None:
            return min(self.max_size, most)
        if not is_wide(problem):
            return most
        if grid is not None:
            return min(int(grid["size"].max()), most)
        return min(max(sane_size(problem.n), self.size or 0), most)

    def _stop_early(self, walk: Walk) -> None:
        thresholds = (self.p_enter, self.p_remove) if self.select == "pvalue" else None
        walk.finish(*walk.descend(self.direction, thresholds))
        walk.best[walk.state.rank] = walk.state.fit()

    def _visit_every_size(self, walk: Walk) -> None:
        """A two-way search runs to its usual end first; one-way steps fill in the other sizes."""
        if self.direction == "both":
            walk.descend("both")
        if self.direction == "backward" or (self.direction == "both" and names_in(self.start)):
            walk.shrink()
        if self.direction != "backward":
            walk.grow()
        walk.finish()

    def remarks(self, problem: Problem, path: Path, point: int) -> list[str]:
        if self.max_size is not None or self.size is not None or not is_wide(problem):
            return []
        if not self._cap(problem, None) <= (size := path.grid["size"][point]) < problem.p:
            return []
        return [
            f"With no more rows than columns, the search was stopped at {counted(size, 'column')}, "
            "short of fitting the noise. Set max_size to go further."
        ]
