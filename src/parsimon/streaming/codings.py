"""Any training set's encoding, as a linear map of the columns that were added up."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from parsimon.arrays import Floats
from parsimon.data.coders import Levels
from parsimon.data.columns import UNSEEN, Factor
from parsimon.data.design import Design
from parsimon.data.variables import label
from parsimon.problem import Problem, Rows
from parsimon.problem.moments import Moments
from parsimon.streaming.plan import Plan
from parsimon.streaming.totals import Fold


class Coding:
    """What a fit on some folds would learn: their levels, and each level's share of the weight."""

    def __init__(self, plan: Plan, folds: Sequence[Fold]) -> None:
        self.plan, coders = plan, dict(plan.design.coders)
        for variable, coder in plan.factors.items():
            weights = np.sum([fold.levels[variable] for fold in folds], axis=0)
            coders[variable] = Levels.learn(_each_level(coder), weights, label(variable))
        self.design = Design(plan.design.terms, coders)
        self.encoding = replace(plan.encoding, design=self.design)
        self._mapping = self._map() if plan.factors else None

    def problem(self, folds: Sequence[Fold]) -> Problem:
        """The problem on these folds. If it is one fold, its examples come with it."""
        moments = Moments.merge([fold.moments for fold in folds])
        if self._mapping is not None:
            cross = np.ascontiguousarray(self._mapped(self._mapped(moments.cross).T))
            origin, shift = self._mapped(np.array([moments.origin, moments.shift]))
            moments = Moments(moments.count, moments.weight, origin, shift, cross)
        problem = Problem(self.design.layout, self.encoding.intercept, None, known=moments)
        if len(folds) == 1:
            cells, p = folds[0].examples.cells, problem.p
            mapped = self._mapped(cells[:, :-1])
            matrix = np.ascontiguousarray(mapped[:, :p])
            problem.sampled = Rows.of(matrix, mapped[:, p:], cells[:, -1], None)
        return problem

    def _mapped(self, matrix: Floats) -> Floats:
        return matrix if self._mapping is None else np.ascontiguousarray(matrix @ self._mapping)

    def _map(self) -> Any:
        from scipy.sparse import block_diag, coo_array

        blocks = [self._term_map(term) for term in range(len(self.design.starts) - 1)]
        blocks.append(np.eye(len(self.encoding.response_names)))
        return block_diag(list(map(coo_array, blocks)), format="csc")

    def _term_map(self, term: int) -> Floats:
        """A level that the training set lacks maps to the average of those it has."""
        design = self.design
        if term not in design.derived:
            return np.ones((1, 1))
        maps = []
        members = design.terms.members(term), design.derived[term], design.widths(term)
        for variable, full, width in zip(*members, strict=True):
            if isinstance(coder := design.coders.get(variable), Levels):
                known = {level: position for position, level in enumerate(coder.levels)}
                codes = [known.get(level, UNSEEN) for level in self.plan.factors[variable].levels]
                maps.append(coder.indicators(np.array(codes), np.arange(width) + 1 - full))
            else:
                maps.append(np.eye(width))
        # The first variable varies fastest.
        return reduce(np.kron, maps[::-1])


def _each_level(coder: Levels) -> Factor:
    return Factor(np.arange(len(coder.levels)), coder.levels)
