"""Best subset selection: the model of each size with the lowest RSS, by branch and bound.

The bound from above is Furnival and Wilson's (1974); docs/best-subset.md derives the others.
"""

from dataclasses import dataclass, replace

import numpy as np

from parsimon.arrays import Floats, Integers, Mask
from parsimon.criteria import CRITERIA, LIKELIHOOD_CRITERIA
from parsimon.errors import OptionError
from parsimon.families import GAUSSIAN
from parsimon.methods.base import check_count, check_flag, check_number
from parsimon.methods.subsets.base import SubsetMethod, is_wide, points_for, sane_size
from parsimon.methods.subsets.candidates import FEW_ALIASED, Candidates
from parsimon.methods.subsets.clock import Clock
from parsimon.methods.subsets.heuristics import POOL, stepwise_models
from parsimon.methods.subsets.proof import Ceiling, Proof
from parsimon.methods.subsets.seeding import seeded_tree, singles_are_known
from parsimon.methods.subsets.tree import Tree
from parsimon.path import Grid, Path
from parsimon.problem import Problem
from parsimon.problem.least_squares import root_of
from parsimon.run import Run
from parsimon.selection.choice import choose


@dataclass(eq=False, repr=False, kw_only=True)
class BestSubsetMethod(SubsetMethod):
    full_path: bool = True
    n_best: int = 1
    time_limit: float = 60.0

    name = "best-subset"
    title = "Best subset"

    def default_rule(self, problem: Problem) -> str:
        return "ebic" if is_wide(problem) else "bic"

    def takes_sparse(self) -> bool:
        return True

    def check(self) -> None:
        super().check()
        check_flag("full_path", self.full_path)
        check_count("n_best", self.n_best, 1, required=True)
        check_number("time_limit", self.time_limit, 0, required=True)

    def solve(self, problem: Problem, grid: Grid | None, run: Run) -> Path:
        if problem.family is not GAUSSIAN:
            run = replace(run, jobs=1)  # That search holds the interpreter's lock.
        rule = self.rule(problem) if grid is None else None
        criterion = rule if rule in CRITERIA and self.size is None else None
        if criterion is not None:
            problem.criteria.require(criterion)
        clock = Clock(run, self.time_limit)
        growing = (criterion or "bic") if self._sizes_are_open(run) else None
        tree, exact = seeded_tree(self._candidates(problem, grid, run), self.n_best, growing, clock)
        proof = Proof(tree, clock)
        winner = self._winner(tree, criterion) if grid is None else None
        only_winner = winner is not None and not self.full_path and rule in (*CRITERIA, None)
        ceiling = winner if winner and only_winner else lambda: np.full(len(proof.bound), np.inf)
        self._search(proof, exact, ceiling, winner, clock)

        bound, rss = proof.lower_bounds(), tree.book.rss
        shown = np.isfinite(rss) & (rss <= ceiling()[:, None])
        shown[tree.candidates.smallest, 0] = True
        path = self._path(tree, shown, bound, grid)
        if only_winner:
            path.criteria = problem.criteria
            path.chosen = choose(path, rule, self.pinned())
        path.notes += self._notes(proof, bound, ceiling, winner, run)
        return path

    # What to search

    def _candidates(self, problem: Problem, grid: Grid | None, run: Run) -> Candidates:
        layout, keep = self.units(problem), self.find_units(problem, self.keep, "keep")
        kept = layout.columns_of(keep)
        smallest = root_of(problem, kept).rank if len(kept) else 0
        asked = self.size if self.max_size is None else self.max_size
        if asked is not None and smallest > asked and not run.in_fold:
            option = "size" if self.max_size is None else "max_size"
            raise OptionError(
                f"keep holds {smallest} columns, more than {option}={asked}. Raise it."
            )
        if grid is not None:
            asked = int(grid["size"].max())
        if asked is None:
            asked = _default_largest(problem)
        largest = max(min(asked, _most(problem)), smallest)
        return Candidates(problem, layout, keep, smallest, largest, self.size or 0)

    def _sizes_are_open(self, run: Run) -> bool:
        return self.size is None and self.max_size is None and not run.in_fold

    def _winner(self, tree: Tree, criterion: str | None) -> Ceiling | None:
        """The RSS that a model of each size needs to be chosen, or to be a runner-up."""
        sizes = np.arange(len(tree.book.rss))
        if self.size is not None:
            return lambda: np.where(sizes == self.size, np.inf, -np.inf)
        if criterion is None or not tree.candidates.problem.criteria.tss:
            return None
        return lambda: _rival_rss(tree, criterion, 1 if self.full_path else self.n_best)

    def _search(
        self, proof: Proof, exact: bool, ceiling: Ceiling, winner: Ceiling | None, clock: Clock
    ) -> None:
        tree = proof.tree
        candidates, problem = tree.candidates, tree.candidates.problem
        if self.n_best > 1:
            if exact:
                proof.fill_ranks(ceiling)
            proof.add_neighbours()
        if not exact:
            if singles_are_known(candidates):
                proof.bound[1] = np.inf
        elif not proof.begin(ceiling):
            missing = np.isinf(tree.book.rss[candidates.smallest :, 0]).any()
            only_swapped = problem.p <= POOL and problem.family is GAUSSIAN
            if only_swapped and (missing or candidates.linked.any()):
                tree.offer(stepwise_models(candidates, clock.half()), clock.half())
            proof.complete(ceiling, winner)

    # What to report

    def _path(self, tree: Tree, shown: Mask, bound: Floats, grid: Grid | None) -> Path:
        sizes, ranks = shown.nonzero()
        if grid is not None:
            last = points_for(sizes, grid["size"])
            last = np.searchsorted(sizes, sizes[last], side="right") - 1
            sizes, ranks = sizes[last], np.minimum(grid.get("rank", 1) - 1, ranks[last])
        own: Grid = {"size": sizes} | ({"rank": ranks + 1} if self.n_best > 1 else {})
        path = tree.to_path(own, sizes, ranks)
        rss = tree.book.rss[sizes, ranks]
        proven = rss <= bound[sizes]
        path.measures["proven"] = proven
        path.measures["bound"] = np.where(
            proven, path.rss, np.minimum(bound[sizes], rss) * tree.worth
        )
        return path

    def _notes(
        self, proof: Proof, bound: Floats, ceiling: Ceiling, winner: Ceiling | None, run: Run
    ) -> list[str]:
        tree, notes = proof.tree, []
        candidates, worst = tree.candidates, tree.book.rss[:, -1]
        if self._sizes_are_open(run) and candidates.largest < _most(candidates.problem):
            notes.append(
                f"With so many columns, the search was limited to models of {candidates.largest:,} "
                "or fewer. Set max_size to go further."
            )
        unproven = np.flatnonzero(bound < np.minimum(ceiling(), worst))
        if not len(unproven):
            return notes
        way_out = "Raise time_limit, or lower max_size."
        missing = unproven[np.isinf(tree.book.rss[unproven, 0])]
        if run.in_fold:
            if len(missing):
                return [f"some sizes were not reached, and have a smaller size's error. {way_out}"]
            return [f"some models are the best found, but are not proven best. {way_out}"]
        verdict = ""
        if winner is not None:
            sure = (bound >= np.minimum(winner(), worst)).all()
            claim = "best of its size" if self.size is not None else "winner by the criterion"
            verdict = f" The chosen model is {'' if sure else 'not '}proven to be the {claim}."
        if len(missing):
            verdict = f" No model was found for {_ranges(missing)}.{verdict}"
        notes.append(
            f"A proof was out of reach within time_limit={self.time_limit:g} seconds for "
            f"{_ranges(unproven)}, where the best models found stand in.{verdict} {way_out}"
        )
        return notes


def _default_largest(problem: Problem) -> int:
    """Wide data stops short of fitting the noise, and so does wide data with its rows repeated."""
    if is_wide(problem):
        return sane_size(problem.n)
    if problem.family is GAUSSIAN and problem.tall and problem.source is not None:
        rank, rss = problem.root.rank, problem.root.rss[0] * problem.tss[0]
        if problem.p - rank > FEW_ALIASED and rss <= problem.criteria.floor:
            # A column of random mixes has as many values as there are distinct rows.
            mix = problem.fitted(np.random.default_rng(0).normal(size=(1, problem.p)))[0]
            distinct = 1 + np.count_nonzero(np.diff(np.sort(mix / problem.rows.roots)) > 1e-9)
            if distinct <= rank + problem.intercept:
                return sane_size(int(distinct))
    return problem.p


def _most(problem: Problem) -> int:
    """The largest size that there is, if a model must keep a residual degree of freedom."""
    rank = problem.root.rank if problem.tall else problem.criteria.candidates
    return max(min(rank, problem.n - problem.intercept - 1), 0)


def _rival_rss(tree: Tree, criterion: str, count: int) -> Floats:
    """For each size, the RSS at which a model ties with the `count`-th best by the criterion."""
    criteria, rss = tree.candidates.problem.criteria, tree.book.rss
    # Every criterion is a straight line in the RSS or in its logarithm, so two points invert it.
    probes = np.broadcast_to(np.array([1.0, 2.0]) * (criteria.tss / tree.worth), (len(rss), 2))
    with np.errstate(invalid="ignore", over="ignore"):
        losses = criteria.loss(
            criterion, np.hstack([probes, rss]) * tree.worth, np.arange(len(rss))[:, None]
        )
        found = np.sort(losses[:, 2:], axis=None)
        share = (found[count - 1] - losses[:, 0]) / (losses[:, 1] - losses[:, 0])
        if criterion in LIKELIHOOD_CRITERIA and criteria.saturated is None:
            rival = probes[:, 0] * 2**share * (1 + 1e-9)
        else:
            rival = probes[:, 0] * (1 + share + 1e-12)
    return np.where(np.isnan(rival), -np.inf, rival)


def _ranges(sizes: Integers) -> str:
    """'size 4' or 'sizes 4 to 9, 12'."""
    runs = np.split(sizes, (np.diff(sizes) > 1).nonzero()[0] + 1)
    shown = ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)
    return f"size{'s' if len(sizes) > 1 else ''} {shown}"
